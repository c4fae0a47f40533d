"""`set_value` has the effect of a person's edit. Each fixture takes a value only from the events of one."""

import pytest

from harness.apps import Calc, Fixture, Page, serials
from harness.desktop import FIXTURES
from harness.elements import line_with
from harness.scheduling import starved
from harness.waiting import eventually

pytestmark = [pytest.mark.unobserved, pytest.mark.once]

GERMAN = {"LANG": "de_DE.UTF-8", "LC_ALL": "de_DE.UTF-8", "LANGUAGE": "de"}
SLOW = pytest.mark.slow


class ValuesPage(Page):
    def __init__(self, desktop, agent, browser, script=""):
        title, self.reports = f"Values {next(serials)}.", {}
        html = (FIXTURES / "values.html").read_text().replace("TITLE", title)
        super().__init__(desktop, agent, browser, f"{html}<script>{script}</script>", title)
        eventually(lambda: self.reports)
        line_with(agent, 'textbox "Street"', bounds=True)

    def answer(self, _, report):
        serial, taken = report
        self.reports[serial] = taken

    def ask(self, _):
        return self.reports[max(self.reports)]


class Values:
    """One of the fixtures with every standard control."""

    def __init__(self, agent, app):
        self.agent, self.app = agent, app

    def taken(self, key):
        return self.app.ask("taken").get(key)

    def set(self, name, text, taken=..., key=None):
        """The reply must be `confirmed`, and the app must have taken the value."""
        reply = self.agent.call("set_value", name=name, text=text)
        assert reply["effect"] == "confirmed", (name, reply)
        eventually(lambda: self.taken(key or name), text if taken is ... else taken)
        return reply

    def refusal(self, code, name, text):
        return self.agent.refusal(code, "set_value", name=name, text=text)

    def expect_nothing_submitted_or_open(self):
        assert self.taken("Submitted") == 0
        eventually(lambda: len(self.agent.windows(include_popups=True)), 1)


@pytest.fixture
def values(desktop, agent, started):
    def open_values(kind, env=None):
        if kind in ("chromium", "firefox"):
            app = ValuesPage(desktop, agent, kind)
        elif kind == "qt":
            app = Fixture(desktop, agent, "qt_values.py", env={"QT_QPA_PLATFORM": "wayland", **(env or {})})
        else:
            app = Fixture(desktop, agent, "values.py", kind[-1], env=env)
        return Values(agent, started(app))

    return open_values


def check_text(agent, form):
    assert form.set("Price", "1234.5", "1,234.50")["readback"] == "1,234.50"
    assert form.refusal("value_mismatch", "Capitals", "abc")["details"]["readback"] == "ABC"
    assert line_with(agent, 'textbox "Receipt"').endswith("readonly")
    assert "read-only" in form.refusal("unsupported", "Receipt", "x")["message"]
    form.set("Remarks", "one\n\ttwo")
    form.set("Street", "Zoë Lane")
    form.expect_nothing_submitted_or_open()


@pytest.mark.parametrize("kind", ["gtk4", "gtk3"])
def test_gtk_s_controls(agent, values, kind):
    form = values(kind)
    check_text(agent, form)
    form.set("Weight", -2.5)
    form.set("Gain", 123)
    line_with(agent, 'switch "Lights"')
    assert agent.call("set_value", role="switch", text=True)["readback"] is form.taken("Lights") is True
    assert line_with(agent, '"Toppings"').endswith("mixed")
    form.set("Toppings", False)
    form.set("Herb", "Bay leaf")
    form.set("Herb", "Dill")
    form.set("Wood", "Oak")
    if kind == "gtk3":
        form.set("Sweep", "Mop", key="Chore")
        form.refusal("unsupported", "Monday", "Friday")
    else:
        form.set("Copies", 12)
        line_with(agent, 'combobox "Paper" = "Letter"')
    form.expect_nothing_submitted_or_open()
    form.set("Street", "Mill Road")
    agent.call("press_key", key="Return")
    eventually(lambda: form.taken("Submitted"), 1)


def test_qt_s_controls(agent, values):
    form = values("qt")
    check_text(agent, form)
    form.set("Town", "Ber")
    form.set("Weight", -2.5)
    form.set("Gain", 123)
    form.set("Birthday", "2031-04-09")
    form.set("Lunch", "14:35")
    form.set("Herb", "Bay")
    form.set("Wood", "Oak")
    form.set("Extras", False, "false")
    form.set("Extras", "mixed")
    form.set("Done", True, [True, "Sweep"], key="Task")
    form.set("Sweep", "Mop", [True, "Mop"], key="Task")
    form.expect_nothing_submitted_or_open()


@pytest.mark.parametrize("browser", ["chromium", pytest.param("firefox", marks=SLOW)])
def test_a_page_that_is_slow_with_keys_gets_all_of_them_before_the_focus_moves(
    desktop, agent, started, browser
):
    dawdle = "onkeydown = () => { for (const end = Date.now() + 60; Date.now() < end; ); }"
    form = Values(agent, started(ValuesPage(desktop, agent, browser, dawdle)))
    form.set("Birthday", "2031-04-09")
    form.set("Lunch", "14:35")
    form.set("Remarks", "Ring twice")


@pytest.mark.parametrize("browser", ["chromium", pytest.param("firefox", marks=SLOW)])
def test_a_page_s_own_controls(agent, values, browser):
    form = values(browser)
    check_text(agent, form)
    assert line_with(agent, '"Closed"').endswith("disabled")
    form.set("Story", "First\nSecond", ["First", "Second"])
    if browser == "firefox":
        form.set("Letter", "Hello\nGoodbye", ["Hello", "Goodbye"])
    else:
        # Chromium seldom says that a page in design mode has the focus. Unless it does, nothing may be typed.
        before, (_, error) = form.taken("Letter"), agent.attempt("set_value", name="Letter", text="Hello")
        assert error is None or error["code"] == "element_not_ready", error
        eventually(lambda: form.taken("Letter"), before if error else ["Hello"])
    form.set("Weight", "-42.5")
    assert "1.0 to 12.0" in form.refusal("invalid_argument", "Guests", 13)["details"]["hint"]
    form.set("Gain", "123")
    form.set("Birthday", "2031-04-09")
    form.set("Lunch", "14:05")
    assert '= "PM"' in line_with(agent, "AM/PM")
    assert "2031-04-09" in form.refusal("invalid_argument", "Birthday", "9/4/31")["details"]["hint"]
    form.set("Herb", "Bay")
    form.set("Locker", "Locker 250")
    form.set("Wood", "Oak")
    form.set("Toppings", False)
    form.expect_nothing_submitted_or_open()
    form.set("Query", "mills")
    agent.call("press_key", key="Return")
    eventually(lambda: form.taken("Submitted"), 1)


@SLOW
@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_the_controls_that_a_page_draws(agent, values, browser):
    form = values(browser)
    line_with(agent, 'switch "Lights"')
    form.set("Lights", True, "true")
    form.set("Extras", False, "false")
    form.set("Extras", "mixed")
    form.set("Heat", 75)
    form.set("Copies", -3)
    form.set("Metal", "Iron")
    assert "Venus" in form.refusal("element_not_found", "Planet", "Pluto")["details"]["candidates"]
    assert "expanded" not in line_with(agent, 'combobox "Planet"')
    form.set("Planet", "Venus")
    form.set("River", "Nile")
    form.refusal("element_not_found", "River", "Rhine")
    assert "expanded" not in line_with(agent, 'combobox "River"')
    form.expect_nothing_submitted_or_open()


@SLOW
@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_a_page_s_rarer_values_and_the_address_bar(agent, values, browser):
    form = values(browser)
    form.set("Launch", "2032-02-29T00:00")
    form.set("Expiry", "2031-04")
    form.set("Birthday", "")
    form.set("Fifths", "60")
    assert form.refusal("value_mismatch", "Fifths", 25)["details"]["readback"] in (20, 40)
    form.refusal("element_not_ready", "Wood", "Elm")
    agent.call("set_value", name="address", text=f"127.0.0.1:{form.app.server.server_port}/a")
    form.app.reports.clear()
    agent.call("press_key", key="Return")
    eventually(lambda: list(form.app.reports), [1])


@SLOW
@pytest.mark.parametrize("kind", ["gtk4", "gtk3", "qt"])
def test_a_long_select_and_a_german_number(values, kind):
    form = values(kind, GERMAN)
    form.set("Locker", "Locker 250")
    form.refusal("element_not_found", "Locker", "Cupboard")
    form.expect_nothing_submitted_or_open()
    form.set("Weight", 1.25)
    form.set("Weight", "1,5", 1.5)
    if kind == "qt":
        form.refusal("invalid_argument", "Birthday", "1995-04-09")
        form.agent.call("set_value", name="Birthday", text="2031-04-09")
        eventually(lambda: form.taken("Birthday"), "2031-04-09")


@SLOW
@pytest.mark.parametrize("kind", ["firefox", "qt"])
def test_a_busy_app_gets_the_right_option_of_a_long_select(desktop, values, kind):
    form = values(kind)
    form.set("Herb", "Bay")
    with starved(form.app.process.pid, desktop.shell_pid):
        for locker in ["Locker 250", "Locker 7"]:
            form.set("Locker", locker)
    form.expect_nothing_submitted_or_open()


def test_a_select_that_is_restyled_while_it_is_open(desktop, agent, started):
    """Firefox makes the open list's options anew at each change of the select, such as a transition's end."""
    script = """form.Locker.length = 8;
    form.Locker.onmousedown = () => {
      for (let ms = 100; ms <= 1000; ms += 100) setTimeout(() => form.Locker.classList.toggle("lit"), ms);
    };"""
    form = Values(agent, started(ValuesPage(desktop, agent, "firefox", script)))
    for locker in ["Locker 7", "Locker 3", "Locker 5"]:
        form.set("Locker", locker)
    form.expect_nothing_submitted_or_open()


@SLOW
def test_a_number_is_a_number_in_a_german_sheet(desktop, agent, started):
    started(Calc(desktop, agent, GERMAN))
    for cell, text in [("A1", "2.5"), ("A2", "1.250"), ("A3", "0.0"), ("A4", "0,25"), ("B1", "2031-04-09")]:
        assert agent.call("set_value", name=cell, text=text)["effect"] == "confirmed"
    assert agent.call("set_value", name="A5", text="=A1+A2+A3+A4")["readback"] == "4"
