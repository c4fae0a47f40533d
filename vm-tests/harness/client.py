"""A bare MCP client, so that scenarios control every byte that the server gets."""

import base64
import io
import itertools
import json
import queue
import subprocess
import threading

from PIL import Image

from .waiting import eventually

REPLY_LIMIT = 120


class Agent:
    def __init__(self, env, *flags, handshake=True, via=()):
        """`via` is a command that runs the server somewhere else."""
        self.process = subprocess.Popen(
            [*via, "gnome-agent-bridge", *flags], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._start(handshake)

    def _start(self, handshake):
        self.ids = itertools.count(1)
        self.inbox = queue.Queue()
        self.unclaimed = {}
        self.notifications = []
        self.calls = self.text_bytes = 0
        threading.Thread(target=self._read, daemon=True).start()
        if handshake:
            self.initialize("2025-11-25")
            self.notify("notifications/initialized")

    def _read(self):
        for line in self.process.stdout:
            self.inbox.put(json.loads(line))
        self.inbox.put(None)

    def write(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def notify(self, method, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    def send(self, method, **params):
        request = next(self.ids)
        self.write(json.dumps({"jsonrpc": "2.0", "id": request, "method": method, "params": params}))
        return request

    def response(self, request):
        while request not in self.unclaimed:
            message = self.inbox.get(timeout=REPLY_LIMIT)
            assert message is not None, "the server exited"
            if "method" in message:
                self.notifications.append(message["params"])
            else:
                self.unclaimed[message.get("id")] = message
        return self.unclaimed.pop(request)

    def request(self, method, **params):
        return self.response(self.send(method, **params))

    def initialize(self, revision):
        client = {"name": "scenarios", "version": "1"}
        return self.request("initialize", protocolVersion=revision, capabilities={}, clientInfo=client)

    def begin(self, tool, /, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def outcome(self, request):
        """The data, with any image as `picture`; or the error."""
        result = self.response(request)["result"]
        assert "structuredContent" not in result
        *images, text = result["content"]
        assert len(images) <= 1 and len(text["text"].encode()) <= 20_000
        self.calls, self.text_bytes = self.calls + 1, self.text_bytes + len(text["text"].encode())
        data = json.loads(text["text"])
        if result.get("isError"):
            assert data["status"] == "error" and data["error"]["details"]["hint"]
            return None, data["error"]
        for image in images:
            picture = Image.open(io.BytesIO(base64.b64decode(image["data"])))
            assert Image.MIME[picture.format] == image["mimeType"]
            data["picture"] = picture.convert("RGB")
        return data, None

    def attempt(self, tool, /, **arguments):
        return self.outcome(self.begin(tool, **arguments))

    def call(self, tool, /, **arguments):
        data, error = self.attempt(tool, **arguments)
        assert error is None, json.dumps(error, ensure_ascii=False)
        return data

    def refusal(self, code, tool, /, **arguments):
        data, error = self.attempt(tool, **arguments)
        assert error is not None and error["code"] == code, error or data
        return error

    def windows(self, **arguments):
        return self.call("list_windows", **arguments)["windows"]

    def window(self, title):
        """Waits for a window with `title` in its title."""
        return eventually(lambda: [w for w in self.windows() if title in w["title"]], what=title)[0]

    def all_nodes(self, **arguments):
        """The nodes of `ui_tree`'s JSON, with plain text, however many replies they take."""
        nodes, is_cut = [], True
        while is_cut:
            reply = self.call(
                "ui_tree", format="json", interactive_only=False, offset=len(nodes), **arguments
            )
            nodes, is_cut = nodes + reply["nodes"], reply["truncated"]
        return nodes

    def plugin(self):
        return self.call("bridge_status")["plugin"]

    def close(self):
        self.process.stdin.close()
        return self.process.wait(REPLY_LIMIT)
