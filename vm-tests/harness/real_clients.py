"""Claude Code, Codex and Gemini CLI as `scripts/test` installs them, with a scratch home and made-up keys."""

import contextlib
import json
import subprocess

from . import models
from .desktop import BUILDS
from .models import SERVER

MODULES = BUILDS / "mcp-clients/node_modules"
PROGRAMS = {
    "node": "node-linux-*/bin/node",
    "claude": "@anthropic-ai/claude-code-linux-*/claude",
    "codex": "@openai/codex/bin/codex.js",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
}
SESSION_VARIABLES = [
    "LANG",
    "USER",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "GNOME_AGENT_BRIDGE_DESKTOP",
]


class Client:
    def __init__(self, desktop, home):
        self.home, self.project = home, home / "project"
        self.project.mkdir()
        (home / "bin").mkdir()
        for name, pattern in PROGRAMS.items():
            found = sorted(MODULES.glob(pattern))
            assert found, f"{name} is not installed; run these scenarios with scripts/test"
            (home / "bin" / name).symlink_to(found[0])
        self.env = {name: desktop.env[name] for name in SESSION_VARIABLES}
        self.env |= {"HOME": str(home), "PATH": f"{home}/bin:{desktop.env['PATH']}", **self.VARIABLES}

    def run(self, *command, **variables):
        return subprocess.run(
            command,
            env=self.env | variables,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def set_up(self, *words, **variables):
        done = self.run(SERVER, "--json", "setup", "--client", self.NAME, *words, **variables)
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)["data"]

    def allow_actions(self):
        """What `setup` tells the user to add to the entry, for a client that cannot ask."""

    def play(self, script):
        """Runs one conversation, in which the model makes the calls of `script`."""
        with contextlib.closing(self.MODEL(script)) as model:
            done = self.converse(model.url)
        if model.errors:
            raise model.errors[0]
        assert done.returncode == 0 and model.is_done, done.stdout + done.stderr
        return model


class ClaudeCode(Client):
    NAME, MODEL = "claude-code", models.Anthropic
    VARIABLES = {"ANTHROPIC_API_KEY": "made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def converse(self, url):
        return self.run("claude", "-p", "go", "--allowedTools", f"mcp__{SERVER}", ANTHROPIC_BASE_URL=url)


class Codex(Client):
    NAME, MODEL = "codex", models.OpenAi
    VARIABLES = {"MOCK_KEY": "made-up"}

    def allow_actions(self):
        file, heading = self.home / ".codex/config.toml", f"[mcp_servers.{SERVER}]\n"
        file.write_text(
            file.read_text().replace(heading, f'{heading}default_tools_approval_mode = "approve"\n')
        )

    def converse(self, url):
        provider = f"{{name='mock',base_url='{url}/v1',env_key='MOCK_KEY',wire_api='responses'}}"
        settings = ["-c", "model_provider=mock", "-c", f"model_providers.mock={provider}"]
        return self.run("codex", "exec", "--skip-git-repo-check", *settings, "--model", "mock", "go")


class Gemini(Client):
    NAME, MODEL = "gemini", models.Google
    VARIABLES = {"GEMINI_API_KEY": "made-up", "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def __init__(self, desktop, home):
        super().__init__(desktop, home)
        self.settings = home / ".gemini/settings.json"
        self.settings.parent.mkdir()
        self.settings.write_text(json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}))

    def allow_actions(self):
        settings = json.loads(self.settings.read_text())
        settings["mcpServers"][SERVER]["trust"] = True
        self.settings.write_text(json.dumps(settings))

    def converse(self, url):
        return self.run("gemini", "--model", "gemini-2.5-pro", "-p", "go", GOOGLE_GEMINI_BASE_URL=url)
