"""GTK 3 crashes on GNOME 51 if its last accessibility client leaves while it handles a key."""

import os
import signal

import pytest

from harness.desktop import SHIFT
from harness.waiting import eventually

pytestmark = pytest.mark.unobserved


def test_an_app_survives_the_exit_of_its_reader_in_mid_key(desktop, agent, other_agent, canvas):
    app, reader = canvas(), other_agent()
    reader.call("ui_tree", window=app.id)
    # The app reports each key to the registry, and waits half a second for its answer.
    (registry,) = desktop.processes("at-spi2-registr")
    os.kill(registry, signal.SIGSTOP)
    try:
        request = agent.begin("press_key", key="shift", pressed=True)
        eventually(desktop.modifiers, SHIFT)
        reader.close()
        assert agent.outcome(request)[1] is None
    finally:
        os.kill(registry, signal.SIGCONT)
    agent.call("press_key", key="b")
    assert app.events("key") == [["B", ["shift"]]]


def test_an_app_survives_being_read_while_it_gets_keys(agent, other_agent, canvas):
    app, typist = canvas(), other_agent("--default-observe", "none")
    for _ in range(30):
        typing = typist.begin("type_text", text="abcd" * 10, method="keysyms")
        agent.call("ui_tree", window=app.id)
        assert typist.outcome(typing)[1] is None
    assert len(app.events("key")) == 30 * 40
