"""A GTK or Qt app as its distribution ships it, with one of `witnesses` preloaded."""

import contextlib
import functools
import json
import socket
import subprocess
import tempfile
from pathlib import Path

from harness.apps import App, serials
from harness.waiting import PATIENCE, comes_true, eventually

from .marks import Marks
from .subject import ROLES_OF_KIND, Subject

WITNESSES = Path(__file__).parent / "witnesses"
# How long a page may take to show, or a popup to close, before the app is started again.
TURNING_SECONDS = 3
WINDOW_COUNT = """global.display.list_all_windows()
    .filter(window => window.get_window_type() < Meta.WindowType.DROPDOWN_MENU).length"""


@functools.cache
def preloaded_library():
    library = Path(tempfile.mkdtemp()) / "preload.so"
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "glib-2.0", "python3-embed"], text=True
    )
    options = ["-shared", "-fPIC", "-Wall", "-Werror", "-o", library]
    subprocess.run(["gcc", *options, WITNESSES / "preload.c", *flags.split()], check=True)
    return library


class Demo(Subject):
    def __init__(self, toolkit, command, title, desktop, agent):
        self.desktop = desktop
        self.carrier = "AccessibleId" if toolkit == "qt" else "HelpText"
        ours, theirs = socket.socketpair()
        ours.settimeout(PATIENCE)
        self.channel = ours.makefile("rw")
        env = {
            "LD_PRELOAD": str(preloaded_library()),
            "PYTHONPATH": str(WITNESSES),
            "PYTHONDONTWRITEBYTECODE": "1",
            "SWEEP_WITNESS": f"{toolkit}_witness",
            "SWEEP_SOCKET": str(theirs.fileno()),
            "QT_QPA_PLATFORM": "wayland",
            # A portal's dialog would be in a process that has no witness.
            "GDK_DEBUG": "no-portals" if toolkit == "gtk4" else "",
            # What one run changes must not reach the next.
            "GSETTINGS_BACKEND": "memory",
        }
        self.log = desktop.home / f"Demo {next(serials)}.log"
        with theirs, self.log.open("w") as log:
            self.app = App(
                desktop, agent, command, title, env, pass_fds=[theirs.fileno()], stdout=log, stderr=log
            )
        super().__init__(agent, self.app.id)
        self.ask("start")

    def ask(self, *question):
        print(json.dumps(question), file=self.channel, flush=True)
        line = self.channel.readline()
        assert line, f"the app has exited: {self.log.read_text()[-2000:]}"
        reply = json.loads(line)
        assert "error" not in reply, reply["error"]
        return reply["answer"]

    def events(self, control):
        """An app links controls to each other, so another control's signals count only if it got input."""
        self.ask("sync")
        events = super().events(control)
        involved = {control.id} | {other for kind, other in events if kind in ("press", "input")}
        return [(kind, other) for kind, other in events if kind != "input" and other in involved]

    def close_popups(self):
        def are_closed():
            self.ask("close_popups")
            # A colour picker has the shell take the pointer.
            if self.desktop.evaluate("Main.modalCount"):
                self.agent.call("press_key", key="Escape")
            return not self.ask("has_popup") and self.desktop.evaluate(WINDOW_COUNT) == 1

        return comes_true(are_closed, TURNING_SECONDS)

    def show(self, control):
        return comes_true(lambda: self.ask("show", control.id), TURNING_SECONDS)

    def look_for(self, control):
        found = {}
        with contextlib.closing(Marks(self.desktop, self.carrier)) as marks:
            for nodes in self.listed_pages():
                for node in nodes:
                    path = tuple(map(int, node["path"].split("/")))
                    found.setdefault(marks.mark_at(path), []).append(node)
                    # No path leads to a spin row, so it is known by its title.
                    if control.id.endswith(f"AdwSpinRow {node['name']}") and node["role"] == "spin button":
                        found.setdefault(control.name, []).append(node)
                if control.name in found:
                    break
        self.elements |= found

    def known_ref(self, control):
        """Of the elements with the control's mark, the first of a fitting role, or else the first."""
        elements = self.elements.get(control.name, [])
        fitting = [node for node in elements if node["role"] in ROLES_OF_KIND[control.kind]]
        return (fitting or elements)[0]["ref"] if elements else None

    def close(self):
        self.channel.close()
        self.app.close()
        # The app's next start has the same title, and must not take this window for its own.
        eventually(lambda: any(window["id"] == self.app.id for window in self.agent.windows()), False)
        _, found, rest = self.log.read_text(errors="replace").partition("Traceback")
        assert not found, f"a handler of the witness failed: {rest[:2000]}"
