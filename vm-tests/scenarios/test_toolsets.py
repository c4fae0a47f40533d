"""The lean toolset, and model vendors' computer-use actions."""

import json

import jsonschema
import pytest

from harness.client import Agent
from harness.pixels import GREEN, RED, box_of, centre_colour
from harness.steps import step
from harness.waiting import eventually

pytestmark = pytest.mark.once

# One pixel of its screenshots is two stage units.
HALF_SIZE = ("--image-edge", "960")


def listed(agent):
    return agent.request("tools/list")["result"]["tools"]


def test_lean_is_small_and_reaches_the_rest_through_run(canvas, other_agent):
    app, lean = canvas(), other_agent("--tools", "lean")
    tools = listed(lean)
    assert len(tools) <= 12 and len(json.dumps(tools, separators=(",", ":"))) <= 14_000
    assert "as a step" in lean.refusal("invalid_argument", "scroll", dy=1)["details"]["hint"]
    lean.call("run", steps=[step("scroll", x=300, y=300, dy=1)])
    assert app.events("scroll") == [[0, 1, []]]
    assert lean.call("run", steps=[step("list_monitors")])["results"][0]["monitors"][0]["width"] == 1920


@pytest.mark.parametrize(("toolset", "required"), [("anthropic", "action"), ("openai", "actions")])
def test_a_vendor_s_set_is_one_tool(other_agent, toolset, required):
    (tool,) = listed(other_agent("--tools", toolset))
    assert (tool["name"], tool["inputSchema"]["required"]) == ("computer", [required])


def test_anthropic_s_actions(desktop, canvas, other_agent):
    app, loop = canvas(), other_agent("--tools", "anthropic", *HALF_SIZE)

    def do(action, **arguments):
        return loop.call("computer", action=action, **arguments)

    assert eventually(lambda: box_of(do("screenshot")["picture"], GREEN))[:2] == (100, 100)
    assert centre_colour(do("zoom", region=[100, 100, 300, 250])["picture"]) == RED
    assert do("left_click", coordinate=[110, 120], text="ctrl+shift")["picture"].size == (960, 540)
    loop.call("right_click", coordinate=[111, 120])
    do("middle_click")
    do("double_click", coordinate=[130, 130])
    do("triple_click", coordinate=[140, 130])
    do("left_click_drag", start_coordinate=[150, 150], coordinate=[160, 170])
    do("left_mouse_down")
    do("mouse_move", coordinate=[200, 200])
    assert do("cursor_position") == {"x": 200, "y": 200}
    do("left_mouse_up")
    first = [[1, 20, 40, ["shift", "ctrl"]], [3, 22, 40, []], [2, 22, 40, []]]
    assert app.events("press") == [
        *first,
        *[[1, 60, 60, []]] * 2,
        *[[1, 80, 60, []]] * 3,
        [1, 100, 100, []],
        [1, 120, 140, []],
    ]
    assert app.events("release")[-2:] == [[1, 120, 140, []], [1, 200, 200, []]]
    do("scroll", coordinate=[200, 200], scroll_direction="up", scroll_amount=2, text="ctrl")
    assert app.events("scroll") == [[0, -1, ["ctrl"]]] * 2
    do("type", text="a")
    do("key", text="ctrl+Page_Down", repeat=2)
    do("hold_key", text="b", duration=0.05)
    do("wait", duration=0.01)
    assert app.events("key") == [["a", []], *[["Page_Down", ["ctrl"]]] * 2, ["b", []]]
    loop.refusal("out_of_bounds", "computer", action="left_click", coordinate=[960, 5])


def test_openai_s_actions(canvas, other_agent):
    app, loop = canvas(), other_agent("--tools", "openai", *HALF_SIZE)
    actions = [
        {"type": "click", "x": 110, "y": 120, "button": "wheel", "keys": ["SHIFT"]},
        {"type": "double_click", "x": 130, "y": 130},
        {"type": "drag", "path": [{"x": 150, "y": 150}, {"x": 250, "y": 150}, {"x": 160, "y": 170}]},
        {"type": "move", "x": 200, "y": 200},
        {"type": "scroll", "x": 200, "y": 200, "scroll_x": 0, "scroll_y": 300},
        {"type": "keypress", "keys": ["CTRL", "A"]},
        {"type": "keypress", "keys": ["ENTER"]},
        {"type": "type", "text": "b"},
        {"type": "wait"},
    ]
    bad = loop.refusal("invalid_argument", "computer", actions=[*actions, {"type": "type"}])
    assert (bad["details"]["action_index"], app.events("press")) == (9, [])
    assert loop.call("computer", actions=actions)["picture"].size == (960, 540)
    assert app.events("press") == [
        [2, 20, 40, ["shift"]],
        [1, 60, 60, []],
        [1, 60, 60, []],
        [1, 100, 100, []],
    ]
    assert [300, 100] in app.events("motion") and app.events("release")[-1] == [1, 120, 140, []]
    assert app.events("scroll") == [[0, 1, []]] * 3
    assert app.events("key") == [["a", ["ctrl"]], ["Return", []], ["b", []]]


def test_a_client_that_validates_its_calls_can_hand_back_what_replies_give(desktop, agent, form, started):
    gemini = started(Agent(desktop.env, handshake=False))
    client = {"name": "gemini-cli-mcp-client", "version": "1"}
    gemini.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    schemas = {tool["name"]: tool["inputSchema"] for tool in listed(gemini)}
    app = form()
    window = agent.call("ui_tree", window=app.title)["window"]
    given = {"window": [window, app.title], "button": [agent.call("click", x=5, y=900)["button"], "left"]}
    for schema in schemas.values():
        for name in given.keys() & schema["properties"].keys():
            for value in given[name]:
                jsonschema.validate(value, schema["properties"][name])
    for text in (agent.call("set_value", window=window, name="Volume", text="35")["readback"], True, "a"):
        jsonschema.validate({"window": window, "name": "Volume", "text": text}, schemas["set_value"])
