"""A click reaches the element that was named, or nothing is clicked and the error says why."""

import pytest

from harness.apps import Fixture, Page
from harness.desktop import FIXTURES
from harness.elements import line_with, outline
from harness.waiting import eventually

pytestmark = [pytest.mark.unobserved, pytest.mark.once]


class Obstacles(Page):
    """Knows what the pointer has pressed in obstacles.html, and whether a menu is open there."""

    def __init__(self, desktop, agent, browser):
        self.pressed, self.is_menu_open = [], False
        html = (FIXTURES / "obstacles.html").read_text().replace("TITLE", "Obstacles.")
        super().__init__(desktop, agent, browser, html, "Obstacles.", *self.flags_for(browser))
        line_with(agent, 'button "Accept all"', bounds=True)

    @staticmethod
    def flags_for(browser):
        return ["--force-renderer-accessibility"] if browser == "chromium" else []

    def answer(self, _, report):
        if len(report[0]) >= len(self.pressed):
            self.pressed, self.is_menu_open = report


@pytest.fixture
def obstacles(desktop, agent, form, started):
    def open_app(kind):
        if kind != "qt":
            return form(kind, "obstacles.py")
        return started(Fixture(desktop, agent, "qt_obstacles.py", env={"QT_QPA_PLATFORM": "wayland"}))

    return open_app


def popups(desktop):
    return desktop.evaluate("global.get_window_actors().length") - 1


@pytest.mark.parametrize("browser", [pytest.param("firefox", marks=pytest.mark.slow), "chromium"])
def test_a_page_s_controls_and_menus_are_reached(desktop, agent, started, browser):
    page = started(Obstacles(desktop, agent, browser))
    names = ["wrap over", "Fruit", "Pear", "Archive", "Half", "Low", "Nested", "Alpha"]
    for name in names:
        assert agent.call("click_element", name=name)["clicked_via"] == "pointer"
    eventually(lambda: page.pressed, names)

    refusal = agent.refusal("covered", "click_element", name="Hidden away")
    assert 'button "Buy" is in the way of button "Hidden away"' in refusal["message"]
    agent.call("click_element", name="Gift wrap", role="checkbox")
    line_with(agent, 'checkbox "Gift wrap" checked', include_offscreen=True)

    page.pressed, before = [], len(page.pressed)
    agent.call("click_element", menu="Share > Send to > Phone")
    agent.call("click_element", menu="Crop > Crop 25")
    refusal = agent.refusal("element_not_found", "click_element", menu="Share > Send to > Fax")
    assert refusal["details"]["candidates"] == ["Printer", "Phone"]
    agent.refusal("element_not_ready", "click_element", menu="Share > Discard > All")
    eventually(lambda: page.pressed[before:], ["Share", "Phone", "Crop", "Crop 25", "Share", "Share"])
    eventually(lambda: page.is_menu_open, False)


@pytest.mark.parametrize("kind", ["gtk3", "gtk4", "qt"])
@pytest.mark.slow_for("qt")
def test_scrolling_to_a_control_changes_no_other(agent, obstacles, kind):
    app = obstacles(kind)
    assert "Track 9" not in outline(agent)
    names = ["Track 17", "Track 2", "Song 140", "Song 003"]
    for name in names:
        assert agent.call("click_element", name=name)["clicked_via"] == "pointer"
    eventually(lambda: app.ask("fired"), names)
    assert app.ask("sliders") == [50]


@pytest.mark.parametrize("kind", ["gtk3", "gtk4"])
@pytest.mark.slow_for("gtk3")
def test_overlays_popovers_and_contents_take_no_click(agent, obstacles, kind):
    app = obstacles(kind)
    agent.call("click_element", name="Half")
    assert 'button "Buy"' in agent.refusal("covered", "click_element", name="Hidden away")["message"]
    agent.call("click_element", name="Options")
    line_with(agent, 'button "Reset"')
    agent.call("click_element", name="Last")
    agent.call("click_element", name="Details")
    eventually(lambda: app.ask("fired"), ["Half", "Last", "Details"])


@pytest.mark.parametrize("kind", ["gtk3", "gtk4", "qt"])
@pytest.mark.parametrize("route", ["agent", "background"])
@pytest.mark.slow_for("gtk3", "qt", "background")
def test_a_bare_panel_is_in_the_way_unless_it_lets_clicks_through(request, obstacles, kind, route):
    app, client = obstacles(kind), request.getfixturevalue(route)
    for _ in range(2):
        client.call("click_element", window=app.id, name="Tinted")
    client.refusal("covered", "click_element", window=app.id, name="Blocked")
    eventually(lambda: app.ask("fired"), ["Tinted", "Tinted"])


@pytest.mark.slow
def test_qt_s_menus_end_closed_and_give_the_keyboard_back(desktop, agent, obstacles):
    app = obstacles("qt")
    agent.call("click_element", menu="File > Export > As text")
    agent.refusal("element_not_found", "click_element", menu="File > Export > As sound")
    agent.refusal("element_not_ready", "click_element", menu="File > Quit > Now")
    eventually(lambda: popups(desktop), 0)
    agent.call("type_text", text="fe")
    eventually(app.text, "fe")

    agent.call("click_element", name="Note", button="right")
    agent.call("click_element", menu="Spelling > Welsh")
    agent.call("click_element", name="Loop")
    agent.call("click_element", name="As PDF")
    eventually(lambda: app.ask("fired"), ["As text", "Welsh", "Loop", "As PDF"])
    eventually(lambda: popups(desktop), 0)


def test_another_window_s_open_menu_is_named(agent, form, obstacles):
    other, app = form("gtk3"), obstacles("qt")
    agent.call("click_element", menu="File")
    line_with(agent, "Quit")
    assert str(app.id) in agent.attempt("click_element", window=other.id, name="Save")[1]["message"]
    agent.call("press_key", window=app.id, key="Escape")
    assert other.ask("fired") == []


def test_a_notification_s_button_shows_on_hover(desktop, agent):
    desktop.set("org.gnome.desktop.notifications", "show-banners", "true")
    desktop.evaluate("""import('resource:///org/gnome/shell/ui/messageTray.js').then(tray => {
        const source = tray.getSystemSource(), urgency = tray.Urgency.HIGH;
        const notification = new tray.Notification({source, urgency, title: 'Parcel', body: 'It is here'});
        notification.addAction('Collect it', () => { globalThis.collected = true; });
        source.addNotification(notification);
    })""")
    # A critical banner never times out. One that was critical from the start would show its buttons at once.
    eventually(lambda: desktop.evaluate("Main.messageTray._banner?.mapped"))
    desktop.evaluate("Main.messageTray._notification.urgency = 3")
    assert not desktop.evaluate("Main.messageTray._banner.expanded")
    line_with(agent, "It is here", app="shell")
    agent.call("click_element", app="shell", name="Collect it")
    eventually(lambda: desktop.evaluate("globalThis.collected"))
