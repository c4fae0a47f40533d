"""Compares the bounds that we give for a GTK 4 app's elements with where GTK has put its widgets."""

import functools
from typing import NamedTuple

from gi.repository import GLib

from .apps import App
from .desktop import FIXTURES, connect

POPOVER_STEP = 100_000
REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
IN_PARENT = 2
BUFFERS = """global.display.list_all_windows()
    .filter(window => window.get_window_type() !== Meta.WindowType.TOOLTIP)
    .sort((one, other) => one.get_stable_sequence() - other.get_stable_sequence())
    .map(window => [window.get_stable_sequence(), window.get_buffer_rect().x, window.get_buffer_rect().y])"""


class Placement(NamedTuple):
    role: str
    name: str
    # The largest distance between an edge that we give and the true one.
    error: int
    # Whether the middle of our bounds is on the widget.
    is_hit: bool


class WitnessedApp(App):
    """Any GTK 4 app, with fixtures/true_bounds.c loaded. It must be the only app that is open."""

    def __init__(self, desktop, agent, command, title):
        self.desktop, self.agent, self.switch = desktop, agent, desktop.home / "true-bounds"
        library = desktop.home / "true_bounds.so"
        if not library.exists():
            needed = ["-l:libgtk-4.so.1", "-l:libgobject-2.0.so.0", "-lm"]
            desktop.output("gcc", "-shared", "-fPIC", "-o", library, FIXTURES / "true_bounds.c", *needed)
        self.bus = connect(desktop.dbus("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress"))
        env = {"LD_PRELOAD": library, "TRUE_BOUNDS_SWITCH": self.switch, "XDG_CURRENT_DESKTOP": "GNOME"}
        super().__init__(desktop, agent, command, title, env)

    def ask(self, accessible, interface, method, signature, argument):
        arguments = GLib.Variant(f"({signature})", [argument])
        interface = f"org.a11y.atspi.{interface}"
        return self.bus.call_sync(*accessible, interface, method, arguments, None, 0, 90_000).unpack()[0]

    def listed(self):
        nodes = []
        while True:
            page = self.agent.call(
                "ui_tree", window=self.id, format="json", interactive_only=False, offset=len(nodes)
            )
            nodes += page["nodes"]
            if not page["truncated"]:
                return nodes

    def placements(self):
        """One for each element that the outline lists. Without stage bounds, it counts as far off."""

        @functools.cache
        def accessible_at(path):
            parent, _, index = path.rpartition("/")
            holder = accessible_at(parent) if parent else REGISTRY
            return self.ask(holder, "Accessible", "GetChildAtIndex", "i", int(index))

        def placement(node):
            if node["bounds_space"] != "stage":
                return Placement(node["role"], node["name"], POPOVER_STEP, False)
            x, y, width, height = self.ask(
                accessible_at(node["path"]), "Component", "GetExtents", "u", IN_PARENT
            )
            popovers = round(x / POPOVER_STEP)
            left, top = origins[popovers][0] + x - popovers * POPOVER_STEP, origins[popovers][1] + y
            ours = node["bounds"]
            near = [ours["x"] - left, ours["y"] - top]
            far = [near[0] + ours["width"] - width, near[1] + ours["height"] - height]
            is_hit = 0 <= near[0] + ours["width"] / 2 < width and 0 <= near[1] + ours["height"] / 2 < height
            return Placement(node["role"], node["name"], max(map(abs, near + far)), is_hit)

        # A widget of no size has no bounds of any kind.
        nodes = [node for node in self.listed() if node["bounds"]]
        origins = [origin for number, *origin in self.desktop.evaluate(BUFFERS) if number >= int(self.id)]
        self.switch.touch()
        try:
            return list(map(placement, nodes))
        finally:
            self.switch.unlink()
