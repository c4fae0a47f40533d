"""The operator toolset, with a human at the desktop."""

import json
import os

import pytest

from harness import devices
from harness.elements import outline
from harness.waiting import eventually

pytestmark = pytest.mark.once

BANNER_BLUE = (0x1C, 0x71, 0xD8)


@pytest.fixture
def client(other_agent):
    return other_agent("--tools", "default,operator")


def has_banner(picture):
    return BANNER_BLUE in [picture.getpixel((picture.width // 2, y)) for y in range(60, 80)]


def test_toolsets_are_off_until_chosen(agent, client):
    for tool, arguments in [("signal_status", {}), ("camera", {}), ("chatgpt_health", {})]:
        assert "--tools default," in agent.refusal("toolset_off", tool, **arguments)["details"]["hint"]
    steps = [{"tool": "signal_status"}]
    agent.refusal("toolset_off", "run", steps=steps)
    client.call("run", steps=steps)


def test_a_signal_has_an_owner_and_expires(desktop, agent, client, human):
    client.call("signal_show", label="<b>Filing</b>\nreceipts", owner="Clerk")
    human.sees("Clerk is in control: <b>Filing</b> receipts.")
    eventually(lambda: has_banner(human.screen()))
    assert not has_banner(agent.call("screenshot", max_width=1920)["picture"])
    assert client.call("signal_status")["owner"] == "Clerk"
    client.refusal("busy", "signal_show")
    client.refusal("busy", "signal_hide")
    assert [client.call("signal_hide", owner="Clerk")["effect"] for _ in range(2)] == [
        "confirmed",
        "no_change",
    ]
    eventually(lambda: has_banner(human.screen()), False)

    assert (
        desktop.run("gnome-agent-bridge", "signal_show", "--countdown", "1", "--seconds", "1").returncode == 0
    )
    eventually(lambda: has_banner(human.screen()), False)
    assert client.call("signal_status")["showing"] is False


def test_a_stop_during_the_countdown_ends_the_signal(client, human):
    request = client.begin("signal_show", countdown=5)
    human.sees("takes control in")
    human.press_stop()
    assert client.outcome(request)[1]["code"] == "automation_disabled"
    assert client.call("signal_status")["showing"] is False and not has_banner(human.screen())


def test_chat_gives_the_human_s_own_words(agent, client, human, canvas):
    canvas()
    request = client.begin("chat", message="Which <i>one</i>?", timeout_ms=100_000)
    human.sees("Which <i>one</i>?")
    typing = agent.begin("press_key", key="x")
    human.press("z")
    human.click('textbox "Your reply"')
    human.press("z")
    human.click("Attach a screenshot")
    human.answer("Send")
    reply = client.outcome(request)[0]
    assert (reply["answered"], reply["text"]) == (True, "z")
    eventually(human.shell_is_modal, False)
    agent.outcome(typing)
    scale = reply["picture"].width / 1920
    assert reply["picture"].getpixel((400 * scale, 300 * scale)) == (255, 0, 0)

    request = client.begin("chat", message="Again?")
    human.sees("Again?")
    human.press("esc")
    assert client.outcome(request)[0]["answered"] is False


def test_an_unanswered_chat_closes_and_keeps_what_was_typed(agent, client, human):
    client.refusal("deadline_exceeded", "chat", message="Anyone?", timeout_ms=300)
    request = client.begin("chat", message="Well?")
    human.click('textbox "Your reply"')
    human.press("z")
    human.sees('= "z"')
    client.notify("notifications/cancelled", requestId=request)
    eventually(human.shell_is_modal, False)

    request = client.begin("chat", message="And now?")
    human.sees("And now?")
    human.answer("Send")
    assert client.outcome(request)[0] == {"answered": True, "text": "z"}


def test_after_a_stop_an_agent_may_ask_why_once(agent, client, human):
    human.press_stop()
    eventually(lambda: agent.call("bridge_status")["state"]["stopped_by"], "user")
    request = client.begin("chat", message="What went wrong?")
    human.sees("why you stopped it")
    human.click('textbox "Your reply"')
    human.press("z")
    human.press("enter")
    assert client.outcome(request)[0]["text"] == "z"
    client.refusal("automation_disabled", "chat", message="Sure?")
    client.refusal("automation_disabled", "click")


def test_talk_records_only_while_the_key_is_held(desktop, agent, client, human, started):
    client.refusal("no_device", "talk")
    started(devices.microphone(desktop, 600))
    request = client.begin("talk", message="Say something", timeout_ms=100_000)
    human.sees("Hold F9")
    human.press("z")
    agent.call("wait", ms=500)
    assert devices.recorders(desktop) == 0 and "microphone" not in outline(agent, app="shell")

    human.key("f9", True)
    human.sees("using the microphone")
    eventually(lambda: devices.nodes(desktop)["microphone"]["info"]["state"], "running")
    eventually(lambda: devices.recorders(desktop))
    agent.call("wait", ms=2500)
    human.key("f9", False)
    reply = client.outcome(request)[0]
    assert devices.pitch_and_seconds(reply["path"])[0] == pytest.approx(600, rel=0.02)
    eventually(lambda: devices.recorders(desktop), 0)
    eventually(human.shell_is_modal, False)

    request = client.begin("talk")
    human.answer("Dismiss")
    assert client.outcome(request)[0]["answered"] is False
    eventually(human.shell_is_modal, False)

    request = client.begin("talk")
    human.sees("Hold F9")
    human.key("f9", True)
    eventually(lambda: devices.recorders(desktop))
    human.answer("Dismiss")
    human.key("f9", False)
    assert client.outcome(request)[1]["code"] == "user_interference"


def test_watch_dir_tells_each_change_once(desktop, client, other_agent, tmp_path):
    def changes(watcher=client, **arguments):
        reply = watcher.call("watch_dir", path=str(tmp_path), recursive=True, **arguments)
        return {change["path"]: change["change"] for change in reply["changes"]}

    for name in ("kept", "edited", "gone"):
        (tmp_path / name).write_text("a")
    other = other_agent("--tools", "operator")
    assert changes() == changes(other) == {}
    (tmp_path / "edited").write_text("bb")
    (tmp_path / "gone").unlink()
    (tmp_path / "in\nner").mkdir()
    (tmp_path / "in\nner/loop").symlink_to(tmp_path)
    expected = {"edited": "modified", "gone": "deleted", "in\nner/": "created", "in\nner/loop": "created"}
    assert changes() == changes(other) == expected
    assert changes(wait_ms=200) == {}

    request = client.begin("watch_dir", path=str(tmp_path), recursive=True, wait_ms=45_000)
    client.call("wait", ms=300)
    (tmp_path / "in\nner/late").touch()
    assert client.outcome(request)[0]["changes"] == [
        {"path": "in\nner/late", "change": "created", "bytes": 0}
    ]

    names = {f"{index:0200}" for index in range(200)}
    for name in names:
        (tmp_path / name).touch()
    pages = [set(changes()) for _ in range(4)]
    assert sum(map(len, pages)) == len(names) and set().union(*pages) == names and len(pages[0]) < len(names)
    client.refusal("invalid_argument", "watch_dir", path=str(tmp_path / "kept"))
    assert (
        "over 10000"
        in client.refusal("invalid_argument", "watch_dir", path="/usr", recursive=True)["message"]
    )


def test_rec_replay_runs_a_macro(client, form, tmp_path):
    app = form()
    lines = [
        {"tool": "set_value", "arguments": {"name": "Name", "role": "textbox", "text": "${who}"}},
        {"tool": "click_element", "arguments": {"name": "Save"}},
    ]
    (tmp_path / "macro").write_text("\n".join(map(json.dumps, lines)))
    client.refusal("invalid_argument", "rec_replay", path=f"{tmp_path}/macro")
    os.mkfifo(tmp_path / "pipe")
    client.refusal("invalid_argument", "rec_replay", path=f"{tmp_path}/pipe")
    client.call("rec_replay", path=f"{tmp_path}/macro", params={"who": "Zoë"})
    eventually(lambda: (app.ask("values")["name"], app.ask("fired")), ("Zoë", ["Save"]))
