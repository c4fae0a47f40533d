"""Prints the milliseconds that libatspi takes to read what ui_tree reads of a window, with a cold cache."""

import sys
import time

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi  # noqa: E402


def walk(node):
    """Like ui_tree, it asks no more of what does not show."""
    if node is None or not node.get_state_set().contains(Atspi.StateType.SHOWING):
        return 0
    interfaces = node.get_interfaces()
    node.get_role()
    node.get_name()
    if "Component" in interfaces:
        node.get_extents(Atspi.CoordType.WINDOW)
    if "Text" in interfaces:
        Atspi.Text.get_text(node, 0, min(node.get_character_count(), 2000))
    if "Value" in interfaces:
        node.get_current_value()
    return 1 + sum(walk(child) for child in children(node))


def children(node):
    return (node.get_child_at_index(index) for index in range(node.get_child_count()))


start = time.perf_counter()
windows = (window for app in children(Atspi.get_desktop(0)) for window in children(app))
assert walk(next(window for window in windows if window.get_name() == sys.argv[1])) > 10
print((time.perf_counter() - start) * 1000)
