"""One life of the VM image, in order: GDM, logind, systemd and real input devices are all there."""

import json
import os
from pathlib import Path

import pytest

from harness import client, waiting
from harness.elements import box_in, line_with
from harness.machine import Machine
from harness.waiting import eventually

DEMO = Path(__file__).parents[2] / "scripts/lib/demo_client.py"
UNIT = "gnome-agent-bridge-guest.service"


@pytest.fixture(scope="module")
def machine():
    # Under emulation a login takes many minutes, and eager polling would add to them.
    waiting.PATIENCE, waiting.PAUSE, client.REPLY_LIMIT = 1500, 3, 600
    return Machine(os.environ["VM"])


@pytest.fixture(scope="module")
def agent(machine):
    """One server for the whole life, so it has to outlast every lock and login."""
    agent = machine.agent()
    yield agent
    assert agent.close() == 0


def verdicts(machine):
    report = json.loads(machine.run("gnome-agent-bridge --json doctor").stdout)
    return {check["check"]: check for check in (report.get("data") or report["error"]["details"])["checks"]}


def refusal_of(agent, tool, **arguments):
    return (agent.attempt(tool, **arguments)[1] or {}).get("code")


def display(agent):
    nodes = agent.call("ui_tree", window="Calculator", format="json")["nodes"]
    return next(node["text"] for node in nodes if node["editable"])


def clear_calculator(agent):
    agent.call("focus_window", app="Calculator")
    agent.call("press_key", key="Escape")
    eventually(lambda: display(agent), "")


def click_as_human(machine, agent, text):
    left, top, right, bottom = box_in(line_with(agent, text, app="shell", bounds=True))
    x, y = (left + right) // 2, (top + bottom) // 2
    machine.point(x, y)
    eventually(lambda: agent.call("list_monitors")["pointer"], pytest.approx({"x": x, "y": y}, abs=2))
    machine.click()


def log_in_again(machine):
    before = machine.shell_pid()
    machine.output("gnome-session-quit --logout --no-prompt --force")
    eventually(lambda: machine.shell_pid() not in ("", before))


def await_guest_agent(machine):
    eventually(lambda: machine.run(f"systemctl --user is-active {UNIT}").stdout, b"active\n")


def crashes(machine):
    return machine.as_root(
        "journalctl -b -o cat | grep -E 'gnome-shell.*segfault|Shell.*(SEGV|ABRT)' || true"
    )


def test_it_logs_in_by_itself_with_everything_on(machine, agent):
    session = "$(loginctl show-user agent --property Display --value)"
    assert machine.output(f"loginctl show-session {session} -p Service --value") == "gdm-autologin"
    assert agent.plugin()["session_type"] == "wayland"
    await_guest_agent(machine)
    assert machine.output("gsettings get org.gnome.desktop.session idle-delay") == "uint32 0"
    assert "ACCESSIBILITY_ENABLED=1" in machine.output("systemctl --user show-environment").split()
    checks = verdicts(machine)
    assert [check for check in checks.values() if check["status"] != "ok"] == []


def test_the_manifest_is_what_is_installed_and_gnome_is_held(machine):
    installed = machine.output("dpkg-query --show --showformat='${binary:Package} ${Version}\\n'")
    assert sorted(installed.splitlines()) == (machine.folder / "manifest").read_text().splitlines()[1:]
    held = machine.output("apt-mark showhold").split()
    assert {"gnome-shell", "gdm3", "gjs", "at-spi2-core"} <= set(held) and "gnome-agent-bridge" not in held
    assert any(name.startswith("libmutter-") for name in held)


def test_the_demo_task(machine):
    assert "Calculator shows 408" in machine.output("python3 - ~/demo.png", input=DEMO.read_bytes())
    (machine.folder / "demo.png").write_bytes(machine.run("cat demo.png").stdout)


def test_the_guest_agent_serves_only_the_peers_it_was_given(machine, agent):
    machine.as_root("modprobe vsock_loopback")
    assert machine.vsock_peer().read()["error"]["code"] == "caller_denied"

    override = b"[Service]\nExecStart=\nExecStart=gnome-agent-bridge guest --allow-cid 1\n"
    machine.output(f"systemctl --user edit --stdin {UNIT} && systemctl --user restart {UNIT}", input=override)
    eventually(lambda: "CIDs [1]" in machine.output(f"systemctl --user status {UNIT}"))
    clear_calculator(agent)
    host = machine.vsock_peer()
    host.write(b"not a request")
    assert host.read()["ok"] is False
    assert host.call("ping")["ready"]
    nodes = host.dump(window="Calculator")
    for title in "7×6=":
        host.call("ax_press", ref=nodes[title]["ref"])
    eventually(lambda: display(agent), "42")
    assert host.call("screenshot")["image"]["base64"]
    host.close()


def test_a_real_lock_refuses_everything_until_it_is_lifted(machine, agent):
    clear_calculator(agent)
    machine.as_root("loginctl lock-sessions")
    eventually(lambda: refusal_of(agent, "screenshot"), "session_locked")
    agent.refusal("session_locked", "type_text", text="9")
    agent.refusal("session_locked", "ui_tree")
    machine.as_root("loginctl unlock-sessions")
    eventually(lambda: refusal_of(agent, "screenshot"), None)
    eventually(lambda: agent.windows()[0]["focused"])
    agent.call("type_text", text="5", window="Calculator")
    eventually(lambda: display(agent), "5")


def test_the_emulated_keyboard_is_the_human_s(machine, agent):
    clear_calculator(agent)
    run = agent.begin("run", script='send("1"), wait(45s), send("2")')
    eventually(lambda: display(agent), "1")
    machine.press("7")
    assert agent.outcome(run)[1]["code"] == "user_interference"
    eventually(lambda: display(agent), "17")


def test_the_stop_shortcut_holds_until_the_human_lifts_it(machine, agent):
    agent.call("press_key", key="shift", pressed=True)
    machine.press("ctrl", "meta_l", "esc")
    eventually(lambda: agent.call("bridge_status")["state"]["stopped_by"], "user")
    assert agent.plugin()["held"] == 0
    agent.refusal("automation_disabled", "type_text", text="9")
    agent.refusal("automation_disabled", "set_automation", enabled=True)

    click_as_human(machine, agent, "Agent Bridge:")
    click_as_human(machine, agent, "Allow Agents")
    eventually(lambda: agent.call("bridge_status")["state"]["stopped_by"], None)
    eventually(lambda: refusal_of(agent, "focus_window", app="Calculator"), None)
    clear_calculator(agent)


def test_an_upgrade_spares_the_shell_and_asks_for_a_login(machine, agent):
    shell, newer = machine.shell_pid(), next((machine.folder / "newer").glob("*.deb"))
    machine.as_root("cat >/tmp/newer.deb && dpkg --install /tmp/newer.deb", input=newer.read_bytes())
    assert "-2+gnome" in machine.output("dpkg-query --show gnome-agent-bridge")
    assert verdicts(machine)["library"]["fix"] == "Log out and in again."

    machine.output("gnome-extensions disable agentbridge@local && gnome-extensions enable agentbridge@local")
    eventually(lambda: refusal_of(agent, "screenshot"), None)
    agent.call("type_text", text="8", window="Calculator")
    eventually(lambda: display(agent), "8")
    assert machine.shell_pid() == shell and crashes(machine) == ""


def test_a_running_server_outlasts_a_logout(machine, agent):
    log_in_again(machine)
    eventually(lambda: refusal_of(agent, "wait", until="settled", ms=60_000), None)
    agent.call("launch_app", app="Calculator")
    agent.call("type_text", text="6*7\n", window="Calculator")
    eventually(lambda: display(agent), "42")
    assert verdicts(machine)["library"]["status"] == "ok"
    await_guest_agent(machine)
    assert crashes(machine) == ""


def test_removal_spares_the_shell_and_leaves_nothing(machine, agent):
    shell = machine.shell_pid()
    machine.as_root("dpkg --purge gnome-agent-bridge")
    assert machine.as_root("find /usr -iname '*agent*bridge*'") == ""
    agent.call("press_key", key="Escape", window="Calculator")
    eventually(lambda: display(agent), "")
    assert machine.shell_pid() == shell

    log_in_again(machine)
    eventually(lambda: machine.run("gnome-extensions list").returncode, 0)
    eventually(lambda: refusal_of(agent, "screenshot"), "extension_missing")
    assert crashes(machine) == ""
