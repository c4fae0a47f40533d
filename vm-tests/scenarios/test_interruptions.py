"""Typing that is cut short says exactly how far it got, and a frozen app comes to no harm."""

import os
import signal

import pytest

from harness.client import Agent
from harness.waiting import eventually

LONG = "abcdefghi " * 5_000


@pytest.mark.parametrize("method", ["keysyms", "commit"])
def test_typing_stops_when_the_focus_moves(agent, editor, method):
    app = editor()
    app.ask("open_other_window_at", 200, False)
    details = agent.refusal("focus_moved", "type_text", text=LONG * 4, method=method)["details"]
    assert (details["effect"], details["total"], details["input_sent"]) == ("partial", 200_000, True)
    assert 200 <= details["typed"] < 200_000
    eventually(app.text, (LONG * 4)[: details["typed"]])


def test_typing_follows_its_own_return_into_a_dialog(agent, editor):
    app = editor()
    app.ask("open_other_window_at", 4)
    assert "followed" in agent.call("type_text", text="one\ntwo")["notes"][0]
    assert (app.text(), app.ask("other_text")) == ("one\n", "two")


def test_typing_follows_its_own_return_out_of_the_shell(desktop, agent, editor):
    app = editor()
    agent.call("press_key", key="alt+F2")
    eventually(lambda: desktop.evaluate("Boolean(global.stage.key_focus?.editable)"))
    agent.call("type_text", text="true\nafter")
    eventually(app.text, "after")


def test_with_a_window_it_types_only_there(agent, editor):
    wanted, other = editor(), editor()
    agent.call("type_text", text="here", window=wanted.title)
    assert (wanted.text(), other.text()) == ("here", "")
    wanted.ask("open_other_window_at", 5)
    agent.call("type_text", text="!")
    agent.window("Surprise")
    agent.refusal("focus_moved", "type_text", text="no", window=wanted.id)
    assert (wanted.text(), wanted.ask("other_text")) == ("here!", "")


def test_the_deadline_gives_an_exact_count(desktop, editor):
    app, hurried = editor(), Agent(desktop.env, "--deadline-ms", "1000")
    details = hurried.refusal("deadline_exceeded", "type_text", text=LONG * 20, method="keysyms")["details"]
    assert details["effect"] == "partial"
    eventually(app.text, (LONG * 20)[: details["typed"]])
    hurried.close()


def test_a_stop_ends_typing_and_refuses_all_actions(desktop, agent, editor):
    app = editor()
    request = agent.begin("type_text", text=LONG * 20, method="keysyms")
    eventually(app.text)
    assert agent.call("set_automation", enabled=False)["enabled"] is False
    try:
        error = agent.outcome(request)[1]
        assert (error["code"], error["category"]) == ("automation_disabled", "missing_permission")
        eventually(app.text, (LONG * 20)[: error["details"]["typed"]])
        agent.refusal("automation_disabled", "click", x=5, y=500)
        agent.refusal("automation_disabled", "focus_window", id=app.id)
        assert agent.call("screenshot")["picture"] and not agent.call("bridge_status")["state"]["enabled"]
    finally:
        agent.call("set_automation", enabled=True)


@pytest.mark.parametrize("kind", ["gtk4", "xwayland"])
def test_an_app_that_freezes_survives_and_gets_what_was_counted(agent, editor, kind):
    app = editor(kind)
    request = agent.begin("type_text", text=LONG * 20, method="keysyms")
    eventually(app.text)
    app.freeze()
    error = agent.outcome(request)[1]
    assert (error["code"], error["details"]["effect"]) == ("not_responding", "partial")
    assert agent.refusal("not_responding", "type_text", text="é")["details"]["input_sent"] is False
    app.thaw()
    eventually(app.text, (LONG * 20)[: error["details"]["typed"]])


@pytest.mark.x11
def test_an_x11_app_that_hangs_is_not_responding(agent, editor):
    app = editor("xwayland")
    app.ask("hang", 600)
    assert agent.refusal("not_responding", "type_text", text="lost")["details"]["input_sent"] is False


def test_keys_sent_before_a_failure_are_counted(agent, canvas):
    app = canvas()
    agent.call("press_key", key="A", pressed=True)
    assert agent.refusal("untypeable", "type_text", text="XYZA")["details"]["typed"] == 3
    assert agent.call("press_key", key="a", pressed=False)["effect"] == "sent" and agent.plugin()["held"] == 0
    assert [key for key, _ in app.events("key") if key != "A"] == ["X", "Y", "Z"]


def test_a_stopped_drag_lets_go_where_it_began(agent, canvas):
    app = canvas()
    request = agent.begin("drag", from_x=220, from_y=230, to_x=590, to_y=490, steps=500)
    eventually(lambda: any(x > 30 for x, _ in app.events("motion")) and app.events("press"))
    agent.call("set_automation", enabled=False)
    agent.call("set_automation", enabled=True)
    assert agent.outcome(request)[1]["code"] == "automation_disabled"
    eventually(lambda: app.events("release"), [[1, 20, 30, []]])


@pytest.mark.slow
def test_no_input_reaches_the_force_quit_dialog_of_files(desktop, agent, canvas):
    other = canvas(1400, 700)
    window = agent.call("launch_app", app="Files")["window"]
    # Not the window's pid, which can be the shell's.
    (pid,) = desktop.processes("nautilus")
    os.kill(pid, signal.SIGSTOP)
    try:
        agent.call("pointer_move", x=window["x"] + 300, y=window["y"] + 300)
        eventually(
            lambda: desktop.evaluate("Boolean(global.stage.key_focus?.label)"), what="the dialog has the keys"
        )
        place = "global.stage.key_focus.get_parent().first_child.get_transformed_position()"
        x, y = eventually(
            lambda: desktop.evaluate(f"{place}.every(Number.isFinite) && {place}"), what="it is laid out"
        )
        agent.refusal("not_responding", "press_key", key="Return")
        agent.refusal("not_responding", "type_text", text="\t\n")
        agent.refusal("not_responding", "click", x=x + 20, y=y + 10)
        agent.call("press_key", key="a", window=other.id)
        assert other.events("key") == [["a", []]]
    finally:
        os.kill(pid, signal.SIGCONT)
    assert desktop.processes("nautilus") == [pid] and desktop.pid_of("org.gnome.Shell") == desktop.shell_pid
