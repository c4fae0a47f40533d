"""Notifications are read and answered by name, and judged by what their app is told."""

import re

import pytest

from harness.elements import line_with, outline
from harness.waiting import eventually

DISMISSED_BY_THE_USER = 2


@pytest.fixture
def post(desktop, form):
    # A new desktop has a notification of the shell's own.
    desktop.evaluate("Main.messageTray.getSources().forEach(source => source.destroy())")
    return form("gtk3", "notifier.py")


def listed(agent):
    return agent.call("notifications")["notifications"]


def test_they_are_read_answered_and_dismissed(agent, post):
    parcel = post.ask("notify", "Parcel", "Due at <b>noon</b>", ["Accept", "Delay"])
    letter = post.ask("notify", "Letter", "Due today", [])
    assert sorted((it["title"], it["body"], it["buttons"]) for it in listed(agent)) == [
        ("Letter", "Due today", []),
        ("Parcel", "Due at noon", ["Accept", "Delay"]),
    ]
    agent.refusal("notification_ambiguous", "notifications", name="Due", answer="dismiss")
    agent.refusal("notification_not_found", "notifications", name="Bill", answer="dismiss")
    assert (
        "Delay"
        in agent.refusal("invalid_argument", "notifications", name="Parcel", answer="No")["details"]["hint"]
    )
    agent.call("notifications", name="Parcel", answer="delay")
    assert agent.call("notifications", name="Letter", answer="dismiss")["effect"] == "confirmed"
    eventually(lambda: ["NotificationClosed", letter, DISMISSED_BY_THE_USER] in post.ask("signals"))
    assert [it for it in post.ask("signals") if it[0] == "ActionInvoked"] == [
        ["ActionInvoked", parcel, "delay"]
    ]
    assert listed(agent) == []


def test_an_id_does_not_answer_words_that_have_replaced_the_ones_it_was_listed_with(agent, post):
    sent = post.ask("notify", "Pay 5 euros?", "", ["Yes"])
    (old,) = listed(agent)
    post.ask("notify", "Pay 500 euros?", "", ["Yes"], sent)
    agent.refusal("notification_not_found", "notifications", name=str(old["id"]), answer="Yes")
    assert post.ask("signals") == []


def test_those_of_a_denied_app_are_left_out(desktop, agent, post):
    post.ask("notify", "Your code", "It is KQZ-WX", [])
    desktop.configure("denied-apps", ["post"])
    assert listed(agent) == []
    assert "KQZ-WX" not in str(
        agent.refusal("notification_not_found", "notifications", name="code", answer="open")
    )


def test_a_denied_app_s_banner_is_neither_seen_nor_recorded(desktop, agent, post, tmp_path):
    def banner():
        picture = agent.call("screenshot", crop={"x": 800, "y": 50, "width": 320, "height": 70})["picture"]
        return picture.tobytes()

    desktop.set("org.gnome.desktop.notifications", "show-banners", "true")
    agent.call("window_action", window=post.id, action="minimize")
    without = banner()
    post.ask("notify", "Your code", "It is\n<b>KQZ-WX</b>", ["Copy"])
    eventually(lambda: desktop.evaluate("Boolean(Main.messageTray._notification)"))
    # A critical one stays for as long as the scenario needs.
    desktop.evaluate("Main.messageTray._notification.urgency = 3")
    line_with(agent, "KQZ-WX", app="shell")
    assert banner() != without

    desktop.configure("denied-apps", ["post"])
    assert banner() == without
    assert re.findall(".*(?:KQZ-WX|Your code).*", outline(agent, app="shell", include_offscreen=True)) == []
    assert "notification" in agent.refusal("app_denied", "record_start", path=f"{tmp_path}/a")["message"]
