"""What MCP clients need, mostly with no desktop at all."""

import asyncio
import json
import math
import os
import shutil
import subprocess

import mcp
import pytest

from harness.client import Agent
from harness.waiting import eventually

pytestmark = pytest.mark.once

NOWHERE = {"PATH": os.environ["PATH"]}
MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": {"name": "scenarios", "version": "1"},
}
KEYWORDS = {"type", "description", "properties", "required", "items", "enum", "minimum", "maximum"}


@pytest.fixture
def server():
    server = Agent(NOWHERE, handshake=False)
    yield server
    assert server.close() == 0


@pytest.mark.parametrize("revision", ["2025-06-18", "2025-11-25"])
def test_revisions_with_a_handshake(server, revision):
    result = server.initialize(revision)["result"]
    assert result["protocolVersion"] == revision and 0 < len(result["instructions"].encode()) < 700
    assert server.call("wait", ms="1") == {"waited_ms": 1}


def test_the_revision_without_a_handshake(server):
    discovered = server.request("server/discover", _meta=MODERN)["result"]
    assert {"2025-06-18", "2025-11-25", "2026-07-28"} <= set(discovered["supportedVersions"])
    result = server.request("tools/call", _meta=MODERN, name="wait", arguments={"ms": 1})["result"]
    assert (result["resultType"], result["content"][0]["text"]) == ("complete", '{"waited_ms":1}')


def test_no_order_of_messages_ends_the_server(server):
    server.notify("notifications/initialized")
    server.notify("notifications/cancelled", requestId=77)
    server.write("not json")
    assert server.request("logging/setLevel", level="debug")["result"] == {}
    assert server.request("ping")["result"] == {}
    assert "error" in server.request("no/such/method")
    assert server.request("tools/list")["result"]["tools"]
    for _ in range(2):
        assert server.initialize("1999-01-01")["result"]["protocolVersion"] == "2025-11-25"


def assert_plain(schema):
    assert schema.keys() <= KEYWORDS and isinstance(schema["type"], str), schema
    assert None not in schema.get("enum", [])
    if schema["type"] == "array":
        assert_plain(schema["items"])
    for field in schema.get("properties", {}).values():
        assert_plain(field)


def test_every_schema_is_plain_and_within_budget(server):
    result = server.request("tools/list")["result"]
    assert len(json.dumps(result, separators=(",", ":"))) < 30_000
    for tool in result["tools"]:
        assert_plain(tool["inputSchema"])
        assert len(json.dumps(tool["inputSchema"])) < 4_000 and 0 < len(tool["description"]) < 2_000
        assert "outputSchema" not in tool
    read_only = {tool["name"] for tool in result["tools"] if tool["annotations"]["readOnlyHint"]}
    assert read_only == {
        "bridge_status",
        "list_monitors",
        "list_windows",
        "screenshot",
        "ui_tree",
        "read_text",
        "list_apps",
        "record_status",
        "wait",
    }


def test_failures_are_results_in_the_envelope(server):
    assert server.refusal("invalid_argument", "clik")["details"]["hint"].startswith("Did you mean click?")
    assert server.refusal("invalid_argument", "click", buton=1)["details"]["hint"].startswith(
        "Did you mean button?"
    )
    result = server.request("tools/call", name="screenshot")["result"]
    envelope = json.loads(result["content"][0]["text"])
    assert result["isError"] and envelope["meta"] == {"schema_version": 1, "command": "screenshot"}
    assert (envelope["error"]["category"], envelope["error"]["code"]) == (
        "platform_adapter_failure",
        "no_session_bus",
    )


def test_the_argument_that_gemini_adds_is_ignored(agent):
    added = {"wait_for_previous": True}
    steps = [{"tool": "wait", "arguments": {"ms": 1, **added}, **added}]
    assert agent.call("run", steps=steps, **added)["steps_done"] == 1


def test_what_json_forbids_still_gets_a_typed_error(server):
    for value in (math.nan, -math.inf):
        assert server.refusal("invalid_argument", "click", x=value, y=1)["message"] == "x is not valid"
    assert "surrogate" in server.refusal("invalid_argument", "type_text", text="a\ud83d")["message"]


def test_actions_sent_without_waiting_keep_their_order(agent, editor):
    app = editor()
    # Naming a window costs a look-up, which the next action could overtake.
    requests = [
        agent.begin("type_text", text=str(digit), window=app.id if digit % 2 else None) for digit in range(10)
    ]
    assert all(agent.outcome(request)[1] is None for request in requests)
    assert app.text() == "0123456789"


def test_requests_can_be_piped_in():
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wait"}})
    output = subprocess.run(
        "gnome-agent-bridge", input=request + "\n", capture_output=True, text=True, check=True, timeout=60
    )
    assert json.loads(output.stdout)["result"]["content"][0]["text"] == '{"waited_ms":500}'


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_sdk_drives_the_desktop(desktop, editor, mode):
    app = editor()
    # As Codex and systemd do, it passes on next to nothing.
    environment = {"XDG_RUNTIME_DIR": desktop.env["XDG_RUNTIME_DIR"]}
    parameters = mcp.StdioServerParameters(command=shutil.which("gnome-agent-bridge"), env=environment)

    async def drive():
        with open(os.devnull, "w") as log:
            async with mcp.Client(mcp.stdio_client(parameters, log), mode=mode) as client:
                assert "type_text" in [tool.name for tool in (await client.list_tools()).tools]
                assert not (await client.call_tool("type_text", {"text": "from the SDK"})).is_error
                assert (await client.call_tool("click", {"x": 5000, "y": 5000})).is_error
                return await client.call_tool("screenshot", {"window": app.title})

    assert [block.type for block in asyncio.run(drive()).content] == ["image", "text"]
    eventually(app.text, "from the SDK")
