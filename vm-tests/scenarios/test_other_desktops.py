"""Named desktops, a throwaway one, and one behind ssh."""

import json
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.client import Agent
from harness.desktop import SHIFT, processes_of
from harness.waiting import eventually

pytestmark = pytest.mark.once

SMALL = ("--monitor", "800x600")


def bridge(env, *words):
    done = subprocess.run(["gnome-agent-bridge", "--json", *words], env=env, capture_output=True, timeout=180)
    envelope = json.loads(done.stdout)
    assert done.returncode == (envelope["status"] == "error")
    return envelope.get("data") or envelope["error"]


@pytest.fixture
def env(tmp_path):
    env = {**os.environ, "HOME": str(tmp_path), "GSK_RENDERER": "cairo"}
    yield env
    for desktop in bridge(env, "desktop", "list")["desktops"]:
        bridge(env, "desktop", "stop", desktop["name"])


@pytest.mark.slow
def test_four_run_side_by_side_without_seeing_each_other(env, desktop):
    names = ["a", "b", "c", "d"]
    with ThreadPoolExecutor() as pool:
        started = list(pool.map(lambda name: bridge(env, "desktop", "start", name, *SMALL), names))
    assert [(it["name"], it["state"]) for it in bridge(env, "desktop", "list")["desktops"]] == [
        (name, "running") for name in names
    ]
    assert bridge(env, "desktop", "start", "a")["code"] == "desktop_exists"
    for name in names:
        bridge(env, "--desktop", name, "clipboard_set", "--text", name)
    bridge(env, "launch_app", "--app", "Calculator", "--desktop", "b")
    assert [bridge(env, "--desktop", name, "list_windows")["count"] for name in names] == [0, 1, 0, 0]
    paste = ["desktop", "run", "--", "wl-paste", "-n"]
    assert [
        subprocess.check_output(["gnome-agent-bridge", "--desktop", name, *paste], env=env, text=True)
        for name in names
    ] == names

    folders = [Path(it["home"]).parent for it in started]
    assert bridge(env, "desktop", "stop", "a") == {"stopped": "a"}
    assert processes_of(folders[0]) == [] and not folders[0].exists()
    os.kill(started[1]["pid"], signal.SIGKILL)
    eventually(lambda: [it["name"] for it in bridge(env, "desktop", "list")["desktops"]], ["c", "d"])
    assert processes_of(folders[1]) == []
    # With a desktop in its environment, which it must not fall back to.
    assert (
        bridge({**desktop.env, "HOME": env["HOME"]}, "--desktop", "a", "list_windows")["code"]
        == "desktop_not_found"
    )


def test_a_desktop_that_cannot_start_says_why(env):
    assert bridge(env, "desktop", "start", "../x")["code"] == "invalid_argument"
    assert (
        "/nowhere" in bridge(env, "desktop", "start", "x", "--extension", "/nowhere")["details"]["notes"][0]
    )
    assert bridge(env, "desktop", "list")["count"] == 0


@pytest.mark.slow
def test_headless_serves_mcp_on_a_desktop_that_ends_with_it(desktop):
    before = set(Path("/tmp").glob("agent-bridge-desktop-*"))
    agent = Agent({**desktop.env, "GNOME_AGENT_BRIDGE_DENY": "click"}, "--headless", "--deny", "drag")
    agent.call("launch_app", app="Calculator")
    assert desktop.evaluate("global.get_window_actors().length") == 0
    assert agent.call("bridge_status")["policy"]["denied_tools"] == ["click", "drag"]
    (folder,) = set(Path("/tmp").glob("agent-bridge-desktop-*")) - before
    assert agent.close() == 0 and processes_of(folder) == [] and not folder.exists()


@pytest.fixture
def ssh_host(desktop, tmp_path):
    """The name of an sshd of our own on loopback, whose sessions are on the shared desktop."""
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "sshd").write_text(f"""ListenAddress 127.0.0.1:{port}
        HostKey {tmp_path}/host
        AuthorizedKeysFile {tmp_path}/user.pub
        StrictModes no
        PidFile none
        SetEnv PATH={os.environ["PATH"]} XDG_RUNTIME_DIR={desktop.env["XDG_RUNTIME_DIR"]}""")
    # ssh goes by the account's home, which in a root is a throwaway one.
    config = Path("/home/agent/.ssh")
    config.mkdir(mode=0o700)
    (config / "known_hosts").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (config / "config").write_text(
        f"Host box\nHostName 127.0.0.1\nPort {port}\nIdentityFile {tmp_path}/user\n"
    )
    # The account has no password, and sshd would take it for locked.
    hide = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--ro-bind", "/dev/null", "/etc/shadow"]
    with subprocess.Popen(
        [*hide, "/usr/sbin/sshd", "-De", "-f", tmp_path / "sshd"], stderr=subprocess.PIPE
    ) as sshd:
        assert b"listening" in sshd.stderr.readline()
        yield "box"
        sshd.terminate()
    shutil.rmtree(config)


def test_remote_passes_commands_and_mcp_through_ssh(desktop, editor, ssh_host, env):
    app, text = editor(), 'it\'s $(id) `id` "é" \\ ; --remote\n'
    assert bridge(env, "--remote", ssh_host, "type_text", "--text", text)["typed"] == len(text)
    bridge(env, "type_text", "--text", "--remote", "--remote", ssh_host)
    assert app.text() == text + "--remote"
    assert (
        bridge({**env, "GNOME_AGENT_BRIDGE_MODE": "read-only"}, f"--remote={ssh_host}", "click")["code"]
        == "read_only"
    )
    assert bridge(env, "--remote", "ssh://127.0.0.1:1", "list_windows")["code"] == "remote_failed"

    agent = Agent(env, "--remote", ssh_host)
    assert agent.call("screenshot")["picture"].size == (1456, 819)
    agent.call("press_key", key="shift", pressed=True)
    assert desktop.modifiers() == SHIFT and agent.close() == 0
    eventually(desktop.modifiers, 0)
