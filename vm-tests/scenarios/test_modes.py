"""Read-only and confirm modes, and denied tools, from each of their sources."""

import json

import pytest

from harness.desktop import SHIFT
from harness.doors import API2, API3, V, error_of, expect_closed
from harness.waiting import eventually

pytestmark = pytest.mark.once


def state_of(desktop, agent, app):
    return app.ask("fired"), app.ask("values"), agent.windows(), desktop.evaluate("global.get_pointer()")


@pytest.mark.parametrize("source", ["flag", "variable", "setting"])
def test_nothing_acts_in_read_only_mode(desktop, agent, form, other_agent, tmp_path, source):
    app = form()
    before = state_of(desktop, agent, app)
    modes = {name: "read-only" if name == source else "allow-all" for name in ("flag", "variable", "setting")}
    desktop.configure("mode", modes["setting"])
    flags, variables = ("--mode", modes["flag"]), {"GNOME_AGENT_BRIDGE_MODE": modes["variable"]}
    limited, classes = other_agent(*flags, **variables), {"act", "sensitive"}
    expect_closed(
        desktop, app.id, tmp_path, classes, "read_only", *flags, only_tools=source != "setting", **variables
    )
    limited.refusal("read_only", "record_stop")
    assert limited.call("bridge_status")["policy"]["mode"] == "read-only"
    assert state_of(desktop, agent, app) == before
    limited.call("set_automation", enabled=False)
    limited.refusal("read_only", "set_automation", enabled=True)
    desktop.configure("mode", "allow-all")
    agent.call("set_automation", enabled=True)


def test_nothing_acts_while_stopped(desktop, agent, form, tmp_path):
    app = form()
    before = state_of(desktop, agent, app)
    agent.call("set_automation", enabled=False)
    try:
        expect_closed(desktop, app.id, tmp_path, {"act"}, "automation_disabled")
    finally:
        agent.call("set_automation", enabled=True)
    assert state_of(desktop, agent, app) == before


def test_a_stricter_setting_ends_what_is_running(desktop, agent, canvas):
    canvas()
    request = agent.begin("press_key", key="shift", hold_ms=45_000)
    eventually(desktop.modifiers, SHIFT)
    desktop.configure("mode", "read-only")
    assert agent.outcome(request)[1]["code"] == "read_only"


def test_a_later_flag_cannot_loosen_and_a_misspelt_one_is_an_error(desktop, agent):
    def error(*words):
        return json.loads(desktop.run("gnome-agent-bridge", "--json", *words, input=b"").stdout)["error"]

    assert error("--mode", "read-only", "click", "--mode", "allow-all")["code"] == "read_only"
    assert error("--deny", "click", "click", "--deny", "drag")["code"] == "tool_denied"
    assert "Did you mean read-only?" in error("--mode", "readonly")["details"]["hint"]
    assert "Did you mean type_text?" in error("--deny", "click,typetext")["details"]["hint"]


def test_denied_tools_add_up_and_reach_the_methods_that_do_the_same(desktop, agent, editor, other_agent):
    app = editor()
    desktop.configure("denied-tools", ["Type-Text", "screenshot", "klick"])
    limited = other_agent("--deny", "click,wait", GNOME_AGENT_BRIDGE_DENY="drag, clipboard_get")
    for tool, arguments in [("type_text", {"text": "x"}), ("click", {}), ("wait", {}), ("clipboard_get", {})]:
        limited.refusal("tool_denied", tool, **arguments)
    assert "denied type_text" in error_of(desktop, API2, "TypeText", "ssu", "x", "", 0)
    assert "ToolDenied" in error_of(desktop, API3, "TypeText", "a{sv}a{sv}", {}, {"text": V("s", "x")})
    assert "ToolDenied" in error_of(desktop, API3, "CaptureWindow", "ub", app.id, False)
    limited.call("press_key", key="k")
    assert app.text() == "k" and '"klick"' in limited.call("bridge_status")["notes"][0]


def test_confirm_asks_and_then_really_acts(agent, editor, human, other_agent):
    app, asking = editor(), other_agent("--mode", "confirm")
    asking.call("screenshot")
    for text, answer, code in [
        ("a", "Allow Once", None),
        ("b", "No", "consent_refused"),
        ("c", "Allow This Client", None),
    ]:
        request = asking.begin("type_text", text=text)
        human.sees("Allow “scenarios” to use type_text?")
        human.sees(f'text: \\"{text}\\"')
        human.answer(answer)
        assert (asking.outcome(request)[1] or {}).get("code") == code
    asking.call("type_text", text="d")
    assert app.text() == "acd"

    stranger = other_agent("--mode", "confirm")
    request = stranger.begin("clipboard_get")
    human.sees("to use clipboard_get?")
    human.press("enter")
    assert stranger.outcome(request)[1]["message"] == "the user said no"


@pytest.mark.slow
def test_no_agent_answers_the_question_and_silence_is_a_no(desktop, agent, form, human, other_agent):
    app = form()
    asking, accomplice = other_agent("--mode", "confirm"), other_agent("--deadline-ms", "1000")
    request = asking.begin("click_element", name="Save", window=app.id)
    x, y = human.place_of('button "Allow Once"')
    accomplice.refusal("deadline_exceeded", "click", x=x, y=y)
    accomplice.refusal("deadline_exceeded", "click_element", app="shell", name="Allow Once")
    error = asking.outcome(request)[1]
    assert (error["code"], error["message"]) == ("consent_refused", "the user did not answer")
    assert app.ask("fired") == [] and not human.shell_is_modal()


def test_the_setting_makes_the_old_interface_ask_too(desktop, agent, editor, human, started):
    app = editor()
    desktop.configure("mode", "confirm")
    desktop.bus.call(*API2, "TypeText", V("(ssu)", ("old", "", 0)), None, 0, -1, None, None)
    human.answer("Allow Once")
    eventually(app.text, "old")


@pytest.mark.parametrize("end", ["cancel", "lock", "disable"])
def test_the_question_goes_with_its_call(desktop, agent, human, other_agent, end):
    asking = other_agent("--mode", "confirm")
    request = asking.begin("click")
    human.sees("Allow Once")
    if end == "cancel":
        asking.notify("notifications/cancelled", requestId=request)
    else:
        switch = desktop.set_locked if end == "lock" else lambda off: desktop.set_extension(not off)
        switch(True)
        code = asking.outcome(request)[1]["code"]
        switch(False)
        assert code == {"lock": "session_locked", "disable": "extension_disabled"}[end]
    eventually(human.shell_is_modal, False)
