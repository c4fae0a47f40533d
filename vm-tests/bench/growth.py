"""Time and memory at ten times the usual size, and at 4K."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

from harness import usage
from harness.apps import Fixture, open_editor
from harness.waiting import eventually

from .measure import Client, milliseconds, ratio, row, sample, spread, table, workbench

ROUNDS = 7


def measured(desktop, work, before=lambda: None, clients=1):
    """Of `work` in new servers, all at once: times, processor times with the shell's, and their peak."""
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(clients) as threads:
        servers = [stack.enter_context(contextlib.closing(Client(desktop.env))) for _ in range(clients)]
        pids, own_times = [server.process.pid for server in servers], []

        def used():
            return sum(map(usage.processor_ms, [desktop.shell_pid, *pids]))

        def probe():
            start, taken = used(), milliseconds(lambda: list(threads.map(work, servers)))
            own_times.append(used() - start)
            return taken

        (times,) = sample(probe, before=before, rounds=ROUNDS)
        return times, own_times, sum(usage.megabytes(pid, "VmHWM") for pid in pids)


def report(work, factor, small, large):
    times = f"{spread(small[0])} to {spread(large[0])}"
    grew = [f"{ratio(large[kind], small[kind]):.1f}×" for kind in (0, 1)]
    row(work, f"{factor}×", times, *grew, f"{small[2]:.0f} to {large[2]:.0f} MB")


def typing(desktop, editor, length):
    def clear():
        editor.ask("set_text", "")
        time.sleep(0.2)

    return measured(
        desktop, lambda it: it.call("type_text", text="é ab" * (length // 4), observe="none"), clear
    )


def with_windows(desktop, agent, crowd, windows, buttons, work):
    crowd.ask("close")
    for _ in range(windows):
        crowd.ask("open", f"{buttons} buttons", buttons)
    eventually(lambda: [it["title"] for it in agent.windows()].count(f"{buttons} buttons"), windows)
    agent.call("wait", until="settled")
    return measured(desktop, work)


def screenshots(monitor):
    def change():
        desktop.evaluate("global.stage.queue_redraw()")
        time.sleep(0.3)

    with workbench("--monitor", monitor) as (desktop, agent, *_):
        agent.call("launch_app", app="Files")
        return measured(desktop, lambda it: it.call("screenshot"), change)


def run():
    table("Work", "Size", "Time", "Grew", "Our processor time grew", "The server's peak")
    with workbench() as (desktop, agent, _, started):
        editor = started(open_editor(desktop, agent, "gtk3"))
        report("Typing 2,000 characters", 10, typing(desktop, editor, 2_000), typing(desktop, editor, 20_000))
        editor.close()
        crowd = started(Fixture(desktop, agent, "crowd.py"))

        def list_windows(client):
            for _ in range(20):
                client.call("list_windows")

        trees = [
            with_windows(desktop, agent, crowd, 1, size, lambda it: it.call("ui_tree"))
            for size in (200, 2000)
        ]
        report("A tree of 200 buttons", 10, *trees)
        lists = [with_windows(desktop, agent, crowd, size, size, list_windows) for size in (5, 50)]
        report("20 lists of 5 windows", 10, *lists)
        crowd.ask("close")
        report(
            "20 calls by each of 2 clients",
            10,
            *[measured(desktop, list_windows, clients=n) for n in (2, 20)],
        )
    report("A screenshot, to 3840×2160", 4, screenshots("1920x1080"), screenshots("3840x2160"))
