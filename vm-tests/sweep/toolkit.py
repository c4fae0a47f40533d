"""A GTK or Qt app as its distribution ships it, with one of `witnesses` preloaded."""

import contextlib
import functools
import json
import socket
import subprocess
import tempfile
from pathlib import Path

from harness.apps import App
from harness.waiting import PATIENCE, comes_true

from .marks import Marks
from .subject import Subject

WITNESSES = Path(__file__).parent / "witnesses"
# How long a page may take to show, or a popup to close, before the app is started again.
TURNING_SECONDS = 3


@functools.cache
def preloaded_library():
    library = Path(tempfile.mkdtemp()) / "preload.so"
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0", "python3-embed"], text=True)
    options = ["-shared", "-fPIC", "-Wall", "-Werror", "-o", library]
    subprocess.run(["gcc", *options, WITNESSES / "preload.c", *flags.split()], check=True)
    return library


class Demo(Subject):
    def __init__(self, toolkit, command, title, desktop, agent):
        super().__init__(agent)
        self.desktop, self.refs = desktop, {}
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
            # What one run changes must not reach the next.
            "GSETTINGS_BACKEND": "memory",
        }
        with theirs:
            self.app = App(desktop, agent, command, title, env, pass_fds=[theirs.fileno()])
        self.ask("start")

    def ask(self, *question):
        print(json.dumps(question), file=self.channel, flush=True)
        line = self.channel.readline()
        assert line, "the app has exited"
        reply = json.loads(line)
        assert "error" not in reply, reply["error"]
        return reply["answer"]

    def events(self, control):
        """An app's own logic changes one control with another, so another's signals count only after input."""
        self.ask("sync")
        events = super().events(control)
        involved = {control.id} | {other for kind, other in events if kind in ("press", "input")}
        return [(kind, other) for kind, other in events if kind != "input" and other in involved]

    def close_popups(self):
        def are_closed():
            self.ask("close_popups")
            return not self.ask("has_popup")

        return not self.ask("has_popup") or comes_true(are_closed, TURNING_SECONDS)

    def show(self, control):
        return comes_true(lambda: self.ask("show", control.id), TURNING_SECONDS)

    def listed_nodes(self):
        nodes, scope = [], {"window": self.app.id, "include_offscreen": True, "format": "json"}
        while True:
            tree, _ = self.agent.attempt("ui_tree", offset=len(nodes), **scope)
            nodes += tree["nodes"] if tree else []
            if not tree or not tree["truncated"]:
                return nodes

    def read_refs(self):
        """Of the elements that belong to one control, the outermost stands for it."""
        nodes = [(tuple(map(int, node["path"].split("/"))), node["ref"]) for node in self.listed_nodes()]
        with contextlib.closing(Marks(self.desktop, self.carrier)) as marks:
            nodes.sort(key=lambda node: len(node[0]), reverse=True)
            self.refs = {marks.mark_at(path): ref for path, ref in nodes if ref}

    def ref_of(self, control):
        """A popup's elements and a list's rows may be made anew, so only other refs are used again."""
        if control.via or control.kind == "item" or control.name not in self.refs:
            self.read_refs()
        return self.refs.get(control.name)

    def close(self):
        self.channel.close()
        self.app.close()
