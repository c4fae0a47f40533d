"""Controls by name, at their true places."""

import json
import re

import pytest

from harness.apps import Calc, Fixture
from harness.pixels import MAGENTA, stage_box
from harness.waiting import eventually

GTK = ["gtk3", "gtk4", "xwayland"]


@pytest.fixture
def form(desktop, agent, started):
    def open_form(kind="gtk4"):
        env = {"GDK_BACKEND": "x11"} if kind == "xwayland" else None
        return started(Fixture(desktop, agent, "form.py", "4" if kind == "gtk4" else "3", env=env))

    return open_form


def outline(agent, **arguments):
    return (agent.attempt("ui_tree", **arguments)[0] or {}).get("outline", "")


def line_with(agent, text, **arguments):
    return eventually(
        lambda: [line for line in outline(agent, **arguments).splitlines() if text in line], what=text
    )[0]


@pytest.mark.parametrize("kind", [*GTK, "qt", "firefox", "chromium"])
def test_bounds_are_where_the_pixels_are(agent, form, editor, kind):
    app = form(kind) if kind in GTK else editor(kind)
    agent.call("move_window", id=app.id, x=333, y=111)

    def error():
        x, y, width, height = map(
            int, re.findall(r"\d+", line_with(agent, 'button "Save"', bounds=True).split("@")[1])
        )
        pixels = stage_box(agent.call("screenshot", max_width=1920), MAGENTA) or [0] * 4
        return [ours - theirs for ours, theirs in zip([x, y, x + width, y + height], pixels, strict=True)]

    eventually(error, pytest.approx([0] * 4, abs=2))
    left, top, *_ = stage_box(agent.call("screenshot", max_width=1920), MAGENTA)
    assert 'button "Save"' in outline(agent, x=left + 10, y=top + 10)
    assert agent.call("click_element", name="Save", role="button")["clicked_via"].startswith("action:")
    eventually(*((lambda: app.ask("fired"), ["Save"]) if kind in GTK else (app.text, "!")))


@pytest.mark.parametrize("kind", ["gtk3", "gtk4"])
def test_the_outline_is_short_and_shows_what_is_visible(agent, form, kind):
    form(kind)
    text = outline(agent)
    for expected in [
        'textbox "Name"',
        'checkbox "Wrap"',
        'button "Locked" disabled',
        'slider "Volume" = 0',
        '"Row 0"',
    ]:
        assert expected in text
    assert 'text "Name"' not in text and "Row 39" not in text and "As PDF" not in text
    assert len(text.encode()) <= 50 * len(re.findall(r"^ *e\d+ ", text, re.MULTILINE))
    assert re.fullmatch(
        r'e\d+ button "Row 39" offscreen', outline(agent, find="Row 39", include_offscreen=True)
    )

    first = agent.call("ui_tree", max_nodes=3)
    assert first["truncated"] and "offset: 3" in first["notes"][0]
    assert first["outline"] + "\n" + outline(agent, offset=3) == text


@pytest.mark.parametrize("kind", GTK)
def test_clicks(agent, form, canvas, kind):
    app = form(kind)
    canvas(0, 40, 1900, 1000)
    for name in ("C", "se al", "Wrap", "Notes"):
        agent.call("click_element", window=app.id, name=name)
    assert agent.call("click_element", window=app.id, name="Row 30", count=2)["clicked_via"] == "pointer"
    eventually(lambda: app.ask("fired"), ["C", "Close all", "Row 30", "Row 30"])
    assert app.ask("values")["wrap"] and app.ask("values")["notes"] == "first line\nsecond line"


def test_what_cannot_be_clicked_is_named(desktop, agent, form, canvas):
    app = form()
    agent.refusal("element_not_ready", "click_element", name="Locked")
    agent.refusal("element_not_found", "click_element", name="Launch")
    assert len(agent.refusal("element_ambiguous", "click_element", name="Row")["details"]["candidates"]) > 1
    agent.refusal("invalid_argument", "click_element", name="Save", action="explode")
    canvas(0, 40, 1900, 1000)
    desktop.evaluate("global.display.focus_window.make_above()")
    agent.refusal("covered", "click_element", window=app.id, name="Save", button="right")
    agent.call("set_automation", enabled=False)
    agent.refusal("automation_disabled", "click_element", window=app.id, name="Save")
    agent.call("set_automation")
    assert app.ask("fired") == []


def test_a_menu_path(agent, form):
    app = form("gtk3")
    agent.call("click_element", menu="File > Export > As text")
    eventually(lambda: app.ask("fired")[-1:], ["As text"])


def test_refs_and_paths_hold_between_processes_until_the_element_goes(desktop, agent, form):
    app = form("gtk3")
    reply = json.loads(
        desktop.output("gnome-agent-bridge", "ui_tree", "--format", "json", "--find", "Save", "--json")
    )
    (node,) = reply["data"]["nodes"]
    assert (node["name"], node["bounds_space"], node["actions"]) == ("Save", "stage", ["click"])
    desktop.output("gnome-agent-bridge", "click_element", "--ref", node["ref"])
    agent.call("click_element", path=node["path"])
    eventually(lambda: app.ask("fired"), ["Save", "Save"])
    app.ask("remove_save")
    agent.refusal("stale_ref", "click_element", ref=node["ref"])


@pytest.mark.parametrize("kind", ["gtk3", "gtk4"])
def test_of_two_alike_windows_only_the_chosen_one_fires(agent, form, kind):
    app = form(kind)
    app.ask("twins")
    eventually(lambda: len(agent.windows()), 3)
    twins = sorted(window["id"] for window in agent.windows() if window["title"] == "Twin")
    for index in (0, 1):
        agent.call("focus_window", id=app.id)
        agent.call("click_element", window=twins[index], name="OK")
    eventually(lambda: app.ask("fired"), ["twin 0", "twin 1"])


@pytest.mark.parametrize("kind", ["gtk3", "gtk4"])
def test_values_are_set_and_read_back(agent, form, kind):
    app = form(kind)
    for name, value in [("Name", "Zoë"), ("Wrap", True), ("Volume", 80), ("Notes", "a\nb")]:
        assert agent.call("set_value", name=name, text=value)["readback"] == value
    assert agent.call("set_value", name="Wrap", text="on")["effect"] == "no_change"
    assert (
        agent.refusal("value_mismatch", "set_value", name="Code", text="abcdef")["details"]["readback"]
        == "abc"
    )
    assert (
        "0.0 to 100.0"
        in agent.refusal("invalid_argument", "set_value", name="Volume", text=101)["details"]["hint"]
    )
    assert agent.call("read_text", name="Notes")["text"] == "a\nb"

    secret = agent.call("set_value", name="Secret", text="hunter2")
    assert secret["verified"] is None and "readback" not in secret
    assert "hunter2" not in outline(agent) + str(agent.attempt("read_text", name="Secret"))
    assert app.ask("values") == {
        "name": "Zoë",
        "secret": "hunter2",
        "notes": "a\nb",
        "wrap": True,
        "volume": 80,
    }


@pytest.mark.parametrize("kind", ["firefox", "chromium"])
def test_a_page_is_filled_in_and_read(agent, editor, kind):
    app = editor(kind)
    line_with(agent, 'textbox "Note"')
    assert agent.call("set_value", name="Note", text="Zoë")["verified"]
    eventually(app.text, "Zoë")
    assert "Orders\nSee the terms first.\n" in agent.call("read_text")["text"]


def test_a_sheet_is_read_by_range(desktop, agent, started):
    started(Calc(desktop, agent))
    agent.call("type_text", text="10\t20\n30\n")
    eventually(lambda: agent.call("read_text", range="A1:C2")["text"], "10\t20\t\n30\t\t")
    assert 'cell "B1" = "20"' in outline(agent)


def test_files_and_the_shell(desktop, agent, tmp_path):
    (tmp_path / "a letter").touch()
    agent.call("launch_app", app="org.gnome.Nautilus", files=[str(tmp_path)])
    line_with(agent, "a letter")
    agent.call("click_element", app="shell", name="Activities")
    eventually(lambda: desktop.evaluate("Main.overview.visible"))
    assert agent.call("ui_tree")["window"] is None
    assert (
        desktop.output("gsettings", "get", "org.gnome.desktop.a11y.applications", "screen-reader-enabled")
        == b"false\n"
    )


def test_a_frozen_app_or_one_without_a_tree_hinders_no_other(agent, form, editor):
    frozen, working, bare = form(), form(), editor("xterm")
    assert "coordinates still work" in agent.refusal("no_tree", "ui_tree", window=bare.id)["details"]["hint"]
    frozen.freeze()
    request = agent.begin("ui_tree", window=frozen.id)
    assert "Save" in outline(agent, window=working.id)
    assert agent.outcome(request)[1]["code"] == "not_responding"
