"""The labels that other people's apps show, as their trees tell them, for judging text recognition."""

import collections
import contextlib
import re
import subprocess
import sysconfig

from .apps import App
from .real_apps import end_apps
from .waiting import eventually

QT_EXAMPLES = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/qt6/examples/widgets"
# Each app's command, and a part of its window's title.
APPS = [
    (["gtk3-widget-factory"], "factory"),
    (["gtk3-demo"], "Application Class"),
    (["gtk4-widget-factory"], "GTK Widget Factory"),
    (["adwaita-1-demo"], "Adwaita Demo"),
    (["gnome-control-center", "multitasking"], "Settings"),
    (["nautilus", "--new-window", "/usr/share"], "share"),
    ([f"{QT_EXAMPLES}/gallery/bin/gallery"], "Widget Gallery"),
    (["kate", "--block", "/etc/passwd"], "passwd"),
    (["gtk4-demo"], "GTK Demo"),
]
DARK = {"GTK_THEME": "Adwaita:dark", "ADW_DEBUG_COLOR_SCHEME": "prefer-dark"}
# Every toolkit looks here for the accessibility bus first, and has no tree if that fails.
WITHOUT_A_TREE = {"AT_SPI_BUS_ADDRESS": "unix:path=/nonexistent"}
# The roles whose name is drawn. A field's or a slider's name is that of a label, or is not drawn.
LABELLED = {"label", "button", "toggle button", "check box", "radio button", "menu", "menu item", "page tab"}
LABELLED |= {"list item", "table cell", "table column header", "link"}
NARROWEST_LETTER = 5
EXPANDER_WIDTH = 20


@contextlib.contextmanager
def shown(desktop, agent, app, env):
    command, title = app
    opened = App(desktop, agent, command, title, env, stdout=subprocess.DEVNULL)
    # Some apps remember their size, and others choose it by what they first show.
    agent.call("move_window", id=opened.id, x=20, y=40, width=1400, height=900)
    agent.call("pointer_move", x=1, y=500)
    # A spinner never settles.
    agent.attempt("wait", window=opened.id, until="settled", stable_ms=700, ms=2500)
    try:
        yield opened
    finally:
        # The window of Files belongs to a process that the bus has started.
        end_apps(desktop)
        opened.close()
        eventually(agent.windows, [])


def frame_of(agent, window):
    return next(it for it in agent.windows() if it["id"] == window)


def labels_of(agent, window):
    """Each label that the window has once, with its box in the window: left, top, right and bottom."""
    frame = frame_of(agent, window)
    nodes = agent.all_nodes(window=window)
    # A select or a field can show the same words as a label.
    values = re.findall(r' = "([^"]*)"', agent.call("ui_tree", window=window)["outline"])
    counts = collections.Counter(text.lower() for text in [node["name"] for node in nodes] + values)
    labels = {}
    for node in nodes:
        name, box = node["name"], node["bounds"]
        if node["role"] not in LABELLED or node["bounds_space"] != "stage" or node.get("name_is_hint"):
            continue
        # A square button shows an icon in place of its name, and a narrow label is cut short or wrapped.
        has_room = box["width"] >= max(len(name) * NARROWEST_LETTER, box["height"] * 1.5)
        left, top = box["x"] - frame["x"], box["y"] - frame["y"]
        is_whole = top >= 0 and top + box["height"] <= frame["height"]
        if not (any(map(str.isalnum, name)) and counts[name.lower()] == 1 and has_room and is_whole):
            continue
        # A control can have another name than the one that is written on it.
        if "\n" not in name and (not node["ref"] or name in agent.call("read_text", ref=node["ref"])["text"]):
            # GTK 3 says that a tree's cell starts an expander's width further in than its text does.
            labels[name] = (
                left - (EXPANDER_WIDTH if node["role"] == "table cell" else 0),
                top,
                left + box["width"],
                top + box["height"],
            )
    return labels
