"""Other people's apps tell where their labels are. Started again with no tree, they are aimed at by those."""

import collections
import time

import pytest

from harness.client import Agent
from harness.desktop import Desktop
from harness.labels import APPS, DARK, WITHOUT_A_TREE, frame_of, labels_of, shown

pytestmark = [pytest.mark.slow, pytest.mark.once]


def aim_at_each(desktop, agent, app, theme):
    """Yields "found", "missed" or "wrong" with what each label is, and the seconds of the first read."""
    with shown(desktop, agent, app, theme) as opened:
        truth, size = labels_of(agent, opened.id), frame_of(agent, opened.id)
    with shown(desktop, agent, app, {**theme, **WITHOUT_A_TREE}) as opened:
        frame, start = frame_of(agent, opened.id), time.monotonic()
        assert [frame["width"], frame["height"]] == [size["width"], size["height"]], app
        assert "recognised" in agent.call("ui_tree", window=opened.id)["outline"]
        seconds = time.monotonic() - start
        for name, (left, top, right, bottom) in truth.items():
            label = f"{name} in {app[1]}"
            # A hover aims as a click does, and leaves the window as it is.
            if error := agent.attempt("pointer_move", window=opened.id, name=name)[1]:
                yield "missed", f"{label} ({error['code']})", seconds
                continue
            x, y = desktop.evaluate("global.get_pointer()")[:2]
            is_inside = left <= x - frame["x"] <= right and top <= y - frame["y"] <= bottom
            agent.call("pointer_move", x=1, y=500)
            yield "found" if is_inside else "wrong", label, seconds


def test_labels_are_found_and_seldom_mistaken():
    results = []
    for monitor in "1600x1000@1", "3200x2000@2":
        with Desktop(f"--monitor={monitor}") as desktop:
            agent = Agent(desktop.env, "--default-observe", "none")
            results += [
                it for app in APPS for theme in ({}, DARK) for it in aim_at_each(desktop, agent, app, theme)
            ]
            agent.close()
    counts, times = collections.Counter(it[0] for it in results), sorted({it[2] for it in results})
    faults = "\n".join(f"{verdict} {label}" for verdict, label, _ in results if verdict != "found")
    print(faults)
    print(f"{dict(counts)}; a window takes {times[len(times) // 2]:.1f} s, and at most {times[-1]:.1f} s")
    assert len(results) >= 500
    assert counts["found"] >= 0.92 * len(results) and counts["wrong"] < 0.01 * len(results), faults
