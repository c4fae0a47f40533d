"""Whatever happens to the plugin, the shell keeps running and the server says what is wrong."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from gi.repository import GLib

from harness import usage
from harness.apps import Fixture
from harness.client import Agent
from harness.desktop import BUILDS, FIXTURES, GNOME, HOOKED_EXTENSION, HOOKS, SHIFT, UUID, Desktop
from harness.waiting import eventually


def extension_for(gnome):
    return BUILDS / f"gnome-{gnome}/stage/share/gnome-shell/extensions" / UUID


def assert_shell_lives(desktop):
    assert desktop.evaluate("1 + 1") == 2 and desktop.pid_of("org.gnome.Shell") == desktop.shell_pid


@pytest.mark.slow
def test_fifty_cycles_and_the_first_event_after_each(desktop, agent, canvas):
    app, devices = canvas(), "global.stage.context.get_backend().get_default_seat().list_devices().length"
    before = desktop.evaluate(devices)
    for cycle in range(50):
        desktop.set_extension(False)
        agent.refusal("extension_disabled", "screenshot")
        desktop.set_extension(True)
        app.ask("forget")
        if cycle % 2:
            agent.call("press_key", key="a")
            assert app.events("key") == [["a", []]]
        else:
            agent.call("click", x=210 + cycle, y=250)
            assert app.events("press") == [[1, 10 + cycle, 50, []]]
    assert_shell_lives(desktop)
    eventually(lambda: desktop.evaluate(devices), before)


@pytest.mark.parametrize("code", ["extension_disabled", "session_locked"])
def test_a_disable_or_a_lock_ends_the_action_and_keeps_the_stop(desktop, agent, canvas, code):
    interrupt = desktop.set_locked if code == "session_locked" else lambda off: desktop.set_extension(not off)
    app = canvas()
    request = agent.begin("press_key", key="shift", hold_ms=45_000)
    eventually(desktop.modifiers, SHIFT)
    interrupt(True)
    try:
        assert agent.outcome(request)[1]["code"] == code
        eventually(desktop.modifiers, 0)
        for tool, arguments in [
            ("screenshot", {"window": app.id}),
            ("list_windows", {}),
            ("clipboard_get", {}),
            ("click", {}),
        ]:
            agent.refusal(code, tool, **arguments)
        assert agent.call("bridge_status")["ready"] is False
        agent.call("set_automation", enabled=False)
    finally:
        interrupt(False)
    agent.refusal("automation_disabled", "click")
    agent.call("set_automation", enabled=True)
    agent.call("press_key", key="a", window=app.id)
    assert app.events("key") == [["a", []]]


def test_a_session_s_first_call_loses_nothing():
    with Desktop() as desktop:
        agent, text = Agent(desktop.env), "0123456789" * 200
        app = Fixture(desktop, agent, "editor.py", "4")
        agent.call("type_text", text=text, method="keysyms")
        assert app.text() == text
        agent.call("pointer_move", x=742, y=266)
        assert desktop.evaluate("[global.get_pointer().slice(0, 2), Main.overview.visible]") == [
            [742, 266],
            False,
        ]
        app.close()
        agent.close()


@pytest.mark.parametrize("place", ["PanicInJob", "PanicInCallback", "PanicOnBusThread"])
@pytest.mark.slow_for("PanicInCallback", "PanicOnBusThread")
def test_a_panic_releases_input_and_leaves_the_shell_running(place):
    with Desktop("--extension", HOOKED_EXTENSION) as desktop:
        agent = Agent(desktop.env)
        desktop.output("gnome-agent-bridge", "press_key", "--key", "shift", "--pressed")
        desktop.bus.call(*HOOKS, place, None, None, 0, -1, None, None)
        eventually(lambda: agent.attempt("pointer_move", x=300, y=300)[1] and agent.plugin()["fault"])
        eventually(desktop.modifiers, 0)
        agent.refusal("plugin_faulted", "screenshot")
        desktop.set_extension(False)
        desktop.set_extension(True)
        agent.refusal("plugin_faulted", "click")
        assert_shell_lives(desktop)
        logged = desktop.new_trouble()
        assert len(logged) == 1 and "panic at" in logged[0], logged
        agent.close()


def test_a_release_build_cannot_be_made_to_panic(desktop):
    with pytest.raises(GLib.Error, match="UnknownInterface"):
        desktop.dbus(*HOOKS, "PanicInJob")


@pytest.mark.parametrize("misplaced", [False, True])
def test_a_library_for_another_mutter_is_refused(tmp_path, misplaced):
    extension = Path(shutil.copytree(extension_for(51 if GNOME == 48 else 48), tmp_path / UUID))
    if misplaced:
        next((extension / "lib").iterdir()).rename(
            extension / "lib" / next((extension_for(GNOME) / "lib").iterdir()).name
        )
    with Desktop("--extension", extension) as desktop:
        agent = Agent(desktop.env)
        assert "another mutter" in agent.refusal("extension_failed", "bridge_status")["message"]
        assert_shell_lives(desktop)
        assert {"another mutter" in line for line in desktop.new_trouble()} == {True}
        agent.close()


def test_the_old_extension_is_recognised():
    with Desktop("--extension", FIXTURES / "old-extension") as desktop:
        agent = Agent(desktop.env)
        message = agent.refusal("old_extension", "screenshot")["message"]
        assert "old GJS extension" in message and "new login" in message
        agent.close()


@pytest.mark.parametrize("build", ["", "0123456789abcdef"])
def test_a_plugin_of_another_build_is_only_asked_to_stop(build):
    with Desktop("--extension", FIXTURES / "other-build") as desktop:
        desktop.evaluate(f"globalThis.otherBuild.build = '{build}'")
        agent = Agent(desktop.env)
        for tool in ["screenshot", "click", "bridge_status", "list_windows"]:
            assert "Log out and in again" in agent.refusal("other_build", tool)["details"]["hint"]
        agent.refusal("other_build", "set_automation", enabled=True)
        assert desktop.evaluate("globalThis.otherBuild.switched") == []
        agent.call("set_automation", enabled=False)
        assert desktop.evaluate("globalThis.otherBuild.switched") == [False]
        agent.close()


def test_the_server_follows_restarts_and_repeats_nothing(tmp_path, shared_desktop):
    link = tmp_path / "bus"
    agent = Agent(os.environ, "--bus", str(link))
    agent.refusal("no_session_bus", "list_monitors")
    with Desktop("--monitor", "800x600") as desktop:
        link.symlink_to(desktop.env["XDG_RUNTIME_DIR"] + "/bus")
        request = agent.begin("press_key", key="shift", hold_ms=45_000)
        eventually(desktop.modifiers, SHIFT)
        os.kill(desktop.shell_pid, signal.SIGKILL)
        desktop.ending = "was killed by signal 9"
        error = agent.outcome(request)[1]
        assert (error["code"], error["details"]["input_sent"]) == ("shell_unreachable", None)
        agent.refusal("shell_unreachable", "list_monitors")

        command = ["gnome-shell", "--headless", "--wayland", "--no-x11", "--virtual-monitor", "1024x768"]
        shell = subprocess.Popen(command, env=desktop.env, stderr=subprocess.DEVNULL)
        assert eventually(lambda: agent.attempt("list_monitors")[0])["monitors"][0]["width"] == 1024
        assert (agent.plugin()["jobs"], agent.plugin()["held"]) == (0, 0)
        shell.terminate()
        shell.wait()
    link.unlink()
    link.symlink_to(shared_desktop.env["XDG_RUNTIME_DIR"] + "/bus")
    assert agent.call("list_monitors")["monitors"][0]["width"] == 1920
    agent.close()


def test_nothing_of_ours_wakes_while_idle(desktop, agent):
    agent.call("screenshot")
    agent.call("ui_tree", app="shell")

    def wakeups():
        # Newer shells have an image loader whose threads have the same names, and do wake.
        names = ("zbus", "async-io", "blocking") if GNOME == 48 else "zbus"
        shell = usage.wakeups(desktop.shell_pid, named=names)
        assert shell
        return shell, usage.wakeups(agent.process.pid)

    def stays_asleep():
        before = wakeups()
        time.sleep(2)
        return wakeups() == before

    eventually(stays_asleep, what="two seconds without a wake-up")
