"""Traces, and running them again."""

import html.parser
import json
import stat
from pathlib import Path

import pytest
from PIL import Image

from harness.desktop import FIXTURES
from harness.pixels import MAGENTA, box_of
from harness.steps import step
from harness.waiting import eventually

pytestmark = pytest.mark.once


def replay(desktop, *arguments):
    envelope = json.loads(desktop.run("gnome-agent-bridge", "--json", "replay", *arguments).stdout)
    return envelope.get("data") or envelope["error"]


def lines_of(folder):
    return [json.loads(line) for line in (folder / "trace.jsonl").read_text().splitlines()]


def test_a_trace_replays_by_role_and_name_with_its_text_as_parameters(
    desktop, agent, form, other_agent, tmp_path
):
    app, folder = form(), tmp_path / "trace"
    traced = other_agent("--trace", str(folder))
    refs = {node["name"]: node["ref"] for node in traced.call("ui_tree", format="json")["nodes"]}
    traced.call("focus_window", id=app.id)
    traced.call("set_value", ref=refs["Name"], text="hunter2")
    traced.refusal("element_not_ready", "click_element", ref=refs["Locked"])
    traced.call(
        "run",
        steps=[step("set_value", ref=refs["Wrap"], text="true"), step("click_element", ref=refs["Save"])],
    )
    lines = lines_of(folder)
    assert [line["tool"] for line in lines] == [
        "focus_window",
        "set_value",
        "click_element",
        "set_value",
        "click_element",
    ]
    assert {"role": "textbox", "name": "Name", "text": "${text2}"}.items() <= lines[1]["arguments"].items()
    assert box_of(Image.open(folder / lines[4]["picture"]).convert("RGB"), MAGENTA)
    assert not any(b"hunter2" in path.read_bytes() for path in folder.iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}

    app.close()
    eventually(agent.windows, [])
    again = form()
    assert replay(desktop, folder)["details"] == {
        "hint": "Give --param text2=TEXT.",
        "input_sent": False,
        "line": 2,
    }
    assert replay(desktop, folder, "--param", "text2=x", "--mode", "read-only")["code"] == "read_only"
    assert replay(desktop, folder, "--param", "text2=x", "--deny", "click_element")["code"] == "tool_denied"
    assert "[3]" in replay(desktop, folder, "--param", "text2=Zoë=${x}")["notes"][0]
    assert (again.ask("values")["name"], again.ask("values")["wrap"], again.ask("fired")) == (
        "Zoë=${x}",
        True,
        ["Save"],
    )


def test_text_is_kept_on_request_and_stays_text_on_the_page(desktop, agent, editor, tmp_path):
    app, hostile = editor(), '</pre><script>alert("${x}")</script><img src=x onerror=y>'
    for _ in range(2):
        desktop.output(
            "gnome-agent-bridge", "--trace", tmp_path, "--trace-text", "type_text", "--text", hostile
        )
    tags, texts, parser = [], [], html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, fields: tags.append((tag, dict(fields))),
        texts.append,
    )
    parser.feed((tmp_path / "index.html").read_text())
    assert [fields["src"] for tag, fields in tags if tag == "img"] == ["step-0001.jpg", "step-0002.jpg"]
    assert "script" not in dict(tags) and "<script>alert" in "".join(texts)
    app.ask("set_text", "")
    replay(desktop, tmp_path / "trace.jsonl")
    assert app.text() == hostile * 2


def test_a_run_s_own_focusing_and_releasing_are_replayed(desktop, editor, other_agent, tmp_path):
    app, other = editor(), editor()
    traced = other_agent("--trace", str(tmp_path))
    traced.call("run", script="a, hold(shift)", window=app.title, restore_focus=True)
    traced.call("press_key", key="b")
    replay(desktop, tmp_path, "--param", "key2=a", "--param", "key6=b")
    assert (app.text(), other.text()) == ("aa", "bb")


def test_no_typed_key_shows_and_the_trace_replays_given_its_keys(desktop, editor, other_agent, tmp_path):
    app, traced = editor(), other_agent("--trace", str(tmp_path), "--tools", "default,anthropic")
    traced.call("run", script="ctrl+a, 4, KP_7, shift+q, space, hold(z), release(z), Return")
    traced.call("press_key", keys="U0078")
    traced.call("computer", action="key", text="w")
    traced.refusal("unknown_key", "press_key", key="ctrl+hunter2")
    assert app.text().startswith("47Q z") and app.text().endswith("z\nxw")

    lines = lines_of(tmp_path)
    keys = [line["arguments"].get("key") or line["arguments"]["keys"] for line in lines]
    hidden = [f"${{key{number}}}" for number in range(2, 8)]
    assert keys == ["ctrl+a", *hidden, "Return", "${keys9}", "${key10}", "${key11}"]
    assert {key for line in lines for key in line.get("result", {})} == {"effect"}
    assert lines[-1]["error"].keys() == {"category", "code", "details"}
    assert not any(word in (tmp_path / "index.html").read_text() for word in ("KP_7", "U0078", "hunter2"))

    values = dict(
        key2="4", key3="KP_7", key4="shift+q", key5="space", key6="z", key7="z", keys9="x", key10="w"
    )
    app.ask("set_text", "old")
    replay(desktop, tmp_path, *(f"--param={name}={key}" for name, key in values.items()))
    assert app.text().startswith("47Q z") and app.text().endswith("z\nxw")


@pytest.mark.slow
def test_a_later_process_knows_which_names_repeat_typed_text(desktop, agent, form, tmp_path):
    app = form()

    def traced(*command):
        desktop.output("gnome-agent-bridge", "--trace", tmp_path, *command)
        return lines_of(tmp_path)[-1]["arguments"]

    traced("set_value", "--name", "Name", "--text", "Close")
    traced("run", "--script", "2")
    assert traced("click_element", "--name", "Close all")["name"] == "${text1} all"
    assert traced("click_element", "--name", "Row 2")["name"] == "${name4}"
    assert traced("click_element", "--name", "Save")["name"] == "Save"
    assert not any("Close" in (tmp_path / name).read_text() for name in ("trace.jsonl", "index.html"))
    replay(desktop, tmp_path, "--param=text1=Close", "--param=key2=2", "--param=name4=Row 2")
    assert app.ask("fired") == ["Close all", "Row 2", "Save"] * 2

    # As after a logout.
    (Path(desktop.env["XDG_RUNTIME_DIR"]) / "gnome-agent-bridge-typed.json").unlink()
    assert traced("click_element", "--name", "Close all")["name"] == "${name6}"


def test_a_trace_of_release_0_1_replays(desktop, agent, editor):
    app = editor()
    replay(desktop, FIXTURES / "trace-0.1.jsonl", "--param", "text1=Hi")
    assert app.text() == "Hi4\n"


def test_a_folder_with_someone_else_s_page_is_left_alone(desktop, agent, tmp_path):
    (tmp_path / "index.html").write_text("my site")
    assert b"holds something else" in desktop.run("gnome-agent-bridge", "--trace", tmp_path, "wait").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my site"]


@pytest.mark.parametrize(
    "bad", [None, "{oops", '{"tool": "clik"}', '{"tool": "press_key", "arguments": {"key": "nokey"}}']
)
def test_a_macro_with_a_bom_and_crlf_loads_and_a_bad_line_is_named_first(
    desktop, agent, editor, tmp_path, bad
):
    app, macro = editor(), tmp_path / "macro.jsonl"
    lines = [
        json.dumps(step("type_text", text="Hi ${who}")),
        "",
        "# and then",
        bad or json.dumps(step("press_key", key="!")),
    ]
    macro.write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    outcome = replay(desktop, macro, "--param", "who=you")
    if bad:
        assert (outcome["details"]["line"], outcome["details"]["input_sent"], app.text()) == (4, False, "")
    else:
        assert (outcome["steps_done"], app.text()) == (2, "Hi you!")
