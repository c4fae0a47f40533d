"""The media toolset, on virtual devices."""

import os
import stat
from contextlib import closing

import pytest
from PIL import Image

from harness import devices
from harness.devices import pitch_and_seconds
from harness.waiting import eventually

pytestmark = pytest.mark.once


@pytest.fixture
def client(other_agent):
    return other_agent("--tools", "media")


def hears(client, hertz, **arguments):
    """The tone starts a moment after its device appears."""
    eventually(lambda: (client.attempt("listen", seconds=0.2, **arguments)[0] or {}).get("peak"))
    reply = client.call("listen", seconds=1, **arguments)
    assert pitch_and_seconds(reply["path"]) == (pytest.approx(hertz, rel=0.02), 1)
    return reply


def test_listen_records_the_output_or_the_microphone(desktop, client, started, tmp_path):
    started(devices.speaker(desktop, 400))
    started(devices.microphone(desktop, 1000))
    listed = {source["name"]: source["kind"] for source in client.call("listen", list=True)["sources"]}
    assert listed == {"speaker": "output", "room": "output", "microphone": "microphone"}

    assert stat.S_IMODE(os.stat(hears(client, 400, device="speaker")["path"]).st_mode) == 0o600
    assert (
        hears(client, 1000, source="microphone", save_path=f"{tmp_path}/a.wav")["path"] == f"{tmp_path}/a.wav"
    )
    (tmp_path / "notes").write_text("mine")
    client.refusal("cannot_write", "listen", save_path=f"{tmp_path}/notes")
    assert len(client.refusal("no_device", "listen", device="nope")["details"]["candidates"]) == 2
    eventually(lambda: devices.recorders(desktop), 0)


def test_the_user_sees_a_recording_and_can_end_it(desktop, client, human, started, tmp_path):
    started(devices.microphone(desktop, 1000))

    def begin():
        eventually(lambda: devices.recorders(desktop), 0)
        request = client.begin("listen", source="microphone", seconds=100, save_path=f"{tmp_path}/a.wav")
        human.sees("Idle, using the microphone")
        eventually(lambda: devices.recorders(desktop))
        return request

    request = begin()
    human.choose("Stop Recording")
    assert client.outcome(request)[1]["code"] == "user_interference"
    request = begin()
    desktop.set_locked(True)
    try:
        assert client.outcome(request)[1]["code"] == "session_locked"
    finally:
        desktop.set_locked(False)
    begin()
    client.process.kill()
    eventually(lambda: devices.recorders(desktop), 0)
    human.sees('"Agent Bridge: Idle"')
    assert list(tmp_path.iterdir()) == []


def test_camera_takes_a_frame_and_shows_in_the_indicator(desktop, client, started, tmp_path):
    started(devices.camera(desktop, "00ff00", role="Screen"))
    assert client.refusal("no_device", "camera")["category"] == "unsupported_capability"

    started(devices.camera(desktop, "ff8000"))
    indicator = "Main.panel.statusArea['agentbridge@local']"
    note = "'notify::accessible-name', it => shown.push(it.accessible_name)"
    desktop.evaluate(f"globalThis.shown = []; {indicator}.connectObject({note}, Main.panel)")
    reply = client.call("camera", save_path=f"{tmp_path}/a.png")
    desktop.evaluate(f"{indicator}.disconnectObject(Main.panel)")
    assert any("using the camera" in name for name in desktop.evaluate("shown"))
    for picture in (reply["picture"], Image.open(tmp_path / "a.png")):
        assert picture.size == (320, 240) and picture.getpixel((160, 120)) == pytest.approx(
            (255, 128, 0), abs=6
        )


def test_a_missing_device_is_unsupported(client):
    assert client.refusal("no_device", "listen", source="microphone")["category"] == "unsupported_capability"


def test_no_recording_stalls_while_its_device_starts(desktop, client):
    """A new stream pauses while PipeWire links it. A recorder that restarts then can fall silent."""
    for _ in range(40):
        with closing(devices.microphone(desktop, 600)):
            assert client.call("listen", source="microphone", seconds=0.2)["seconds"] == 0.2


def test_a_recording_ends_when_its_device_goes(desktop, client, started):
    """It must not carry on with a device that nobody chose."""
    started(devices.speaker(desktop, 400))
    microphone = started(devices.microphone(desktop, 1000))
    request = client.begin("listen", device="room", seconds=20)
    eventually(lambda: devices.recorders(desktop))
    eventually(lambda: devices.nodes(desktop)["gnome-agent-bridge"]["info"]["state"], "running")
    microphone.kill()
    assert client.outcome(request)[1]["code"] == "no_device"
