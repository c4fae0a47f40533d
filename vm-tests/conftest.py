import contextlib
import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from harness.apps import Fixture, open_editor
from harness.beside import open_beside
from harness.client import Agent
from harness.desktop import Desktop
from harness.human import Human
from harness.waiting import eventually

# The long files start first, so that no worker is left alone with one at the end. A worker with under three
# scenarios to go is handed its next file at once. MiniWoB's is such a worker, so a short file comes fourth.
FIRST_FILES = ("miniwob", "soak", "sweep", "apps", "python", "bus_abuse", "recognition_accuracy", "chatgpt")


def pytest_addoption(parser):
    parser.addoption("--x11", action="store_true", help="make the shared desktop an X11 session")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for marker in item.iter_markers("slow_for"):
            if set(marker.args) & set(item.callspec.id.split("-")):
                item.add_marker("slow")
    ranks = {f"test_{name}": rank for rank, name in enumerate(FIRST_FILES)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


class FailuresAtOnce:
    """Pytest explains failures only when it ends, which in the slow suite can be an hour later."""

    def __init__(self, terminal):
        self.terminal = terminal

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.terminal.write(f"\nFAILED {report.nodeid}\n{report.longreprtext}\n", flush=True)


def pytest_sessionstart(session):
    plugins = session.config.pluginmanager
    # Only the process that hands out files to workers has this plugin.
    if plugins.hasplugin("dsession"):
        plugins.register(FailuresAtOnce(plugins.getplugin("terminalreporter")))


@pytest.fixture(scope="session")
def shared_desktop(request):
    with Desktop(*(["--x11"] if request.config.getoption("--x11") else [])) as desktop:
        if not desktop.x11:
            desktop.start_xwayland()
        yield desktop


@pytest.fixture
def desktop(shared_desktop):
    """A module overrides this to get a desktop of its own."""
    return shared_desktop


@pytest.fixture
def agent(desktop, request):
    """An MCP client. Afterwards the desktop is put back, and must show no trouble in its log."""
    flags = ["--default-observe", "none"] if request.node.get_closest_marker("unobserved") else []
    agent = Agent(desktop.env, *flags)
    yield agent
    agent.close()
    desktop.evaluate("Main.panel.menuManager.activeMenu?.close()")
    desktop.evaluate("Main.messageTray.getSources().forEach(source => source.destroy())")
    desktop.evaluate("Main.overview.hide()")
    desktop.close_windows()
    desktop.restore_settings()
    eventually(lambda: desktop.evaluate("global.get_window_actors().length"), 0)
    eventually(lambda: desktop.evaluate("Main.overview.visible"), False)
    assert desktop.new_trouble() == []
    eventually(desktop.modifiers, 0)


@pytest.fixture
def tiny_disk():
    """An empty folder on a disk of 64 KB. Scenarios that run side by side take turns with it."""
    folder = Path(os.environ["TINY_DISK"])
    lock = os.open(folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    yield folder
    subprocess.run(["find", folder, "-mindepth", "1", "-delete"], check=True)
    os.close(lock)


@pytest.fixture
def started(agent):
    """Closes an app when the scenario ends."""
    with contextlib.ExitStack() as stack:
        yield lambda app: stack.enter_context(contextlib.closing(app))


@pytest.fixture
def human(desktop, agent, started):
    return started(Human(desktop, agent))


@pytest.fixture
def other_agent(desktop, started):
    """Starts a further MCP server, with these flags and environment variables."""
    return lambda *flags, **variables: started(Agent({**desktop.env, **variables}, *flags))


@pytest.fixture
def editor(desktop, agent, started):
    return lambda kind="gtk4": started(open_editor(desktop, agent, kind))


@pytest.fixture
def canvas(desktop, agent, started):
    """Opens a plain red window without decorations, with its frame at the given place."""

    def open_canvas(x=200, y=200, width=400, height=300, **options):
        app = started(Fixture(desktop, agent, "canvas.py", **options))
        assert agent.call("move_window", id=app.id, x=x, y=y, width=width, height=height)["verified"]
        eventually(lambda: app.ask("size"), [width, height])
        return app

    return open_canvas


@pytest.fixture
def form(desktop, agent, started):
    """Opens form.py, or another fixture that runs in either GTK."""

    def open_form(kind="gtk4", script="form.py"):
        env = {"GDK_BACKEND": "x11"} if kind == "xwayland" else None
        return started(Fixture(desktop, agent, script, "4" if kind == "gtk4" else "3", env=env))

    return open_form


@pytest.fixture
def background(other_agent):
    """An MCP client that works in the background."""
    return other_agent("--background")


@pytest.fixture
def beside(desktop, agent, started):
    """Opens an app with a control for each kind of action."""
    return lambda toolkit="gtk4": started(open_beside(desktop, agent, toolkit))


@pytest.fixture
def users_editor(agent, editor, human):
    """Opens the window that the user works in. It covers all that was opened before it."""

    def open_for_user():
        app = editor()
        agent.call("window_action", window=app.id, action="maximize")
        human.go_to(1800, 1000)
        return app

    return open_for_user
