"""The server's diagnostic log says what happened, and never holds the user's text."""

import base64
import os
import re

import pytest

from harness.client import Agent
from harness.desktop import Desktop

pytestmark = pytest.mark.once

MARKER = "zebra4711quux"
LOGGING = {"GNOME_AGENT_BRIDGE_LOG": "1"}


@pytest.fixture
def stderr(tmp_path):
    return tmp_path / "stderr"


def server(stderr, env, *flags):
    # Dependencies that read RUST_LOG would log whole messages.
    redirect = ["sh", "-c", 'exec "$@" 2>"$0"', str(stderr)]
    return Agent({**env, "RUST_LOG": "trace"}, *flags, via=redirect)


def calls_in(log):
    return re.findall(r"^\S+ call\{number=\d+ tool=(\w+)\}: ended outcome=(\w+) ms=\d+$", log, re.MULTILINE)


def pass_the_marker_around(agent):
    agent.call("type_text", text=MARKER)
    agent.call("clipboard_set", text=MARKER)
    assert agent.call("clipboard_get")["text"] == MARKER
    assert MARKER in agent.call("ui_tree")["outline"]
    agent.call("run", script=f'send("{MARKER}")')
    assert MARKER in agent.refusal("window_not_found", "screenshot", window=MARKER * 3)["message"]
    assert MARKER in agent.refusal("invalid_argument", "click", **{MARKER: 1})["message"]
    assert MARKER in agent.refusal("invalid_argument", MARKER)["message"]
    agent.close()


def test_the_log_has_each_call_and_none_of_its_text(desktop, editor, stderr):
    app = editor()
    pass_the_marker_around(server(stderr, {**desktop.env, **LOGGING}))
    log = stderr.read_text()
    assert app.text() == MARKER * 2
    assert calls_in(log) == [
        ("type_text", "ok"),
        ("clipboard_set", "ok"),
        ("clipboard_get", "ok"),
        ("ui_tree", "ok"),
        ("run", "ok"),
        ("screenshot", "window_not_found"),
        ("click", "invalid_argument"),
    ]
    for text in [MARKER, base64.b64encode(MARKER.encode()).decode()[:16], app.title]:
        assert text not in log
    ours = r"\S+ (started version=\S+ pid=\d+|call\{.*\}: (began|ended outcome=\w+ ms=\d+))"
    assert [line for line in log.splitlines() if not re.fullmatch(ours, line)] == []


@pytest.mark.parametrize("variables", [{}, {"GNOME_AGENT_BRIDGE_LOG": "0"}])
def test_stderr_is_empty_unless_the_log_is_switched_on(desktop, editor, stderr, variables):
    editor()
    pass_the_marker_around(server(stderr, {**desktop.env, **variables}))
    assert stderr.read_text() == ""


@pytest.mark.slow
def test_the_log_shows_connecting_and_reconnecting(desktop, stderr, tmp_path):
    link = tmp_path / "bus"
    agent = server(stderr, {**os.environ, **LOGGING}, "--bus", str(link))
    agent.refusal("no_session_bus", "list_monitors")
    with Desktop("--monitor", "640x480") as first:
        link.symlink_to(first.env["XDG_RUNTIME_DIR"] + "/bus")
        agent.call("list_monitors")
    link.unlink()
    link.symlink_to(desktop.env["XDG_RUNTIME_DIR"] + "/bus")
    agent.call("list_monitors")
    agent.close()
    events = re.findall(r"name=connect\}: ended outcome=(\w+)|(reconnecting)", stderr.read_text())
    assert ["".join(event) for event in events] == ["no_session_bus", "ok", "reconnecting", "ok"]


def test_a_cancelled_call_gets_its_last_line(desktop, stderr):
    agent = server(stderr, {**desktop.env, **LOGGING})
    request = agent.begin("wait", ms=30_000)
    agent.call("list_monitors")
    agent.notify("notifications/cancelled", requestId=request)
    agent.close()
    assert ("wait", "cancelled") in calls_in(stderr.read_text())
