"""The audit log says who did what, and never with what."""

import json
import stat

import pytest

from harness.doors import API2
from harness.waiting import eventually

pytestmark = pytest.mark.once


def test_calls_are_logged_with_lengths_and_no_content(desktop, agent, form, other_agent):
    app, log = form(), desktop.home / ".local/state/gnome-agent-bridge/audit.jsonl"
    agent.call("set_value", name="Name", text="hunter2é")
    agent.call("type_text", text="hunter3", name="Notes")
    agent.call("clipboard_set", text="hunter4")
    agent.call("clipboard_get")
    agent.call("screenshot", window=app.id)
    agent.refusal("unknown_key", "press_key", key="hunter5")
    other_agent("--mode", "read-only").refusal("read_only", "click")
    desktop.dbus(*API2, "TypeText", "ssu", "hunter66", "", 0)

    def last_lines():
        return [json.loads(line) for line in log.read_text().split("\n")[-9:-1]]

    eventually(
        lambda: [[line.get(key) for key in ("tool", "outcome", "window", "length")] for line in last_lines()],
        [
            ["set_value", "ok", app.id, 8],
            ["type_text", "ok", app.id, 7],
            ["clipboard_set", "ok", None, 7],
            ["clipboard_get", "ok", None, 7],
            ["screenshot", "ok", app.id, None],
            ["press_key", "unknown_key", None, None],
            ["click", "read_only", None, None],
            ["type_text", "ok", app.id, 8],
        ],
    )
    first = last_lines()[0]
    assert (first["v"], first["client"], first["program"], first["pid"]) == (
        1,
        "scenarios",
        "gnome-agent-bridge",
        agent.process.pid,
    )
    assert "hunter" not in log.read_text() + desktop.log.read_text(errors="replace")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (log, log.parent)] == [0o600, 0o700]
