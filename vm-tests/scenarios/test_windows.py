import signal

import pytest

from harness.pixels import BLUE, GREEN, RED, centre_colour, stage_box
from harness.waiting import eventually

pytestmark = pytest.mark.x11


def colour_at(agent, x, y):
    return centre_colour(agent.call("screenshot", crop={"x": x, "y": y, "width": 2, "height": 2})["picture"])


def test_windows_are_listed_focused_first_with_their_stacking(agent, canvas, editor):
    bottom, middle, top = canvas(), canvas(300, 300), editor("gtk3")
    listed = agent.call("list_windows")
    assert listed["count"] == 3
    assert [(w["id"], w["focused"]) for w in listed["windows"]] == [
        (top.id, True),
        (middle.id, False),
        (bottom.id, False),
    ]
    first, second, third = listed["windows"]
    assert first["stacking"] > second["stacking"] > third["stacking"]
    assert [third[key] for key in ("title", "pid", "type", "parent", "workspace", "minimized")] == [
        bottom.title,
        bottom.process.pid,
        "normal",
        None,
        0,
        False,
    ]
    assert (
        third["buffer"]
        == {key: third[key] for key in ("x", "y", "width", "height")}
        == {"x": 200, "y": 200, "width": 400, "height": 300}
    )


def test_focus_by_every_kind_of_name(agent, canvas, editor):
    plain, text = canvas(title="Report <b>é</b>"), editor()
    for app, tool, arguments in [
        (plain, "focus_window", {"title": "REPORT"}),
        (text, "focus_window", {"id": text.id}),
        (plain, "focus_window", {"app": "canvas"}),
        (text, "focus_app", {"app": "fixture-program"}),
        (plain, "focus_window", {"window": "Report <b>é</b>"}),
    ]:
        assert agent.call(tool, **arguments)["effect"] == "confirmed"
        eventually(lambda app=app: app.ask("active"))
    agent.refusal("window_not_found", "focus_window", id=9999)
    agent.refusal("window_not_found", "focus_app", app="no such app")
    agent.refusal("invalid_argument", "focus_window")


def test_an_app_is_found_by_its_accessible_name(agent, canvas):
    window = agent.call("launch_app", app="org.gnome.TextEditor")["window"]
    canvas()
    assert agent.call("focus_app", app="gnome-text-editor")["window"]["id"] == window["id"]


def test_two_windows_with_one_name_are_ambiguous(agent, canvas):
    ids = {canvas().id, canvas().id}
    error = agent.refusal("window_ambiguous", "window_action", window="Fixture", action="close")
    assert (
        {candidate["id"] for candidate in error["details"]["candidates"]}
        == ids
        == {w["id"] for w in agent.windows()}
    )


def test_focus_leaves_the_overview(desktop, agent, canvas):
    app = canvas()
    desktop.evaluate("Main.overview.show()")
    eventually(lambda: desktop.evaluate("Main.overview.visible"))
    assert agent.call("focus_window", id=app.id)["verified"]
    assert colour_at(agent, 210, 300) == RED


def test_a_window_moves_and_resizes_to_the_pixel(agent, canvas):
    app = canvas()
    reply = agent.call("move_window", id=app.id, x=700, y=300, width=500, height=250)
    assert reply["geometry"] == reply["requested"] == {"x": 700, "y": 300, "width": 500, "height": 250}
    assert agent.call("move_window", window=app.title, x=0)["geometry"]["y"] == 300
    eventually(lambda: stage_box(agent.call("screenshot", max_width=1920), BLUE), [490, 300, 500, 310])


def test_a_frame_that_the_app_refuses_is_not_verified(agent, canvas):
    app = canvas()
    reply = agent.call("move_window", id=app.id, width=20, height=20)
    assert (reply["verified"], reply["effect"], reply["geometry"]["width"]) == (False, "sent", 100) and reply[
        "note"
    ]
    agent.refusal("out_of_bounds", "move_window", id=app.id, x=9000)


def test_a_size_that_would_use_up_the_memory_is_refused(agent, canvas):
    app = canvas()
    before = app.ask("size")
    error = agent.refusal("invalid_argument", "move_window", id=app.id, width=9999, height=9999)
    assert "too much memory" in error["message"] and app.ask("size") == before
    agent.call("move_window", id=app.id, height=6000)
    eventually(lambda: app.ask("size"), [before[0], 6000])
    agent.refusal("invalid_argument", "move_window", id=app.id, width=6000)


def test_states(agent, canvas):
    app = canvas()

    def act(action):
        reply = agent.call("window_action", window=app.id, action=action)
        assert reply["verified"], reply
        return reply["window"]

    maximized = act("maximize")
    eventually(lambda: app.ask("size"), [1920, 1080 - maximized["y"]])
    assert act("fullscreen")["height"] == 1080
    eventually(lambda: colour_at(agent, 2, 2), GREEN)
    assert act("restore")["width"] == 400
    assert act("minimize")["minimized"] and colour_at(agent, 400, 300) != RED
    assert not act("restore")["minimized"]
    eventually(lambda: colour_at(agent, 400, 300), RED)
    act("maximize")
    assert agent.refusal("out_of_bounds", "move_window", id=app.id, x=5000)["details"]["input_sent"] is False
    assert agent.call("move_window", id=app.id, x=50, y=60, width=300, height=200)["verified"]
    assert act("close") is None and app.process.wait(10) == 0


def test_a_window_that_asks_first_is_not_called_closed(agent, canvas):
    app = canvas()
    app.ask("ask_before_closing")
    reply = agent.call("window_action", window=app.id, action="close")
    dialog = agent.window("Really?")
    assert not reply["verified"] and f"window {dialog['id']}" in reply["note"] and dialog["parent"] == app.id


def test_only_a_frozen_app_is_forced_to_quit(agent, canvas):
    app = canvas()
    assert (
        "responding"
        in agent.refusal("invalid_argument", "window_action", window=app.id, action="force_quit")["message"]
    )
    assert app.ask("active")
    app.freeze()
    assert agent.call("window_action", window=app.id, action="force_quit")["verified"]
    assert app.process.wait(10) == -signal.SIGKILL


def test_workspaces(agent, canvas):
    app, _ = canvas(), canvas(900, 200)
    assert agent.call("window_action", window=app.id, action="move_to_workspace", workspace=1)["verified"]
    assert colour_at(agent, 400, 300) != RED
    assert agent.call("window_action", action="switch_workspace", workspace=1)["verified"]
    assert colour_at(agent, 400, 300) == RED and agent.call("list_windows")["active_workspace"] == 1
    agent.call("window_action", action="switch_workspace", workspace=0)
    assert agent.call("focus_window", id=app.id)["verified"] and colour_at(agent, 400, 300) == RED
    agent.refusal("workspace_not_found", "window_action", action="switch_workspace", workspace=40)
    agent.refusal("monitor_not_found", "window_action", window=app.id, action="move_to_monitor", monitor=4)
    agent.refusal("invalid_argument", "window_action", action="close")
