"""A caller on the bus that never reads its replies pins a bounded amount of memory."""

import contextlib
import json
import os
import socket

import pytest
from gi.repository import Gio

from harness.doors import API3, V
from harness.waiting import eventually

pytestmark = pytest.mark.once

BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")


class DeafCaller:
    """Sends calls, and reads nothing after the handshake."""

    def __init__(self, desktop):
        self.socket, self.serial = socket.socket(socket.AF_UNIX), 0
        self.socket.connect(f"{desktop.env['XDG_RUNTIME_DIR']}/bus")
        for line in (f"\0AUTH EXTERNAL {str(os.getuid()).encode().hex()}", "NEGOTIATE_UNIX_FD"):
            self.socket.sendall(f"{line}\r\n".encode())
            self.socket.recv(1024)
        self.socket.sendall(b"BEGIN\r\n")
        self.send(*BUS, "Hello", "")

    def send(self, name, path, interface, method, signature, *arguments):
        message = Gio.DBusMessage.new_method_call(name, path, interface, method)
        self.serial += 1
        message.set_serial(self.serial)
        message.set_body(V(f"({signature})", arguments))
        self.socket.sendall(message.to_blob(Gio.DBusCapabilityFlags.NONE))

    def close(self):
        self.socket.close()


def outcomes(desktop, tool):
    """Of this process's own calls."""
    log = (desktop.home / ".local/state/gnome-agent-bridge/audit.jsonl").read_text()
    lines = map(json.loads, log.split("\n")[:-1])
    return [line["outcome"] for line in lines if (line.get("pid"), line.get("tool")) == (os.getpid(), tool)]


@pytest.mark.parametrize(
    ("tool", "megabytes", "method"),
    [
        ("screenshot", 8, ("CaptureArea", "(iiii)b", (0, 0, 1920, 1080), False)),
        ("clipboard_get", 16, ("ReadClipboard", "ss", "clipboard", "application/x-large")),
    ],
)
@pytest.mark.slow_for("clipboard_get")
def test_it_is_refused_before_long_and_others_are_served(desktop, agent, tmp_path, tool, megabytes, method):
    (tmp_path / "large").write_bytes(bytes(16 << 20))
    agent.call("clipboard_set", path=str(tmp_path / "large"), mime_type="application/x-large")
    earlier = len(outcomes(desktop, tool))
    with contextlib.closing(DeafCaller(desktop)) as caller:
        for _ in range(60):
            caller.send(*API3, *method)
        eventually(lambda: len(outcomes(desktop, tool)), earlier + 60)
        served = outcomes(desktop, tool)[earlier:].count("ok")
        assert 0 < served * megabytes <= 180

        # A caller that reads may have as much as it likes.
        for _ in range(served + 3):
            agent.call(
                tool,
                **{"include_cursor": True} if tool == "screenshot" else {"save_path": str(tmp_path / f"{_}")},
            )
    agent.call("clipboard_set", clear=True)
