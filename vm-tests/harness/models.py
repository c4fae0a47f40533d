"""Stand-ins on loopback for the model APIs that Claude Code, Codex and Gemini CLI talk to."""

import base64
import http.server
import io
import json
import threading
import uuid
from dataclasses import dataclass

from PIL import Image

SERVER = "gnome-agent-bridge"


@dataclass
class Result:
    """What a client told its model about a tool call."""

    text: str
    pictures: list

    def json(self):
        """Clients put words of their own around our reply."""
        return json.JSONDecoder().raw_decode(self.text, self.text.index("{"))[0]


def picture_of(encoded):
    return Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB")


def objects_in(value):
    """Every JSON object within `value`, in the order of the text."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else []:
        yield from objects_in(inner)


def as_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Model:
    """Plays `script`, a generator that yields each call as (tool, arguments) and is sent its `Result`."""

    def __init__(self, script):
        self.script, self.calls, self.is_done, self.errors = script, 0, False, []
        # The schema of each of our tools that the last request had, and a call that waits for its tool.
        self.offered, self.wanted = {}, None
        model = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                kind, body = model.answer(self.path, request)
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, path, request):
        if "count" in path:
            return "application/json", json.dumps({"input_tokens": 1, "totalTokens": 1})
        # A request without tools is the client's own, such as for a title.
        call = self.next_call(request) if request.get("tools") else None
        return "text/event-stream", "".join(map(as_sent, self.events(call)))

    def next_call(self, request):
        """The full name and arguments of the tool to call; None ends the conversation."""
        self.offered = {
            name.removeprefix(self.PREFIX): schema
            for name, schema in self.schemas(request)
            if name.startswith(self.PREFIX)
        }
        try:
            is_new = self.wanted is None
            if is_new:
                self.wanted = self.script.send(self.last_result(request) if self.calls else None)
            (tool, arguments), self.calls = self.wanted, self.calls + 1
            if tool not in self.offered:
                assert is_new, f"{tool} could not be loaded"
                return self.call_to_load(tool, request)
        except StopIteration:
            self.is_done = True
            return None
        except Exception as error:
            self.errors.append(error)
            return None
        self.wanted = None
        return self.PREFIX + tool, arguments

    def call_to_load(self, tool, request):
        raise AssertionError(f"the client did not offer {tool}")


class Anthropic(Model):
    PREFIX = f"mcp__{SERVER}__"

    def schemas(self, request):
        return [(tool["name"], tool.get("input_schema")) for tool in request["tools"]]

    def call_to_load(self, tool, request):
        """Claude Code only names a server's tools, and the model loads those that it needs."""
        assert self.PREFIX + tool in json.dumps(request), f"the client did not name {tool}"
        return "ToolSearch", {"query": f"select:{self.PREFIX}{tool}"}

    def last_result(self, request):
        *_, result = (it for it in objects_in(request["messages"]) if it.get("type") == "tool_result")
        if isinstance(result["content"], str):
            return Result(result["content"], [])
        text = "\n".join(part["text"] for part in result["content"] if part["type"] == "text")
        return Result(text, [picture_of(it["source"]["data"]) for it in result["content"] if "source" in it])

    def events(self, call):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if call:
            block = {
                "type": "tool_use",
                "id": f"toolu_{self.calls}",
                "name": call[0],
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
        return [
            {"type": "message_start", "message": {"id": f"msg_{uuid.uuid4().hex}", **message}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use" if call else "end_turn"},
                "usage": usage,
            },
            {"type": "message_stop"},
        ]


class OpenAi(Model):
    NAMESPACE = "mcp__gnome_agent_bridge"
    PREFIX = f"{NAMESPACE}."

    def schemas(self, request):
        spaces = (space for space in request["tools"] if space["type"] == "namespace")
        return [(f"{it['name']}.{tool['name']}", tool["parameters"]) for it in spaces for tool in it["tools"]]

    def last_result(self, request):
        *_, output = (it["output"] for it in request["input"] if it.get("type") == "function_call_output")
        if isinstance(output, str):
            return Result(output, [])
        pictures = [picture_of(part["image_url"].split(",")[1]) for part in output if "image_url" in part]
        return Result("\n".join(part.get("text", "") for part in output), pictures)

    def events(self, call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if call:
            item = {"type": "function_call", "call_id": f"call_{self.calls}", "namespace": self.NAMESPACE}
            item |= {"name": call[0].removeprefix(self.PREFIX), "arguments": json.dumps(call[1])}
        response = {"id": f"response_{uuid.uuid4().hex}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]


class Google(Model):
    PREFIX = f"mcp_{SERVER}_"

    def schemas(self, request):
        tools = (tool for group in request["tools"] for tool in group["functionDeclarations"])
        return [(tool["name"], tool.get("parametersJsonSchema")) for tool in tools]

    def last_result(self, request):
        parts = list(objects_in(request["contents"][-1]))
        (response,) = (part["functionResponse"]["response"] for part in parts if "functionResponse" in part)
        pictures = [picture_of(part["inlineData"]["data"]) for part in parts if "inlineData" in part]
        return Result(response.get("output") or response["error"], pictures)

    def events(self, call):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]
