"""The first action after a pause comes with an empty event that keeps the screen awake. No app notices."""

import pytest

from harness.apps import Page
from harness.beside import TOOLKITS, got
from harness.elements import line_with
from harness.waiting import PATIENCE, eventually

BROWSERS = ["chromium", "firefox"]
EACH_TOOLKIT = [pytest.param(it, marks=[pytest.mark.once] if it in BROWSERS else []) for it in TOOLKITS]


class WheelPage(Page):
    """Tells of each turn of the wheel and each key."""

    def __init__(self, desktop, agent, name):
        self.told = []
        html = """<title>Wheel page</title><button>Middle</button><script>
        let told = Promise.resolve();
        onwheel = onkeydown = ({type}) => {
          told = told.then(() => fetch('/', {method: 'POST', body: JSON.stringify(type)}));
        };
        </script>"""
        super().__init__(desktop, agent, name, html, "Wheel page")
        agent.call("wait", name="Middle", ms=PATIENCE * 1000)

    def answer(self, _, kind):
        self.told.append(kind)


def pause(desktop):
    eventually(lambda: desktop.idle_ms() > 1200)


@pytest.mark.parametrize("toolkit", EACH_TOOLKIT)
def test_a_menu_and_a_list_stay_open(desktop, agent, beside, toolkit):
    app = beside(toolkit)
    agent.call("clipboard_set", text="pasted")
    agent.call("click_element", name="Copy", role="textbox", button="right")
    pause(desktop)
    agent.call("click_element", name="Paste", role="menuitem")
    got(app, "Copy", "pasted")

    agent.call("click_element", ref=line_with(agent, '"Red"').split()[0])
    pause(desktop)
    # A closed list takes these keys too, but then has to pass through Green.
    agent.call("press_key", key="Down")
    pause(desktop)
    assert "Colour" not in app.ask("got")
    agent.call("run", script="Down, Return")
    got(app, "Colour", "Blue")


@pytest.mark.once
@pytest.mark.parametrize("browser", BROWSERS)
def test_a_page_hears_of_no_wheel(desktop, agent, started, browser):
    page = started(WheelPage(desktop, agent, browser))
    agent.call("click_element", name="Middle")
    pause(desktop)
    agent.call("press_key", key="a")
    eventually(lambda: "keydown" in page.told)
    assert page.told == ["keydown"]
