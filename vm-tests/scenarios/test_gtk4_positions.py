"""Compares our corrections for GTK 4's padding with GTK's own layout, in real apps."""

import sys

import pytest

from harness.desktop import FIXTURES
from harness.elements import line_with
from harness.true_bounds import WitnessedApp
from harness.waiting import eventually

pytestmark = pytest.mark.once


@pytest.fixture
def witnessed(desktop, agent, started):
    return lambda title, *command: started(WitnessedApp(desktop, agent, command, title))


def expect_true_places(app, text):
    """Once `text` shows, no control is more than 2 px off, and a click on any element would hit it."""
    line_with(app.agent, text, window=app.id)

    def misplaced():
        return [it for it in app.placements() if not it.is_hit or (it.role != "label" and it.error > 2)]

    eventually(misplaced, [])


def folder_with(desktop, count):
    folder = desktop.home / f"Holds {count}"
    for index in range(count):
        (folder / f"Item {index}").mkdir(parents=True)
    return folder


@pytest.mark.parametrize("count", [3, *(pytest.param(count, marks=pytest.mark.slow) for count in (1, 60))])
def test_files_with_its_grid_list_menu_and_dialog(desktop, agent, witnessed, count):
    folder = folder_with(desktop, count)
    app = witnessed(folder.name, "nautilus", folder)
    expect_true_places(app, "Item 0")
    agent.call("window_action", window=app.id, action="maximize")
    expect_true_places(app, "Item 0")
    agent.call("press_key", key="F10")
    expect_true_places(app, "menuitem")
    agent.call("press_key", key="Escape")
    agent.call("press_key", key="ctrl+1")
    try:
        expect_true_places(app, "Modified")
    finally:
        agent.call("press_key", key="ctrl+2")
    agent.call("press_key", key="ctrl+comma")
    expect_true_places(app, "Sort Folders")


@pytest.mark.parametrize(
    "kind, height, body",
    [
        ("AlertDialog", "600", "Give the file a name."),
        ("AlertDialog", "600", ""),
        ("AlertDialog", "290", ""),
        ("MessageDialog", "600", "Give the file a name."),
    ],
)
def test_an_alert_with_a_form(witnessed, kind, height, body):
    app = witnessed("Renamer", sys.executable, FIXTURES / "alert.py", "Renamer", kind, height, body)
    expect_true_places(app, "Keep a copy")


@pytest.mark.slow
def test_settings_with_its_menu(agent, witnessed):
    app = witnessed("Settings", "gnome-control-center", "multitasking")
    expect_true_places(app, "Hot Corner")
    agent.call("click_element", window=app.id, name="Main Menu")
    expect_true_places(app, "menuitem")


@pytest.mark.slow
def test_the_widget_factory_s_pages_and_menu(agent, witnessed):
    app = witnessed("Widget Factory", "gtk4-widget-factory")
    expect_true_places(app, "togglebutton")
    # The menu button has no name. It is the last toggle of the header bar, which is at the top.
    toggles = [node for node in app.listed() if node["role"] == "toggle button" and node["bounds"]]
    top = min(node["bounds"]["y"] for node in toggles)
    menu_button = [node for node in toggles if node["bounds"]["y"] < top + 10][-1]
    agent.call("click_element", ref=menu_button["ref"])
    expect_true_places(app, "menuitem")
    agent.call("press_key", key="Escape")
    agent.call("click_element", window=app.id, name="Page _2", role="tab")
    expect_true_places(app, "Expander")


@pytest.mark.slow
def test_the_libadwaita_demo_s_rows_and_dialogs(agent, witnessed):
    app = witnessed("Adwaita Demo", "adwaita-1-demo")
    agent.call("click_element", window=app.id, name="Lists")
    expect_true_places(app, "Rows Have a Title")
    agent.call("click_element", window=app.id, name="Main Menu")
    expect_true_places(app, "menuitem")
    agent.call("click_element", window=app.id, name="Preferences")
    expect_true_places(app, "dialog")
