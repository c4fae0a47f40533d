"""A private desktop, started by the product's own `desktop run`."""

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from gi.repository import Gio, GLib

from .waiting import eventually

FIXTURES = Path(__file__).parent.parent / "fixtures"
GNOME = int(os.environ["GNOME_VERSION"])
BUILDS = Path(os.environ["BUILDS"])
UUID = "agentbridge@local"
SHELL = ("org.gnome.Shell", "/org/gnome/Shell")
# Built with the `test-hooks` feature.
HOOKED_EXTENSION = BUILDS / f"gnome-{GNOME}/hooked-extension"
HOOKS = ("org.gnome.AgentBridge", "/org/gnome/AgentBridge", "org.gnome.AgentBridge3.TestHooks")
# The bits of `Desktop.modifiers`.
SHIFT, CAPS_LOCK, CTRL, BUTTON_1 = 1, 2, 4, 256

QUICK_START = {
    # Cairo spares each GTK 4 app seconds of compiling shaders in software.
    "GSK_RENDERER": "cairo",
    # Every desktop has a new home, in which it would otherwise fill these caches again.
    "MESA_SHADER_CACHE_DIR": "/tmp/shared-shaders",
    "GST_REGISTRY": "/tmp/shared-gstreamer.bin",
}
# The shell's recorder exits after two idle seconds, which on a busy machine can be before it has started.
LASTING_SERVICES = {"SHELL_DBUS_PERSIST": "1"}
HOLD_OPEN = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"
SHUTTING_DOWN = "Shutting down GNOME Shell"
TROUBLE = re.compile(
    r"\(gnome-shell:\d+\).*(CRITICAL|ERROR)|JS ERROR|JS WARNING.*agentbridge|agent-bridge-WARNING"
)
# The shell's own complaints when one change of input source overtakes another, or their list shrinks.
NEVER_OURS = [
    "Set global engine failed: Operation was cancelled",
    "this._indicatorLabels[index] is undefined",
    # It restarts IBus when Xwayland starts, and can be in mid-conversation with the old one.
    "ibus_bus_is_connected",
    # These are about IBus too: only GIO says them, and the extension opens no connection of its own with GIO.
    "Error while sending AddMatch() message: The connection is closed",
    "Error while sending GetNameOwner() message: The connection is closed",
    # The shell's, since a private desktop has no logind.
    "The name org.freedesktop.login1 was not provided",
    # Mutter's, when it denies the focus to a Wayland app's modal dialog.
    "meta_window_x11_get_group: assertion 'META_IS_WINDOW_X11 (window)' failed",
    # Mutter's, when Chromium draws a popup that mutter has not placed yet.
    "surface_state_changed: assertion 'wl_window->has_last_sent_configuration' failed",
]
# That restart also closes its connection. The same words about any other connection are trouble.
IBUS_LEFT = re.compile(r"(?is)(?=.*connection is closed).*(ibus|global engine|inputMethod\.js)")
# The overview's search, when the list of apps changes while it runs.
SEARCH_OUTLIVED = re.compile(r"(?s)(?=.*already disposed).*#0 [^\n]*/ui/search\.js")
# The shell's, when a window closes while it is still brightening after its modal dialog.
DIMMER_OUTLIVED = re.compile(r".*this\.actor is null\n_syncEnabled@\S+/ui/windowManager\.js")
KNOWN_BY_STACK = [IBUS_LEFT, SEARCH_OUTLIVED, DIMMER_OUTLIVED]
if GNOME < 48:
    # Mutter's, when a window that is not drawn yet is given the focus.
    NEVER_OURS.append("meta_window_set_stack_position_no_sync")
    # Mutter's, about the icon that an app shows during a drag.
    NEVER_OURS.append("dnd_subsurface_sync_actor_state")
if GNOME >= 50:
    # Mutter's, as it destroys a killed client's resources. Older releases would still show one of ours.
    NEVER_OURS.append("has no handler with id")


def with_stack(lines):
    """The first line, with the JavaScript stack that follows it."""
    stack = itertools.takewhile(lambda line: not re.match(r"\(\S+:\d+\)", line), lines[1:12])
    return "\n".join([lines[0], *stack])


def connect(address):
    flags = Gio.DBusConnectionFlags
    return Gio.DBusConnection.new_for_address_sync(
        address, flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION, None, None
    )


def processes_of(folder, name=None):
    """The live processes of the desktop in that folder, or only those with that command name."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        # It may end meanwhile.
        with contextlib.suppress(OSError):
            is_named = name is None or environment.with_name("comm").read_bytes() == f"{name}\n".encode()
            if is_named and f"GNOME_AGENT_BRIDGE_DESKTOP={folder}\0".encode() in environment.read_bytes():
                found.append(int(environment.parent.name))
    return found


class Desktop:
    def __init__(self, *flags, env=None):
        self.log = Path(tempfile.mkstemp(suffix=".log")[1])
        self.log_read = 0
        # Complaints that the running scenario is known to cause in GNOME's own code.
        self.excused = []
        self.changed_settings = {}
        # How the shell is to end, as a regular expression. A scenario that kills it says so here.
        self.ending = "exited with status 0"
        options = ["--log", self.log, "--extension", FIXTURES / "eval-extension", *flags]
        self.process = subprocess.Popen(
            ["gnome-agent-bridge", "desktop", "run", *options, "--", sys.executable, "-c", HOLD_OPEN],
            env={**os.environ, **QUICK_START, **LASTING_SERVICES, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        announcement = self.process.stdout.readline()
        assert announcement, "the desktop did not start"
        self.env = json.loads(announcement)
        self.home = Path(self.env["GNOME_AGENT_BRIDGE_DESKTOP"]) / "home"
        self.env["HOME"] = str(self.home)
        self.x11 = self.env["XDG_SESSION_TYPE"] == "x11"
        self.bus = connect(self.env["DBUS_SESSION_BUS_ADDRESS"])
        self.shell_pid = self.pid_of("org.gnome.Shell")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while_running = self.new_trouble()
        self.process.stdin.close()
        assert self.process.wait(60) == 0
        assert while_running == [], while_running
        log = self.log.read_text(errors="replace")
        assert re.search(f"gnome-agent-bridge: GNOME Shell ({self.ending}) ", log), log[-3000:]
        # GNOME's own teardown logs criticals now and then, so from here only what names us counts.
        self.excuse_teardown()

    def start_xwayland(self):
        """The shell then restarts IBus, which would otherwise happen in the middle of some scenario."""
        old_ibus = self.processes("ibus-daemon")
        self.output("xprop", "-root")
        eventually(lambda: self.processes("mutter-x11-fram"))
        eventually(lambda: self.processes("ibus-daemon") not in ([], old_ibus), what="a new IBus")
        eventually(lambda: self.evaluate("Boolean(Main.inputMethod._context)"))

    def word(self, english):
        """What apps show for that text in this desktop's language."""
        return english

    def kill_pipewire(self, how):
        """Shut down with PipeWire gone, the shell's camera monitor writes to freed memory, and may crash."""
        self.ending += "|was killed by signal 11"
        for pid in self.processes("pipewire"):
            os.kill(pid, how)
        eventually(lambda: self.processes("pipewire"), [])

    def excuse_teardown(self):
        """For a shell that has exited: only what names us counts."""
        assert [line for line in self.new_trouble() if re.search("(?i)agent-?bridge", line)] == []
        assert "agentbridge@local/" not in self.log.read_text(errors="replace").partition(SHUTTING_DOWN)[2]

    def new_trouble(self):
        """The shell's criticals, JS errors and our panics since the last call."""
        log = self.log.read_bytes()
        lines, self.log_read = log[self.log_read :].decode(errors="replace").splitlines(), len(log)
        excused, self.excused = self.excused + NEVER_OURS, []
        return [
            line
            for number, line in enumerate(lines)
            if TROUBLE.search(line)
            and not any(text in line for text in excused)
            and not any(known.match(with_stack(lines[number:])) for known in KNOWN_BY_STACK)
        ]

    def dbus(self, destination, path, interface, method, signature="", *arguments):
        parameters = GLib.Variant(f"({signature})", arguments)
        reply = self.bus.call_sync(destination, path, interface, method, parameters, None, 0, 90_000, None)
        values = reply.unpack()
        return values[0] if len(values) == 1 else values

    def pid_of(self, name):
        bus = "org.freedesktop.DBus"
        return self.dbus(bus, "/org/freedesktop/DBus", bus, "GetConnectionUnixProcessID", "s", name)

    def processes(self, name):
        """The ids of this desktop's own processes with that command name."""
        return processes_of(self.home.parent, name)

    def evaluate(self, javascript):
        """What the shell itself says, through the eval extension."""
        succeeded, result = self.dbus(*SHELL, "org.gnome.Shell", "Eval", "s", javascript)
        assert succeeded, result
        return json.loads(result) if result else None

    def run(self, *command, **options):
        return subprocess.run(command, env=self.env, capture_output=True, timeout=90, **options)

    def output(self, *command, **options):
        return self.run(*command, check=True, **options).stdout

    def close_windows(self):
        """Popups are left to their windows: asking mutter to close a Wayland popup crashes it."""
        self.evaluate("""global.display.list_all_windows()
            .filter(window => window.get_window_type() < Meta.WindowType.DROPDOWN_MENU)
            .forEach(window => window.delete(0))""")

    def pasted(self, *flags):
        """What an outside client reads from the clipboard."""
        # wl-paste asks for the focus before it has a window, and mutter complains.
        self.excused.append("meta_window_set_stack_position_no_sync")
        return self.run("wl-paste", "--no-newline", *flags).stdout

    def set(self, schema, key, value):
        """Changes a setting until `restore_settings`."""
        if schema.endswith("agent-bridge"):
            extension = self.home / ".local/share/gnome-shell/extensions" / UUID
            tool = ("gsettings", "--schemadir", extension / "schemas")
            self.evaluate(f"followSettings('{UUID}')")
        else:
            tool = ("gsettings",)
        self.changed_settings.setdefault((*tool, "set", schema, key), self.output(*tool, "get", schema, key))
        self.output(*tool, "set", schema, key, value)

    def configure(self, key, value):
        """Changes one of the extension's settings, and waits until the shell has acted on the change."""
        self.set(
            "org.gnome.shell.extensions.agent-bridge",
            key,
            repr(value).replace("True", "true").replace("False", "false"),
        )
        self.await_setting(key, value)

    def await_setting(self, key, value):
        eventually(lambda: self.evaluate(f"settingsInEffect.get('{key}')"), value)

    def restore_settings(self):
        layouts_changed = any("org.gnome.desktop.input-sources" in key for key in self.changed_settings)
        for command, value in self.changed_settings.items():
            self.output(*command, value.strip())
            if command[-2].endswith("agent-bridge"):
                self.await_setting(command[-1], GLib.Variant.parse(None, value.decode()).unpack())
        self.changed_settings.clear()
        if layouts_changed:
            self.await_input_sources([("xkb", "us")], [])
            self.activate_source(0)

    def use_layouts(self, *layouts, active=0, options=()):
        """Each layout is an XKB name such as us+dvorak, or ibus:ENGINE."""
        sources = [("ibus", name[5:]) if name.startswith("ibus:") else ("xkb", name) for name in layouts]
        self.set("org.gnome.desktop.input-sources", "xkb-options", str(list(options)))
        self.set("org.gnome.desktop.input-sources", "sources", str(sources))
        self.await_input_sources(sources, options)
        self.activate_source(active)

    def await_input_sources(self, sources, options):
        configured = "Object.values(sources.inputSources).map(source => [source.type, source.id])"
        eventually(lambda: self.evaluate(configured), [list(source) for source in sources])
        eventually(lambda: self.evaluate("keyboard._xkbOptions"), list(options))

    def activate_source(self, index):
        source = f"sources.inputSources[{index}]"
        self.evaluate(f"if (sources.currentSource !== {source}) {source}.activate(true)")
        eventually(
            lambda: self.evaluate(f"{source}.type === 'ibus' || keyboard.currentLayout?.id === {source}.id")
        )

    def active_source(self):
        return self.evaluate("sources.currentSource.id")

    def extension_state(self):
        return self.dbus(*SHELL, "org.gnome.Shell.Extensions", "GetExtensionInfo", "s", UUID)["state"]

    def set_extension(self, enabled):
        method, state = ("EnableExtension", 1) if enabled else ("DisableExtension", 2)
        self.dbus(*SHELL, "org.gnome.Shell.Extensions", method, "s", UUID)
        eventually(self.extension_state, state)

    def set_locked(self, locked):
        self.evaluate(f"Main.sessionMode.{'pushMode' if locked else 'popMode'}('unlock-dialog')")

    def idle_ms(self):
        return self.evaluate("global.backend.get_core_idle_monitor().get_idletime()")

    def modifiers(self):
        """The mask of keyboard modifiers and pointer buttons in effect."""
        return self.evaluate("global.get_pointer()[2]")
