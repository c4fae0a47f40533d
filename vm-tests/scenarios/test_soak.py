"""Memory and descriptors stay flat in long use: by many clients at once, in the background, and over HTTP."""

import collections
import contextlib
import itertools
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import usage
from harness.apps import Fixture
from harness.beside import KINDS, Typist, Undisturbed, open_beside
from harness.client import Agent
from harness.desktop import HOOKED_EXTENSION, HOOKS, Desktop
from harness.served import HttpAgent, Served
from harness.waiting import eventually

pytestmark = pytest.mark.once

CLIENTS = 8
DISPLAYS = "org.gnome.Mutter.DisplayConfig"
# What a window or monitor that has just gone can cause, or a window that is in the way.
EXPECTED = {
    "window_not_found",
    "out_of_bounds",
    "no_tree",
    "focus_moved",
    "pointer_blocked",
}
# What a heap may grow by in a usual stage, whatever the number of calls.
SERVER_SLACK_MB, SHELL_SLACK_MB = 4, 13
# The soak of many clients has short stages, so that a few steps in memory do not look like a trend.
SHORT_STAGES, STAGES_WITH_MONITOR_CHANGES = 10, 3
SHORT_SERVER_SLACK_MB, SHORT_SHELL_SLACK_MB = 1, 3
# What a process may grow by in all, with the freed memory that it keeps.
SERVER_TOTAL_SLACK_MB, SHELL_TOTAL_SLACK_MB = 8, 100


@pytest.fixture
def desktop():
    with Desktop(
        "--monitor", "1280x800", "--monitor", "1600x1200", "--extension", HOOKED_EXTENSION
    ) as desktop:
        yield desktop


def next_call(dice, window):
    point = {"x": dice.randrange(210, 590), "y": dice.randrange(210, 490)}
    calls = [
        (20, "list_windows", {}),
        (10, "list_monitors", {}),
        (10, "bridge_status", {}),
        (8, "screenshot", {"crop": {**point, "width": 64, "height": 64}}),
        (0.5, "screenshot", {}),
        (0.5, "screenshot", {"window": window}),
        (0.3, "screenshot", {"window": "Passing"}),
        (1, "ui_tree", {"window": "Passing"}),
        (1, "ui_tree", {"window": window}),
        (8, "pointer_move", point),
        (8, "click", point),
        (0.1, "click", {**point, "observe": "changes"}),
        (3, "scroll", {**point, "dy": 1}),
        (5, "press_key", {"key": "shift+a"}),
        (5, "type_text", {"text": "soak"}),
        (3, "clipboard_set", {"text": "x" * dice.randrange(1, 5000)}),
        (3, "clipboard_get", {}),
        (2, "run", {"script": "hold(shift), b, release(shift)"}),
        (0.3, "move_window", {"id": window, "x": 200, "y": 200}),
    ]
    return dice.choices(calls, [weight for weight, *_ in calls])[0][1:]


def arrange_monitors(desktop, scales):
    def ask(*call):
        return desktop.dbus(DISPLAYS, "/org/gnome/Mutter/DisplayConfig", DISPLAYS, *call)

    serial, monitors, *_ = ask("GetCurrentState")
    modes = {names[0]: modes[0][0] for names, modes, _ in monitors}
    placed = [
        (1280 * index, 0, scale, 0, index == 0, [(f"Meta-{index}", modes[f"Meta-{index}"], {})])
        for index, scale in enumerate(scales)
    ]
    ask("ApplyMonitorsConfig", "uua(iiduba(ssa{sv}))a{sv}", serial, 1, placed, {})


@contextlib.contextmanager
def churning(desktop, crowd, monitor_changes):
    """It ends as it began, so that what is in use can be compared."""
    done = threading.Event()

    def churn():
        layouts = [[1, 1], [1, 2], [1]] * (monitor_changes // 3)
        while layouts or not done.is_set():
            crowd.ask("open", "Passing", 20)
            time.sleep(0.5)
            if layouts:
                arrange_monitors(desktop, layouts.pop())
            crowd.ask("close")
            time.sleep(0.5)

    with ThreadPoolExecutor(1) as thread:
        churned = thread.submit(churn)
        try:
            yield
        finally:
            done.set()
        churned.result()


def shells_live_megabytes(desktop, agent):
    """Without freed memory, which comes and goes in steps of one picture of the screen."""
    # The software renderer holds on to the last pictures that it has painted, so let those be tiny.
    agent.call("screenshot", crop={"x": 0, "y": 0, "width": 8, "height": 8})
    usage.collect_garbage(desktop)
    return usage.megabytes(desktop.shell_pid, "RssAnon") - desktop.dbus(*HOOKS, "GetFreeHeap") / 2**20


def usual_growth(memory):
    """A leak shows in every stage, and a single step does not."""
    return statistics.median(now - before for before, now in itertools.pairwise(memory))


@pytest.mark.slow
@pytest.mark.parametrize("calls", [2_000, 100_000])
def test_memory_and_descriptors_stay_flat(desktop, agent, canvas, started, calls):
    crowd, app = started(Fixture(desktop, agent, "crowd.py")), canvas()
    clients = [started(Agent(desktop.env, "--default-observe", "none")) for _ in range(CLIENTS)]
    pids, outcomes = [desktop.shell_pid, *(client.process.pid for client in clients)], collections.Counter()
    shells_live = []

    def work(client, seed):
        dice = random.Random(seed)
        for _ in range(calls // CLIENTS // SHORT_STAGES):
            tool, arguments = next_call(dice, app.id)
            error = client.attempt(tool, **arguments)[1]
            assert error is None or error["code"] in EXPECTED, (tool, error)
            outcomes[error["code"] if error else "ok"] += 1

    def stage(number):
        # Mutter itself keeps some 20 MB at each change of monitors, so the comparison starts after those.
        changes = max(3, calls // 8_000) if number < STAGES_WITH_MONITOR_CHANGES else 0
        with churning(desktop, crowd, changes), ThreadPoolExecutor(CLIENTS) as threads:
            list(threads.map(work, clients, range(number * CLIENTS, (number + 1) * CLIENTS)))
        app.ask("forget")
        for client in clients:
            client.call("screenshot")
            client.call("ui_tree", window=app.id)
        shells_live.append(round(shells_live_megabytes(desktop, agent), 1))
        in_use = [(round(usage.megabytes(pid, "RssAnon"), 1), usage.descriptors(pid)) for pid in pids]
        print(f"after {outcomes.total()} calls, MB and descriptors of the shell and each server: {in_use}")
        return in_use

    stages = [stage(number) for number in range(SHORT_STAGES)][STAGES_WITH_MONITOR_CHANGES - 1 :]
    print(f"{dict(outcomes)}, live MB of the shell: {shells_live}")
    assert outcomes["ok"] > 0.9 * calls and agent.plugin()["held"] == 0
    assert usual_growth(shells_live[-len(stages) :]) <= SHORT_SHELL_SLACK_MB, shells_live
    slacks = [SHELL_TOTAL_SLACK_MB] + [SERVER_TOTAL_SLACK_MB] * CLIENTS
    for pid, slack, *in_use in zip(pids, slacks, *stages, strict=True):
        memory, descriptors = zip(*in_use, strict=True)
        assert memory[-1] <= memory[0] + slack, memory
        assert pid == desktop.shell_pid or usual_growth(memory) <= SHORT_SERVER_SLACK_MB, memory
        most = descriptors[0] + 4
        eventually(lambda pid=pid, most=most: usage.descriptors(pid) <= most, what="no more descriptors")


@pytest.mark.slow
def test_background_work_with_apps_and_servers_killed_in_mid_menu(desktop, agent, users_editor, human):
    users, dice = users_editor(), random.Random(1)

    def stage():
        for _ in range(8):
            app = open_beside(desktop, agent, dice.choice(["gtk3", "gtk4", "qt"]))
            agent.call("focus_window", id=users.id)
            background = Agent(desktop.env, "--background", "--default-observe", "none")
            with Undisturbed(desktop), Typist(human) as user:
                for kind in KINDS[: dice.randint(1, len(KINDS))]:
                    kind(background, app)
                background.call("click_element", name="Note", button="right")
                for process in dice.sample([app.process, background.process], 2):
                    process.kill()
                    process.wait()
            eventually(users.text, user.typed)
            users.ask("set_text", "")
        usage.collect_garbage(desktop)
        in_use = round(usage.megabytes(desktop.shell_pid, "RssAnon")), usage.descriptors(desktop.shell_pid)
        print(f"MB and descriptors of the shell: {in_use}")
        return in_use

    memory, descriptors = zip(*[stage() for _ in range(4)], strict=True)
    assert usual_growth(memory) <= SHELL_SLACK_MB, memory
    eventually(lambda: usage.descriptors(desktop.shell_pid) <= descriptors[0] + 4, what="no more descriptors")


@pytest.mark.slow
def test_http_sessions_viewers_and_text_recognition(desktop, agent, started, tmp_path):
    site, app = started(Served(tmp_path, env=desktop.env)), started(Fixture(desktop, agent, "tk_form.py"))
    numbers = itertools.count(1000)

    def visit(_):
        session = HttpAgent(site)
        with site.open("GET", "/view/stream") as viewer:
            assert viewer.readline()
        for tool in ("screenshot", "list_windows", "ui_tree"):
            session.call(tool)
        session.begin("wait", text="never", ms=45_000)
        session.close()

    def stage():
        for _ in range(10):
            label = f"Order {next(numbers)}"
            app.ask("rename", "Coffee", label)
            with ThreadPoolExecutor(4) as threads:
                list(threads.map(visit, range(4)))
            session = HttpAgent(site)
            session.call("click_element", name=label)
            session.close()
        in_use = round(usage.megabytes(site.process.pid, "RssAnon")), usage.descriptors(site.process.pid)
        print(f"MB and descriptors of the server: {in_use}")
        return in_use

    memory, descriptors = zip(*[stage() for _ in range(4)], strict=True)
    assert app.ask("fired") == ["Coffee"] * 40
    assert usual_growth(memory) <= SERVER_SLACK_MB, memory
    eventually(lambda: usage.descriptors(site.process.pid) <= descriptors[0] + 4, what="no more descriptors")
    eventually(lambda: desktop.processes("tesseract"), [])
