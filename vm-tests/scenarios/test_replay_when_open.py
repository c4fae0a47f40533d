"""Replaying a task whose app is already open."""

import json
import re

import pytest

from harness.steps import step

pytestmark = pytest.mark.once


@pytest.mark.slow
def test_the_steps_go_to_the_window_that_the_launch_gave(desktop, agent, other_agent, tmp_path):
    traced = other_agent("--trace", str(tmp_path), "--trace-text", "--default-observe", "none")
    first = traced.call("launch_app", app="Calculator")["window"]["id"]
    traced.call("type_text", text="1", window=first)
    traced.call("type_text", text="2", window="Calculator")
    traced.call("click_element", name="3", app="Calculator")

    def shown(window):
        return re.findall(r'textbox = "(.*?)"', agent.call("ui_tree", window=window)["outline"])

    desktop.output("gnome-agent-bridge", "replay", tmp_path)
    (second,) = {window["id"] for window in agent.windows()} - {first}
    assert (shown(first), shown(second)) == (["123"], ["123"])

    steps = [
        step("launch_app", app="Calculator"),
        step("window_action", action="close", window="org.gnome.Calculator"),
        step("wait", window="org.gnome.Calculator", until="gone"),
    ]
    desktop.output("gnome-agent-bridge", "replay", "-", input="\n".join(map(json.dumps, steps)).encode())
    assert {window["id"] for window in agent.windows()} == {first, second}
