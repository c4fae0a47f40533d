"""Decodes a recording with GStreamer."""

import gi
from PIL import Image


def frames_of(path):
    """Each frame's time in seconds, and its picture."""
    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    Gst.init([])
    description = (
        "filesrc name=in ! decodebin ! videoconvert ! video/x-raw,format=RGBx ! appsink name=out sync=false"
    )
    pipeline = Gst.parse_launch(description)
    pipeline.get_by_name("in").set_property("location", str(path))
    pipeline.set_state(Gst.State.PLAYING)
    frames = []
    while sample := pipeline.get_by_name("out").emit("try-pull-sample", 10 * Gst.SECOND):
        shape, buffer = sample.get_caps(), sample.get_buffer()
        fields = dict(field.split("=(int)") for field in shape.to_string().split(", ") if "=(int)" in field)
        size = int(fields["width"]), int(fields["height"])
        picture = Image.frombytes("RGBX", size, buffer.extract_dup(0, buffer.get_size())).convert("RGB")
        frames.append((buffer.pts / Gst.SECOND, picture))
    pipeline.set_state(Gst.State.NULL)
    return frames
