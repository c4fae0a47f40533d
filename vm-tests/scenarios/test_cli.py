import base64
import json

import pytest
from PIL import Image

from harness.waiting import eventually

pytestmark = pytest.mark.once


def cli(desktop, *arguments, **options):
    return desktop.run("gnome-agent-bridge", *arguments, text=True, **options)


def test_every_tool_is_a_subcommand_with_a_flag_for_each_argument(desktop, agent):
    for tool in agent.request("tools/list")["result"]["tools"]:
        usage = cli(desktop, tool["name"], "--help").stdout
        assert all(f"--{name.replace('_', '-')}" in usage for name in tool["inputSchema"]["properties"])


def test_a_screenshot_is_saved_relative_to_the_caller(desktop, agent, tmp_path):
    done = cli(desktop, "screenshot", "--monitor", "0", "--save-path", "a.png", cwd=tmp_path)
    assert f"saved_to: {tmp_path}/a.png\n" in done.stdout and Image.open(tmp_path / "a.png").size == (
        1456,
        819,
    )
    envelope = json.loads(cli(desktop, "--json", "screenshot", "--crop", "0,0,30,20").stdout)
    assert (envelope["status"], envelope["meta"]) == (
        "success",
        {"schema_version": 1, "command": "screenshot"},
    )
    assert base64.b64decode(envelope["data"]["image_base64"]).startswith(b"\x89PNG")
    assert (
        "width=1920"
        in cli(desktop, "screenshot", "--image-edge", "4000").stdout.split("image: ")[1].splitlines()[0]
    )


def test_values_can_look_like_flags_or_come_from_a_file(desktop, canvas, editor):
    app = canvas()
    assert (
        cli(desktop, "scroll", "--x", "300", "--y", "300", "--dy", "-1", "--modifiers", "ctrl+alt").returncode
        == 0
    )
    eventually(lambda: app.events("scroll")[-1:], [[0, -1, ["ctrl", "alt"]]])
    app = editor()
    assert cli(desktop, "type-text", "--text", "--json $HOME").returncode == 0
    assert cli(desktop, "type_text", "--args-file", "-", input='\ufeff{"text": " é"}\r\n').returncode == 0
    assert app.text() == "--json $HOME é"


def test_main_arguments_are_plain_words(desktop, form, tmp_path):
    app = form()
    for words in [
        ["focus_window", app.title],
        ["set_value", "Name", "-1.50"],
        ["click_element", "Save"],
        ["screenshot", "--marks", "a.png"],
    ]:
        assert cli(desktop, *words, cwd=tmp_path).stderr == ""
    assert (app.ask("values")["name"], app.ask("fired")) == ("-1.50", ["Save"])
    assert Image.open(tmp_path / "a.png").format == "PNG"


def test_the_strictest_limit_wins_on_either_side_of_any_command(desktop, editor):
    app = editor()
    for before, after, code in [
        ("--mode=read-only", "--mode=allow-all", "read_only"),
        ("--mode=allow-all", "--mode=read-only", "read_only"),
        ("--deny=type_text", "--deny=click", "tool_denied"),
        ("--headless", "--bus=/nowhere", "invalid_argument"),
    ]:
        assert f"({code})" in cli(desktop, before, "type_text", "no", after).stderr
    assert cli(desktop, "type_text", "--text", "--headless", "--tools", "lean").returncode == 0
    assert app.text() == "--headless"
    assert "Did you mean read-only?" in cli(desktop, "doctor", "--mode", "readonly").stderr


def test_failures_exit_with_1(desktop, agent):
    readable = cli(desktop, "click", "--x", "5000", "--y", "5000")
    assert (readable.returncode, readable.stdout) == (1, "") and "hint: The monitors" in readable.stderr
    for arguments, code in [
        (["--x", "5000", "--y", "5000"], "out_of_bounds"),
        (["--buton", "1"], "invalid_argument"),
    ]:
        failed = cli(desktop, "click", *arguments, "--json")
        envelope = json.loads(failed.stdout)
        assert (failed.returncode, envelope["error"]["code"], envelope["meta"]["command"]) == (
            1,
            code,
            "click",
        )


def test_an_explicit_bus_never_falls_back(desktop, agent):
    failed = cli(desktop, "--bus", "unix:path=/nowhere", "list_windows")
    assert failed.returncode == 1 and "no_session_bus" in failed.stderr
