"""The page in the Extensions app, which the user works and agents cannot."""

import pytest

from harness.client import Agent
from harness.desktop import UUID, Desktop
from harness.human import Human
from harness.waiting import eventually

WINDOWS = "global.get_window_actors().filter(actor => actor.visible).length"
SETTINGS = f"Main.extensionManager.lookup('{UUID}').stateObj.getSettings()"
FIRST_APP = """imports.gi.Gio.AppInfo.get_all().filter(app => app.should_show())
    .sort((one, other) => one.get_display_name().localeCompare(other.get_display_name()))[0].get_id()"""


@pytest.mark.slow
def test_the_user_changes_settings_and_no_agent_can():
    with Desktop() as desktop:
        agent = Agent(desktop.env)
        human = Human(desktop, agent)

        def setting(key):
            return desktop.evaluate(f"{SETTINGS}.get_value('{key}').recursiveUnpack()")

        def open_page():
            desktop.output("gnome-extensions", "prefs", UUID)
            eventually(lambda: desktop.evaluate("global.display.focus_window?.title ?? ''"), "Agent Bridge")

        def close_page():
            eventually(lambda: desktop.evaluate(WINDOWS), 1)
            desktop.close_windows()
            eventually(lambda: desktop.evaluate(WINDOWS), 0)

        def open_with_return():
            eventually(lambda: desktop.evaluate(WINDOWS), 1)
            human.press("enter")
            eventually(lambda: desktop.evaluate(WINDOWS), 2)

        open_page()
        agent.refusal("app_denied", "ui_tree")
        agent.refusal("app_denied", "press_key", key="Return")

        open_with_return()
        human.press("down")
        human.press("enter")
        eventually(lambda: setting("mode"), "confirm")
        # GTK misdirects keys between closing a list and drawing its next frame, so we go on in a new window.
        close_page()
        open_page()
        human.press("tab")
        human.press(" ")
        eventually(lambda: setting("background"), True)
        human.press("tab")
        open_with_return()
        human.press("ctrl", "k")
        eventually(lambda: setting("stop-shortcut"), ["<Control>k"])
        eventually(lambda: desktop.evaluate(WINDOWS), 1)
        human.press("tab")
        open_with_return()
        assert [window["denied"] for window in agent.call("list_windows")["windows"]] == [True, True]
        human.press("enter")
        eventually(lambda: setting("denied-apps"), [desktop.evaluate(FIRST_APP).removesuffix(".desktop")])

        # GNOME 51 crashes if it shuts down with a keyboard and a window.
        close_page()
