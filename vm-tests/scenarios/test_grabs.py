"""Keys go to the window that was named or nowhere, whatever another app has grabbed."""

import pytest

from harness.waiting import eventually

pytestmark = pytest.mark.unobserved
X11 = {"GDK_BACKEND": "x11"}


def open_menu(agent, app):
    app.ask("add_menu")
    agent.call("click", x=300, y=300, button="right")
    eventually(lambda: len(agent.windows(include_popups=True)) > len(agent.windows()))
    app.ask("forget")


@pytest.mark.parametrize("kind", ["gtk4", pytest.param("xwayland", marks=pytest.mark.x11)])
def test_another_app_s_menu_gets_no_key(agent, editor, canvas, kind):
    target = editor(kind)
    bystander = canvas(env=X11 if kind == "xwayland" else None)
    open_menu(agent, bystander)
    for tool, arguments in [("type_text", {"text": "i\n"}), ("press_key", {"key": "Down"})]:
        refusal = agent.refusal("focus_moved", tool, window=target.id, **arguments)
        assert f"window {bystander.id} has a menu open" in refusal["message"]
    assert (target.text(), bystander.ask("menu_keys")) == ("", 0)

    agent.call("press_key", key="Escape", window=bystander.id)
    eventually(lambda: len(agent.windows(include_popups=True)), 2)
    agent.call("type_text", text="now", window=target.id)
    eventually(target.text, "now")
    assert bystander.ask("menu_keys") == 1


def test_focusing_does_not_hide_that_a_menu_has_the_keys(desktop, agent, editor, canvas):
    target, bystander = editor(), canvas()
    open_menu(agent, bystander)
    focused = agent.call("focus_window", id=target.id)
    assert not focused["verified"] and "menu open" in focused["note"]
    desktop.configure("denied-apps", [agent.window(bystander.title)["wm_class"]])
    agent.refusal("app_denied", "press_key", key="Down")
    assert (target.text(), bystander.ask("menu_keys")) == ("", 0)
    bystander.close()


@pytest.mark.x11
def test_an_x11_grab_without_a_menu_keeps_its_own_keys_and_takes_no_others(agent, editor, canvas):
    target, grabber = editor("xwayland"), canvas(env=X11)
    assert grabber.ask("grab_keyboard")
    for _ in range(2):
        agent.refusal("focus_moved", "type_text", text="x", window=target.id)
    agent.call("type_text", text="a", window=grabber.id)
    assert (target.text(), grabber.events("key")) == ("", [["a", []]])


def test_a_window_that_takes_the_focus_in_mid_text_gets_none_of_it(agent, editor):
    app = editor()
    for length in (100, 700, 1500):
        app.ask("set_text", "")
        app.ask("open_other_window_at", length, False)
        agent.refusal("focus_moved", "type_text", text="abc " * 20_000, method="keysyms", window=app.id)
        assert app.ask("other_text") == ""
        app.ask("close_other_window")


@pytest.mark.x11
def test_qt_on_x11_takes_input(agent, editor):
    app = editor("qt-xwayland")
    assert "notes" not in agent.call("type_text", text="hello")
    agent.call("click_element", name="Save", count=2)
    eventually(app.text, "hello!!")
