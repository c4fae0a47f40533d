"""Agents take turns, and none can keep the desktop from the others."""

import signal
import string

import pytest

from harness.desktop import SHIFT
from harness.doors import API3, V, error_of
from harness.waiting import eventually

pytestmark = pytest.mark.once


def hold_the_lock(desktop, agent):
    request = agent.begin("press_key", key="shift", hold_ms=45_000)
    eventually(desktop.modifiers, SHIFT)
    return request


def await_jobs(agent, count):
    eventually(lambda: agent.plugin()["jobs"], count)


@pytest.mark.slow
def test_eight_servers_typing_at_once_give_eight_whole_runs(editor, other_agent):
    app, texts = editor(), [f"{letter}é\t" * 80 for letter in string.ascii_lowercase[:8]]
    clients = [other_agent() for _ in texts]
    requests = [client.begin("type_text", text=text) for client, text in zip(clients, texts, strict=True)]
    assert [client.outcome(request)[1] for client, request in zip(clients, requests, strict=True)] == [
        None
    ] * 8
    typed = app.text()
    assert sorted(typed[start : start + 240] for start in range(0, len(typed), 240)) == texts


def test_turns_go_by_arrival_and_replies_give_the_wait(desktop, agent, canvas, other_agent):
    app, first, waiting = canvas(), hold_the_lock(desktop, agent), []
    for count, key in enumerate("abc", 2):
        client = other_agent()
        waiting.append((client, client.begin("press_key", key=key)))
        await_jobs(agent, count)
    agent.call("wait", ms=100)
    assert "queue" not in agent.call("screenshot") and agent.call("ui_tree", app="shell")["outline"]
    agent.notify("notifications/cancelled", requestId=first)
    queues = [client.outcome(request)[0]["queue"] for client, request in waiting]
    assert [queue["place"] for queue in queues] == [1, 2, 3] and queues[2]["waited_ms"] >= 100
    assert app.events("key") == [["a", []], ["b", []], ["c", []]]


def test_an_accessible_action_waits_its_turn_and_an_expired_call_sends_nothing(
    desktop, agent, form, other_agent
):
    app, patient = form(), other_agent()
    first = hold_the_lock(desktop, agent)
    late = other_agent("--deadline-ms", "300").refusal("deadline_exceeded", "click_element", name="C")
    assert (late["details"]["input_sent"], late["details"]["queue"]["place"]) == (False, 1)
    request = patient.begin("click_element", name="Save", action="click")
    await_jobs(agent, 2)
    assert app.ask("fired") == []
    agent.notify("notifications/cancelled", requestId=first)
    assert patient.outcome(request)[0]["clicked_via"] == "action:click"
    eventually(lambda: app.ask("fired"), ["Save"])


def test_a_holder_killed_in_mid_drag_leaves_nothing_held(desktop, agent, canvas, other_agent):
    app, victim = canvas(), other_agent()
    victim.begin("drag", from_x=220, from_y=230, to_x=590, to_y=490, steps=500, modifiers=["shift"])
    eventually(lambda: app.events("press"))
    request = agent.begin("press_key", key="a")
    await_jobs(agent, 2)
    victim.process.kill()
    assert agent.outcome(request)[0]["queue"]["place"] == 1
    assert [release[:3] for release in app.events("release")] == [[1, 20, 30]]
    assert (app.events("key"), desktop.modifiers()) == ([["a", []]], 0)


def test_a_held_button_keeps_the_lock_between_calls(agent, canvas, other_agent):
    app, other = canvas(), other_agent()
    agent.call("pointer_button", x=220, y=230)
    request = other.begin("click", x=500, y=400, button="middle")
    await_jobs(agent, 1)
    assert "queue" not in agent.call("pointer_move", x=300, y=300)
    agent.call("pointer_button", pressed=False)
    assert other.outcome(request)[0]["queue"]["place"] == 1
    assert app.events("release") == [[1, 100, 100, []], [2, 300, 200, []]]


def test_a_silent_client_loses_its_held_key_to_one_that_waits(desktop, agent, canvas, other_agent):
    app, silent = canvas(), other_agent()
    desktop.configure("lock-silence-seconds", 1)
    silent.call("press_key", key="shift", pressed=True)
    agent.call("press_key", key="a")
    assert app.events("key") == [["a", []]]


def test_a_frozen_server_loses_the_lock_and_then_sends_nothing(desktop, agent, form, other_agent):
    app, frozen = form(), other_agent()
    desktop.configure("lock-silence-seconds", 1)
    request = frozen.begin("click_element", name="Twin never comes")
    await_jobs(agent, 1)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        assert agent.call("click_element", name="Save")["queue"]["place"] == 1
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    assert frozen.outcome(request)[1]["details"]["input_sent"] is False
    eventually(lambda: app.ask("fired"), ["Save"])


@pytest.mark.parametrize("access", ["act", "read"])
def test_a_step_needs_a_call_that_has_the_lock(desktop, agent, canvas, access):
    app, job = canvas(), {"id": V("t", 101 if access == "act" else 102), "step": V("b", True)}
    desktop.configure("lock-silence-seconds", 1)
    desktop.dbus(*API3, "Begin", "a{sv}a{sv}", job, {"tool": V("s", "mine"), "access": V("s", access)})
    agent.call("press_key", key="a")
    assert "TurnLost" in error_of(desktop, API3, "PressKey", "a{sv}a{sv}", job, {"chord": V("s", "b")})
    desktop.dbus(*API3, "End", "ta{sv}", job["id"].unpack(), {"outcome": V("s", "ok")})
    assert app.events("key") == [["a", []]]


def test_a_long_action_is_not_silence(desktop, agent, canvas):
    app = canvas()
    desktop.configure("lock-silence-seconds", 1)
    agent.call("press_key", key="shift", hold_ms=2_000)
    assert app.events("key-up") == [["Shift_L"]]
