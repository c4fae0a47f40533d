"""What a client can make the server hold: replies that it never reads, long lines and large files."""

import json
import os
import subprocess

import pytest

from harness.client import Agent
from harness.desktop import SHIFT
from harness.usage import megabytes, processor_ms
from harness.waiting import eventually

pytestmark = pytest.mark.once

MIB = 1 << 20


def line(method, request=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(message if request is None else {**message, "id": request}).encode() + b"\n"


def call(request, tool, **arguments):
    return line("tools/call", request, name=tool, arguments=arguments)


def wait_until_idle(pid):
    readings = []

    def is_idle():
        readings.append(processor_ms(pid))
        return len(readings) > 20 and readings[-1] == readings[-20]

    eventually(is_idle)


@pytest.fixture
def unread(desktop, agent):
    """A server whose output nobody reads."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen("gnome-agent-bridge", env=desktop.env, bufsize=0, **pipes) as server:
        yield server
        server.kill()


@pytest.fixture
def noise(canvas):
    """An area whose screenshot is about 3 MB."""
    canvas(0, 100, 900, 800).ask("noise")
    return {"crop": "0,100,900,800", "format": "png"}


@pytest.mark.slow
def test_unread_screenshots_pin_little_and_all_arrive_in_the_end(unread, noise):
    unread.stdin.write(b"".join(call(request, "screenshot", **noise) for request in range(100)))
    wait_until_idle(unread.pid)
    assert megabytes(unread.pid, "VmHWM") < 150
    with open(unread.stdout.fileno(), "rb", closefd=False) as replies:
        sizes = {json.loads(reply)["id"]: len(reply) for reply in (replies.readline() for _ in range(100))}
    assert sorted(sizes) == list(range(100)) and sum(sizes.values()) > 200 * MIB


def test_a_flood_is_not_read_but_a_cancellation_and_the_end_of_input_are_seen(desktop, unread, noise):
    hold = {"key": "shift", "hold_ms": 45_000}
    screenshots = b"".join(call(request, "screenshot", **noise) for request in range(1, 500))
    unread.stdin.write(call(0, "press_key", **hold))
    eventually(desktop.modifiers, SHIFT)
    unread.stdin.write(screenshots + line("notifications/cancelled", requestId=0))
    eventually(desktop.modifiers, 0)

    unread.stdin.write(call("again", "press_key", **hold))
    eventually(desktop.modifiers, SHIFT)
    os.set_blocking(unread.stdin.fileno(), False)
    requests = iter(range(500, 100_000))

    def takes_no_more():
        while unread.stdin.write(call(next(requests), "screenshot")):
            pass
        wait_until_idle(unread.pid)
        return not unread.stdin.write(call(next(requests), "screenshot"))

    eventually(takes_no_more)
    assert megabytes(unread.pid, "VmHWM") < 150
    unread.stdin.close()
    eventually(desktop.modifiers, 0)
    assert unread.wait(60) == 0


def test_a_long_line_takes_a_few_times_its_size_at_most():
    server = Agent({"PATH": os.environ["PATH"]})
    assert (
        server.refusal("invalid_argument", "wait", until="x" * (60 * MIB))["message"] == "until is not valid"
    )
    zeros = [0] * (10 * MIB)
    assert "100000 values" in server.response(server.begin("run", steps=zeros))["error"]["message"]
    assert (
        server.refusal("invalid_argument", "run", steps=json.dumps(zeros))["message"] == "steps is too long"
    )
    assert "over 64 MiB" in server.response(server.begin("wait", text="x" * (70 * MIB)))["error"]["message"]
    assert megabytes(server.process.pid, "VmHWM") < 3 * 60
    assert server.close() == 0


@pytest.mark.parametrize(
    "words",
    [
        "type_text --args-file /dev/zero",
        "type_text --args-file -",
        "replay /dev/zero",
        "replay /dev/null --params-file /dev/zero",
        "chatgpt_health --chat-profile /dev/zero",
        "probe --against /dev/zero",
    ],
)
def test_an_endless_file_is_refused(words):
    with open("/dev/zero") as endless:
        done = subprocess.run(["gnome-agent-bridge", *words.split()], stdin=endless, capture_output=True)
    assert done.returncode == 1 and b"MiB, which is the limit" in done.stderr


def test_the_memory_of_screenshots_is_given_back(desktop, started):
    server = started(Agent(desktop.env))
    server.call("screenshot", crop={"x": 0, "y": 0, "width": 64, "height": 64})
    before = megabytes(server.process.pid, "RssAnon")
    for width in range(1900, 1905):
        server.call("screenshot", crop={"x": 0, "y": 0, "width": width, "height": 1080})
    eventually(lambda: megabytes(server.process.pid, "RssAnon") < before + 2, what="at most 2 MB more")
