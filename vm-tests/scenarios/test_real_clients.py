"""Claude Code, Codex and Gemini CLI themselves, from `setup` on, judged by what reaches a mock model."""

import contextlib
import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from PIL import Image

from harness.models import SERVER
from harness.real_clients import ClaudeCode, Codex, Gemini

pytestmark = [pytest.mark.slow, pytest.mark.once]

every_client = pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini], ids=lambda kind: kind.NAME)
CALCULATORS = """global.display.list_all_windows()
    .filter(window => window.get_wm_class() === 'org.gnome.Calculator')
    .map(window => [window.get_frame_rect().width, window.get_frame_rect().height])"""


@pytest.fixture
def installed(desktop, agent, tmp_path):
    return lambda kind: kind(desktop, tmp_path)


def launch_and_look():
    """Gives the picture of Calculator that reaches the model."""
    window = (yield "launch_app", {"app": "Calculator"}).json()["window"]
    # The id goes back as the number that the reply gave.
    shot = yield "screenshot", {"window": window["id"]}
    assert len(shot.pictures) == 1, shot.text
    assert shot.pictures[0].getcolors(20) is None, "the picture is blank"
    return shot.pictures[0]


def calculator_desktops():
    """The folder of the private desktop of each Calculator that is running."""
    pids = subprocess.run(
        ["pgrep", "-f", "^[^ ]*gnome-calculator( |$)"], capture_output=True, text=True
    ).stdout
    variables = []
    for pid in pids.split():
        # Another scenario's may end meanwhile.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            variables += Path(f"/proc/{pid}/environ").read_text().split("\0")
    return {line.split("=")[1] for line in variables if line.startswith("GNOME_AGENT_BRIDGE_DESKTOP=")}


@every_client
def test_from_setup_to_an_app_and_its_screenshot(desktop, installed, kind):
    client = installed(kind)
    assert " mcp add " in client.set_up()["command"]
    client.allow_actions()

    def script():
        picture = yield from launch_and_look()
        assert desktop.evaluate(CALCULATORS) == [list(picture.size)]
        misspelt = yield "launch_app", {"app": "Calcualtor"}
        assert "Did you mean" in misspelt.text

    offered = client.play(script()).offered
    assert {"launch_app", "screenshot"} <= offered.keys()
    for tool, schema in offered.items():
        assert all(argument.get("description") for argument in schema["properties"].values()), tool
    assert " mcp remove " in client.set_up("--undo")["command"]
    assert client.set_up("--undo")["changed"] is False


@every_client
def test_a_headless_server_s_tools_are_there_from_the_first_turn(desktop, installed, kind):
    client = installed(kind)
    client.set_up("--", "--headless")
    client.allow_actions()

    def script():
        yield from launch_and_look()
        assert calculator_desktops() - {desktop.env["GNOME_AGENT_BRIDGE_DESKTOP"]}
        assert desktop.evaluate(CALCULATORS) == []

    client.play(script())


@every_client
def test_a_limit_that_was_exported_at_setup_holds(desktop, installed, kind):
    client = installed(kind)
    client.set_up(GNOME_AGENT_BRIDGE_MODE="read-only")
    client.allow_actions()

    def script():
        assert "read_only" in (yield "launch_app", {"app": "Calculator"}).text

    client.play(script())
    assert desktop.evaluate(CALCULATORS) == []


@every_client
def test_setup_leaves_another_entry_as_it_was(installed, kind):
    client, other = installed(kind), {"command": "true", "args": [], "env": {"TOKEN": "${TOKEN}"}}
    file = Path(client.set_up("--print")["file"])
    file.parent.mkdir(exist_ok=True)
    as_toml = '[mcp_servers.other]\ncommand = "true"\nargs = []\nenv = {TOKEN = "${TOKEN}"}\n'
    file.write_text(as_toml if kind is Codex else json.dumps({"mcpServers": {"other": other}}))
    for words in ([], ["--undo"]):
        assert client.set_up(*words, TOKEN="hush")["changed"]
        text = file.read_text()
        servers = tomllib.loads(text)["mcp_servers"] if kind is Codex else json.loads(text)["mcpServers"]
        assert servers["other"].items() >= other.items() and (SERVER in servers) == (words == [])


def test_gemini_s_own_argument_and_the_values_of_our_replies_are_taken(installed, canvas, form):
    app, client = form(), installed(Gemini)
    client.set_up()
    client.allow_actions()

    def script():
        yield "set_value", {"window": app.id, "name": "Volume", "text": 35, "wait_for_previous": True}
        yield "set_value", {"window": app.id, "name": "Wrap", "text": True}
        assert app.ask("values").items() >= {"volume": 35, "wrap": True}.items()
        surface = canvas()
        yield "click", {"window": surface.id, "x": 210, "y": 220, "button": 3, "wait_for_previous": False}
        step = {"tool": "click", "arguments": {"x": 230, "y": 240, "wait_for_previous": True}}
        yield "run", {"window": surface.id, "steps": [step], "wait_for_previous": True}
        assert surface.events("press") == [[3, 10, 20, []], [1, 30, 40, []]]

    assert "wait_for_previous" in client.play(script()).offered["click"]["properties"]


def test_what_codex_runs_unasked_changes_nothing_of_the_user_s(desktop, agent, installed, tmp_path):
    client, photo = installed(Codex), tmp_path / "photo.png"
    client.set_up()
    Image.new("RGB", (3, 3)).save(photo)
    agent.call("clipboard_set", text="copied")

    def script():
        assert (yield "screenshot", {}).pictures
        assert "cannot_write" in (yield "screenshot", {"save_path": str(photo)}).text
        yield "clipboard_get", {"save_path": str(tmp_path / "clipboard")}
        yield "launch_app", {"app": "Calculator"}

    client.play(script())
    assert Image.open(photo).size == (3, 3) and not (tmp_path / "clipboard").exists()
    assert desktop.evaluate(CALCULATORS) == []


def test_a_command_in_codex_s_sandbox_is_told_of_the_sandbox(installed):
    done = installed(Codex).run("codex", "sandbox", "--", SERVER, "list_windows")
    assert "a sandbox forbids" in done.stderr and "Log in" not in done.stderr, done.stderr
