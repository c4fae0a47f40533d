"""The part of a witness that is the same for every toolkit. It runs inside the app."""

import json
import os
import socket
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from gi.repository import GLib

TEXTS = ["Zoë 12", "two words"]
BOOLEANS = ["true", "false"]


def steps_within(lower, upper, step, digits):
    """Numbers that a person can reach in whole steps from the lower end."""
    step = max(step, 10**-digits)
    count = int((upper - lower) / step)
    return sorted({f"{lower + step * round(count * part):.{digits}f}" for part in (0.2, 0.5, 0.9)})


def unambiguous(options):
    return [option for option in options if option and options.count(option) == 1]


@dataclass
class Watched:
    """A control, and how to observe it."""

    widget: object
    id: str
    kind: str
    # What its accessible carries, so that the sweep can tell which element is this control.
    mark: str
    via: list[str]
    read: Callable = lambda: None
    values: list[str] = field(default_factory=list)
    answers_click: Callable = lambda: True
    # Puts the app in a state in which a click on the control has an effect.
    prepare: Callable = lambda: None

    def describe(self):
        value = self.read()
        if value is not None:
            value = str(value).lower() if isinstance(value, bool) else str(value)
        described = {"id": self.id, "name": self.mark, "kind": self.kind, "via": self.via}
        return {**described, "value": value, "values": self.values, "answers_click": self.answers_click()}


class Witness:
    """Its methods that start with `answer_` are the questions that the sweep can ask."""

    def __init__(self):
        self.controls, self.events = {}, []

    def add(self, widget, label, kind, via, **observers):
        """Controls are numbered in the order of the widget tree, so an id is the same in every run."""
        number = len(self.controls) + 1
        identity = f"{number} {label}".strip()
        self.controls[identity] = Watched(widget, identity, kind, f"sweep-{number}", via, **observers)
        return self.controls[identity]

    def record(self, kind, control):
        self.events.append({"type": kind, "control": control.id})

    def recorder(self, kind, control):
        """A handler for any signal."""
        return lambda *_: self.record(kind, control)

    def commits_on(self, control, text):
        """A handler for the signals with which a field's edit ends. Only they change the control's value."""
        committed = [text()]
        control.read = lambda: committed[-1]
        return lambda *_: committed.append(text())

    def answer_controls(self):
        return [control.describe() for control in self.controls.values()]

    def answer_control(self, identity):
        return self.controls[identity].describe()

    def answer_events(self):
        return self.events

    def answer_forget(self):
        self.events = []

    def serve(self):
        """Answers each JSON line on the sweep's socket with another."""
        self.channel = socket.socket(fileno=int(os.environ["SWEEP_SOCKET"])).makefile("rw")
        GLib.io_add_watch(int(os.environ["SWEEP_SOCKET"]), GLib.PRIORITY_DEFAULT, GLib.IO_IN, self.reply)

    def reply(self, *_):
        if not (line := self.channel.readline()):
            return GLib.SOURCE_REMOVE
        question, *details = json.loads(line)
        try:
            reply = {"answer": getattr(self, f"answer_{question}")(*details)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), file=self.channel, flush=True)
        return GLib.SOURCE_CONTINUE
