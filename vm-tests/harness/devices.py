"""Virtual sound and video devices in a desktop's PipeWire."""

import array
import json
import subprocess
import wave

from .waiting import eventually


def nodes(desktop):
    """None while there is no PipeWire."""
    objects = json.JSONDecoder().raw_decode(desktop.run("pw-dump").stdout.decode() or "[]")[0]
    return {(it.get("info") or {}).get("props", {}).get("node.name"): it for it in objects}


class Device:
    """Some processes, the first of which makes a node of that name."""

    def __init__(self, desktop, name, *commands):
        self.desktop, self.name, self.processes = desktop, name, []
        for command in commands:
            self.processes.append(subprocess.Popen(command, env=desktop.env, stdout=subprocess.DEVNULL))
            eventually(lambda: name in nodes(desktop), what=name)

    def kill(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def close(self):
        self.kill()
        eventually(lambda: self.name in nodes(self.desktop), False)


def gstreamer(pipeline):
    return ["gst-launch-1.0", *pipeline.split()]


def tone_into(node, hertz):
    """GStreamer makes the tone, but pw-play plays it. GStreamer's own PipeWire sink can deadlock while
    it is being linked, and PipeWire then makes no other link until that process ends."""
    tone = f"audiotestsrc freq={hertz} volume=0.5 ! audio/x-raw,format=S16LE,rate=48000,channels=2 ! fdsink"
    properties = "{node.dont-fallback=true,node.linger=true}"
    play = (
        f"pw-play --raw --format=s16 --rate=48000 --channels=2 --target={node} '--properties={properties}' -"
    )
    # The process becomes pw-play. When that is killed, GStreamer ends on the broken pipe.
    return ["bash", "-c", f"exec {play} < <(gst-launch-1.0 --quiet {tone} 2>/dev/null)"]


def speaker(desktop, hertz):
    sink = [
        "pw-loopback",
        "--capture-props=media.class=Audio/Sink node.name=speaker",
        "--playback-props=node.autoconnect=false",
    ]
    return Device(desktop, "speaker", sink, tone_into("speaker", hertz))


def microphone(desktop, hertz):
    source = [
        "pw-loopback",
        "--capture-props=media.class=Audio/Sink node.name=room",
        "--playback-props=media.class=Audio/Source node.name=microphone",
    ]
    return Device(desktop, "microphone", source, tone_into("room", hertz))


def camera(desktop, colour, role="Camera"):
    video = f"videotestsrc is-live=true pattern=solid-color foreground-color=0xff{colour}"
    video += " ! video/x-raw,format=YUY2,width=320,height=240,framerate=10/1"
    properties = f"stream-properties=p,media.class=Video/Source,media.role={role},node.name=video-{role}"
    return Device(desktop, f"video-{role}", gstreamer(f"{video} ! pipewiresink mode=provide {properties}"))


def recorders(desktop):
    return desktop.output("pw-dump").count(b'"node.name": "gnome-agent-bridge"')


def pitch_and_seconds(path):
    """The pitch is from the median length of a period, which gaps in the sound do not change."""
    with wave.open(str(path)) as file:
        samples, rate = array.array("h", file.readframes(file.getnframes())), file.getframerate()
    rises = [index for index in range(1, len(samples)) if samples[index - 1] < 0 <= samples[index]]
    periods = sorted(after - before for before, after in zip(rises, rises[1:], strict=False))
    return (rate / periods[len(periods) // 2] if periods else 0), len(samples) / rate
