"""A seeded random walk through one app's controls, with a check of the desktop after each step."""

import collections
import random
import re

from .doors import API3
from .elements import outline
from .menus import menus_left_after_escape
from .waiting import eventually

# These would end the app, start another, or take its window away.
AVOIDED = re.compile(
    r"(?i)close|quit|minimi[sz]e|hide|inspect|help|print|website|open with|in console|new window|move|resize"
)
SETTABLE = ("textbox", "spinbutton", "slider", "checkbox", "switch", "combobox")
VALUES = ["7", "true", "false", "Grüße", "2031-02-28", ""]
KEYS = ["Tab", "shift+Tab", "Down", "Right", "Home", "space", "Escape"]
# Any other error is an honest refusal.
FAULTS = {"not_responding", "shell_not_responding", "deadline_exceeded", "failed", "plugin_faulted"}


class Walk:
    def __init__(self, desktop, agent, window, seed):
        self.desktop, self.agent, self.window = desktop, agent, window
        self.dice, self.outcomes, self.steps = random.Random(seed), collections.Counter(), []
        self.described = {}

    def next_call(self):
        lines = re.findall(r"^ *(e\d+) (\S+)(.*)", outline(self.agent), re.MULTILINE)
        self.described |= {ref: role + rest for ref, role, rest in lines}
        controls = [(ref, role) for ref, role, rest in lines if not AVOIDED.search(rest)]
        key = ("press_key", {"key": self.dice.choice(KEYS)})
        if not controls:
            return key
        ref, role = self.dice.choice(controls)
        calls = [
            (8, "click_element", {"ref": ref}),
            (2, "click_element", {"ref": ref, "button": "right"}),
            (1, "click_element", {"ref": ref, "modifiers": ["ctrl"]}),
            (1, "pointer_move", {"ref": ref}),
            (1, "scroll", {"ref": ref, "dy": self.dice.choice([-3, 3])}),
            (8 * (role in SETTABLE), "set_value", {"ref": ref, "text": self.dice.choice(VALUES)}),
            (1, *key),
        ]
        return self.dice.choices(calls, [weight for weight, *_ in calls])[0][1:]

    def take_step(self):
        tool, arguments = self.next_call()
        self.steps.append((tool, arguments, self.described.get(arguments.get("ref"))))
        error = self.agent.attempt(tool, **arguments)[1]
        self.outcomes[error["code"] if error else "ok"] += 1
        assert error is None or error["code"] not in FAULTS, (error, self.steps[-5:])
        assert self.desktop.new_trouble() == [], self.steps[-5:]
        eventually(self.desktop.modifiers, 0)
        assert self.agent.plugin()["held"] == 0, self.steps[-5:]

    def leave_tooltip(self):
        """To mutter, a tooltip is a menu too. Qt closes it when the pointer leaves, but not at Escape."""
        (frame,) = [window for window in self.agent.windows() if window["id"] == self.window]
        self.agent.attempt("pointer_move", x=frame["x"] + frame["width"] // 4, y=frame["y"] + 1)

    def go_home(self):
        """Escape must close every menu. Other windows are then closed, and the app must answer."""
        self.leave_tooltip()
        assert menus_left_after_escape(self.desktop, self.agent) == [], str(self.steps[-10:])
        for window in self.agent.windows():
            if window["id"] != self.window:
                self.agent.attempt("window_action", window=window["id"], action="close")
        self.desktop.dbus(*API3, "PingWindow", "u", self.window)
        self.agent.call("focus_window", id=self.window)
