"""Replies come early and a run's steps share a tree, yet nothing is missed in a page that keeps changing."""

import pytest

from harness.apps import Page
from harness.desktop import FIXTURES
from harness.elements import line_with
from harness.steps import step
from harness.waiting import eventually

pytestmark = [pytest.mark.once, pytest.mark.slow_for("firefox")]


class ShiftingPage(Page):
    def __init__(self, desktop, agent, browser):
        self.committed = {}
        super().__init__(desktop, agent, browser, (FIXTURES / "shifting.html").read_text(), "Shifting form")
        line_with(agent, "Ready")

    def answer(self, _, news):
        self.committed.update([news])


@pytest.fixture(params=["chromium", "firefox"])
def page(desktop, agent, started, request):
    return started(ShiftingPage(desktop, agent, request.param))


def test_each_step_sets_the_field_that_has_its_name_by_then(agent, page):
    steps = [step("set_value", name=name, text=name.lower()) for name in ("Country", "State", "Town", "Note")]
    error = agent.refusal("unsupported", "run", steps=steps)
    assert error["details"]["steps_done"] == 3 and "read-only" in error["message"]
    eventually(lambda: page.committed, {"country": "country", "two": "state", "city": "town"})


@pytest.mark.parametrize("first", ["Gift", "Wrap"])
def test_a_name_that_the_last_step_has_doubled_is_ambiguous(agent, page, first):
    steps = [step("set_value", name=name, text="yes") for name in (first, "Street")]
    assert agent.refusal("element_ambiguous", "run", steps=steps)["details"]["steps_done"] == 1
    eventually(lambda: page.committed, {first.lower(): "yes"})


def test_what_follows_a_quick_answer_is_reported_once(agent, page):
    reported = agent.call("click_element", name="Search", role="button")["changes"]

    def results():
        reply = agent.call("press_key", key="shift")
        reported.extend(reply.get("late_changes", []) + reply["changes"])
        return [line for line in reported if line.startswith("new") and "Result" in line]

    assert len(eventually(results)) == 1
