"""Several steps in one call, and repeats of it that send nothing."""

import hashlib
import json
import shutil
import stat
from pathlib import Path

import pytest

from harness.client import Agent
from harness.desktop import SHIFT
from harness.steps import step
from harness.waiting import eventually

pytestmark = pytest.mark.once
STATE = ".local/state/gnome-agent-bridge"


def expect_logged(desktop, keys, *expected):
    """The last lines of the audit log have these values for those keys."""
    log = desktop.home / STATE / "audit.jsonl"

    def last_lines():
        lines = map(json.loads, log.read_text().split("\n")[-len(expected) - 1 : -1])
        return [tuple(line.get(key) for key in keys) for line in lines]

    eventually(last_lines, list(expected))


def record_of(desktop, request_id):
    return desktop.home / STATE / "requests" / f"{hashlib.sha256(request_id.encode()).hexdigest()}.json"


def lose_details(desktop):
    """As a logout does."""
    shutil.rmtree(Path(desktop.env["XDG_RUNTIME_DIR"]) / "gnome-agent-bridge-requests")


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
    app = editor()
    script = 'send("abc"), hold(shift)'
    agent.call("run", script=script, window=app.title, restore_focus=True, observe="none")
    tools = [("focus_window", None), ("type_text", 3), ("press_key", None), ("press_key", None)]
    expect_logged(desktop, ("tool", "length"), *tools, ("focus_window", None), ("run", None))
    agent.call("run", script="wait(1)")
    expect_logged(desktop, ("tool", "outcome"), ("wait", "ok"), ("run", "ok"))


def test_a_denied_step_is_refused_and_logged_whoever_adds_it(desktop, agent, editor, other_agent):
    app = editor()
    other_agent("--deny", "type_text", "--mode", "confirm").refusal("tool_denied", "run", script='send("a")')
    expect_logged(desktop, ("tool", "outcome"), ("type_text", "tool_denied"), ("run", "tool_denied"))
    desktop.configure("denied-tools", ["focus_window", "wait"])
    for tool, request in [
        ("focus_window", {"script": "a", "window": app.title}),
        ("wait", {"script": "wait(1)"}),
    ]:
        agent.refusal("tool_denied", "run", **request)
        expect_logged(desktop, ("tool", "outcome"), (tool, "tool_denied"), ("run", "tool_denied"))
    assert app.text() == ""


def test_a_repeat_replays_the_result_from_any_server(desktop, agent, editor, other_agent):
    app, request = editor(), {"script": 'wait(300ms), send("hunter2")', "request_id": "../once"}
    clients = [other_agent() for _ in range(3)]
    calls = [client.begin("run", **request, observe="none") for client in clients]
    replies = [client.outcome(call)[0] for client, call in zip(clients, calls, strict=True)]
    assert sorted(reply.pop("replayed", False) for reply in replies) == [False, True, True]
    assert replies[0] == replies[1] == replies[2]
    agent.refusal("request_id_reused", "run", script='send("other")', request_id="../once")
    assert app.text() == "hunter2"

    store = desktop.home / STATE / "requests"
    assert {stat.S_IMODE(path.stat().st_mode) for path in store.iterdir()} == {0o600}
    assert stat.S_IMODE(store.stat().st_mode) == 0o700


def test_a_lasting_record_is_the_same_whatever_was_typed_copied_or_read(desktop, agent, form):
    app = form()

    def request(pin, *more):
        steps = [step("set_value", name="Name", text=pin), step("press_key", key=pin[0])]
        steps += [step("clipboard_set", text=pin), step("clipboard_get"), step("ui_tree"), *more]
        return {"steps": steps, "request_id": f"pin {pin} {len(more)}"}

    for pin in ("4711", "2580"):
        agent.call("run", **request(pin))
        agent.refusal("stale_ref", "run", **request(pin, step("click_element", ref=f"e99{pin}")))
    for ending in (0, 1):
        first, second = (record_of(desktop, f"pin {pin} {ending}").read_text() for pin in ("4711", "2580"))
        assert first == second

    lose_details(desktop)
    typed, reply = app.ask("values")["name"], agent.call("run", **request("4711"))
    assert (reply["replayed"], reply["outcome_only"], reply["steps_done"]) == (True, True, 5)
    details = agent.refusal("stale_ref", "run", **request("4711", step("click_element", ref="e994711")))[
        "details"
    ]
    assert (details["outcome_only"], details["action_index"], details["input_sent"]) == (True, 5, True)
    agent.refusal("request_id_reused", "run", script="a", request_id="pin 4711 0")
    assert app.ask("values")["name"] == typed and "2580" in typed


def test_a_repeat_gives_nothing_that_the_policy_forbids(desktop, agent, editor, human, other_agent):
    app = editor()
    agent.call("type_text", text="shown")
    agent.call("clipboard_set", text="copied")
    copied = {"steps": [step("clipboard_get")], "request_id": "copied"}
    shown = {"steps": [step("read_text", role="textbox")], "request_id": "shown"}

    def texts(client, request):
        return [result["text"] for result in client.call("run", **request).get("results", [])]

    for _ in range(2):
        assert (texts(agent, copied), texts(agent, shown)) == (["copied"], ["shown"])
    expect_logged(desktop, ("tool", "access"), ("run", "sensitive_read"), ("run", "read"))

    reader = other_agent("--mode", "read-only")
    assert (texts(reader, copied), texts(reader, shown)) == ([], ["shown"])
    other_agent("--deny", "clipboard_get").refusal("tool_denied", "run", **copied)
    assert texts(other_agent("--deny", "ui_tree"), shown) == []

    asking = other_agent("--mode", "confirm")
    assert texts(asking, shown) == ["shown"]
    request = asking.begin("run", **copied)
    human.answer("No")
    assert asking.outcome(request)[1]["code"] == "consent_refused"

    desktop.configure("denied-tools", ["clipboard_get"])
    agent.refusal("tool_denied", "run", **copied)
    desktop.configure("denied-tools", [])
    desktop.configure("denied-apps", [agent.window(app.title)["wm_class"]])
    assert texts(agent, shown) == []
    desktop.configure("denied-apps", [])
    human.press_stop()
    eventually(lambda: agent.call("bridge_status")["state"]["stopped_by"], "user")
    assert (texts(agent, copied), texts(agent, shown)) == ([], ["shown"])


def test_records_of_release_0_1_are_all_scrubbed_and_still_prevent_a_repeat(desktop, agent, form):
    app, old = form(), Path(__file__).parents[2] / "server/src/link/requests/version-1.jsonl"
    paths = [record_of(desktop, f"old {index}") for index in range(4)]
    paths[0].parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, record in zip(paths, old.read_text().splitlines(), strict=True):
        path.touch(mode=0o600)
        path.write_text(record)

    reply = agent.call("run", steps=[step("set_value", name="Name", text="4711")], request_id="old 0")
    assert (reply["replayed"], reply["outcome_only"], reply["effect"]) == (True, True, "confirmed")
    for path in paths:
        assert json.loads(path.read_text()).keys() <= {
            "version",
            "shape",
            "state",
            "summary",
            "category",
            "code",
        }
        assert "4711" not in path.read_text()
    agent.refusal("request_id_reused", "run", script="a", request_id="old 0")
    lose_details(desktop)
    agent.refusal("unknown_commit_state", "run", script="a, wait(40s)", request_id="old 3")
    assert app.ask("values")["name"] == ""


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
