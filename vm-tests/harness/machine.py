"""The QEMU guest that `scripts/vm start` has booted."""

import json
import os
import shlex
import socket
import subprocess
import tempfile
from pathlib import Path

from .client import Agent
from .guest import Peer

SCREEN = (1920, 1080)
TABLET_RANGE = 32767

# Runs inside the guest, and joins its own stdin and stdout to the guest agent.
VSOCK_RELAY = """
import os, select, socket
link = socket.socket(socket.AF_VSOCK)
link.connect((1, 2036))
while True:
    source = select.select([0, link.fileno()], [], [])[0][0]
    if not (data := os.read(source, 65536)):
        break
    link.sendall(data) if source == 0 else os.write(1, data)
"""


class Machine:
    def __init__(self, folder):
        self.folder = Path(folder)
        # One login for each user serves all commands: under emulation it takes ten seconds.
        shared = ["-oControlMaster=auto", "-oControlPersist=yes", f"-oControlPath={tempfile.mkdtemp()}/%r"]
        self.ssh = ["ssh", "-F", self.folder / "run/ssh_config", "-T", *shared]
        link = socket.socket(socket.AF_UNIX)
        # The whole path may be too long for a socket's.
        link.connect(f"/proc/self/fd/{os.open(self.folder / 'run', os.O_PATH)}/qmp")
        self.qmp = link.makefile("rw")
        self.qemu("qmp_capabilities")

    def run(self, script, user="agent", **options):
        command = [*self.ssh, "-l", user, "vm", script]
        return subprocess.run(command, capture_output=True, timeout=600, **options)

    def output(self, script, user="agent", **options):
        result = self.run(script, user, **options)
        assert result.returncode == 0, result
        return result.stdout.decode().strip()

    def as_root(self, script, **options):
        return self.output(script, "root", **options)

    def agent(self):
        return Agent(None, via=[*self.ssh, "vm"])

    def vsock_peer(self):
        command = [*self.ssh, "vm", shlex.join(["python3", "-c", VSOCK_RELAY])]
        relay = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return Peer(relay.stdout, relay.stdin)

    def shell_pid(self):
        return self.run("pgrep -xu agent gnome-shell").stdout.decode().strip()

    def qemu(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self.qmp, flush=True)
        while "return" not in (message := json.loads(self.qmp.readline())):
            assert "error" not in message, message

    def send(self, *events):
        self.qemu("input-send-event", events=[{"type": kind, "data": data} for kind, data in events])

    def press(self, *keys):
        """On the emulated keyboard."""
        for down, order in [(True, keys), (False, keys[::-1])]:
            for key in order:
                self.send(("key", {"down": down, "key": {"type": "qcode", "data": key}}))

    def point(self, *place):
        """With the emulated tablet."""
        axes = zip("xy", place, SCREEN, strict=True)
        self.send(*[("abs", {"axis": axis, "value": at * TABLET_RANGE // size}) for axis, at, size in axes])

    def click(self):
        for down in (True, False):
            self.send(("btn", {"down": down, "button": "left"}))
