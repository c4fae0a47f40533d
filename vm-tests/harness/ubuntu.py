"""A desktop as Ubuntu sets one up, on a German laptop with a fine screen."""

from pathlib import Path

from .desktop import Desktop
from .waiting import eventually

EXTENSIONS = [
    "dash-to-dock@micxgx.gmail.com",
    "ding@rastersoft.com",
    "ubuntu-appindicators@ubuntu.com",
    "tiling-assistant@leleat-on-github",
]
DOCK = {"dock-position": "'LEFT'", "dock-fixed": "true", "extend-height": "true"}
WORDS = {"Save": "Speichern", "Hot Corner": "Funktionale Ecke", "42.5": "42,5"}


class UbuntuLike(Desktop):
    def __init__(self):
        assert Path("/usr/share/locale/de/LC_MESSAGES/nautilus.mo").exists(), (
            "delete this root to have it made anew"
        )
        flags = [f"--extension=/usr/share/gnome-shell/extensions/{uuid}" for uuid in EXTENSIONS]
        flags += ["--animations", "--layout=physical", "--monitor=2880x1800@2"]
        super().__init__(*flags, env={"LANG": "de_DE.UTF-8", "LC_ALL": "de_DE.UTF-8"})
        (self.home / "Desktop/Notizen.txt").write_text("Milch\n")
        for key, value in DOCK.items():
            self.output("gsettings", "set", "org.gnome.shell.extensions.dash-to-dock", key, value)
        self.output("gsettings", "set", "org.gnome.desktop.input-sources", "sources", "[('xkb', 'de')]")
        self.await_input_sources([("xkb", "de")], [])
        states = f"{EXTENSIONS}.map(uuid => Main.extensionManager.lookup(uuid).state)"
        assert self.evaluate(states) == [1] * len(EXTENSIONS)
        eventually(
            lambda: self.evaluate("global.display.list_all_windows().length"), what="the desktop's icons"
        )
        # The dock's own complaint, as it moves to the left.
        self.excused.append("clutter_actor_add_child: assertion 'child->priv->parent == NULL' failed")
        assert self.new_trouble() == []

    def new_trouble(self):
        # Some time after it has moved, the dock can still ask for the style of its old place.
        self.excused.append('"dashtodockContainer"] which is not in the stage')
        return super().new_trouble()

    def word(self, english):
        return WORDS[english]
