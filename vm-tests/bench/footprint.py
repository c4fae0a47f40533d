"""What it costs to start, and to leave running."""

import os
import statistics
import subprocess
import time

from harness import usage
from harness.desktop import FIXTURES, Desktop

from .measure import Client, comparison_table, costs, milliseconds, row, sample, spread, table, timed, verdict

# Longer than any worker thread waits for more work.
WIND_DOWN, WATCHED = 20, 10
SERVER_MB, PLUGIN_MB = 25, 10


def list_tools():
    clients = []
    taken = milliseconds(lambda: clients.append(Client(os.environ)) or clients[0].request("tools/list"))
    clients[0].close()
    return taken


def shell_memory(*flags):
    with Desktop(*flags) as desktop:
        time.sleep(2)
        usage.collect_garbage(desktop)
        time.sleep(0.5)
        return usage.megabytes(desktop.shell_pid)


def wakeups_while_idle(*pids):
    time.sleep(WIND_DOWN)
    before = [usage.wakeups(pid) for pid in pids]
    time.sleep(WATCHED)
    after = [usage.wakeups(pid) for pid in pids]
    return [
        sum(count - old.get(thread, 0) for thread, count in new.items())
        for old, new in zip(before, after, strict=True)
    ]


def run():
    comparison_table()
    version = timed(
        lambda: subprocess.run(["gnome-agent-bridge", "--version"], capture_output=True, check=True)
    )
    costs("Start to `tools/list`", *sample(list_tools, version, rounds=51), 3)

    table("While idle", "Figure", "Floor")
    without = ("--extension", FIXTURES / "old-extension")
    ours, stock = sample(shell_memory, lambda: shell_memory(*without), rounds=5)
    added = statistics.median(ours) - statistics.median(stock)
    figure = f"{added:.1f} MB: {spread(ours, 'MB')} against {spread(stock, 'MB')}"
    row("Added to the shell", figure, verdict(f"{PLUGIN_MB} MB", added < PLUGIN_MB))

    with Desktop() as desktop, Desktop(*without) as bare:
        client = Client(desktop.env)
        fresh = usage.megabytes(client.process.pid)
        window = client.call("launch_app", app="Calculator")["window"]["id"]
        for key in "12345":
            client.call("press_key", key=key, observe="screenshot")
            client.call("ui_tree")
        client.call("window_action", window=window, action="close")
        server, shell, bare_shell = wakeups_while_idle(client.process.pid, desktop.shell_pid, bare.shell_pid)
        used = usage.megabytes(client.process.pid)
        client.close()
    row(
        "The server", f"{fresh:.1f} MB; after use {used:.1f} MB", verdict(f"{SERVER_MB} MB", used < SERVER_MB)
    )
    row(f"The server's wake-ups in {WATCHED} s", server, verdict("none", server == 0))
    row(f"The shell's wake-ups in {WATCHED} s", f"{shell}; {bare_shell} without the plugin", "")
