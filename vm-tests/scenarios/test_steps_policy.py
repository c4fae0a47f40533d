"""Denials, consent and the audit log hold for each method, whichever call the caller has begun."""

import contextlib
import json

import pytest

from harness.doors import API3, V, error_of
from harness.waiting import eventually

pytestmark = pytest.mark.once

STEP = {"id": V("t", 1), "step": V("b", True)}
TYPING = ("TypeText", "a{sv}a{sv}", STEP, {"text": V("s", "x")})
CAPTURE = ("CaptureArea", "(iiii)b", (0, 0, 9, 9), False)
PASTING = ("ReadClipboard", "ss", "clipboard", "text/plain")


def intent(tool):
    return "Begin", "a{sv}a{sv}", {"id": V("t", 1)}, {"tool": V("s", tool), "access": V("s", "act")}


def end(desktop):
    desktop.dbus(*API3, "End", "ta{sv}", 1, {"outcome": V("s", "ok")})


@contextlib.contextmanager
def begun(desktop, tool):
    desktop.dbus(*API3, *intent(tool))
    try:
        yield
    finally:
        end(desktop)


def expect_logged(desktop, lines):
    """The log ends with these tools, outcomes and counts."""
    log = desktop.home / ".local/state/gnome-agent-bridge/audit.jsonl"

    def last_lines():
        last = map(json.loads, log.read_text().split("\n")[-len(lines) - 1 : -1])
        return [(line["tool"], line["outcome"], line.get("count", 1)) for line in last]

    eventually(last_lines, lines)


def test_a_denied_method_is_refused_within_any_other_call(desktop, agent, editor):
    app = editor()
    agent.call("clipboard_set", text="copied")
    desktop.configure("denied-tools", ["type_text", "screenshot", "clipboard_get"])
    for tool in ("click", "run", "wait", "anything"):
        with begun(desktop, tool):
            for method in (TYPING, CAPTURE, PASTING):
                assert "ToolDenied" in error_of(desktop, API3, *method), (tool, method)
    agent.refusal("tool_denied", "wait", until="settled")
    assert app.text() == ""


def test_a_tool_still_works_by_its_own_means(desktop, agent, form):
    app = form()
    desktop.configure("denied-tools", ["type_text", "press_key", "click"])
    agent.call("set_value", name="Secret", text="a")
    assert app.ask("values")["secret"] == "a"
    agent.call("run", steps=[{"tool": "set_value", "arguments": {"name": "Secret", "text": "b"}}])
    assert app.ask("values")["secret"] == "b"


def test_denying_a_tool_ends_the_step_that_is_running(desktop, agent, canvas):
    canvas()
    request = agent.begin(
        "run", steps=[{"tool": "press_key", "arguments": {"key": "shift", "hold_ms": 45_000}}]
    )
    eventually(desktop.modifiers)
    desktop.configure("denied-tools", ["press_key"])
    assert agent.outcome(request)[1]["code"] == "tool_denied"


def test_each_method_is_logged_though_its_caller_reports_nothing(desktop, agent, editor):
    app = editor()
    agent.call("clipboard_set", text="copied")
    for tool in ("click", "run"):
        with begun(desktop, tool):
            for method in (TYPING, CAPTURE, PASTING):
                desktop.dbus(*API3, *method)
        expect_logged(
            desktop, [(name, "ok", 1) for name in ("type_text", "screenshot", "clipboard_get", tool)]
        )
    with begun(desktop, "run"):
        for _ in range(3):
            desktop.dbus(*API3, *CAPTURE)
    expect_logged(desktop, [("screenshot", "ok", 3), ("run", "ok", 1)])
    agent.call("press_key", key="shift", observe="screenshot")
    expect_logged(desktop, [("screenshot", "ok", 1), ("press_key", "ok", 1)])
    assert app.text() == "xx"


def test_consent_to_one_tool_covers_no_other(desktop, agent, editor, human):
    app = editor()
    agent.call("clipboard_set", text="copied")
    with begun(desktop, "run"):
        desktop.configure("mode", "confirm")
        assert "ConsentRefused" in error_of(desktop, API3, *TYPING)

    method, signature, *arguments = intent("click")
    desktop.bus.call(*API3, method, V(f"({signature})", arguments), None, 0, -1, None, None)
    human.answer("Allow Once")
    eventually(lambda: error_of(desktop, API3, "ConfirmTurn", "tu", 1, 0), None)
    errors = [error_of(desktop, API3, *method) for method in (TYPING, PASTING)]
    end(desktop)
    assert all("ConsentRefused" in error for error in errors) and app.text() == ""
