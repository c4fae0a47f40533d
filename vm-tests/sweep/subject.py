"""What the sweep needs from an app and from the witness inside it."""

import abc
from dataclasses import dataclass

BUTTONS = {"button", "toggle button", "push button menu"}
# The roles, by AT-SPI's names, of the element that stands for each kind of control.
ROLES_OF_KIND = {
    "button": BUTTONS,
    "toggle": BUTTONS,
    "link": {"link"},
    "tab": {"page tab"},
    "item": {"tree item", "list item", "table cell"},
    "menuitem": {"menu item", "menu"},
    "submenu": {"menu item", "menu"},
    "checkbox": {"check box"},
    "switch": {"switch", "toggle button", "check box"},
    "radio": {"radio button"},
    "text": {"entry", "text", "password text", "combo box"},
    "number": {"spin button"},
    # Where only a date's parts are listed, one of those stands for it.
    "date": {"date editor", "panel", "grouping", "entry", "spin button"},
    "slider": {"slider"},
    "select": {"combo box"},
}


@dataclass(frozen=True)
class Control:
    """A control as the witness describes it."""

    id: str
    # What the control's element is found by: its name in a page, or the witness's mark in a toolkit.
    name: str
    kind: str
    # What the app last committed, and what the sweep may set it to.
    value: str | None
    values: list[str]
    # The ids of the controls that must be clicked before this one shows.
    via: list[str]
    # Whether a click must set off a callback. Otherwise the press is all that there is to see.
    answers_click: bool


class Subject(abc.ABC):
    """An app with a witness in it. Nothing that the witness says comes from the server's positions."""

    def __init__(self, agent, window):
        self.agent, self.window = agent, window
        # The nodes that `ui_tree` has listed, in lists by `Control.name`.
        self.elements = {}

    @abc.abstractmethod
    def ask(self, question, *details):
        """The witness's answer."""

    @abc.abstractmethod
    def look_for(self, control):
        """Adds to `elements`, reading the tree no further than it must to find the control."""

    @abc.abstractmethod
    def known_ref(self, control):
        """The ref of the one in `elements` that stands for the control, or None."""

    def fresh_ref(self, control):
        """The ref that `ui_tree` gives the control now, or None if it does not list it."""
        self.elements.pop(control.name, None)
        self.look_for(control)
        return self.known_ref(control)

    def listed_pages(self):
        """Lists of the nodes that have refs: first those in view, which are quicker to get, and then all."""
        for include_offscreen in (False, True):
            scope = {"window": self.window, "include_offscreen": include_offscreen, "format": "json"}
            offset, goes_on = 0, True
            while goes_on and (tree := self.agent.attempt("ui_tree", offset=offset, **scope)[0]):
                yield [node for node in tree["nodes"] if node["ref"]]
                offset, goes_on = offset + len(tree["nodes"]), tree["truncated"]

    def controls(self):
        return [Control(**control) for control in self.ask("controls")]

    def control(self, identity):
        return Control(**self.ask("control", identity))

    def events(self, control):
        """Pairs of `press`, `activate` or `change` and a control's id, since the last `forget`."""
        return [(event["type"], event["control"]) for event in self.ask("events")]

    def forget(self):
        self.ask("forget")

    @abc.abstractmethod
    def close_popups(self):
        """Says whether they all closed."""

    def show(self, control):
        """Turns to the control's page without scrolling, and says whether a person could use it."""
        return True
