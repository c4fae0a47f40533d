"""The person at the desktop can always interrupt, and only they undo their stop."""

import pytest
from gi.repository import Gio

from harness.desktop import SHIFT
from harness.doors import API2, API3, error_of, expect_closed
from harness.human import INDICATOR
from harness.waiting import eventually

LONG = "abcdefghi " * 100_000


def stopped_by(agent):
    return agent.call("bridge_status")["state"]["stopped_by"]


def test_the_shortcut_halts_typing_and_empties_the_queue(agent, editor, human, other_agent):
    app, second = editor(), other_agent()
    typing = agent.begin("type_text", text=LONG, method="keysyms")
    eventually(app.text)
    queued = second.begin("type_text", text="never")
    eventually(lambda: agent.plugin()["jobs"], 2)
    # As a person does it: the modifier first, and the rest once that has had its effect.
    human.key("ctrl", True)
    human.press("super", "esc")
    human.key("ctrl", False)
    errors = [agent.outcome(typing)[1], second.outcome(queued)[1]]
    assert [(error["code"], error["details"]["stopped_by"]) for error in errors] == [
        ("automation_disabled", "user")
    ] * 2
    assert "the user stopped it" in errors[0]["message"] and errors[1]["details"]["input_sent"] is False
    assert errors[0]["details"]["effect"] == "partial" and "never" not in app.text()
    assert (agent.plugin()["jobs"], agent.plugin()["held"]) == (0, 0)


@pytest.mark.parametrize("held", ["shift", "ctrl", "alt+shift"])
def test_the_shortcut_works_while_the_agent_holds_modifiers(desktop, agent, canvas, human, held):
    canvas()
    agent.call("press_key", key=held, pressed=True)
    human.press_stop()
    eventually(lambda: stopped_by(agent), "user")
    eventually(desktop.modifiers, 0)


def test_the_shortcut_works_under_an_inhibitor_and_can_be_changed(desktop, agent, editor, human):
    app = editor()
    app.ask("inhibit_shortcuts")
    human.answer("Allow")
    eventually(lambda: app.ask("inhibits_shortcuts"))
    desktop.configure("stop-shortcut", ["<Control>z"])
    human.press_stop()
    human.press("z")
    eventually(app.text, "z")
    assert stopped_by(agent) is None
    human.press("ctrl", "z")
    eventually(lambda: stopped_by(agent), "user")


def test_the_shortcut_clashes_with_no_default():
    source, keys = Gio.SettingsSchemaSource.get_default(), set()
    for name in sum(source.list_schemas(True), []):
        schema = source.lookup(name, True)
        for key in schema.list_keys():
            value = schema.get_key(key).get_default_value().unpack()
            for text in value if isinstance(value, list) else [value]:
                keys.add(
                    frozenset(
                        str(text)
                        .lower()
                        .replace("primary", "control")
                        .replace("ctrl", "control")
                        .replace("<", "")
                        .split(">")
                    )
                )
    assert frozenset({"super", "escape"}) in keys and frozenset({"control", "super", "escape"}) not in keys


def test_only_the_human_lifts_their_stop(desktop, agent, form, human, tmp_path):
    app = form()
    human.press_stop()
    eventually(lambda: stopped_by(agent), "user")
    agent.call("set_automation", enabled=False)
    desktop.set_locked(True)
    desktop.set_locked(False)
    desktop.set_extension(False)
    desktop.set_extension(True)
    agent.refusal("automation_disabled", "set_automation", enabled=True)
    agent.refusal("automation_disabled", "record_stop")
    assert "the user stopped it" in error_of(desktop, API2, "SetEnabled", "b", True)
    assert "Error.Stopped" in error_of(desktop, API3, "SetEnabled", "b", True)
    expect_closed(desktop, app.id, tmp_path, {"act", "sensitive"}, "automation_disabled")
    human.sees("Agent Bridge: Stopped by you")
    human.open_menu()
    agent.refusal("automation_disabled", "click_element", app="shell", name="Allow Agents")
    assert app.ask("fired") == []
    human.click("Allow Agents")
    eventually(lambda: stopped_by(agent), None)
    eventually(human.shell_is_modal, False)
    agent.call("click_element", name="Save", window=app.id)
    eventually(lambda: app.ask("fired"), ["Save"])


def test_an_agent_that_presses_the_shortcut_does_not_pass_for_the_human(agent, canvas):
    canvas()
    agent.attempt("press_key", key="ctrl+super+Escape")
    assert stopped_by(agent) == "agent"
    agent.call("set_automation", enabled=True)


def test_agents_cannot_open_or_work_the_menu(desktop, agent, human):
    x, y = human.place_of(INDICATOR)
    agent.refusal("user_only", "click", x=x, y=y)
    agent.refusal("user_only", "click_element", app="shell", name=INDICATOR)
    is_open = "Main.panel.statusArea['agentbridge@local'].menu.isOpen"
    desktop.evaluate("Main.panel.statusArea['agentbridge@local'].grab_key_focus()")
    for key in ("Return", "space", "Down"):
        agent.call("press_key", key=key)
        assert not desktop.evaluate(is_open)
    desktop.evaluate("global.stage.set_key_focus(null)")

    human.open_menu()
    x, y = human.place_of("Allow Agents")
    agent.refusal("user_only", "click", x=x, y=y)
    agent.refusal("user_only", "click_element", app="shell", name="Allow Agents")
    assert "only the user" in error_of(desktop, API2, "KeyChord", "au", [0xFF1B])
    assert desktop.evaluate(is_open) and stopped_by(agent) is None
    human.press("esc")
    eventually(human.shell_is_modal, False)


@pytest.mark.parametrize("method", ["keysyms", "commit"])
def test_a_human_key_ends_typing_with_an_exact_count(agent, editor, human, method):
    app = editor()
    request = agent.begin("type_text", text=LONG * 4, method=method)
    eventually(app.text)
    human.press("z")
    error = agent.outcome(request)[1]
    assert (error["code"], error["details"]["effect"]) == ("user_interference", "partial")
    eventually(lambda: app.text().count("z"), 1)
    assert app.text().replace("z", "") == (LONG * 4)[: error["details"]["typed"]]
    agent.call("press_key", key="End")


@pytest.mark.parametrize("deed", ["move", "creep", "click", "scroll"])
def test_the_human_s_mouse_ends_an_action(desktop, agent, canvas, human, deed):
    canvas()
    human.go_to(300, 300)
    request = agent.begin("press_key", key="shift", hold_ms=45_000)
    eventually(desktop.modifiers, SHIFT)
    {
        "move": lambda: human.nudge(30, 0),
        "creep": lambda: [human.nudge(2, 0) for _ in range(10)],
        "click": human.button,
        "scroll": human.scroll,
    }[deed]()
    assert agent.outcome(request)[1]["code"] == "user_interference"
    assert desktop.modifiers() == 0


def test_jitter_is_no_interference_but_a_real_move_ends_a_drag(agent, canvas, human):
    app = canvas()
    request = agent.begin("drag", from_x=220, from_y=230, to_x=590, to_y=490, steps=500)
    eventually(lambda: app.events("press"))
    for step in (3, -3) * 5:
        human.nudge(step, step)
    seen = len(app.events("motion"))
    eventually(lambda: len(app.events("motion")) > seen + 15)
    assert agent.plugin()["held"] == 1
    human.nudge(0, 60)
    details = agent.outcome(request)[1]["details"]
    assert (details["effect"], details["total"]) == ("partial", 500) and 0 < details["done"] < 500
    eventually(lambda: app.events("release"), [[1, 20, 30, []]])


def test_any_human_key_releases_what_an_agent_holds(desktop, agent, canvas, human):
    canvas()
    assert desktop.run("gnome-agent-bridge", "press_key", "--key", "shift", "--pressed").returncode == 0
    assert desktop.modifiers() == SHIFT
    human.press("z")
    eventually(desktop.modifiers, 0)
