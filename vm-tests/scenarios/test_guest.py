"""The guest protocol, on a Unix socket. The VM suite has it on vsock."""

import base64
import io
import json
import socket
import stat
import subprocess

import pytest
from PIL import Image

from harness.desktop import CTRL
from harness.guest import Peer
from harness.pixels import MAGENTA, stage_box
from harness.usage import megabytes
from harness.waiting import eventually

pytestmark = pytest.mark.once

MOST_CONNECTIONS = 32


class Service:
    def __init__(self, desktop, path, *flags):
        self.path = path
        command = ["gnome-agent-bridge", "guest", "--socket", path, *flags]
        self.process = subprocess.Popen(command, env=desktop.env, stderr=subprocess.PIPE)
        assert self.process.stderr.readline().startswith(b"listening on")

    def socket(self):
        link = socket.socket(socket.AF_UNIX)
        link.connect(str(self.path))
        link.settimeout(120)
        return link

    def connect(self):
        with self.socket() as link:
            return Peer(link.makefile("rb"), link.makefile("wb"))

    def close(self):
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def service(desktop, started, tmp_path):
    return lambda *flags: started(Service(desktop, tmp_path / "guest", *flags))


@pytest.fixture
def host(service):
    return service().connect()


def test_refs_hold_from_a_dump_to_actions_on_another_connection(agent, form, service):
    app, guest = form("gtk3"), service()
    nodes = guest.connect().dump()
    assert set(nodes["Save"]) == {"ref", "role", "title", "value", "states", "actions", "frame", "children"}
    assert nodes["Notes"]["value"] == "first line\nsecond line"

    host = guest.connect()
    for op in ("ax_action", "ax_press"):
        assert host.call(op, ref=nodes["Save"]["ref"])["clicked_via"] == "action:click"
    for title, value in [("Name", "Zoë"), ("Volume", 40), ("Wrap", True), ("Secret", "hunter2")]:
        host.call("ax_set_value", ref=nodes[title]["ref"], value=value)
    host.call("ax_focus", ref=nodes["Name"]["ref"])
    host.call("press_key", key="End")
    host.call("type_text", text="!")

    eventually(lambda: app.ask("fired"), ["Save", "Save"])
    eventually(lambda: [app.ask("values")[key] for key in ("name", "volume", "wrap")], ["Zoë!", 40, True])
    now = host.dump()
    assert [now[title]["value"] for title in ("Name", "Volume")] == ["Zoë!", 40]
    assert "hunter2" not in json.dumps(now)

    app.ask("remove_save")
    host.refusal("stale_ref", "ax_action", ref=nodes["Save"]["ref"])
    assert app.ask("fired") == ["Save", "Save"]


def test_frames_are_global_and_an_element_without_an_action_gives_its_own(agent, form, host):
    app = form("gtk4")
    host.call("move_window", arguments={"id": app.id, "x": 333, "y": 111})

    def error():
        x, y, width, height = host.dump()["Save"]["frame"].values()
        drawn = stage_box(agent.call("screenshot", max_width=1920), MAGENTA) or [0] * 4
        return [said - seen for said, seen in zip([x, y, x + width, y + height], drawn, strict=True)]

    eventually(error, pytest.approx([0] * 4, abs=2))
    notes = host.dump()["Notes"]
    refused = host.refusal("no_action", "ax_action", ref=notes["ref"])
    frame = refused["frame"]
    assert frame == notes["frame"] and refused["error"]["details"]["input_sent"] is False
    host.call("click", x=frame["x"] + frame["width"] - 20, y=frame["y"] + 5)
    host.call("type_text", text="!")
    eventually(lambda: app.ask("values")["notes"], "first line!\nsecond line")
    assert host.call("ax_dump", max_nodes=2)["truncated"]


def test_a_number_given_for_text_is_typed_as_it_was_written(agent, form, host):
    app = form()
    host.write(
        b'{"id":1.50,"op":"ax_set_value","ref":"%b","value":12.50}' % host.dump()["Name"]["ref"].encode()
    )
    assert host.read()["id"] == 1.5 and app.ask("values")["name"] == "12.50"


def test_a_picture_comes_with_its_reply(agent, canvas, host):
    app = canvas()

    def middle():
        image = host.call("screenshot", window=str(app.id))["image"]
        return Image.open(io.BytesIO(base64.b64decode(image["base64"]))).convert("RGB").getpixel((200, 150))

    eventually(middle, (255, 0, 0))


def test_the_policy_holds(agent, form, service):
    app = form()
    host = service("--mode", "read-only").connect()
    ref = host.dump()["Save"]["ref"]
    for op, fields in [("ax_action", {}), ("ax_focus", {}), ("ax_set_value", {"value": "a"})]:
        host.refusal("read_only", op, ref=ref, **fields)
    host.refusal("read_only", "press_key", key="space")
    assert app.ask("fired") == []


def test_a_denied_tool_is_denied_under_its_other_name(agent, desktop, host):
    desktop.configure("denied-tools", ["ui_tree", "click_element"])
    host.refusal("tool_denied", "ax_dump")
    host.refusal("tool_denied", "ax_press", ref="e1")


def test_a_bad_line_gets_an_error_and_the_next_one_works(agent, host):
    for line, words in [
        (b"hello", "not JSON"),
        (b'{"op":"\xff"}', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1]", "not an object"),
        (b'{"id":null}', "op is missing"),
        (b'{"op":"ax_dmup"}', "ax_dump"),
        (b'{"op":"click","x":NaN,"y":1}', "x"),
        (b'{"op":"ax_set_value","ref":"e1"}', "value is missing"),
        (b'{"op":"ping","pad":"' + b"x" * (40 << 20) + b'"}', "is over"),
    ]:
        host.write(line)
        reply = host.read()
        assert (reply["ok"], reply["error"]["category"]) == (False, "validation")
        assert words in reply["error"]["message"] + reply["error"]["details"]["hint"]
        host.write(b"\r")
        assert host.call("ping")["ready"]


def test_a_peer_that_has_stopped_sending_gets_its_replies(agent, service):
    with service().socket() as link:
        link.sendall(b'{"id":"a","op":"wait","ms":200}\n{"id":"b","op":"ping"}')
        link.shutdown(socket.SHUT_WR)
        replies = [json.loads(line) for line in link.makefile()]
    assert [(reply["id"], reply["ok"]) for reply in replies] == [("a", True), ("b", True)]


def test_a_peer_that_never_reads_pins_one_reply(agent, canvas, service):
    canvas(0, 100, 900, 800).ask("noise")
    guest = service()
    with guest.socket() as unread:
        unread.sendall(b'{"op":"screenshot","crop":"0,100,900,800","format":"png"}\n' * 200)
        other = guest.connect()
        # Each of these takes as long as one of the 200 would.
        for _ in range(40):
            other.call("screenshot", crop="0,100,900,800", format="png")
        assert megabytes(guest.process.pid, "VmHWM") < 80


def test_what_a_peer_holds_ends_with_it(agent, desktop, canvas, service):
    canvas()
    guest = service("--deadline-ms", "600000")
    for request in [
        {"op": "press_key", "key": "ctrl", "pressed": True},
        {"op": "run", "script": "hold(ctrl), wait(60s), wait(60s)"},
    ]:
        host = guest.connect()
        host.write(json.dumps(request).encode())
        eventually(desktop.modifiers, CTRL)
        host.close()
        eventually(desktop.modifiers, 0)
        assert "queue" not in agent.call("pointer_move", x=5, y=5)


def test_connections_are_bounded(agent, service):
    guest = service()
    hosts = [guest.connect() for _ in range(MOST_CONNECTIONS)]
    assert guest.connect().read()["error"]["code"] == "busy"
    assert all(host.call("ping")["ready"] for host in hosts)
    hosts.pop().close()

    def is_served():
        with guest.socket() as link:
            link.shutdown(socket.SHUT_WR)
            return link.recv(100) == b""

    eventually(is_served)


def test_the_socket_is_private_and_takes_no_file_s_place(agent, desktop, service, tmp_path):
    guest = service()
    assert stat.S_IMODE(guest.path.stat().st_mode) == 0o600
    (tmp_path / "notes").write_text("mine")
    for path in (guest.path, tmp_path / "notes"):
        assert b"cannot_listen" in desktop.run("gnome-agent-bridge", "guest", "--socket", path).stderr
    assert (tmp_path / "notes").read_text() == "mine"

    (tmp_path / "info").write_text("[Application]\nname=org.example.App\n")
    sandbox = ["bwrap", "--ro-bind", "/usr", "/usr", "--bind", tmp_path, "/shared"]
    sandbox += ["--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64"]
    sandbox += ["--ro-bind", tmp_path / "info", "/.flatpak-info", "/usr/bin/python3", "-c"]
    client = (
        "import socket; s = socket.socket(socket.AF_UNIX); s.connect('/shared/guest'); print(s.recv(999))"
    )
    assert b"flatpak:org.example.App" in desktop.output(*sandbox, client)

    guest.process.kill()
    guest.process.wait()
    successor = service()
    assert successor.connect().call("ping")["ready"]
    successor.close()
    assert not guest.path.exists()
