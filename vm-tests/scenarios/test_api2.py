"""agentbridge/2, called as the old server and people's scripts call it."""

import json
import math
from pathlib import Path

import pytest
from gi.repository import Gio, GLib
from PIL import Image

from harness.pixels import GREEN, RED, box_of
from harness.video import frames_of
from harness.waiting import eventually

pytestmark = pytest.mark.once

ADDRESS = ("org.gnome.Shell", "/org/gnome/AgentBridge")
INTERFACE = "org.gnome.AgentBridge"
SIGNATURES = {
    "Ping": ("", "s"),
    "GetState": ("", "s"),
    "SetEnabled": ("b", "b"),
    "Screenshot": ("bs", "s"),
    "ScreenshotArea": ("iiiis", "s"),
    "StartRecording": ("sbi", "s"),
    "StartRecordingArea": ("iiiisbi", "s"),
    "StopRecording": ("", "s"),
    "GetRecordingState": ("", "s"),
    "MovePointer": ("dd", ""),
    "PointerButton": ("ib", ""),
    "Click": ("ddii", ""),
    "Drag": ("ddddii", ""),
    "Scroll": ("dddd", ""),
    "Key": ("ub", ""),
    "KeyChord": ("au", ""),
    "TypeText": ("ssu", "s"),
    "GetPointer": ("", "s"),
    "GetMonitors": ("", "s"),
    "ListWindows": ("", "s"),
    "ActivateWindow": ("t", "b"),
    "MoveWindow": ("tiiii", "b"),
}


@pytest.fixture
def old(desktop, agent):
    return lambda method, *arguments: desktop.dbus(
        *ADDRESS, INTERFACE, method, SIGNATURES[method][0], *arguments
    )


def refusal(old, *call):
    with pytest.raises(GLib.Error) as raised:
        old(*call)
    prefix, message = raised.value.message.split(": ", 1)
    assert prefix == "GDBus.Error:org.gnome.AgentBridge.Error"
    return message


def test_introspection_shows_every_method(desktop):
    xml = desktop.dbus(*ADDRESS, "org.freedesktop.DBus.Introspectable", "Introspect")
    node = Gio.DBusNodeInfo.new_for_xml(xml)
    shown = {
        method.name: tuple(
            "".join(argument.signature for argument in side) for side in (method.in_args, method.out_args)
        )
        for method in node.lookup_interface(INTERFACE).methods
    }
    assert shown == SIGNATURES


def test_state(desktop, old):
    assert old("Ping").startswith("agentbridge/2 shell-") and old("Ping").endswith(" user")
    old("MovePointer", 30, 400)
    state = json.loads(old("GetState"))
    assert state["pointer"] == json.loads(old("GetPointer")) == {"x": 30, "y": 400}
    monitor = {"index": 0, "x": 0, "y": 0, "width": 1920, "height": 1080, "scale": 1, "primary": True}
    assert state["monitors"] == json.loads(old("GetMonitors")) == [monitor]
    assert (state["enabled"], state["input_error"]) == (True, None)
    # A new shell learns this once its recorder has started.
    eventually(lambda: json.loads(old("GetState"))["screencast_supported"], True)
    assert {
        "recording",
        "recording_path",
        "recording_region",
        "recording_error",
        "recording_seconds",
    } < state.keys()


def test_screenshots(old, canvas, tmp_path):
    canvas()
    (tmp_path / "made-by-mkstemp").touch()
    eventually(
        lambda: box_of(Image.open(old("Screenshot", False, str(tmp_path / "made-by-mkstemp"))), RED),
        (200, 200, 600, 500),
    )
    assert box_of(Image.open(old("ScreenshotArea", 195, 195, 50, 50, str(tmp_path / "b.png"))), GREEN) == (
        5,
        5,
        15,
        15,
    )
    assert Image.open(old("ScreenshotArea", 1900, 0, 500, 50, "")).size == (20, 50)
    assert "cannot write" in refusal(old, "Screenshot", False, "/usr/a.png")


def test_recordings(old, tmp_path):
    for call, size in [
        (["StartRecording"], (1920, 1080)),
        (["StartRecordingArea", 0, 0, 320, 240], (320, 240)),
    ]:
        path = old(*call, str(tmp_path / "%d %%t"), True, 9999)
        assert Path(path).stem.endswith(" %t") and Path(path).stem[:4].isdigit()
        eventually(lambda: json.loads(old("GetRecordingState"))["seconds"] > 1)
        assert old("StopRecording") == path and frames_of(path)[0][1].size == size
    assert json.loads(old("GetRecordingState"))["recording"] is False


def test_the_pointer_clamps(desktop, old, canvas):
    app = canvas()
    old("Click", 250, 260, 3, 99)
    old("Drag", 210, 210, 310, 410, 1, 0)
    old("PointerButton", 2, True)
    old("PointerButton", 2, False)
    assert app.events("press") == [[3, 50, 60, []]] * 5 + [[1, 10, 10, []], [2, 110, 210, []]]
    old("Scroll", 300, 300, 0, 20)
    old("Scroll", -1, -1, 0, 10)
    eventually(lambda: sum(dy for _, dy, _ in app.events("scroll")), 3)
    old("MovePointer", 1e9, 5000)
    assert desktop.evaluate("global.get_pointer()")[:2] == [1919, 1079]
    assert "off the desktop" in refusal(old, "MovePointer", math.nan, 5)


def test_keys_and_text_from_one_shot_scripts(desktop, old, editor):
    def gdbus(method, *arguments):
        target = ["--dest", ADDRESS[0], "--object-path", ADDRESS[1], "--method", f"{INTERFACE}.{method}"]
        desktop.output("gdbus", "call", "--session", *target, *arguments)

    app = editor()
    reply = json.loads(old("TypeText", "gone é", "auto", 0))
    assert (reply["typed"], reply["ascii"], app.text()) == (6, False, "gone é")
    old("KeyChord", [0xFFE3, ord("A")])
    gdbus("Key", str(0xFFE1), "true")
    gdbus("KeyChord", f"[{ord('b')}]")
    gdbus("Key", str(0xFFE1), "false")
    old("KeyChord", [0x10020AC])
    assert json.loads(old("TypeText", "c", "clipboard", 10))["clipboard_restored"]
    assert json.loads(old("TypeText", "", "keysyms", 0))["method"] == "none"
    eventually(app.text, "B€c")


def test_windows(old, canvas):
    first, second = canvas(), canvas()
    assert [window["id"] for window in json.loads(old("ListWindows"))] == [second.id, first.id]
    assert old("ActivateWindow", first.id) and eventually(lambda: first.ask("active"))
    assert old("MoveWindow", first.id, 500, 400, 320, 240) and first.ask("size") == [320, 240]
    assert old("ActivateWindow", 2**63) is False and old("MoveWindow", 9999, 0, 0, 1, 1) is False


def test_the_stop_switch_is_shared(agent, old, canvas):
    app = canvas()
    assert old("SetEnabled", False) is False
    try:
        for call in [("Click", 300, 300, 1, 1), ("TypeText", "a", "auto", 0), ("ActivateWindow", app.id)]:
            assert refusal(old, *call) == "automation is disabled; call SetEnabled(true) first"
        agent.refusal("automation_disabled", "click", x=300, y=300)
    finally:
        assert old("SetEnabled", True)
    assert app.events("press") == app.events("key") == []
