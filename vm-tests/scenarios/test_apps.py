import json
import subprocess
import sys

import pytest

from harness.client import Agent
from harness.desktop import FIXTURES
from harness.waiting import eventually

pytestmark = pytest.mark.once


def install_app(desktop, agent, name, command):
    folder = desktop.home / ".local/share/applications"
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.desktop").write_text(
        f"[Desktop Entry]\nType=Application\nName={name}\nExec={command}\n"
    )
    eventually(lambda: agent.call("list_apps", find=name)["count"])


def test_an_app_is_launched_by_name_and_outlives_its_server(desktop, agent):
    def calculator():
        return next(app for app in agent.call("list_apps")["apps"] if app["id"] == "org.gnome.Calculator")

    assert calculator() == {"id": "org.gnome.Calculator", "name": "Calculator", "running": False}
    launcher = Agent(desktop.env)
    reply = launcher.call("launch_app", app="calculator")
    launcher.process.kill()
    launcher.process.wait()
    assert reply["new_window"] and reply["window"]["focused"] and reply["window"]["width"] > 0
    assert (
        agent.call("screenshot", window="org.gnome.Calculator")["picture"].width == reply["window"]["width"]
    )
    assert calculator()["running"]


@pytest.mark.slow
def test_files_and_uris_arrive_untouched_in_the_shell_s_environment(desktop, agent, tmp_path):
    script = tmp_path / "app.py"
    script.write_text(
        "import json, os, sys\n"
        f"json.dump([sys.argv[1:], os.environ['HOME']], open({str(tmp_path / 'seen')!r}, 'w'))\n"
        f"os.execlp('xterm', 'xterm', '-class', 'Odd', '-e', {sys.executable!r}, '-c', 'input()')\n"
    )
    install_app(desktop, agent, "Recorder-of-arguments", f"{sys.executable} {script} %U")
    file, uri = str(tmp_path / "$(touch pwned); a b'\"%u.txt"), "https://example.org/?a=1&b=`id`"
    bare = Agent({"PATH": desktop.env["PATH"], "XDG_RUNTIME_DIR": desktop.env["XDG_RUNTIME_DIR"]})
    assert (
        bare.call("launch_app", app="Recorder-of-arguments", files=[file], uris=[uri])["window"]["wm_class"]
        == "Odd"
    )
    assert json.loads((tmp_path / "seen").read_text()) == [[file, uri], str(desktop.home)]
    bare.close()


def test_a_launcher_s_window_is_found_although_its_program_erases_its_environment(desktop, agent):
    """Chromium does that, and the shell counts its window as the browser's own."""
    keep = " ".join(f"{name}={desktop.env[name]}" for name in ("WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"))
    install_app(desktop, agent, "Sums", f"env -i {keep} GSK_RENDERER=cairo gnome-calculator")
    assert agent.call("launch_app", app="Sums")["window"]["app_id"] == "org.gnome.Calculator"


def test_a_splash_screen_is_not_taken_for_the_app_s_window(desktop, agent):
    install_app(desktop, agent, "Slow-starter", f"{sys.executable} {FIXTURES / 'splash.py'}")
    assert agent.call("launch_app", app="Slow-starter")["window"]["title"] == "Loaded"


def test_a_window_that_has_a_size_but_no_picture_is_not_yet_offered(desktop, agent, canvas):
    drawn = canvas()
    command = [sys.executable, FIXTURES / "qt_unpainted.py"]
    env = {**desktop.env, "QT_QPA_PLATFORM": "wayland"}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as app:
        try:
            assert app.stdout.readline() == b"painting\n"
            assert desktop.evaluate("global.display.list_all_windows().length") == 2
            assert [window["id"] for window in agent.windows()] == [drawn.id]
            agent.refusal("window_not_found", "focus_window", title="Unpainted")
            app.stdin.close()
            assert agent.call("focus_window", id=agent.window("Unpainted")["id"])["verified"]
        finally:
            app.kill()


def test_a_running_app_that_reuses_its_window_says_so(agent, tmp_path):
    (tmp_path / "second.txt").write_text("2")
    first = agent.call("launch_app", app="Text Editor")["window"]
    again = agent.call("launch_app", app="org.gnome.TextEditor.desktop", files=[str(tmp_path / "second.txt")])
    assert (again["new_window"], again["window"]["id"]) == (False, first["id"])
    assert "second.txt" in again["window"]["title"]


def test_failures_are_named(desktop, agent):
    agent.refusal("app_not_found", "launch_app", app="rm -rf")
    assert len(agent.refusal("app_ambiguous", "launch_app", app="org.gnome")["details"]["candidates"]) > 1
    agent.refusal("invalid_argument", "launch_app", app="Calculator", uris=["--help"])
    install_app(desktop, agent, "Silent", f"{sys.executable} {FIXTURES / 'remote.py'}")
    hurried = Agent(desktop.env, "--deadline-ms", "1000")
    assert hurried.refusal("deadline_exceeded", "launch_app", app="Silent")["details"]["input_sent"]
    hurried.close()


def test_a_near_miss_is_suggested_and_not_launched(agent):
    for wanted, meant in [
        ("Calcualtor", "org.gnome.Calculator"),
        ("gnome-calculator", "org.gnome.Calculator"),
        ("org.gnome.Calculater", "org.gnome.Calculator"),
        ("txt editor", "org.gnome.TextEditor"),
    ]:
        details = agent.refusal("app_not_found", "launch_app", app=wanted)["details"]
        assert details["candidates"][0]["id"] == meant and details["hint"].startswith("Did you mean")
    assert "candidates" not in agent.refusal("app_not_found", "launch_app", app="zzqq")["details"]
    assert agent.windows() == []
