"""Mutter shows an X11 window only once a helper process has made its title bar."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import pytest

from harness.desktop import FIXTURES
from harness.waiting import eventually

TITLE = "Bare"
WINDOW = f"global.display.list_all_windows().find(window => window.title === '{TITLE}')"
FRAME_CLOCK = "new imports.gi.Clutter.Timeline({actor: global.stage, duration: 1}).frame_clock"


@pytest.fixture
def tell_app(desktop, agent):
    command = [sys.executable, FIXTURES / "bare_x11.py", TITLE]
    with subprocess.Popen(command, env=desktop.env, stdin=subprocess.PIPE, text=True) as app:
        yield lambda *command: print(json.dumps(command), file=app.stdin, flush=True)


@contextlib.contextmanager
def no_title_bars(desktop):
    (helper,) = desktop.processes("mutter-x11-fram")
    os.kill(helper, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(helper, signal.SIGCONT)


@contextlib.contextmanager
def no_frames(desktop):
    desktop.evaluate(f"{FRAME_CLOCK}.inhibit()")
    try:
        yield
    finally:
        desktop.evaluate(f"{FRAME_CLOCK}.uninhibit()")


def await_state(desktop, name, value):
    eventually(lambda: desktop.evaluate(f"{WINDOW}?.{name}"), value)


def assert_is_not_offered(agent):
    assert agent.windows() == []
    agent.refusal("window_not_found", "focus_window", title=TITLE)


def assert_takes_the_focus(desktop, agent):
    assert agent.call("focus_window", id=agent.window(TITLE)["id"])["verified"]
    assert desktop.evaluate("global.display.focus_window.title") == TITLE


def test_a_window_is_not_offered_before_it_has_one(desktop, agent, tell_app):
    with no_title_bars(desktop):
        tell_app("map")
        await_state(desktop, "title", TITLE)
        assert_is_not_offered(agent)
    assert_takes_the_focus(desktop, agent)


def test_nor_is_a_window_that_was_mapped_before_mutter_knew_it(desktop, agent, tell_app):
    with no_title_bars(desktop):
        with no_frames(desktop):
            tell_app("map_unasked")
            await_state(desktop, "mapped", True)
            assert_is_not_offered(agent)
        await_state(desktop, "mapped", False)
        assert_is_not_offered(agent)
    assert_takes_the_focus(desktop, agent)


def test_such_a_window_is_offered_if_it_wants_none(desktop, agent, tell_app):
    with no_title_bars(desktop):
        tell_app("title_bar", False)
        tell_app("map_unasked")
        assert_takes_the_focus(desktop, agent)


def test_a_window_stays_listed_while_it_gets_one_later(desktop, agent, tell_app):
    tell_app("title_bar", False)
    tell_app("map")
    listed = agent.window(TITLE)["id"]
    with no_title_bars(desktop):
        tell_app("title_bar", True)
        await_state(desktop, "get_compositor_private().mapped", False)
        assert [window["id"] for window in agent.windows()] == [listed]
    await_state(desktop, "mapped", True)
    assert_takes_the_focus(desktop, agent)
