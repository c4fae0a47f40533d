"""Which element or app a name means. The matching rules themselves have unit tests."""

import pytest

from harness.apps import Page
from harness.client import Agent
from harness.desktop import FIXTURES, Desktop
from harness.elements import line_with
from harness.waiting import eventually

pytestmark = pytest.mark.once


class Orders(Page):
    """Records the id of whatever is clicked."""

    def __init__(self, desktop, agent, browser):
        self.clicked, title = [], f"Orders in {browser}."
        html = (FIXTURES / "names.html").read_text().replace("TITLE", title)
        super().__init__(desktop, agent, browser, html, title)
        line_with(agent, "Archive all", bounds=True)

    def answer(self, _, clicked):
        self.clicked.append(clicked)


@pytest.mark.parametrize("browser", [pytest.param("firefox", marks=pytest.mark.slow), "chromium"])
def test_a_name_means_what_a_person_would_take_it_for(desktop, agent, started, browser):
    page = started(Orders(desktop, agent, browser))
    for shown in ("Downloading the café's menu", "upload is still running"):
        agent.refusal("wait_timeout", "wait", text=shown, until="gone", ms=1)
        agent.refusal("wait_timeout", "wait", name=shown, until="gone", ms=1)
    assert '"Gift"' in agent.refusal("wait_timeout", "wait", name="Gift", until="checked", ms=1)["message"]

    (prose, *_) = agent.refusal("element_not_found", "click_element", name="cancel")["details"]["candidates"]
    assert "has shipped" in agent.call("read_text", ref=prose.split()[0])["text"]
    assert "has shipped" in agent.call("read_text", name="cancel")["text"]
    refusal = agent.refusal("element_not_ready", "click_element", name="Refund")
    assert refusal["details"]["element"].startswith('button "Refund order" in document')

    ann, bob = agent.refusal("element_ambiguous", "click_element", name="Edit")["details"]["candidates"]
    assert "Ann" in ann and "Bob" in bob
    agent.call("click_element", ref=bob.split()[0])
    assert "notes" not in agent.call("click_element", name="résumé")
    agent.call("click_element", name="Alerts", role="switch")
    agent.call("click_element", name="Forward", role="label")
    agent.call("click_element", name="Archive")
    eventually(lambda: page.clicked, ["bob", "cv", "alerts", "forward", "archive"])


@pytest.mark.slow
def test_apps_answer_to_their_english_names_in_any_session():
    with Desktop(env={"LANGUAGE": "de"}) as desktop:
        agent = Agent(desktop.env)
        (files,) = agent.call("list_apps", find="Files")["apps"]
        assert (files["name"], files["english_name"]) == ("Dateien", "Files")
        window = agent.call("launch_app", app="Text Editor")["window"]
        assert agent.call("ui_tree", app="text editor")["window"] == window["id"]
        agent.refusal("wait_timeout", "wait", window="Text Editor", until="gone", ms=1)
        desktop.configure("denied-apps", ["Files"])
        agent.refusal("app_denied", "launch_app", app="Dateien")
        agent.close()
