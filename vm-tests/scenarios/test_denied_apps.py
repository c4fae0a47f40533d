"""A denied app's windows get no input, and give away no title, tree or pixel."""

import json
import subprocess
import sys

import pytest

from harness.desktop import FIXTURES
from harness.doors import API2, API3, error_of
from harness.elements import outline
from harness.pixels import MAGENTA, RED, box_of
from harness.video import frames_of
from harness.waiting import eventually


@pytest.fixture
def vault(desktop, agent, canvas):
    app = canvas()
    app.ask("colour", *MAGENTA)
    eventually(lambda: box_of(agent.call("screenshot")["picture"], MAGENTA))
    desktop.configure("denied-apps", [agent.window(app.title)["wm_class"].upper()])
    return app


def test_no_input_reaches_it(desktop, agent, vault, editor):
    vault.ask("forget")
    for tool, arguments in [
        ("press_key", {"key": "a"}),
        ("type_text", {"text": "a"}),
        ("click", {"x": 300, "y": 300}),
        ("pointer_move", {"x": 300, "y": 300}),
        ("scroll", {"x": 300, "y": 300, "dy": 1}),
        ("drag", {"from_x": 900, "from_y": 900, "to_x": 300, "to_y": 300}),
        ("focus_window", {"id": vault.id}),
        ("move_window", {"id": vault.id, "x": 0, "y": 50}),
        ("window_action", {"window": vault.id, "action": "close"}),
    ]:
        assert agent.refusal("app_denied", tool, **arguments)["details"]["input_sent"] is False
    assert "denied" in error_of(desktop, API2, "TypeText", "ssu", "a", "", 0)
    assert vault.ask("events") == []
    other = editor()
    agent.call("type_text", text="fine")
    assert other.text() == "fine"


def test_its_title_and_tree_are_kept(desktop, agent, form):
    app = form()
    save = agent.call("ui_tree", find="Save")["outline"].split()[0]
    desktop.configure("denied-apps", [agent.window(app.title)["wm_class"]])
    (window,) = agent.windows()
    assert (window["denied"], window["title"]) == (True, "")
    assert app.title not in desktop.dbus(*API2, "ListWindows")
    for tool, arguments in [
        ("ui_tree", {}),
        ("read_text", {"window": app.id}),
        ("click_element", {"ref": save}),
        ("set_value", {"name": "Name", "text": "x"}),
        ("screenshot", {"window": app.id}),
    ]:
        agent.refusal("app_denied", tool, **arguments)
    assert "Save" not in json.dumps(
        [agent.attempt("wait", text="first", ms=100), agent.call("screenshot", marks=True)["outline"]]
    )
    assert "AppDenied" in error_of(desktop, API3, "CaptureWindow", "ub", app.id, False)
    desktop.evaluate("Main.overview.show()")
    eventually(lambda: desktop.evaluate("Main.overview.visible"))
    assert app.title not in outline(agent, app="shell", include_offscreen=True)
    assert app.ask("fired") == []


@pytest.mark.x11
@pytest.mark.parametrize("view", ["desktop", "overview", "switcher", "screenshot tool"])
def test_its_pixels_are_left_out_wherever_the_shell_shows_them(desktop, agent, vault, human, view):
    opening, closing = {
        "desktop": ("0", "0"),
        "overview": ("Main.overview.show()", "0"),
        "switcher": (
            "import('resource:///org/gnome/shell/ui/altTab.js').then(tabs => "
            "(globalThis.switcher = new tabs.WindowSwitcherPopup())).then(it => "
            "{ it._resetNoModsTimeout = () => {}; it.show(false, 'switch-windows', 0); "
            "global.window_group.hide() })",
            "switcher.destroy(); global.window_group.show()",
        ),
        "screenshot tool": ("void Main.screenshotUI.open()", "Main.screenshotUI.close(true)"),
    }[view]
    desktop.evaluate(opening)
    try:
        eventually(human.shell_is_modal, view != "desktop")

        def shows_magenta(picture):
            return any(
                red > 90 and abs(red - blue) < 9 and green < 9
                for _, (red, green, blue) in picture.getcolors(1 << 22)
            )

        eventually(lambda: shows_magenta(human.screen()))
        shot = agent.call("screenshot")
        assert not shows_magenta(shot["picture"])
        assert view != "desktop" or f"window {vault.id} " in shot["notes"][0]
        assert shows_magenta(human.screen())
    finally:
        desktop.evaluate(closing)


def test_nothing_is_recorded_while_it_has_a_window(desktop, agent, vault, human, tmp_path):
    agent.refusal("app_denied", "record_start", path=str(tmp_path / "a"))
    vault.close()
    eventually(agent.windows, [])
    region = {"x": 0, "y": 0, "width": 1920, "height": 1080}
    path = agent.call("record_start", path=str(tmp_path / "a"), region=region, framerate=60)["path"]
    eventually(lambda: agent.call("record_status")["seconds"] > 1)
    command = [sys.executable, FIXTURES / "canvas.py", "Late"]
    with subprocess.Popen(command, env=desktop.env, stdin=subprocess.PIPE):
        assert eventually(lambda: agent.call("record_status")["error"]).startswith("app_denied")
        eventually(lambda: box_of(human.screen().crop((0, 50, 1920, 1080)), RED))
    frames = frames_of(path)
    assert frames and not any(box_of(frame.crop((0, 50, 1920, 1080)), RED) for _, frame in frames)


def test_it_is_not_launched(desktop, agent):
    desktop.configure("denied-apps", ["org.gnome.Calculator.desktop"])
    agent.refusal("app_denied", "launch_app", app="Calculator")
    assert desktop.processes("gnome-calculato") == []


def test_a_held_key_does_not_follow_the_focus_into_it(desktop, agent, vault, editor):
    editor()
    agent.call("press_key", key="shift", pressed=True)
    window = f"global.display.list_all_windows().find(w => w.get_stable_sequence() === {vault.id})"
    desktop.evaluate(f"{window}.activate(global.display.get_current_time_roundtrip())")
    eventually(desktop.modifiers, 0)


def test_a_clipboard_that_is_marked_as_a_password_is_withheld(desktop, agent, editor):
    app = editor()
    agent.call("press_key", key="shift")
    app.ask(
        "own_clipboard", {"text/plain;charset=utf-8": "aHVudGVyMg==", "x-kde-passwordManagerHint": "c2VjcmV0"}
    )
    eventually(lambda: (agent.attempt("clipboard_get")[1] or {}).get("code"), "clipboard_withheld")
    assert "ClipboardWithheld" in error_of(
        desktop, API3, "ReadClipboard", "ss", "clipboard", "text/plain;charset=utf-8"
    )
    agent.call("clipboard_set", text="plain")
    assert agent.call("clipboard_get")["text"] == "plain"
