"""Exact text into every kind of app."""

import re

import pytest

from harness.apps import Calc
from harness.scheduling import starved
from harness.waiting import eventually

pytestmark = pytest.mark.once

KINDS = ["gtk3", "gtk4", "qt", "qt-ibus", "firefox", "chromium", "terminal", "xwayland", "xterm"]
SAMPLES = [
    "a你好🚀b",
    "Plain, by keys.\n",
    "".join(f"é{index}\nx{index}\n" for index in range(10)),
    "0123456789ü" * 700,
]


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=pytest.mark.x11) if kind in ("gtk4", "xterm", "terminal") else kind
        for kind in KINDS
    ],
)
@pytest.mark.slow_for("firefox")
def test_unicode_lines_and_long_runs(agent, editor, kind):
    app, typed = editor(kind), ""
    for text in SAMPLES:
        agent.call("type_text", text=text, restore_delay_ms=1)
        typed += text
        eventually(app.text, typed)


def test_keys_and_commits_keep_their_order_in_a_qt_app_that_is_short_of_processor_time(
    desktop, agent, editor
):
    app, text = editor("qt"), "".join(f"é{index}\nx{index}\n" for index in range(30))
    with starved(app.process.pid, desktop.shell_pid):
        agent.call("type_text", text=text)
    eventually(app.text, text)


def test_the_method_is_reported(agent, editor):
    editor("gtk4")
    assert agent.call("type_text", text="a")["method"] == "keysyms"
    assert agent.call("type_text", text="é")["method"] == "commit"
    editor("xwayland")
    assert agent.call("type_text", text="é\n")["methods"] == ["keysyms", "clipboard"]
    agent.refusal("untypeable", "type_text", text="é", method="commit")


def test_a_paste_uses_a_terminal_s_own_keys(agent, editor):
    app = editor("terminal")
    agent.call("type_text", text="pasted é", method="clipboard")
    eventually(app.text, "pasted é")


@pytest.mark.slow
def test_three_cells_in_calc(desktop, agent, started):
    calc = started(Calc(desktop, agent))
    agent.call("type_text", text="10\n20\r\n=SUM(A1:A2)\n你好🚀b\n")
    agent.call("press_key", key="ctrl+s")
    eventually(
        lambda: re.findall(r"<text:p>([^<]+)</text:p>\s*</table:table-cell>", calc.file.read_text()),
        ["10", "20", "30", "你好🚀b"],
    )


def test_the_shell_s_run_dialog(desktop, agent):
    agent.call("press_key", key="alt+F2")
    eventually(lambda: desktop.evaluate("Boolean(global.stage.key_focus?.editable)"))
    agent.call("type_text", text="a你好🚀b")
    eventually(lambda: desktop.evaluate("global.stage.key_focus.text"), "a你好🚀b")
    agent.call("press_key", key="Escape")
    eventually(lambda: desktop.evaluate("Main.modalCount"), 0)
