"""Reads the marks that a toolkit's witness has put on accessibles, straight from AT-SPI."""

from gi.repository import GLib

from harness.desktop import connect

ACCESSIBLE = "org.a11y.atspi.Accessible"
REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")


class Marks:
    """It remembers what it has read, so it serves for one state of the app."""

    def __init__(self, desktop, carrier):
        """`carrier` is the property that ends with the mark."""
        self.carrier = carrier
        self.bus = connect(desktop.dbus("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress"))
        self.objects, self.marks = {(): REGISTRY}, {(): None}

    def call(self, accessible, interface, method, signature, *arguments):
        parameters = GLib.Variant(f"({signature})", arguments)
        return self.bus.call_sync(*accessible, interface, method, parameters, None, 0, 30_000, None).unpack()[
            0
        ]

    def object_at(self, path):
        if path not in self.objects:
            self.objects[path] = self.call(
                self.object_at(path[:-1]), ACCESSIBLE, "GetChildAtIndex", "i", path[-1]
            )
        return self.objects[path]

    def own_mark(self, path):
        if path not in self.marks:
            try:
                properties = "org.freedesktop.DBus.Properties"
                text = self.call(self.object_at(path), properties, "Get", "ss", ACCESSIBLE, self.carrier)
            except GLib.Error:
                # The accessible has gone since it was listed.
                text = ""
            mark = text.rpartition(".")[2]
            self.marks[path] = mark if mark.startswith("sweep-") else None
        return self.marks[path]

    def mark_at(self, path):
        """The mark of the control that the accessible at that path of child indices is, or is part of."""
        for length in range(len(path), 1, -1):
            # Qt gives a tab or an item the id of its widget.
            if (mark := self.own_mark(path[:length])) and mark != self.own_mark(path[: length - 1]):
                is_part = mark.endswith("-parts") and length < len(path)
                return f"{mark}/{path[length]}" if is_part else mark
        return None

    def close(self):
        self.bus.close_sync(None)
