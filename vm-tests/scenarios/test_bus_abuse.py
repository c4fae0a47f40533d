"""Generated calls straight at both interfaces. Each is answered, and the shell comes to no harm."""

import collections
import os
import random
import socket
import time

import pytest
from gi.repository import Gio, GLib

from harness.desktop import Desktop, connect
from harness.doors import API2, API3, V, api2_calls, api3_calls
from harness.menus import menus_left_after_escape
from harness.mutations import mutated
from harness.waiting import eventually

pytestmark = pytest.mark.once

# The last is more than the plugin serves at once.
BURSTS = [1, 1, 2, 5, 5, 20, 20, 60, 60, 400]
# Then a stop ends what is left, since a valid call can take a minute.
BURST_SECONDS = 0.15
BACKGROUND_SHARE = 0.4
# Errors of the bus, for a callee that has died or hangs.
SILENCE = ("NoReply", "ServiceUnknown", "Timeout")


@pytest.fixture
def desktop():
    # On a lower screen, the shell's calendar menu has no room for its events, and logs a critical.
    with Desktop("--monitor", "640x720") as desktop:
        yield desktop


def valid_calls(windows, folder):
    """But for closing the window, starting an app and switching away, which would leave nothing to hit."""
    for window in windows:
        for interface, table in [(API2, api2_calls), (API3, api3_calls)]:
            for method, signature, *arguments in sum(table(window, folder).values(), []):
                if method == "ChangeWindow":
                    arguments[2] = "move_to_monitor"
                elif method == "LaunchApp":
                    arguments[1] = {"app_id": GLib.Variant("s", "no.such.App")}
                elif method == "SwitchWorkspace":
                    arguments[1] = 0
                yield interface, method, GLib.Variant(f"({signature})", arguments)


def send_burst(desktop, bus, calls, outcomes):
    context, waiting = GLib.MainContext.default(), len(calls)

    def answered(_, result):
        nonlocal waiting
        waiting -= 1
        try:
            bus.call_finish(result)
            outcomes["ok"] += 1
        except GLib.Error as error:
            outcomes[(Gio.DBusError.get_remote_error(error) or "Timeout").split(".")[-1]] += 1

    for interface, method, arguments in calls:
        bus.call(*interface, method, arguments, None, 0, 120_000, None, answered)
    end = time.monotonic() + BURST_SECONDS
    while waiting:
        if not context.iteration(False):
            time.sleep(0.001)
        if time.monotonic() > end:
            switch(desktop, False)
            end = time.monotonic() + BURST_SECONDS
    # Only this connection can lift a viewer's stop that it has made.
    bus.call_sync(*API3, "SwitchForViewer", GLib.Variant("(b)", [True]), None, 0, 120_000, None)
    switch(desktop, True)


def switch(desktop, enabled):
    desktop.dbus(*API3, "SetEnabled", "b", enabled)


def expect_unharmed(desktop, agent, app):
    eventually(lambda: (agent.plugin()["held"], agent.plugin()["jobs"], desktop.modifiers()), (0, 0, 0))
    assert agent.plugin()["fault"] is None and desktop.pid_of("org.gnome.Shell") == desktop.shell_pid
    agent.attempt("record_stop")
    # Stray presses open the overview, and the menus of the top bar and the wallpaper.
    assert menus_left_after_escape(desktop, agent) == []
    app.ask("forget")
    agent.call("press_key", key="q", window=app.id)
    assert app.events("key") == [["q", []]]


def enter_background(bus):
    """The connection's calls take the background route from now on, unless a generated `Begin` ends that."""
    intent = {"tool": V("s", "list_windows"), "access": V("s", "read"), "background": V("b", True)}
    for method, arguments in [
        ("Begin", V("(a{sv}a{sv})", [{"id": V("t", 1)}, intent])),
        ("End", V("(ta{sv})", [1, {"outcome": V("s", "ok")}])),
    ]:
        bus.call_sync(*API3, method, arguments, None, 0, 120_000, None)
    assert bus.call_sync(*API3, "GetLayout", None, None, 0, 120_000, None).unpack()[0]["background"]


@pytest.mark.parametrize("total", [1_500, pytest.param(100_000, marks=[pytest.mark.slow, pytest.mark.once])])
def test_generated_calls(desktop, agent, canvas, tmp_path, total):
    dead = canvas(0, 100, 200, 200)
    dead.close()
    app = canvas(100, 100, 500, 370)
    dice, outcomes = random.Random(total), collections.Counter()
    valid = list(valid_calls([app.id, app.id, dead.id], tmp_path))
    # A recording takes a second to start and to finish.
    weights = [0.02 if method.startswith("StartRecording") else 1 for _, method, _ in valid]
    while outcomes.total() < total:
        bus = connect(desktop.env["DBUS_SESSION_BUS_ADDRESS"])
        if dice.random() < BACKGROUND_SHARE:
            enter_background(bus)
        calls = [
            (interface, method, mutated(dice, arguments) if dice.random() < 0.9 else arguments)
            for interface, method, arguments in dice.choices(valid, weights, k=dice.choice(BURSTS))
        ]
        send_burst(desktop, bus, calls, outcomes)
        bus.close_sync()
        app.ask("forget")
    print(dict(outcomes))
    assert not any(outcomes[name] for name in SILENCE) and outcomes["ok"] > total / 10
    # Holds that are meant to outlive their caller.
    switch(desktop, False)
    switch(desktop, True)
    expect_unharmed(desktop, agent, app)


def test_a_caller_that_never_reads_holds_up_nobody(desktop, agent, canvas, tmp_path):
    app = canvas(100, 100, 500, 370)
    calls = [(("org.freedesktop.DBus", "/", "org.freedesktop.DBus"), "Hello", None)]
    wanted = ("ListWindows", "GetStatus", "GetState", "CaptureArea", "PressKey")
    calls += [call for call in valid_calls([app.id], tmp_path) if call[1] in wanted] * 500
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.connect(desktop.env["XDG_RUNTIME_DIR"] + "/bus")
        user = str(os.getuid()).encode().hex()
        deaf.sendall(f"\0AUTH EXTERNAL {user}\r\nNEGOTIATE_UNIX_FD\r\nBEGIN\r\n".encode())
        for serial, (interface, method, arguments) in enumerate(calls, 1):
            message = Gio.DBusMessage.new_method_call(*interface, method)
            message.set_serial(serial)
            if arguments is not None:
                message.set_body(arguments)
            deaf.sendall(message.to_blob(Gio.DBusCapabilityFlags.NONE))
        eventually(lambda: app.events("key"), what="its calls are served")
        eventually(lambda: agent.attempt("screenshot")[0], what="another is served")
        eventually(lambda: agent.attempt("press_key", key="a")[0], what="another has its turn")
    expect_unharmed(desktop, agent, app)
