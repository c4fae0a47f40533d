"""ui_tree, against a walk with libatspi."""

import itertools
import sys
import time
from pathlib import Path

from harness.apps import Page
from harness.elements import line_with

from .measure import Client, comparison_table, faster, milliseconds, sample, workbench

WALK = Path(__file__).with_name("libatspi_walk.py")
ROWS = "".join(f'<li><a href="#">Row {index}</a></li>' for index in range(5000))
PAGE = f"<!doctype html><title>Rows</title><input autofocus><ul>{ROWS}</ul>"
DRAWN = 0.5


def compare(name, desktop, agent, client, window, keys, rounds):
    """Each of `keys` changes the tree."""
    title = next(it["title"] for it in agent.windows() if it["id"] == window)
    keys, outlines = itertools.cycle(keys), []

    def first_read():
        fresh = Client(desktop.env)
        taken = milliseconds(lambda: fresh.call("ui_tree", window=window))
        fresh.close()
        return taken

    def read():
        outlines.append(client.call("ui_tree", window=window)["outline"])

    def read_again():
        agent.call("press_key", key=next(keys), window=window)
        time.sleep(DRAWN)
        taken = milliseconds(read)
        assert outlines[-1] != outlines[-2]
        return taken

    def walk():
        return float(desktop.output(sys.executable, WALK, title))

    read()
    first, again, walked = sample(first_read, read_again, walk, rounds=rounds)
    faster(f"Tree of {name}, first read", first, walked, 4)
    faster(f"Tree of {name}, after one change", again, walked, 20)


def run():
    comparison_table()
    with workbench() as (desktop, agent, client, started):
        calculator = agent.call("launch_app", app="Calculator")["window"]["id"]
        compare("Calculator", desktop, agent, client, calculator, ["1"], 11)
        for index in range(30):
            (desktop.home / f"Folder {index}").mkdir()
        files = agent.call("launch_app", app="Files")["window"]["id"]
        line_with(agent, "Folder 1", window=files)
        compare("Files", desktop, agent, client, files, ["ctrl+a", "ctrl+shift+i"], 11)
        page = started(Page(desktop, agent, "chromium", PAGE, "Rows", "--force-renderer-accessibility"))
        line_with(agent, '"Row 0"')
        compare("5,000 rows in Chromium", desktop, agent, client, page.id, ["1"], 5)
