"""Nothing is given at the lock screen, to a password prompt, or to a sandboxed app."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.apps import Fixture
from harness.client import Agent
from harness.desktop import FIXTURES, SHIFT, Desktop
from harness.doors import API2, API3, error_of, expect_closed
from harness.pixels import MAGENTA, box_of
from harness.waiting import eventually

SCREEN_SAVER = ("org.gnome.Shell.ScreenShield", "/org/gnome/ScreenSaver", "org.gnome.ScreenSaver")


@pytest.fixture
def lockable_desktop():
    # The root's /run is its own.
    seats = Path("/run/systemd/seats")
    seats.mkdir(parents=True)
    try:
        with Desktop(env={"PATH": f"{FIXTURES}/with-display-manager:{os.environ['PATH']}"}) as desktop:
            yield desktop
            # The shell's own, since this desktop has no logind.
            desktop.excused += ["Could not get a proxy for user", "Could not get proxy for session"]
    finally:
        shutil.rmtree(seats.parent)


def test_the_real_lock_screen_refuses_everything_and_work_resumes(lockable_desktop, tmp_path):
    desktop = lockable_desktop
    agent = Agent(desktop.env)
    app = Fixture(desktop, agent, "form.py", "4")
    holding, waiting = (
        agent.begin("press_key", key="shift", hold_ms=45_000),
        agent.begin("wait", text="never"),
    )
    eventually(desktop.modifiers, SHIFT)
    desktop.dbus(*SCREEN_SAVER, "Lock")
    assert desktop.evaluate("Main.screenShield.locked")
    assert [agent.outcome(request)[1]["code"] for request in (holding, waiting)] == ["session_locked"] * 2
    expect_closed(desktop, app.id, tmp_path, {"read", "sensitive", "act"}, "session_locked")
    assert not desktop.evaluate("Main.panel.statusArea['agentbridge@local'].mapped")
    desktop.dbus(*SCREEN_SAVER, "SetActive", "b", False)
    eventually(lambda: agent.call("bridge_status")["ready"])
    agent.call("type_text", text="back", name="Name", window=app.id)
    assert (app.ask("values")["name"], app.ask("fired")) == ("back", [])
    app.close()
    agent.close()


def test_a_blank_screen_is_woken_and_a_locked_one_is_not(lockable_desktop):
    desktop = lockable_desktop
    agent = Agent(desktop.env)
    app = Fixture(desktop, agent, "form.py", "4")

    def blank():
        desktop.dbus(*SCREEN_SAVER, "SetActive", "b", True)
        eventually(lambda: desktop.evaluate("Main.screenShield.active"))

    # An accessible action is no input, but must count as activity.
    before = eventually(lambda: (ms := desktop.idle_ms()) > 1500 and time.monotonic() - ms / 1000)
    assert agent.call("click_element", name="Save", action="click")["clicked_via"] == "action:click"
    assert time.monotonic() - desktop.idle_ms() / 1000 > before + 1

    blank()
    assert box_of(agent.call("screenshot")["picture"], MAGENTA)
    blank()
    agent.call("type_text", text="awake", name="Name", window=app.id)
    assert app.ask("values")["name"] == "awake"

    blank()
    agent.call("set_automation", enabled=False)
    agent.call("list_windows")
    assert desktop.evaluate("Main.screenShield.active")
    agent.call("set_automation", enabled=True)
    desktop.evaluate("Main.screenShield.lock(false)")
    agent.refusal("session_locked", "screenshot")
    agent.refusal("session_locked", "press_key", key="shift")
    assert desktop.evaluate("Main.screenShield.locked") and app.ask("fired") == ["Save"]
    desktop.dbus(*SCREEN_SAVER, "SetActive", "b", False)
    app.close()
    agent.close()


def test_a_keyring_prompt_is_refused_unless_the_setting_allows_it(desktop, agent):
    agent.call("press_key", key="shift", pressed=True)
    asker = subprocess.Popen(
        [sys.executable, FIXTURES / "keyring_prompt.py"], env=desktop.env, stdout=subprocess.PIPE
    )
    try:
        eventually(lambda: desktop.evaluate("Boolean(global.stage.key_focus?.password_char)"))
        eventually(desktop.modifiers, 0)
        agent.refusal("prompt_open", "type_text", text="guess\n")
        agent.refusal("prompt_open", "click_element", app="shell", name="Cancel")
        assert agent.call("bridge_status")["ready"] is False
        assert "asking for a password" in error_of(desktop, API2, "TypeText", "ssu", "guess", "", 0)
        desktop.configure("allow-prompts", True)
        agent.call("type_text", text="allowed\n")
        assert asker.communicate(timeout=60)[0] == b"allowed"
    finally:
        asker.kill()
    eventually(lambda: desktop.evaluate("Main.modalCount"), 0)


@pytest.mark.parametrize(
    ("marker", "entry"), [("/.flatpak-info", "flatpak:org.example.App"), ("/meta/snap.yaml", "snap:unknown")]
)
def test_a_sandboxed_caller_is_refused_on_both_interfaces_unless_listed(
    desktop, agent, tmp_path, marker, entry
):
    (tmp_path / "info").write_text("[Application]\nname=org.example.App\n")
    sandbox = ["bwrap", "--ro-bind", tmp_path / "info", marker]
    for folder in ("/usr", "/etc", "/lib", "/lib64", "/tmp"):
        sandbox += ["--ro-bind-try", folder, folder]

    def errors():
        calls = [(API2, "ListWindows"), (API2, "Ping"), (API3, "ListWindows"), (API3, "GetStatus")]
        commands = (
            ["gdbus", "call", "-e", "-d", name, "-o", path, "-m", f"{interface}.{method}"]
            for (name, path, interface), method in calls
        )
        return [desktop.run(*sandbox, *command, text=True).stderr for command in commands]

    refusals = errors()
    assert all("sandboxed apps are not served" in error and entry in error for error in refusals[:2]), (
        refusals
    )
    assert all("Error.CallerDenied" in error for error in refusals[2:]), refusals
    desktop.configure("allowed-callers", ["flatpak:org.example.Other"])
    assert errors() == refusals
    desktop.configure("allowed-callers", [entry])
    assert errors() == [""] * 4
