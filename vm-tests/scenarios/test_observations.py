"""Coordinates in other spaces, and actions that are refused once the screen is not what was seen."""

import json

import pytest

from harness.pixels import GREEN, box_of
from harness.waiting import eventually

pytestmark = pytest.mark.once


def presses(app):
    return [press[1:3] for press in app.events("press")]


def test_with_an_observation_points_are_pixels_of_its_image(desktop, agent, canvas):
    app = canvas()
    eventually(lambda: box_of(agent.call("screenshot")["picture"], GREEN))
    seen = agent.call("screenshot", max_width=960)["observation"]
    agent.call("click", x=110, y=125, observation=seen)
    agent.call("drag", from_x=120, from_y=120, to_x=150, to_y=140, observation=seen)
    agent.call("scroll", x=130, y=130, dy=1, observation=seen)
    assert presses(app) == [[20, 50], [40, 40]] and app.events("release")[-1][1:3] == [100, 80]
    assert app.events("motion")[-1] == [60, 60] and app.events("scroll")
    agent.refusal("out_of_bounds", "click", x=960, y=5, observation=seen)

    shot = desktop.output(
        "gnome-agent-bridge", "--json", "screenshot", "--window", str(app.id), "--scale", "0.5"
    )
    seen = json.loads(shot)["data"]["observation"]
    desktop.output("gnome-agent-bridge", "click", "--x", "7", "--y", "9", "--observation", seen)
    assert presses(app)[-1] == [14, 18]


def test_window_and_normalized_space(agent, canvas):
    app, cover = canvas(), canvas()
    agent.call("click", x=30, y=40, space="window")
    agent.call("click", x=11, y=12, space="window", window=app.id)
    agent.call("click", x=0.25, y=1, space="normalized", window=app.id)
    agent.call("click", x=0.125, y=0.25, space="normalized")
    assert (presses(cover), presses(app)) == ([[30, 40]], [[11, 12], [100, 299], [40, 70]])
    agent.refusal("out_of_bounds", "click", x=401, y=5, space="window", window=app.id)
    agent.refusal("out_of_bounds", "click", x=1.5, y=0.5, space="normalized")
    agent.refusal("invalid_argument", "click", x=5, y=5, space="image")
    agent.refusal("invalid_argument", "click", space="window")


@pytest.mark.parametrize("change", ["moved", "closed", "covered", "menu", "overview", "arrived"])
def test_an_action_on_a_changed_screen_is_refused(desktop, agent, canvas, change):
    app, other = canvas(), canvas(900, 200)
    seen, point = agent.call("screenshot", max_width=1920)["observation"], {"x": 300, "y": 300}
    match change:
        case "moved":
            agent.call("move_window", id=app.id, x=205, y=200)
        case "closed":
            agent.call("window_action", window=app.id, action="close")
        case "covered":
            agent.call("move_window", id=other.id, x=250, y=250)
        case "menu":
            app.ask("add_menu")
            agent.call("click", x=250, y=250, button="right")
            eventually(
                lambda: desktop.evaluate("global.get_window_actors().filter(a => a.visible).length"), 3
            )
        case "overview":
            desktop.evaluate("Main.overview.show()")
        case "arrived":
            agent.call("move_window", id=other.id, x=900, y=600)
            point = {"x": 1000, "y": 800}
    assert (
        agent.refusal("stale_observation", "click", **point, observation=seen)["details"]["input_sent"]
        is False
    )
    assert presses(other) == [] and (change == "closed" or [100, 100] not in presses(app))


def test_a_change_elsewhere_does_not_matter(agent, canvas):
    app, other = canvas(), canvas(900, 200)
    seen = agent.call("screenshot", max_width=1920)["observation"]
    agent.call("move_window", id=other.id, x=1000, y=500)
    agent.call("click", x=300, y=300, observation=seen)
    assert presses(app) == [[100, 100]]
    agent.refusal("stale_observation", "click", x=300, y=300, observation="o999999")


def test_a_tree_s_observation_guards_stage_points(agent, form):
    app = form()
    tree = agent.call("ui_tree", format="json", find="Save")
    bounds = tree["nodes"][-1]["bounds"]
    aim = {"x": bounds["x"] + 20, "y": bounds["y"] + 10, "observation": tree["observation"]}
    agent.call("click", **aim)
    eventually(lambda: app.ask("fired"), ["Save"])
    agent.call("move_window", id=app.id, x=300, y=100)
    agent.refusal("stale_observation", "click", **aim)


def test_each_coordinate_action_can_be_made_to_use_one_up(canvas, other_agent):
    app, strict = canvas(), other_agent("--require-observation")
    point = {"x": 300, "y": 300}
    for tool in ("click", "pointer_move", "pointer_button", "scroll"):
        strict.refusal("observation_required", tool, **point)
    strict.refusal("observation_required", "drag", from_x=300, from_y=300, to_x=310, to_y=310)
    seen = strict.call("screenshot", max_width=1920)["observation"]
    strict.call("click", **point, observation=seen)
    other = other_agent(GNOME_AGENT_BRIDGE_REQUIRE_OBSERVATION="1")
    assert (
        "has been used" in other.refusal("stale_observation", "click", **point, observation=seen)["message"]
    )
    assert presses(app) == [[100, 100]]
