"""No action of ours deadlocks a GTK 3 app whose handler runs a dialog."""

import pytest

from harness.waiting import eventually

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    ("handler", "command"),
    [
        ("button", ["click_element", "--name", "Ask"]),
        ("button", ["click_element", "--name", "Ask", "--action", "click"]),
        ("text", ["set_value", "--name", "Name", "--text", "x"]),
        ("number", ["set_value", "--name", "Amount", "--text", "4"]),
        ("select", ["set_value", "--name", "Size", "--text", "Large"]),
    ],
)
def test_the_app_goes_on_after_a_key_in_its_dialog(desktop, agent, form, handler, command):
    app = form("gtk3", "asker.py")
    # From the command line, so that the server has exited while the dialog is open.
    desktop.output("gnome-agent-bridge", *command, "--window", str(app.id))
    agent.call("press_key", key="Escape", window=agent.window("Question")["id"])
    eventually(lambda: [window["id"] for window in agent.windows()], [app.id])
    assert app.ask("fired") == [handler]


@pytest.mark.slow
def test_requests_do_not_use_up_the_app_s_descriptors(desktop, agent, form):
    app = form("gtk3")

    def descriptors_after(rounds):
        for number in range(rounds):
            desktop.output("gnome-agent-bridge", "set_value", "--name", "Name", "--text", str(number))
            agent.call("click_element", name="Save", action="click")
        return len(app.descriptors())

    assert descriptors_after(5) == descriptors_after(10)
    assert (app.ask("values")["name"], app.ask("fired")) == ("9", ["Save"] * 15)


@pytest.mark.slow
def test_the_connection_that_opened_a_dialog_is_not_used_while_that_is_open(agent, form):
    app = form("gtk3", "asker.py")
    agent.call("click_element", name="Ask", action="click")
    dialog = agent.window("Question")["id"]
    for number in range(20):
        agent.call("set_value", name="Answer", text=str(number), window=dialog)
    agent.call("press_key", key="Escape", window=dialog)
    eventually(lambda: [window["id"] for window in agent.windows()], [app.id])
    assert app.ask("fired") == ["button"]
