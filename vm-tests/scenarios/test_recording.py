import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from harness.client import Agent
from harness.desktop import Desktop
from harness.pixels import BLUE, RED, centre_colour, is_near
from harness.video import frames_of
from harness.waiting import eventually

REGION = {"x": 200, "y": 200, "width": 400, "height": 300}


def record_a_while(agent, seconds=1):
    until = agent.call("record_status")["seconds"] + seconds
    eventually(lambda: agent.call("record_status")["seconds"] >= until)


def test_a_recording_outlives_its_server_and_shows_what_happened(desktop, agent, canvas, tmp_path):
    app, starter = canvas(), Agent(desktop.env)
    started = starter.call(
        "record_start", path=str(tmp_path / "100%d é.mp4"), region=REGION, draw_cursor=False
    )
    assert (started["recording"], started["region"], started["framerate"]) == (True, REGION, 30)
    starter.process.kill()
    agent.refusal("already_recording", "record_start")
    record_a_while(agent)
    app.ask("colour", *BLUE)
    record_a_while(agent, 2)
    assert agent.call("bridge_status")["state"]["recording_path"] == started["path"]

    stopped = agent.call("record_stop")
    path = Path(stopped["path"])
    assert (path.stem, path.stat().st_size, stat.S_IMODE(path.stat().st_mode)) == (
        "100%d é",
        stopped["bytes"],
        0o600,
    )
    frames = frames_of(path)
    (first_time, first), (last_time, last) = frames[0], frames[-1]
    assert first.size == (400, 300) and last_time - first_time == pytest.approx(stopped["seconds"], abs=1.5)
    assert is_near(centre_colour(first), RED, 50) and is_near(centre_colour(last), BLUE, 50)
    agent.refusal("not_recording", "record_stop")


def test_by_default_the_whole_desktop_goes_to_the_videos_folder(desktop, agent):
    path = Path(agent.call("record_start")["path"])
    record_a_while(agent)
    agent.call("record_stop")
    assert path.parent == desktop.home / "Videos" and frames_of(path)[0][1].size == (1920, 1080)


def test_without_a_gpu_the_recorder_tries_nothing_that_needs_one(desktop, agent, tmp_path):
    agent.call("record_start", path=str(tmp_path / "plain"), region=REGION)
    record_a_while(agent)
    assert frames_of(agent.call("record_stop")["path"])
    assert "no more input formats" not in desktop.log.read_text(errors="replace")


def test_a_region_too_small_to_encode_is_refused_and_the_recorder_goes_on_working(agent, tmp_path):
    path = str(tmp_path / "small")
    # The last one is too small only once it is clamped to the desktop.
    for change in [{"width": 1}, {"height": 15}, {"x": 1919}]:
        refusal = agent.refusal("invalid_argument", "record_start", path=path, region={**REGION, **change})
        assert "at least 16x16" in refusal["details"]["hint"]
    agent.call("record_start", path=path, region={**REGION, "width": 16, "height": 16})
    record_a_while(agent, 0.5)
    assert frames_of(agent.call("record_stop")["path"])[0][1].size == (16, 16)


def test_regions_and_paths_are_checked(agent, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    agent.refusal("out_of_bounds", "record_start", region={**REGION, "x": 5000})
    agent.refusal("invalid_argument", "record_start", path=str(tmp_path / 'a" ! fakesink name="b'))
    agent.refusal("cannot_write", "record_start", path="/usr/video")
    agent.refusal("cannot_write", "record_start", path=str(tmp_path / "notes"))
    assert (tmp_path / "notes.mp4").read_text() == "not a video"
    (tmp_path / "edge.mp4").write_bytes(b"....ftyp an older video")
    started = agent.call("record_start", path=str(tmp_path / "edge"), region={**REGION, "x": 1720})
    assert (started["region"]["width"], started["clamped_from"]["width"]) == (200, 400)
    record_a_while(agent, 0.5)
    video = Path(agent.call("record_stop")["path"])
    assert frames_of(video)[0][1].size == (200, 300)
    # The shell records an .mp4 if it has an H.264 encoder, and a .webm otherwise.
    assert video.name in ("edge.mp4", "edge.webm")
    assert {path.name for path in tmp_path.iterdir()} == {"edge.mp4", video.name, "notes.mp4"}


@pytest.mark.parametrize("code", ["session_locked", "extension_disabled"])
def test_a_lock_or_a_disable_ends_it_with_a_playable_file(desktop, agent, canvas, tmp_path, code):
    canvas()
    path = agent.call("record_start", path=str(tmp_path / "cut"), region=REGION)["path"]
    record_a_while(agent, 3)
    interrupt = desktop.set_locked if code == "session_locked" else lambda off: desktop.set_extension(not off)
    interrupt(True)
    try:
        assert eventually(lambda: agent.call("record_status")["error"]).startswith(code)
        agent.refusal(code, "record_start")
    finally:
        interrupt(False)
    assert path in agent.refusal(code, "record_stop")["message"]
    assert is_near(centre_colour(frames_of(path)[0][1]), RED, 50)


def test_a_recorder_that_exits_as_it_is_asked_is_started_again(desktop, agent, canvas, tmp_path):
    canvas()
    agent.call("record_start", path=str(tmp_path / "first"), region=REGION)
    recorder = desktop.pid_of("org.gnome.Shell.Screencast")
    agent.call("record_stop")
    os.kill(recorder, signal.SIGSTOP)
    request = agent.begin("record_start", path=str(tmp_path / "second"), region=REGION)
    agent.call("wait", ms=500)
    os.kill(recorder, signal.SIGKILL)
    assert agent.outcome(request)[1] is None
    record_a_while(agent)
    assert is_near(centre_colour(frames_of(agent.call("record_stop")["path"])[0][1]), RED, 50)


def test_a_full_disk_is_named(tiny_disk, desktop, agent, canvas):
    desktop.excused.append("Screencast failed during phase")
    app = canvas()
    agent.call("record_start", path=str(tiny_disk / "full"), region=REGION)

    def fills_up():
        app.ask("noise")
        return agent.call("record_status")["error"]

    assert eventually(fills_up).startswith("disk_full")
    os.remove(agent.call("record_status")["path"])
    agent.refusal("disk_full", "record_stop")


@pytest.mark.slow
def test_missing_services_are_named(tmp_path):
    with Desktop() as desktop:
        desktop.excused.append("Screencast failed during phase")
        agent = Agent(desktop.env)
        os.kill(*desktop.processes("wireplumber"), signal.SIGTERM)
        eventually(lambda: desktop.processes("wireplumber"), [])
        assert "WirePlumber" in agent.refusal("recorder_unavailable", "record_start")["message"]

        wireplumber = subprocess.Popen(["wireplumber"], env=desktop.env, stderr=subprocess.DEVNULL)
        agent.call("record_start", region=REGION)
        # The recorder is started again as soon as it has died, and is then to find no encoder.
        bus = "org.freedesktop.DBus"
        no_plugins = {"GST_PLUGIN_SYSTEM_PATH_1_0": str(tmp_path), "GST_REGISTRY": str(tmp_path / "registry")}
        desktop.dbus(bus, "/org/freedesktop/DBus", bus, "UpdateActivationEnvironment", "a{ss}", no_plugins)
        os.kill(desktop.pid_of("org.gnome.Shell.Screencast"), signal.SIGKILL)
        assert eventually(lambda: agent.call("record_status")["error"]).startswith("recording_failed")
        assert "encoder" in agent.refusal("recorder_unavailable", "record_start")["message"]

        desktop.kill_pipewire(signal.SIGTERM)
        assert "PipeWire is not running" in agent.refusal("recorder_unavailable", "record_start")["message"]
        wireplumber.kill()
        wireplumber.wait()
        agent.close()
