"""API 3, called by someone other than our server."""

import fcntl
import math
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from gi.repository import GLib

from harness.desktop import SHIFT
from harness.waiting import eventually

ADDRESS = ("org.gnome.AgentBridge", "/org/gnome/AgentBridge")
INTERFACE = "org.gnome.AgentBridge3"
PUBLISHED = Path(__file__).parents[2] / "mutter-plugin/protocol/org.gnome.AgentBridge3.xml"
V = GLib.Variant


def members(xml):
    interface = next(node for node in ElementTree.fromstring(xml) if node.get("name") == INTERFACE)
    return {member.get("name"): [argument.attrib for argument in member] for member in interface}


def test_the_published_interface_is_the_one_served(desktop):
    served = desktop.dbus(*ADDRESS, "org.freedesktop.DBus.Introspectable", "Introspect")
    assert members(served) == members(PUBLISHED.read_text())


def test_pixels_come_in_a_sealed_memfd(desktop, agent):
    area = V("((iiii)b)", ((0, 0, 64, 32), False))
    reply, descriptors = desktop.bus.call_with_unix_fd_list_sync(
        *ADDRESS, INTERFACE, "CaptureArea", area, None, 0, -1, None, None
    )
    (layer,) = reply.unpack()[0]["layers"]
    with os.fdopen(descriptors.get(layer["pixels"]), "rb") as pixels:
        assert len(pixels.read()) == 64 * 32 * 4
        assert fcntl.fcntl(pixels, fcntl.F_GET_SEALS) & 15 == 15


CLICK = {"button": V("u", 1), "count": V("u", 1)}


@pytest.mark.parametrize(
    ("error", "method", "signature", "arguments"),
    [
        ("OutOfBounds", "Click", "a{sv}a{sv}a{sv}", [{}, {"at": V("(dd)", (math.nan, 5))}, CLICK]),
        ("InvalidArgument", "Click", "a{sv}a{sv}a{sv}", [{}, {}, {**CLICK, "count": V("u", 2**32 - 1)}]),
        ("InvalidArgument", "Click", "a{sv}a{sv}a{sv}", [{"deadline_ms": V("u", 0)}, {}, CLICK]),
        ("InvalidArgument", "SetButton", "a{sv}a{sv}ub", [{}, {}, 0, True]),
        ("InvalidArgument", "Scroll", "a{sv}a{sv}a{sv}", [{}, {}, {"dx": V("d", math.inf), "dy": V("d", 0)}]),
        ("InvalidArgument", "PressKey", "a{sv}a{sv}", [{}, {"chord": V("s", "a+" * 5000)}]),
        ("InvalidArgument", "CaptureArea", "(iiii)b", [(2**31 - 1, 0, 2**31 - 1, -1), False]),
        ("NoSuchWindow", "CaptureWindow", "ub", [2**32 - 1, False]),
        ("InvalidArgument", "MoveWindow", "a{sv}ua{sv}", [{}, 1, {"width": V("i", -5)}]),
        ("NoSuchWorkspace", "SwitchWorkspace", "a{sv}u", [{}, 2**32 - 1]),
        ("NoSuchApp", "LaunchApp", "a{sv}a{sv}", [{}, {"app_id": V("s", "../../bin/sh")}]),
    ],
)
def test_the_plugin_checks_for_itself(desktop, agent, error, method, signature, arguments):
    with pytest.raises(GLib.Error, match=f"{INTERFACE}.Error.{error}: "):
        desktop.dbus(*ADDRESS, INTERFACE, method, signature, *arguments)


def test_the_queue_is_bounded(desktop, agent, canvas):
    app = canvas()
    first = agent.begin("press_key", key="shift", hold_ms=45_000)
    eventually(desktop.modifiers, SHIFT)
    press = V("(a{sv}a{sv})", ({}, {"chord": V("s", "a")}))
    for _ in range(63):
        desktop.bus.call(*ADDRESS, INTERFACE, "PressKey", press, None, 0, -1, None, None)
    eventually(lambda: agent.plugin()["jobs"], 64)
    with pytest.raises(GLib.Error, match="Error.Busy"):
        desktop.dbus(*ADDRESS, INTERFACE, "PressKey", "a{sv}a{sv}", {}, {"chord": V("s", "b")})
    assert agent.call("screenshot")["picture"], "reads do not wait"
    agent.notify("notifications/cancelled", requestId=first)
    eventually(lambda: agent.plugin()["jobs"], 0)
    assert app.events("key") == [["a", []]] * 63


def test_a_change_of_status_is_signalled(desktop, agent):
    seen = []
    subscription = desktop.bus.signal_subscribe(
        None,
        INTERFACE,
        "StatusChanged",
        None,
        None,
        0,
        lambda *signal: seen.append(signal[5].unpack()[0]["enabled"]),
    )
    desktop.evaluate("0")
    for count, enabled in enumerate([False, True], 1):
        agent.call("set_automation", enabled=enabled)
        eventually(lambda count=count: not GLib.MainContext.default().iteration(False) and len(seen) >= count)
    desktop.bus.signal_unsubscribe(subscription)
    assert seen == [False, True]


def test_a_stamp_holds_until_the_screen_changes(desktop, agent, canvas):
    app, area = canvas(), (200, 200, 50, 50)

    def again(stamp):
        return desktop.dbus(
            *ADDRESS, "org.gnome.AgentBridge3", "CaptureAreaIfChanged", "(iiii)t", area, stamp
        )

    def stamp_at_rest():
        stamp = again(0).get("stamp")
        return stamp and again(stamp)["layers"] == [] and stamp

    stamp = eventually(stamp_at_rest)
    app.ask("colour", 0, 0, 255)
    eventually(lambda: agent.call("screenshot", max_width=1920)["picture"].getpixel((300, 300)), (0, 0, 255))
    assert again(stamp)["layers"]
    assert "stamp" not in desktop.dbus(
        *ADDRESS, "org.gnome.AgentBridge3", "CaptureArea", "(iiii)b", area, True
    )
