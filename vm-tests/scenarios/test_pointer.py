import json
import os
import signal
import sys
import threading

import pytest

from harness.apps import Fixture
from harness.desktop import FIXTURES
from harness.waiting import eventually

pytestmark = [pytest.mark.x11, pytest.mark.unobserved]


def test_a_click_has_arrived_when_it_returns(agent, canvas):
    app = canvas()
    for index in range(20):
        reply = agent.call("click", x=220 + index * 15, y=300)
        assert app.events("release")[index:] == [[1, 20 + index * 15, 100, []]]
    assert reply == {"clicked": {"x": 505, "y": 300}, "button": 1, "count": 1, "effect": "sent"}


def test_buttons_counts_and_modifiers(agent, canvas):
    app = canvas()
    assert agent.call("pointer_move", x=250, y=260)["moved_to"] == {"x": 250, "y": 260}
    assert agent.call("list_monitors")["pointer"] == {"x": 250, "y": 260}
    agent.call("click", button="middle")
    agent.call("click", button=3, modifiers=["ctrl", "shift"])
    agent.call("click", button="back")
    agent.call("click", x=500, y=400, count=2)
    expected = [[2, 50, 60, []], [3, 50, 60, ["shift", "ctrl"]], [8, 50, 60, []]] + [[1, 300, 200, []]] * 2
    assert app.events("press") == expected and len(app.events("double")) == 1


def test_a_button_is_held_across_calls(agent, canvas):
    app = canvas()
    agent.call("pointer_button", x=250, y=250)
    assert agent.call("pointer_button")["effect"] == "no_change"
    agent.refusal("invalid_argument", "click")
    agent.call("pointer_move", x=300, y=320)
    assert app.events("release") == []
    agent.call("pointer_button", pressed=False)
    assert (app.events("press"), app.events("release")) == ([[1, 50, 50, []]], [[1, 100, 120, []]])


def test_a_drag_passes_through_its_steps(agent, canvas):
    app = canvas()
    agent.call("drag", from_x=220, from_y=220, to_x=520, to_y=420, steps=4, modifiers=["shift"])
    assert (app.events("press"), app.events("release")) == (
        [[1, 20, 20, ["shift"]]],
        [[1, 320, 220, ["shift"]]],
    )
    assert [170, 120] in app.events("motion")


def test_a_drag_passes_through_the_points_that_it_is_given(agent, canvas):
    # The window hears of where the pointer already is, which must not be one of the corners.
    agent.call("pointer_move", x=900, y=900)
    app = canvas()
    agent.call(
        "drag", from_x=220, from_y=220, via=[{"x": 500, "y": 230}, {"x": 230, "y": 450}], to_x=520, to_y=420
    )
    corners = [[300, 30], [30, 250], [320, 220]]
    assert [point for point in app.events("motion") if point in corners][:3] == corners
    assert len(app.events("press")) == len(app.events("release")) == 1


def test_a_slider_is_dragged_to_80_percent(desktop, agent, started):
    app = started(Fixture(desktop, agent, "editor.py", "4", "slider"))
    agent.call("move_window", id=app.id, x=200, y=200, width=1024, height=100)
    eventually(lambda: app.ask("slider")[1] > 900)
    agent.call("drag", from_x=212, from_y=250, to_x=212 + 800, to_y=250)
    assert app.ask("slider")[0] == pytest.approx(80, abs=1.5)


def test_a_file_is_dragged_into_a_folder(desktop, agent, tmp_path):
    (tmp_path / "Box").mkdir()
    (tmp_path / "letter").write_text("Dear")
    window = agent.call("launch_app", app="org.gnome.Nautilus", files=[str(tmp_path)])["window"]

    def place_of(name):
        def locate():
            return json.loads(
                desktop.run(sys.executable, FIXTURES / "locate.py", name, "nautilus").stdout or "null"
            )

        x, y = eventually(locate, what=name)
        return window["x"] + x, window["y"] + y

    # Files puts each cell in its place some time after it has made it.
    eventually(lambda: place_of("Box")[0] < place_of("letter")[0], what="the folder before the file")
    agent.call("wait", window=window["id"], until="settled")
    (from_x, from_y), (to_x, to_y) = place_of("letter"), place_of("Box")
    agent.call("drag", from_x=from_x, from_y=from_y, to_x=to_x, to_y=to_y)
    eventually((tmp_path / "Box/letter").exists)


def test_scroll_counts_notches(agent, canvas):
    app = canvas()
    agent.call("pointer_move", x=900, y=900)
    for arguments, expected in [
        ({"dy": 1}, (0, 1)),
        ({"dy": -3}, (0, -3)),
        ({"dx": 2}, (2, 0)),
        ({"dy": 150}, (0, 150)),
    ]:
        agent.call("scroll", x=300, y=300, **arguments)
        eventually(
            lambda: tuple(sum(event[axis] for event in app.events("scroll")) for axis in (0, 1)), expected
        )
        app.ask("forget")
    agent.call("scroll", dy=1, modifiers=["ctrl"])
    assert app.events("scroll")[-1][2] == ["ctrl"]
    assert agent.call("scroll")["effect"] == "no_change"


@pytest.mark.parametrize("kind", ["gtk3", "gtk4", "xwayland"])
def test_one_notch_straight_after_the_pointer_enters(agent, editor, kind):
    agent.call("pointer_move", x=1900, y=1000)
    app = editor(kind)
    app.ask("set_text", "line\n" * 500)
    agent.call("move_window", id=app.id, x=200, y=200, width=500, height=500)
    eventually(lambda: app.ask("can_scroll"))
    agent.call("scroll", x=400, y=400, dy=1)
    eventually(lambda: app.ask("scrolled") > 0)


def test_the_pointer_waits_for_an_x11_window_whose_title_bar_is_drawn_late(desktop, agent, editor):
    app = editor("xwayland")
    app.ask("set_text", "line\n" * 500)
    agent.call("move_window", id=app.id, x=100, y=100, width=400, height=400)
    eventually(lambda: app.ask("can_scroll"))
    agent.call("click", x=300, y=300)
    [painter] = desktop.processes("mutter-x11-fram")
    os.kill(painter, signal.SIGSTOP)
    try:
        agent.call("move_window", id=app.id, width=1200, height=800)
    finally:
        threading.Timer(0.5, os.kill, [painter, signal.SIGCONT]).start()
    agent.call("scroll", x=1100, y=700, dy=1)
    eventually(lambda: app.ask("scrolled") > 0)


def test_travel_never_sets_off_the_hot_corner(desktop, agent):
    desktop.set("org.gnome.desktop.interface", "enable-hot-corners", "true")
    eventually(lambda: desktop.evaluate("Main.layoutManager.hotCorners.filter(Boolean).length"), 1)
    desktop.evaluate(
        "globalThis.shown = 0; globalThis.counting = Main.overview.connect('showing', () => shown++)"
    )
    for x, y in [
        (742, 266),
        (0, 0),
        (742, 266),
        (0, 10),
        (1919, 1079),
        (10, 0),
        (0, 1079),
        (1, 1),
        (1919, 0),
    ]:
        agent.call("pointer_move", x=x, y=y)
        assert desktop.evaluate("global.get_pointer()")[:2] == [x, y]
    assert desktop.evaluate("Main.overview.disconnect(counting); shown") == 0


@pytest.mark.parametrize(
    ("code", "tool", "arguments"),
    [
        ("out_of_bounds", "click", {"x": 5000, "y": 5000}),
        ("out_of_bounds", "pointer_move", {"x": 1920, "y": 0}),
        ("out_of_bounds", "scroll", {"x": -1, "y": 300, "dy": 1}),
        ("out_of_bounds", "drag", {"from_x": 300, "from_y": 300, "to_x": 300, "to_y": 5000}),
        ("invalid_argument", "click", {"x": "NaN", "y": 300}),
        ("invalid_argument", "click", {"x": 300}),
        ("invalid_argument", "click", {"x": 300, "y": 300, "button": "fourth"}),
        ("unknown_key", "click", {"x": 300, "y": 300, "modifiers": ["hyperdrive"]}),
    ],
)
def test_a_refusal_sends_nothing_and_the_next_click_works(agent, canvas, code, tool, arguments):
    app = canvas()
    agent.call("pointer_move", x=210, y=210)
    error = agent.refusal(code, tool, **arguments)
    assert error["details"]["input_sent"] is False
    assert code != "out_of_bounds" or "1920x1080" in error["message"]
    agent.call("click")
    assert (app.events("press"), app.events("scroll")) == ([[1, 10, 10, []]], [])
