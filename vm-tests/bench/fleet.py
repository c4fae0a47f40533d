"""What the image's desktops cost: their memory, their start and reset, and episodes side by side."""

import contextlib
import json
import os
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.desktop import processes_of
from harness.served import HttpAgent, Served

from .image import Image
from .measure import comparison_table, costs, milliseconds, row, sample, table, timed

COUNTS = (1, 4, 12)
EPISODES_EACH = 3
# Long enough for the services that a start activates to have exited again.
SETTLING_SECONDS = 10


@contextlib.contextmanager
def served(image):
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Served(Path(folder), "--headless", env=image.env, via=image.via)) as site,
    ):
        yield site


def await_desktop(site):
    """Returns its folder."""
    return Path(json.loads(site.read("PUT", "/desktop/home/marker", b""))["path"]).parents[1]


def proportional_megabytes(sites):
    """Of the servers and their desktops together."""
    total = 0
    for site in sites:
        for pid in [site.process.pid, *processes_of(await_desktop(site))]:
            with contextlib.suppress(OSError, TypeError):
                total += int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1])
    return total / 1024


def time_to(image, is_done):
    """From the launch of a new server."""
    with contextlib.ExitStack() as stack:
        return milliseconds(lambda: is_done(stack.enter_context(served(image))))


def play(site):
    for _ in range(EPISODES_EACH):
        site.read("POST", "/desktop/reset")
        agent = HttpAgent(site)
        agent.call("launch_app", app="Calculator")
        agent.call("type_text", text="12*34\n")
        agent.call("wait", text="408")
        agent.call("screenshot")


def run():
    with tempfile.TemporaryDirectory() as folder:
        measure(Image(os.environ["IMAGE"], folder))


def measure(image):
    with served(image) as site:
        await_desktop(site)
        reset = timed(lambda: site.read("POST", "/desktop/reset"))
        starts, resets = sample(lambda: time_to(image, await_desktop), reset, rounds=11)
    (listings,) = sample(lambda: time_to(image, lambda site: HttpAgent(site).request("tools/list")), rounds=7)
    comparison_table()
    costs("A reset, against a start", resets, starts, 1)
    costs("Start to `tools/list`, against a start", listings, starts, 1)

    table("Desktops", "Idle, each", "With Calculator, each", "Episodes a minute")
    for count in COUNTS:
        with contextlib.ExitStack() as stack, ThreadPoolExecutor(count) as pool:
            sites = [stack.enter_context(served(image)) for _ in range(count)]
            list(pool.map(await_desktop, sites))
            time.sleep(SETTLING_SECONDS)
            idle = proportional_megabytes(sites) / count
            minutes = milliseconds(lambda sites=sites: list(pool.map(play, sites))) / 60_000
            busy = proportional_megabytes(sites) / count
            row(count, f"{idle:.0f} MB", f"{busy:.0f} MB", f"{count * EPISODES_EACH / minutes:.1f}")
