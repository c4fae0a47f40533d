"""The user's limits hold in the background, and an agent that is cut off leaves its app as it found it."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.apps import Fixture
from harness.beside import Undisturbed
from harness.client import Agent
from harness.desktop import FIXTURES, HOOKED_EXTENSION, HOOKS, Desktop
from harness.doors import expect_closed
from harness.pixels import RED
from harness.waiting import eventually

POPUPS = (
    "global.display.list_all_windows().filter(it => it.window_type >= Meta.WindowType.DROPDOWN_MENU).length"
)
PICKERS = ("org.gnome.Shell", "/org/gnome/Shell/Screenshot", "org.gnome.Shell.Screenshot")


@pytest.mark.parametrize("limit", ["stop", "lock", "mode"])
@pytest.mark.slow_for("lock", "mode")
def test_every_tool_is_refused(desktop, agent, form, users_editor, tmp_path, limit):
    app, _ = form(), users_editor()
    before = app.ask("values")
    desktop.configure("background", True)
    agent.call("focus_window", id=app.id)
    match limit:
        case "stop":
            agent.call("set_automation", enabled=False)
            expect_closed(desktop, app.id, tmp_path, {"act"}, "automation_disabled")
            agent.call("set_automation", enabled=True)
        case "lock":
            desktop.set_locked(True)
            expect_closed(desktop, app.id, tmp_path, {"act", "read", "sensitive"}, "session_locked")
            desktop.set_locked(False)
        case "mode":
            desktop.configure("mode", "read-only")
            expect_closed(desktop, app.id, tmp_path, {"act", "sensitive"}, "read_only")
    assert app.ask("values") == before


def open_menu_and_hold_shift(desktop, agent, app):
    agent.call("click_element", window=app.id, name="Note", button="right")
    agent.call("press_key", key="shift", pressed=True)
    assert desktop.evaluate(POPUPS) == 1


def expect_app_as_found(desktop, app):
    eventually(lambda: desktop.evaluate(POPUPS), 0)
    eventually(lambda: app.ask("active"), False)
    assert desktop.evaluate("global.get_window_actors().some(it => it.has_mapped_clones())") is False


@pytest.mark.parametrize("end", ["stop", "lock", "disable", "exit", "denial"])
def test_an_agent_that_is_cut_off_leaves_nothing_behind(
    desktop, agent, background, beside, users_editor, human, end
):
    app, _ = beside("gtk3"), users_editor()
    open_menu_and_hold_shift(desktop, background, app)
    match end:
        case "stop":
            human.press_stop()
        case "lock":
            desktop.set_locked(True)
            desktop.set_locked(False)
        case "disable":
            desktop.set_extension(False)
            desktop.set_extension(True)
        case "exit":
            background.process.kill()
        case "denial":
            desktop.configure("denied-apps", ["beside-gtk3"])
            background.refusal("app_denied", "type_text", text="a")
    expect_app_as_found(desktop, app)
    assert agent.plugin()["held"] == 0
    desktop.evaluate("Main.activateWindow(global.get_window_actors()[0].meta_window)")
    eventually(lambda: app.ask("active"))
    human.type("a")
    eventually(lambda: app.ask("got").get("Note"), "a")


@pytest.mark.slow
def test_a_panic_leaves_nothing_behind():
    with Desktop("--extension", HOOKED_EXTENSION) as desktop:
        front, background = Agent(desktop.env), Agent(desktop.env, "--background")
        app, users = (Fixture(desktop, front, script, "3") for script in ("beside.py", "editor.py"))
        open_menu_and_hold_shift(desktop, background, app)
        desktop.bus.call(*HOOKS, "PanicOnBusThread", None, None, 0, -1, None, None)
        expect_app_as_found(desktop, app)
        assert len(desktop.new_trouble()) == 1
        for started in (app, users, front, background):
            started.close()


@pytest.mark.parametrize("toolkit", ["gtk3", "gtk4", "qt"])
@pytest.mark.parametrize("busy_with", ["menu", "drag"])
def test_an_app_may_be_killed_in_the_middle(
    desktop, background, beside, users_editor, human, toolkit, busy_with
):
    app, users = beside(toolkit), users_editor()
    with Undisturbed(desktop):
        background.call(
            "run",
            window=str(app.id),
            steps=[{"tool": "type_text", "arguments": {"name": "Note", "text": "é世"}}],
        )
        background.call("run", script="ctrl+a, ctrl+c")
        if busy_with == "menu":
            open_menu_and_hold_shift(desktop, background, app)
        else:
            background.call("pointer_move", name="Parcel")
            background.call("pointer_button", button="left", pressed=True)
            for name in ("Ask", "Basket"):
                background.call("pointer_move", name=name)
        app.close()
        eventually(lambda: [window["id"] for window in background.windows()], [users.id])
        background.refusal("needs_foreground", "type_text", text="b")
        human.type("a")
    eventually(users.text, "a")


def test_the_user_is_asked_and_the_log_has_the_call(desktop, other_agent, editor, users_editor, human):
    app, _, asking = editor(), users_editor(), other_agent("--background", "--mode", "confirm")
    for text, answer in [("a", "No"), ("b", "Allow Once")]:
        request = asking.begin("type_text", window=app.id, text=text)
        human.answer(answer)
        asking.outcome(request)
    assert app.text() == "b"
    log = desktop.home / ".local/state/gnome-agent-bridge/audit.jsonl"

    def last_outcomes():
        lines = [json.loads(line) for line in log.read_text().splitlines()]
        return [line["outcome"] for line in lines if line.get("tool") == "type_text"][-2:]

    eventually(last_outcomes, ["consent_refused", "ok"])


def test_a_password_prompt_holds_the_background_too(desktop, background, editor, users_editor, human):
    app, _ = editor(), users_editor()
    background.call("focus_window", id=app.id)
    with subprocess.Popen([sys.executable, FIXTURES / "keyring_prompt.py"], env=desktop.env) as asker:
        try:
            eventually(human.shell_is_modal)
            background.refusal("prompt_open", "type_text", text="a")
        finally:
            asker.kill()
    eventually(human.shell_is_modal, False)
    assert app.text() == ""


@pytest.mark.parametrize("source", ["flag", "setting"])
@pytest.mark.parametrize("route", [[], ["--background"]], ids=["front", "behind"])
def test_with_allowed_apps_every_other_is_denied(
    desktop, other_agent, beside, canvas, tmp_path, source, route
):
    allowed, other = beside(), canvas()
    if source == "setting":
        desktop.configure("allowed-apps", ["Beside-GTK4"])
    limited = other_agent(*route, *(["--allowed-apps", "x,Beside-GTK4"] if source == "flag" else []))
    assert {window["id"]: window["title"] for window in limited.windows()} == {
        allowed.id: allowed.title,
        other.id: "",
    }
    assert limited.call("screenshot", max_width=1920)["picture"].getpixel((300, 300)) != RED
    for tool, arguments in [
        ("click", {"window": other.id, "x": 300, "y": 300}),
        ("type_text", {"window": other.id, "text": "a"}),
        ("screenshot", {"window": other.id}),
        ("ui_tree", {"window": other.id}),
        ("window_action", {"window": other.id, "action": "close"}),
        ("launch_app", {"app": "Calculator"}),
        ("record_start", {"path": str(tmp_path / "video")}),
    ]:
        limited.refusal("app_denied", tool, **arguments)
    limited.call("click_element", window=allowed.id, name="Ask")
    limited.call("type_text", window="Question", text="yes\n")
    assert allowed.ask("got")["Answer"] == "yes" and other.events("press") == []


@pytest.mark.x11
def test_it_is_offered_only_where_it_works(desktop, agent, background, editor):
    app, _ = editor(), editor()
    assert ("background" in agent.plugin()["capabilities"]) != desktop.x11
    error = background.attempt("type_text", window=app.id, text="a")[1]
    assert (error or {}).get("code") == ("needs_foreground" if desktop.x11 else None)
    background.call("type_text", window=app.id, text="b", foreground=True)
    assert app.text() == ("b" if desktop.x11 else "ab")


@pytest.mark.parametrize("asker", ["agent", "user"])
@pytest.mark.parametrize("method, portal_s_delay", [("PickColor", 0), ("SelectArea", 0), ("PickColor", 6)])
def test_only_the_user_gets_a_picker(
    desktop, form, background, users_editor, human, method, portal_s_delay, asker
):
    app, users = form(), users_editor()
    background.call("focus_window", id=app.id)
    background.call("press_key", key="Tab")
    if asker == "user":
        human.press("end")
    human.type("ab")
    if asker == "user":
        # An app asks only once it has got the user's command.
        eventually(users.text, "ab")
    time.sleep(portal_s_delay)
    with ThreadPoolExecutor(1) as thread:
        picked = thread.submit(desktop.dbus, *PICKERS, method)
        if asker == "user":
            eventually(human.shell_is_modal)
            background.call("press_key", key="Tab")
            assert human.shell_is_modal()
            human.press("esc")
        assert "cancelled" in str(picked.exception(timeout=10))
    human.type("c")
    eventually(users.text, "abc")


@pytest.mark.parametrize("scroller", ["user", "plugin"])
@pytest.mark.slow_for("plugin")
def test_a_scroll_does_not_make_a_picker_the_users(desktop, form, background, users_editor, human, scroller):
    app, users = form(), users_editor()
    background.call("focus_window", id=app.id)
    if scroller == "user":
        human.scroll()
    else:
        # After this long without input, the next action comes with an empty scroll to keep the screen awake.
        eventually(lambda: desktop.idle_ms() > 20_000)
    background.call("press_key", key="Tab")
    eventually(lambda: desktop.idle_ms() < 5_000)
    with ThreadPoolExecutor(1) as thread:
        picked = thread.submit(desktop.dbus, *PICKERS, "PickColor")
        eventually(lambda: picked.done() or human.shell_is_modal())
        has_opened = human.shell_is_modal()
        human.press("esc")
    assert not has_opened
    assert "cancelled" in str(picked.exception())
    human.type("a")
    eventually(users.text, "a")
