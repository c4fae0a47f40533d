"""Several steps in one call, and repeats of it that send nothing."""

import json
import stat

import pytest

from harness.client import Agent
from harness.desktop import SHIFT
from harness.steps import step
from harness.waiting import eventually

pytestmark = pytest.mark.once


def test_steps_find_their_targets_when_they_run(agent, editor):
    app = editor()
    app.ask("open_other_window_at", 3)
    steps = [
        step("type_text", text="one"),
        step("type_text", window="Surprise", text="two"),
        step("read_text", role="textbox"),
    ]
    reply = agent.call("run", steps=steps)
    assert (app.text(), app.ask("other_text")) == ("one", "two")
    assert (reply["steps_done"], reply["results"][2]["text"]) == (3, "two")
    assert any(change.startswith("new ") and "Surprise" in change for change in reply["changes"])


def test_a_script_s_points_are_relative_to_its_window(agent, canvas):
    app, other = canvas(), canvas(300, 250)
    script = """LClick(10, 20), rclick(30,40), dblclick(5,6), hold(ctrl), mclick(7,8), release(ctrl),
        drag(50,50,150,90), scroll(60,60,-2), wait(20ms), shift+Tab, send("a,\\"(")"""
    assert agent.call("run", script=script, window=app.title, restore_focus=True)["focus_restored"]
    assert app.events("press") == [
        [1, 10, 20, []],
        [3, 30, 40, []],
        [1, 5, 6, []],
        [1, 5, 6, []],
        [2, 7, 8, ["ctrl"]],
        [1, 50, 50, []],
    ]
    assert (
        app.events("release")[-1] == [1, 150, 90, []] and sum(dy for _, dy, _ in app.events("scroll")) == -2
    )
    assert [key for key, _ in app.events("key")] == ["ISO_Left_Tab", "a", "comma", "quotedbl", "parenleft"]
    assert other.events("press") == [] and eventually(lambda: other.ask("active"))


@pytest.mark.parametrize(
    ("code", "bad"),
    [
        ("invalid_argument", step("clik")),
        ("invalid_argument", step("click", x=5)),
        ("invalid_argument", step("set_value", text="x")),
        ("invalid_argument", step("window_action", action="close")),
        ("invalid_argument", step("wait", until="checked")),
        ("invalid_argument", step("run", script="a")),
        ("unknown_key", step("press_key", key="ctrl+nokey")),
        ("untypeable", step("type_text", text="a\x07")),
        ("out_of_bounds", step("click", x=5000, y=5)),
        ("tool_denied", step("scroll", dy=1)),
    ],
)
def test_everything_is_checked_before_any_input(desktop, agent, canvas, code, bad):
    app = canvas()
    desktop.configure("denied-tools", ["scroll"])
    details = agent.refusal(code, "run", steps=[step("press_key", key="a"), bad])["details"]
    assert (details["action_index"], details["input_sent"], app.events("key")) == (1, False, [])


def test_the_first_failure_ends_it_says_what_was_done_and_leaves_nothing_held(desktop, agent, form):
    app = form()
    steps = [
        step("click_element", name="Wrap"),
        step("press_key", key="shift", pressed=True),
        step("click_element", name="Locked"),
        step("click_element", name="Save"),
    ]
    details = agent.refusal("element_not_ready", "run", steps=steps)["details"]
    assert [details[key] for key in ("action_index", "steps_done", "effect", "input_sent")] == [
        2,
        2,
        "partial",
        True,
    ]
    assert [result["tool"] for result in details["results"]] == ["click_element", "press_key"]
    assert any('"Wrap": off -> on' in change for change in details["changes"]) and app.ask("fired") == []
    assert agent.plugin()["held"] == 0
    desktop.output("gnome-agent-bridge", "run", "--script", "hold(ctrl)")
    assert agent.plugin()["held"] == 0


def test_it_keeps_the_lock_through_its_pauses_and_reports_progress(desktop, agent, editor, other_agent):
    app = editor()
    desktop.configure("lock-silence-seconds", 1)
    request = agent.send(
        "tools/call", name="run", arguments={"script": "a, wait(2s), b"}, _meta={"progressToken": "p"}
    )
    eventually(app.text, "a")
    other_agent().call("type_text", text="c")
    assert agent.outcome(request)[1] is None and app.text() == "abc"
    progress = [(news["progressToken"], news["progress"], news["total"]) for news in agent.notifications]
    assert progress == [("p", 1, 3), ("p", 2, 3), ("p", 3, 3)]


@pytest.mark.parametrize("by", ["client", "human"])
def test_it_can_be_cancelled_and_stopped(desktop, agent, editor, human, by):
    app = editor()
    request = agent.begin("run", script="a, hold(shift), wait(40s), b")
    eventually(desktop.modifiers, SHIFT)
    if by == "client":
        agent.notify("notifications/cancelled", requestId=request)
    else:
        human.press_stop()
        details = agent.outcome(request)[1]["details"]
        assert (details["stopped_by"], details["steps_done"]) == ("user", 2)
    eventually(lambda: (agent.plugin()["jobs"], desktop.modifiers()), (0, 0))
    assert app.text() == "a"


def test_each_step_is_in_the_audit_log(desktop, agent, editor):
    editor()
    agent.call("run", script='send("abc"), Return', observe="none")
    log = desktop.home / ".local/state/gnome-agent-bridge/audit.jsonl"
    eventually(
        lambda: [
            (line["tool"], line.get("length")) for line in map(json.loads, log.read_text().split("\n")[-4:-1])
        ],
        [("type_text", 3), ("press_key", None), ("run", None)],
    )


def test_a_repeat_replays_the_result_from_any_server(desktop, agent, editor, other_agent):
    app, request = editor(), {"script": 'wait(300ms), send("hunter2")', "request_id": "../once"}
    clients = [other_agent() for _ in range(3)]
    calls = [client.begin("run", **request, observe="none") for client in clients]
    replies = [client.outcome(call)[0] for client, call in zip(clients, calls, strict=True)]
    assert sorted(reply.pop("replayed", False) for reply in replies) == [False, True, True]
    assert replies[0] == replies[1] == replies[2]
    agent.refusal("request_id_reused", "run", script='send("other")', request_id="../once")
    assert app.text() == "hunter2"

    store = desktop.home / ".local/state/gnome-agent-bridge/requests"
    assert {stat.S_IMODE(path.stat().st_mode) for path in store.iterdir()} == {0o600}
    assert stat.S_IMODE(store.stat().st_mode) == 0o700
    assert not any("hunter2" in path.read_text() for path in store.iterdir())


def test_a_failure_is_replayed_but_a_refusal_is_not_kept(agent, editor):
    app = editor()
    request = {
        "steps": [step("type_text", text="x"), step("click_element", ref="e999999")],
        "request_id": "fails",
    }
    agent.call("set_automation", enabled=False)
    agent.refusal("automation_disabled", "run", **request)
    agent.call("set_automation", enabled=True)
    assert "replayed" not in agent.refusal("stale_ref", "run", **request)["details"]
    assert agent.refusal("stale_ref", "run", **request)["details"]["replayed"] and app.text() == "x"


def test_a_crash_leaves_the_state_unknown(desktop, agent, editor):
    app, doomed, request = editor(), Agent(desktop.env), {"script": "a, wait(40s), b", "request_id": "crash"}
    doomed.begin("run", **request)
    eventually(app.text, "a")
    doomed.process.kill()
    assert agent.refusal("unknown_commit_state", "run", **request)["details"]["input_sent"] is None
    assert app.text() == "a"


def test_a_stricter_policy_holds_for_the_steps_that_are_left(desktop, agent, editor, tmp_path):
    app, gate = editor(), step("wait", text="go")
    request = agent.begin("run", steps=[step("press_key", key="a"), gate, step("type_text", text="no")])
    eventually(app.text, "a")
    desktop.configure("denied-tools", ["type_text"])
    app.ask("set_text", "go")
    assert (agent.outcome(request)[1]["code"], app.text()) == ("tool_denied", "go")

    steps = [
        step("list_monitors"),
        step("wait", ms=40_000),
        step("screenshot", save_path=str(tmp_path / "a.png")),
    ]
    request = agent.send("tools/call", name="run", arguments={"steps": steps}, _meta={"progressToken": 1})
    eventually(lambda: agent.plugin() and agent.notifications)
    desktop.configure("mode", "read-only")
    assert agent.outcome(request)[1]["code"] == "read_only" and list(tmp_path.iterdir()) == []


def test_a_run_keeps_its_place_among_a_client_s_actions(agent, editor):
    app = editor()
    agent.refusal("window_not_found", "run", script="a", window="Nowhere", request_id="ordered")
    requests = [agent.begin("run", script="a", request_id="ordered"), agent.begin("press_key", key="b")]
    assert [agent.outcome(request)[1] for request in requests] == [None, None] and app.text() == "ab"
