"""Clicks and typing."""

import time

from harness.apps import Fixture, open_editor
from harness.desktop import HOOKS

from .measure import ROUNDS, comparison_table, costs, faster, milliseconds, sample, timed, workbench

TEXT = ("The quick brown fox jumps over the lazy dog, 12 times. " * 4)[:200]
# The pace of the extension that this one replaces.
KEY_MS = 12
# Longer than a frame, so that no click waits for the last one's drawing.
PAUSE = 0.05


def run():
    comparison_table()
    with workbench() as (desktop, agent, client, started):
        app = started(Fixture(desktop, agent, "canvas.py"))
        agent.call("move_window", id=app.id, x=200, y=200, width=400, height=300)
        ours, bare = sample(
            timed(lambda: client.call("click", x=400, y=300, observe="none")),
            lambda: desktop.dbus(*HOOKS, "TimeBareClick", "dd", 400, 300),
            before=lambda: time.sleep(PAUSE),
            rounds=5 * ROUNDS,
        )
        assert len(app.events("release")) == len(ours) + len(bare)
        costs("Click", ours, bare, 2)

        editor = started(open_editor(desktop, agent, "gtk4"))

        def typing(method):
            def type_and_read():
                client.call("type_text", text=TEXT, method=method, observe="none")
                assert editor.text() == TEXT

            editor.ask("set_text", "")
            time.sleep(PAUSE)
            return milliseconds(type_and_read)

        committed, keyed = sample(lambda: typing("commit"), lambda: typing("keysyms"))
        paced = [KEY_MS * len(TEXT)] * 2
        faster("200 characters by commit", committed, paced, 20)
        faster("200 characters by real keys", keyed, paced, 5)
