"""The user's typing and pointing aids neither change our input nor are changed by it."""

import time

import pytest

from harness.desktop import CTRL
from harness.waiting import eventually

pytestmark = pytest.mark.unobserved
KEYBOARD, MOUSE = "org.gnome.desktop.a11y.keyboard", "org.gnome.desktop.a11y.mouse"


def switch_on(desktop, schema, *keys):
    for key in keys:
        desktop.set(schema, key, "true")
    settings = f"keptSettings('{schema}')"
    eventually(lambda: desktop.evaluate(f"{settings}.get_boolean('{keys[-1]}')"))
    return desktop.output("dconf", "dump", "/org/gnome/desktop/a11y/")


def await_input_thread(desktop):
    """Waits until mutter's input thread sleeps, having done all that it was given."""
    threads = ["ps", "-L", "-o", "state=,comm=", "-p", str(desktop.shell_pid)]
    eventually(lambda: b"S Mutter Input" in desktop.output(*threads), what="an idle input thread")


@pytest.mark.x11
@pytest.mark.parametrize(
    "aids",
    [
        ("stickykeys-enable",),
        ("stickykeys-enable", "stickykeys-two-key-off"),
        ("slowkeys-enable", "bouncekeys-enable"),
        ("mousekeys-enable",),
        ("enable",),
    ],
    ids="+".join,
)
def test_keys_arrive_as_sent_and_the_settings_stay(desktop, agent, canvas, aids):
    app = canvas()
    settings = switch_on(desktop, KEYBOARD, *aids)
    for _ in range(2):
        agent.call("click", x=300, y=300, modifiers=["ctrl"])
    agent.call("type_text", text="aAA")
    agent.call("press_key", key="shift", repeat=6)
    agent.call("press_key", key="ctrl+shift+x")
    agent.call("press_key", key="KP_Left")
    assert app.events("key") == [
        ["a", []],
        ["A", ["shift"]],
        ["A", ["shift"]],
        ["X", ["shift", "ctrl"]],
        ["KP_Left", []],
    ]
    assert desktop.modifiers() == 0
    assert desktop.output("dconf", "dump", "/org/gnome/desktop/a11y/") == settings


def test_sticky_keys_serve_the_user_before_and_after_and_their_latch_makes_no_shortcut(
    desktop, agent, canvas, human
):
    app = canvas()
    switch_on(desktop, KEYBOARD, "stickykeys-enable")
    for _ in range(3):
        # The aids come back on the input thread, where the human's virtual keys could overtake them.
        eventually(lambda: agent.plugin()["jobs"], 0)
        await_input_thread(desktop)
        human.press("ctrl")
        await_input_thread(desktop)
        # We ask mutter, since a busy mutter can fail to tell the app of a latch, even without an agent.
        eventually(desktop.modifiers, CTRL)
        agent.call("type_text", text="q")
    assert app.events("key") == [["q", []]] * 3
    agent.call("click", x=300, y=300)
    assert app.events("press") == [[1, 100, 100, []]]


def test_hover_click_and_the_secondary_click_follow_only_the_user_s_pointer(desktop, agent, canvas, human):
    app = canvas()
    # The shell styles its own hover timer after it has removed it.
    desktop.excused.append("PieTimer")
    desktop.set(MOUSE, "dwell-time", "0.2")
    desktop.set(MOUSE, "secondary-click-time", "0.5")
    switch_on(desktop, MOUSE, "secondary-click-enabled", "dwell-click-enabled")
    agent.call("pointer_button", x=250, y=250)
    time.sleep(0.8)
    agent.call("pointer_button", pressed=False)
    agent.call("pointer_move", x=400, y=400)
    time.sleep(0.8)
    assert app.events("press") == [[1, 50, 50, []]]
    human.go_to(500, 300)
    human.nudge(1, 0)
    eventually(lambda: len(app.events("press")), 2)
