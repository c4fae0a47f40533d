import re

import pytest

from .pixels import MAGENTA, stage_box
from .waiting import eventually


def outline(agent, **arguments):
    return (agent.attempt("ui_tree", **arguments)[0] or {}).get("outline", "")


def line_with(agent, text, **arguments):
    """With `bounds`, waits for those too: a browser gives them some time after the element."""

    def is_it(line):
        return text in line and (not arguments.get("bounds") or re.search(r"@\S+ \d+x\d+$", line))

    return eventually(lambda: list(filter(is_it, outline(agent, **arguments).splitlines())), what=text)[0]


def box_in(line):
    """Left, top, right and bottom."""
    x, y, width, height = map(int, re.findall(r"\d+", line.rpartition("@")[2]))
    return [x, y, x + width, y + height]


def expect_true_bounds(agent, text='button "Save"', monitor=0, colour=MAGENTA, **arguments):
    """The first line with that text is that of the one thing of that colour on the monitor."""

    def error():
        said = box_in(line_with(agent, text, bounds=True, **arguments))
        drawn = stage_box(agent.call("screenshot", monitor=monitor, max_width=2048), colour) or [0] * 4
        return [ours - theirs for ours, theirs in zip(said, drawn, strict=True)]

    eventually(error, pytest.approx([0] * 4, abs=2))
