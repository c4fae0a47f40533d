import signal

import pytest

from harness.client import Agent
from harness.desktop import BUTTON_1, CTRL, SHIFT
from harness.waiting import eventually

pytestmark = pytest.mark.unobserved

KEYS = {
    "ctrl+,": ["comma", ["ctrl"]],
    "ctrl+-": ["minus", ["ctrl"]],
    "ctrl+=": ["equal", ["ctrl"]],
    "ctrl++": ["plus", ["shift", "ctrl"]],
    "Ctrl+A": ["a", ["ctrl"]],
    "A": ["A", ["shift"]],
    "+": ["plus", ["shift"]],
    "Menu": ["Menu", []],
    "F13": ["F13", []],
    "KP_Enter": ["KP_Enter", []],
    "kp_7": ["KP_7", []],
    "Cyrillic_ya": ["Cyrillic_ya", []],
    "ENTER": ["Return", []],
    "esc": ["Escape", []],
    "PgDn": ["Page_Down", []],
    "arrowup": ["Up", []],
    "alt+shift+f5": ["F5", ["shift", "alt"]],
    "a": ["a", []],
}


@pytest.mark.x11
def test_every_kind_of_key_arrives(agent, canvas):
    app = canvas()
    for key, expected in KEYS.items():
        app.ask("forget")
        agent.call("press_key", key=key)
        assert app.events("key") == [expected], key
    assert agent.call("press_key", keys="ctrl+s") == {
        "key": "ctrl+s",
        "keysyms": [0xFFE3, 0x73],
        "effect": "sent",
    }


def test_a_key_that_the_layout_lacks_reaches_xwayland(agent, canvas):
    app = canvas(env={"GDK_BACKEND": "x11"})
    for key in ("F13", "eacute", "a"):
        agent.call("press_key", key=key)
        eventually(lambda key=key: app.events("key")[-1:] == [[key, []]])


@pytest.mark.x11
def test_repeat_and_hold(agent, canvas):
    app = canvas()
    agent.call("press_key", key="ctrl+Right", repeat=150)
    eventually(lambda: app.events("key"), [["Right", ["ctrl"]]] * 150)
    app.ask("forget")
    agent.call("press_key", key="x", hold_ms=1200)
    assert len(app.events("key")) > 1, "a held key repeats"


@pytest.mark.x11
@pytest.mark.parametrize(
    ("layout", "options"), [("us", []), ("ru", []), ("fr", []), ("us+dvorak", []), ("us", ["ctrl:swapcaps"])]
)
def test_shortcuts_work_under_every_layout(desktop, agent, editor, layout, options):
    desktop.use_layouts(layout, options=options)
    app = editor()
    agent.call("type_text", text="abc")
    agent.call("press_key", key="ctrl+a")
    agent.call("type_text", text="x")
    eventually(app.text, "x")


@pytest.mark.x11
def test_an_unknown_key_sends_nothing(agent, canvas):
    app = canvas()
    for key in ("ctrl+Retrun", "ctrl+", "hello world", ""):
        error = agent.refusal("unknown_key", "press_key", key=key)
        assert error["details"]["input_sent"] is False and "Return" in error["details"]["hint"]
    assert app.events("key-up") == []


@pytest.mark.x11
def test_keys_reach_the_shell_with_no_window_open(desktop, agent):
    agent.call("press_key", key="cmd")
    eventually(lambda: desktop.evaluate("Main.overview.visible"))
    agent.call("type_text", text="calc 你好é")
    eventually(lambda: desktop.evaluate("Main.overview.searchEntry.text"), "calc 你好é")


def test_a_key_goes_through_an_active_input_method(desktop, agent, editor):
    desktop.use_layouts("ibus:libpinyin")
    app = editor()

    def composes():
        agent.call("press_key", key="n")
        return desktop.evaluate("Main.inputMethod.hasPreedit()")

    eventually(composes)
    agent.call("press_key", key="Escape")
    eventually(lambda: desktop.evaluate("Main.inputMethod.hasPreedit()"), False)
    assert set(app.text()) <= {"n"}


@pytest.mark.x11
def test_a_modifier_is_held_across_calls(agent, canvas):
    app = canvas()
    agent.call("press_key", key="ctrl", pressed=True)
    agent.call("press_key", key="ctrl+b")
    agent.call("press_key", key="c")
    agent.refusal("modifier_held", "type_text", text="q")
    agent.call("press_key", key="ctrl", pressed=False)
    assert agent.call("press_key", key="ctrl", pressed=False)["effect"] == "no_change"
    agent.call("press_key", key="d")
    eventually(lambda: app.events("key"), [["b", ["ctrl"]], ["c", ["ctrl"]], ["d", []]])


@pytest.mark.parametrize("ending", ["disconnect", "kill", "cancel", "stop"])
def test_what_a_client_holds_is_released(desktop, agent, canvas, ending):
    app, holder = canvas(), Agent(desktop.env)
    holder.call("pointer_button", x=300, y=300)
    holder.call("press_key", key="shift", pressed=True)
    request = holder.begin("press_key", key="ctrl", hold_ms=45_000)
    eventually(desktop.modifiers, SHIFT | CTRL | BUTTON_1)
    match ending:
        case "disconnect":
            assert holder.close() == 0
        case "kill":
            holder.process.send_signal(signal.SIGKILL)
        case "cancel":
            holder.notify("notifications/cancelled", requestId=request)
        case "stop":
            agent.call("set_automation", enabled=False)
            assert holder.outcome(request)[1]["code"] == "automation_disabled"
            agent.call("set_automation", enabled=True)
    eventually(desktop.modifiers, 0)
    eventually(lambda: (len(app.events("release")), agent.plugin()["jobs"]), (1, 0))
    if ending == "cancel":
        holder.call("list_monitors")
        assert request not in holder.unclaimed
    holder.close()


def test_a_hold_from_the_command_line_lasts_until_the_idle_limit(desktop, agent, canvas):
    app = canvas()
    desktop.output("gnome-agent-bridge", "press_key", "--key", "shift", "--pressed")
    desktop.output("gnome-agent-bridge", "press_key", "--key", "a")
    assert app.events("key") == [["A", ["shift"]]] and desktop.modifiers() == SHIFT
    desktop.set("org.gnome.shell.extensions.agent-bridge", "hold-limit-seconds", "1")
    agent.call("pointer_move", x=300, y=300)
    eventually(desktop.modifiers, 0)
