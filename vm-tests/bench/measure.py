"""Timing, and the rows of the report."""

import contextlib
import json
import statistics
import subprocess
import time

from harness.client import Agent
from harness.desktop import HOOKED_EXTENSION, Desktop

ROUNDS = 21


class Client:
    """An MCP client with no thread of its own, so that a call's time is the server's and one parse."""

    def __init__(self, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1 << 20}
        self.process = subprocess.Popen(["gnome-agent-bridge"], env=env, **pipes)
        client = {"name": "bench", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)

    def request(self, method, **params):
        line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return json.loads(result["content"][-1]["text"])

    def close(self):
        self.process.stdin.close()
        self.process.wait()


@contextlib.contextmanager
def workbench(*flags):
    """A desktop, a client that arranges it, one that is timed, and a way to have apps closed."""
    with Desktop("--extension", HOOKED_EXTENSION, *flags) as desktop, contextlib.ExitStack() as stack:

        def started(app):
            return stack.enter_context(contextlib.closing(app))

        yield desktop, started(Agent(desktop.env)), started(Client(desktop.env)), started


def milliseconds(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def sample(*probes, before=lambda: None, rounds=ROUNDS):
    """A list of figures for each probe. They take turns, so that noise hits them alike."""
    figures = [[] for _ in probes]
    for _ in range(rounds):
        for probe, own in zip(probes, figures, strict=True):
            before()
            own.append(probe())
    return figures


def timed(work):
    return lambda: milliseconds(work)


def spread(figures, unit="ms"):
    low, middle, high = statistics.quantiles(figures, n=4)
    digits = 1 if middle < 100 else 0
    return f"{middle:.{digits}f} {unit} ({low:.{digits}f}–{high:.{digits}f})"


def ratio(over, under):
    return statistics.median(over) / statistics.median(under)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*headings):
    print()
    row(*headings)
    print("|" + "---|" * len(headings))


def comparison_table():
    table("Work", "Ours", "Baseline", "Ratio", "Floor")


def faster(work, ours, baseline, floor):
    times = ratio(baseline, ours)
    row(work, spread(ours), spread(baseline), f"{times:.1f}× faster", verdict(f"{floor}×", times >= floor))


def costs(work, ours, baseline, most):
    times = ratio(ours, baseline)
    row(work, spread(ours), spread(baseline), f"{times:.2f}× as long", verdict(f"{most}×", times <= most))


def verdict(floor, is_met):
    return floor if is_met else f"{floor}, **missed**"
