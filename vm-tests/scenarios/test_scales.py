"""Four monitors side by side, each at its own scale, with the shell's animations on."""

import pytest

from harness.desktop import Desktop
from harness.elements import expect_true_bounds
from harness.pixels import BLUE, GREEN, stage_box
from harness.waiting import eventually

MONITORS = [(1280, 720, 1), (1600, 900, 1.25), (1920, 1080, 1.5), (1920, 1080, 2)]
CORNERS = {GREEN: (0, 0), BLUE: (1, 0), (255, 255, 0): (0, 1), (0, 255, 255): (1, 1)}


@pytest.fixture(scope="module")
def desktop():
    flags = [f"--monitor={width}x{height}@{scale}" for width, height, scale in MONITORS]
    with Desktop(*flags, "--animations") as desktop:
        yield desktop


def monitor_with(agent, scale):
    return next(monitor for monitor in agent.call("list_monitors")["monitors"] if monitor["scale"] == scale)


def test_monitors_are_listed_in_stage_units(agent):
    listed = sorted(
        (m["x"], m["width"], m["height"], m["scale"], m["primary"])
        for m in agent.call("list_monitors")["monitors"]
    )
    assert listed == [
        (0, 1280, 720, 1, True),
        (1280, 1280, 720, 1.25, False),
        (2560, 1280, 720, 1.5, False),
        (3840, 960, 540, 2, False),
    ]


@pytest.mark.parametrize(("width", "height", "scale"), MONITORS)
def test_small_targets_in_every_corner_are_seen_and_hit(desktop, agent, canvas, width, height, scale):
    app, monitor = canvas(), monitor_with(agent, scale)
    assert agent.call("window_action", window=app.id, action="move_to_monitor", monitor=monitor["index"])[
        "verified"
    ]
    assert agent.call("window_action", window=app.id, action="fullscreen")["verified"]
    assert app.ask("size") == [monitor["width"], monitor["height"]]

    native = agent.call("screenshot", monitor=monitor["index"], max_width=2000)
    assert (native["picture"].size, native["device_scale"]) == ((width, height), scale)
    shots = [native, agent.call("screenshot", window=app.id), agent.call("screenshot", max_width=2000)]
    for colour, (right, bottom) in CORNERS.items():
        x, y = right * (monitor["width"] - 10), bottom * (monitor["height"] - 10)
        expected = [monitor["x"] + x, y, monitor["x"] + x + 10, y + 10]
        for shot in shots[:2] if colour == BLUE else shots:
            assert stage_box(shot, colour) == pytest.approx(
                expected, abs=max(1, 1.5 * shot["stage_per_image_px"])
            )
        left, top, right, bottom = stage_box(native, colour)
        agent.call("click", x=(left + right) / 2, y=(top + bottom) / 2)
        assert app.events("press")[-1][1:3] == pytest.approx([x + 5, y + 5], abs=1)


def test_a_crop_across_two_monitors_takes_the_finer_scale(agent, canvas):
    canvas(2400, 100, 400, 300)
    shot = agent.call("screenshot", crop={"x": 2380, "y": 80, "width": 440, "height": 340})
    assert (shot["device_scale"], shot["picture"].size) == (1.5, (660, 510))
    assert stage_box(shot, GREEN) == pytest.approx([2400, 100, 2410, 110], abs=1)
    assert stage_box(shot, (0, 255, 255)) == pytest.approx([2790, 390, 2800, 400], abs=1)


def test_the_gap_below_a_short_monitor_is_off_the_desktop(agent):
    agent.refusal("out_of_bounds", "click", x=4000, y=600)
    agent.refusal("out_of_bounds", "screenshot", crop={"x": 4000, "y": 600, "width": 50, "height": 50})


def test_travel_between_monitors_is_not_stopped_by_barriers(desktop, agent):
    for x, y in [
        (5, 5),
        (1300, 5),
        (0, 0),
        (4799, 0),
        (1279, 10),
        (3840, 539),
        (0, 700),
        (1280, 0),
        (600, 300),
    ]:
        agent.call("pointer_move", x=x, y=y)
        assert desktop.evaluate("global.get_pointer()")[:2] == [x, y]
    assert not desktop.evaluate("Main.overview.visible")


def test_a_click_waits_out_a_workspace_switch(agent, canvas):
    app = canvas()
    canvas(700, 200)
    agent.call("window_action", window=app.id, action="move_to_workspace", workspace=1)
    agent.call("press_key", key="super+Page_Down")
    agent.call("click", x=300, y=250)
    eventually(lambda: app.events("press"), [[1, 100, 50, []]])


@pytest.mark.parametrize("kind", ["gtk3", "gtk4", "xwayland", "qt", "firefox", "chromium"])
@pytest.mark.slow_for("chromium", "firefox", "gtk3", "qt", "xwayland")
def test_elements_are_at_their_true_places_on_every_monitor(agent, form, editor, kind):
    is_form = kind in ("gtk3", "gtk4", "xwayland")
    app = form(kind) if is_form else editor(kind)
    for monitor in agent.call("list_monitors")["monitors"]:
        agent.call(
            "move_window",
            id=app.id,
            x=monitor["x"] + 30,
            y=35,
            **({} if is_form else {"width": 800, "height": 500}),
        )
        expect_true_bounds(agent, monitor=monitor["index"])
    # Straight after a change that the shell animates.
    agent.call("window_action", window=app.id, action="minimize")
    agent.call("click_element", window=app.id, name="Save", role="button", count=2)
    eventually(*((lambda: app.ask("fired"), ["Save"] * 2) if is_form else (app.text, "!!")))
