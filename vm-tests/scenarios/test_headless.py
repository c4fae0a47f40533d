"""An MCP server with a desktop of its own."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.client import Agent
from harness.desktop import processes_of
from harness.waiting import eventually

pytestmark = pytest.mark.once


class HeldShell:
    """An environment whose gnome-shell does not start until it is told what to do."""

    def __init__(self, place):
        self.note, self.order = place / "folder", place / "order"
        os.mkfifo(self.order)
        script = place / "gnome-shell"
        script.write_text(
            f'#!/bin/sh\necho "$GNOME_AGENT_BRIDGE_DESKTOP" >{self.note}\n'
            f'read -r order <{self.order}\neval "$order"\n'
        )
        script.chmod(0o700)
        self.env = {**os.environ, "PATH": f"{place}:{os.environ['PATH']}"}

    def folder(self):
        return Path(eventually(lambda: self.note.exists() and self.note.read_text().strip()))

    def start(self):
        self.order.write_text(f'exec {shutil.which("gnome-shell")} "$@"\n')

    def fail(self):
        self.order.write_text("echo no screen here; exit 1\n")


@pytest.fixture
def shell(tmp_path):
    return HeldShell(tmp_path)


def is_gone(folder):
    return processes_of(folder) == [] and not folder.exists()


def test_tools_are_listed_before_the_desktop_is_up_and_calls_wait_for_it(shell):
    agent = Agent(shell.env, "--headless")
    calls = [agent.begin("clipboard_set", text=str(number)) for number in range(12)]
    assert agent.request("tools/list")["result"]["tools"] and agent.unclaimed == {}
    shell.start()
    assert [agent.outcome(call)[1] for call in calls] == [None] * 12
    assert agent.call("clipboard_get")["text"] == "11"
    agent.process.kill()
    eventually(lambda: is_gone(shell.folder()))


def test_calls_fail_with_the_reason_that_the_desktop_did_not_start(shell):
    agent = Agent(shell.env, "--headless")
    shell.fail()
    for _ in range(2):
        error = agent.refusal("desktop_failed", "list_windows")
        assert "GNOME Shell exited" in error["message"] and "no screen here" in error["details"]["notes"]
    assert agent.close() == 1 and is_gone(shell.folder())


@pytest.mark.parametrize("ending", ["input", "signal", "group"])
def test_a_server_that_ends_while_its_desktop_starts_leaves_nothing(shell, ending):
    agent = Agent(shell.env, "--headless", via=["setsid"])
    folder = shell.folder()
    if ending == "input":
        assert agent.close() == 0
    elif ending == "signal":
        agent.begin("list_windows")
        agent.request("ping")
        agent.process.terminate()
        assert agent.process.wait(60) == 128 + signal.SIGTERM
    else:
        os.killpg(agent.process.pid, signal.SIGKILL)
        eventually(lambda: is_gone(folder))
    assert is_gone(folder)


@pytest.mark.slow
def test_a_read_that_is_piped_in_gets_its_reply():
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_windows"}}
    output = subprocess.check_output(["gnome-agent-bridge", "--headless"], input=json.dumps(request).encode())
    assert json.loads(json.loads(output)["result"]["content"][0]["text"])["count"] == 0


@pytest.mark.slow
def test_a_command_takes_the_flag_after_it_and_keeps_text_that_looks_like_it(tmp_path):
    macro = tmp_path / "--headless"
    macro.write_text('{"tool":"clipboard_set","arguments":{"text":"${a}"}}\n{"tool":"clipboard_get"}')
    words = ["gnome-agent-bridge", "replay", "--param", "a=--headless", "--headless", "--", "--headless"]
    assert "text=--headless" in subprocess.check_output(words, cwd=tmp_path, text=True)
