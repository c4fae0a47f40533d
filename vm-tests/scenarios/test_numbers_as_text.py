"""A number that is given for text is typed as it was written, by whichever way it comes."""

import json

import pytest

pytestmark = pytest.mark.once

NUMBERS = ["12.50", "1e3", "12.0", "12345678901234567890123"]


def call_with(agent, tool, arguments):
    """`arguments` is JSON text, since Python would rewrite the numbers."""
    request = next(agent.ids)
    params = f'{{"name":"{tool}","arguments":{arguments}}}'
    agent.write(f'{{"jsonrpc":"2.0","id":{request},"method":"tools/call","params":{params}}}')
    assert agent.outcome(request)[1] is None


def test_over_mcp(editor, other_agent, tmp_path):
    app, macro = editor(), tmp_path / "macro.jsonl"
    agent = other_agent("--tools", "default,operator", "--default-observe", "none")
    macro.write_text('{"tool":"type_text","arguments":{"text":"${a} "}}')
    for number in NUMBERS:
        steps = f'[{{"tool":"type_text","arguments":{{"text":{number}}}}}]'
        call_with(agent, "type_text", f'{{"text":{number},"window":{app.id}.0}}')
        call_with(agent, "run", f'{{"steps":{steps}}}')
        call_with(agent, "run", json.dumps({"steps": steps}))
        call_with(agent, "rec_replay", f'{{"path":"{macro}","params":{{"a":{number}}}}}')
    agent.refusal("invalid_argument", "type_text", text=None)
    agent.refusal("invalid_argument", "rec_replay", path=str(macro), params={"a": None})
    assert app.text() == "".join(number * 4 + " " for number in NUMBERS)


def test_in_files(desktop, editor, tmp_path):
    app, macro = editor(), tmp_path / "macro.jsonl"
    desktop.output("gnome-agent-bridge", "type_text", "--args-file", "-", input=b'{"text": 1.10}')
    macro.write_text(
        '{"tool":"type_text","arguments":{"text":-2.50}}\n{"tool":"type_text","arguments":{"text":" ${a}"}}'
    )
    desktop.output("gnome-agent-bridge", "replay", macro, "--params-file", "-", input=b'{"a": 3E+2}')
    assert app.text() == "1.10-2.50 3E+2"
