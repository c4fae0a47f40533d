"""What the human is shown: the indicator, its menu, the border, the ring and the countdown."""

import pytest

from harness.elements import outline
from harness.pixels import RED, is_near
from harness.waiting import eventually

ON_THE_BORDER = (1, 350)


def is_blue(pixel):
    return is_near(pixel, (105, 145, 210), 25)


@pytest.mark.x11
def test_the_border_and_ring_show_but_take_no_input_and_stay_out_of_captures(desktop, agent, canvas, human):
    app, on_the_ring = canvas(0, 200), (200 + 16, 350)
    agent.call("pointer_move", x=200, y=350)
    request = agent.begin("press_key", key="shift", hold_ms=45_000)
    for place in (ON_THE_BORDER, on_the_ring):
        eventually(lambda place=place: is_blue(human.screen().getpixel(place)))
        assert agent.call("screenshot", max_width=1920)["picture"].getpixel(place) == RED
    human.sees("Agent Bridge: scenarios is acting")
    agent.notify("notifications/cancelled", requestId=request)
    agent.call("click", x=ON_THE_BORDER[0], y=ON_THE_BORDER[1])
    assert app.events("press") == [[1, 1, 150, []]]
    eventually(lambda: human.screen().getpixel(ON_THE_BORDER), RED)
    human.sees("Agent Bridge: Idle")


def test_the_menu_lists_actions_without_their_text_and_stops_agents(agent, editor, human):
    editor()
    agent.call("type_text", text="hunter2")
    agent.refusal("unknown_key", "press_key", key="hunter3")
    human.open_menu()
    human.sees("scenarios: type_text")
    human.sees("scenarios: press_key (unknown_key)")
    assert "hunter" not in outline(agent, app="shell", include_offscreen=True)
    human.click("Allow Agents")
    human.sees("Agent Bridge: Stopped by you")
    eventually(human.shell_is_modal, False)
    assert agent.refusal("automation_disabled", "click")["details"]["stopped_by"] == "user"


def test_the_human_ends_a_recording(agent, human, tmp_path):
    agent.call(
        "record_start", path=str(tmp_path / "video"), region={"x": 0, "y": 0, "width": 200, "height": 200}
    )
    human.sees(", recording")
    human.choose("Stop Recording")
    eventually(
        lambda: agent.call("record_status")["error"], "user_interference: the user stopped the recording"
    )
    assert "recording" not in human.sees("Agent Bridge:")


@pytest.mark.slow
def test_a_countdown_comes_before_the_first_action_only(desktop, agent, canvas, human):
    app = canvas()
    desktop.configure("countdown-seconds", 15)
    request = agent.begin("press_key", key="a")
    assert "Ctrl+Super+Esc" in human.sees("scenarios takes control in")
    human.press_stop()
    assert agent.outcome(request)[1]["details"]["stopped_by"] == "user"
    human.choose("Allow Agents")
    desktop.configure("countdown-seconds", 1)
    agent.call("press_key", key="b")
    desktop.configure("countdown-seconds", 15)
    assert (
        desktop.run("gnome-agent-bridge", "--deadline-ms", "14000", "press_key", "--key", "c").returncode == 0
    )
    assert app.events("key") == [["b", []], ["c", []]]
