import os
import shutil
import stat

import pytest
from PIL import Image, ImageChops

from harness.pixels import BLUE, GREEN, MAGENTA, RED, box_of, centre_colour, is_near, stage_box
from harness.waiting import eventually

pytestmark = pytest.mark.x11
BINARY = shutil.which("gnome-agent-bridge")
FRAME = {"x": 200, "y": 200, "width": 400, "height": 300}


def test_the_desktop_fits_the_model_budget_and_maps_back_to_the_stage(agent, canvas):
    canvas()
    eventually(lambda: stage_box(agent.call("screenshot"), RED), pytest.approx([200, 200, 600, 500], abs=2))
    shot = agent.call("screenshot")
    assert shot["picture"].size == (1456, 819)
    assert (shot["image"], shot["format"]) == ({"width": 1456, "height": 819}, "png")
    assert (shot["coordinate_space"], shot["device_scale"], shot["saved_to"]) == ("stage-logical", 1, None)
    assert {"method", "stage", "bytes", "monitors", "include_cursor"} <= shot.keys()


def test_a_crop_is_exact_to_the_pixel(agent, canvas):
    canvas()
    crop = {"x": 190, "y": 195, "width": 100, "height": 50}
    eventually(lambda: box_of(agent.call("screenshot", crop=crop)["picture"], GREEN), (10, 5, 20, 15))
    assert agent.call("screenshot", crop=crop)["picture"].getpixel((20, 15)) == RED


def test_a_crop_over_the_edge_is_clamped_and_says_so(agent):
    crop = {"x": 1800, "y": -50, "width": 300, "height": 150}
    shot = agent.call("screenshot", crop=crop)
    assert (shot["region"], shot["clamped_from"]) == ({"x": 1800, "y": 0, "width": 120, "height": 100}, crop)
    assert agent.call("screenshot", crop=crop, monitor=0)["region"]["width"] == 1920


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        ({"max_width": 480}, (480, 270)),
        ({"max_height": 108}, (192, 108)),
        ({"max_width": 9000}, (1920, 1080)),
        ({"scale": 0.25}, (480, 270)),
        ({"scale": 4, "max_width": 9000}, (2000, 1125)),
        ({"scale": 0, "quality": 0}, (1456, 819)),
    ],
)
def test_sizes(agent, arguments, size):
    assert agent.call("screenshot", **arguments)["picture"].size == size


def test_a_photograph_comes_as_jpeg_unless_png_is_asked_for(agent, canvas):
    app = canvas(0, 40, 1900, 1000)
    app.ask("noise")
    eventually(lambda: agent.call("screenshot")["format"], "jpeg")
    assert agent.call("screenshot")["bytes"] <= 700_000
    assert agent.call("screenshot", format="png")["format"] == "png"


def test_jpeg_has_the_right_colours_and_heeds_quality(agent, canvas):
    canvas()
    eventually(
        lambda: is_near(centre_colour(agent.call("screenshot", crop=FRAME, format="jpg")["picture"]), RED)
    )
    rough, fine = (agent.call("screenshot", format="jpeg", quality=quality)["bytes"] for quality in (10, 95))
    assert rough < fine


@pytest.mark.parametrize("of_window", [False, True])
def test_the_cursor_shows_only_on_request(agent, canvas, of_window):
    app = canvas()
    agent.call("pointer_move", x=400, y=350)
    scope = {"window": app.id} if of_window else {"crop": FRAME}
    eventually(lambda: box_of(agent.call("screenshot", **scope)["picture"], RED), (0, 0, 400, 300))
    plain = agent.call("screenshot", **scope)["picture"]
    assert plain.crop((150, 100, 250, 200)).getcolors() == [(10_000, RED)]

    def cursor():
        return ImageChops.difference(
            plain, agent.call("screenshot", include_cursor=True, **scope)["picture"]
        ).getbbox()

    assert eventually(cursor)[:2] == pytest.approx((200, 150), abs=8)


@pytest.mark.parametrize("hidden", ["covered", "minimized", "elsewhere"])
def test_a_hidden_window_gives_fresh_pixels_and_stays_hidden(desktop, agent, canvas, hidden):
    app, cover = canvas(), canvas(100, 100, 700, 600)
    if hidden == "minimized":
        agent.call("window_action", window=app.id, action="minimize")
    if hidden == "elsewhere":
        agent.call("window_action", window=app.id, action="move_to_workspace", workspace=1)
    before = agent.windows()
    for colour in (MAGENTA, BLUE, GREEN):
        app.ask("colour", *colour)
        shot = agent.call("screenshot", window=app.id)
        assert (centre_colour(shot["picture"]), shot["region"]) == (colour, FRAME)
    assert agent.windows() == before and cover.ask("active")
    assert centre_colour(agent.call("screenshot", crop=FRAME)["picture"]) == RED


def test_a_fullscreen_window_gives_fresh_pixels(agent, canvas):
    app = canvas()
    agent.call("window_action", window=app.id, action="fullscreen")
    for colour in (MAGENTA, BLUE):
        app.ask("colour", *colour)
        eventually(lambda: centre_colour(agent.call("screenshot")["picture"]), colour)


def test_a_window_comes_with_its_menu(agent, canvas):
    app = canvas()
    app.ask("add_menu")
    agent.call("click", x=550, y=450, button="right")
    (menu,) = eventually(lambda: [w for w in agent.windows(include_popups=True) if w["parent"] == app.id])
    edges = [menu["x"], menu["y"], menu["x"] + menu["width"], menu["y"] + menu["height"]]
    eventually(
        lambda: stage_box(agent.call("screenshot", window=app.id), MAGENTA), pytest.approx(edges, abs=10)
    )
    assert stage_box(agent.call("screenshot", window=app.id), GREEN) == [200, 200, 210, 210]
    assert edges[2] > 600 and len(agent.windows()) == 1


def test_saving_is_private_and_never_replaces_another_kind_of_file(agent, tmp_path):
    shot = agent.call("screenshot", save_path=str(tmp_path / "a.jpg"))
    assert Image.open(shot["saved_to"]).format == "JPEG"
    assert stat.S_IMODE(os.stat(shot["saved_to"]).st_mode) == 0o600
    (tmp_path / "notes.png").write_text("my notes")
    for path in (tmp_path / "notes.png", tmp_path / "missing/a.png", "/usr/a.png", tmp_path):
        agent.refusal("cannot_write", "screenshot", save_path=str(path))
    assert (tmp_path / "notes.png").read_text() == "my notes"


def test_over_mcp_only_this_server_s_own_files_are_replaced(desktop, agent, other_agent, tmp_path):
    def save(server, path, edge):
        server.call("screenshot", crop={"x": 0, "y": 0, "width": edge, "height": edge}, save_path=str(path))
        assert Image.open(path).size == (edge, edge)

    own, edited, others, photo = (tmp_path / f"{name}.png" for name in ("own", "edited", "others", "photo"))
    for edge in (30, 10):
        save(agent, own, edge)
    save(other_agent(), others, 10)
    save(agent, edited, 10)
    for path in (photo, edited):
        Image.new("RGB", (3, 3)).save(path)
    own.unlink()
    own.symlink_to(photo)
    (tmp_path / "hard.png").hardlink_to(photo)
    (tmp_path / "dangling.png").symlink_to(tmp_path / "nowhere.png")
    (tmp_path / "empty.png").touch()

    def contents():
        return {path: path.exists() and path.read_bytes() for path in tmp_path.iterdir()}

    before = contents()
    for path in before:
        agent.refusal("cannot_write", "screenshot", save_path=str(path))
        agent.refusal(
            "cannot_write", "run", steps=[{"tool": "screenshot", "arguments": {"save_path": str(path)}}]
        )
    assert contents() == before and len(before) == 7
    desktop.output("gnome-agent-bridge", "screenshot", "--crop", "0,0,5,5", "--save-path", photo)
    assert Image.open(photo).size == (5, 5)


def test_refusals_say_what_is_valid(agent, canvas):
    app = canvas()
    off = agent.refusal("out_of_bounds", "screenshot", crop={"x": 5000, "y": 0, "width": 10, "height": 10})
    assert "1920x1080" in off["message"] and off["category"] == "validation"
    assert (
        "0 (1920x1080 at 0,0)"
        in agent.refusal("monitor_not_found", "screenshot", monitor=3)["details"]["hint"]
    )
    missing = agent.refusal("window_not_found", "screenshot", window="no such thing")
    assert [candidate["id"] for candidate in missing["details"]["candidates"]] == [app.id]
    agent.refusal("invalid_argument", "screenshot", crop={**FRAME, "width": 0})
    agent.refusal("invalid_argument", "screenshot", scale="NaN")


def test_twenty_captures_with_no_environment_leave_no_trace(desktop, agent):
    def files():
        return {path for path in desktop.home.rglob("*") if path.suffix in (".png", ".jpg")}

    before, descriptors = files(), len(os.listdir(f"/proc/{desktop.shell_pid}/fd"))
    for _ in range(20):
        command = ["env", "-i", f"XDG_RUNTIME_DIR={desktop.env['XDG_RUNTIME_DIR']}", BINARY, "screenshot"]
        assert b"format: png" in desktop.output(*command)
    assert files() == before and agent.windows() == [] and desktop.evaluate("Main.modalCount") == 0
    eventually(lambda: len(os.listdir(f"/proc/{desktop.shell_pid}/fd")) < descriptors + 5)


@pytest.mark.x11
@pytest.mark.unobserved
def test_a_repeated_screenshot_is_never_stale(desktop, agent):
    desktop.evaluate(
        "globalThis.patch = new imports.gi.St.Widget({x: 300, y: 300, width: 50, height: 50}); "
        "global.stage.add_child(patch)"
    )
    crop = {"x": 300, "y": 300, "width": 200, "height": 50}
    try:
        for step in range(1, 60):
            # Straight after the change, before any frame; and then with the screen at rest.
            desktop.evaluate(
                f"patch.style = 'background: rgb({step}, 0, 0)'; patch.x = {300 + step % 2 * 100}"
            )
            for _ in range(3):
                picture = agent.call("screenshot", crop=crop)["picture"]
                assert picture.getpixel((step % 2 * 100 + 25, 25)) == (step, 0, 0)
                agent.call("wait", ms=step % 3 * 15 + 1)
            assert agent.call("screenshot", crop=crop, scale=0.5, format="jpeg")["picture"].size == (100, 25)
    finally:
        desktop.evaluate("patch.destroy()")
