"""A small MCP client: opens Calculator, computes 12*34, checks the result, and saves a screenshot."""

import itertools
import json
import subprocess
import sys
from typing import Any

# How often to look for the result, 100 ms apart.
ATTEMPTS = 50


class Client:
    def __init__(self, server: subprocess.Popen[str]) -> None:
        assert server.stdin and server.stdout
        self.requests, self.replies = server.stdin, server.stdout
        self.ids = itertools.count(1)
        about = {"name": "demo", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.requests, flush=True)

    def request(self, method: str, **params: Any) -> Any:
        self.send(id=next(self.ids), method=method, params=params)
        return json.loads(self.replies.readline())["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        print(f"-> {tool} {json.dumps(arguments)}")
        result = self.request("tools/call", name=tool, arguments=arguments)
        reply = result["content"][-1]["text"]
        if result.get("isError"):
            sys.exit(reply)
        return json.loads(reply)


def read_result(client: Client) -> str:
    """Copies Calculator's display, which shows the sum until it has worked it out."""
    shown = ""
    for _ in range(ATTEMPTS):
        client.call("wait", ms=100)
        client.call("press_key", key="ctrl+a")
        client.call("press_key", key="ctrl+c")
        shown = client.call("clipboard_get").get("text", "")
        if shown.isdigit():
            break
    return shown


def main(picture: str) -> None:
    with subprocess.Popen(
        "gnome-agent-bridge", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        client = Client(server)
        window = client.call("launch_app", app="Calculator")["window"]["id"]
        client.call("type_text", text="12*34\n", window=window)
        result = read_result(client)
        client.call("press_key", key="End")
        saved = client.call("screenshot", save_path=picture)["saved_to"]
    print(f"Calculator shows {result}. The screenshot is {saved}")
    sys.exit(result != str(12 * 34))


if __name__ == "__main__":
    main(sys.argv[1])
