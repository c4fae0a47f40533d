"""A server's own desktop: its template, its reset, and its files."""

import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from harness.desktop import processes_of
from harness.served import HttpAgent, Served
from harness.waiting import eventually

ANIMATIONS = ("org.gnome.desktop.interface", "enable-animations")


# It ends with a window, which `launch_app` waits for.
LAUNCHER = """[Desktop Entry]
Type=Application
Name=Script
Exec=sh -c "sh script.sh >out 2>&1; exec gnome-text-editor"
"""


@pytest.fixture
def site(tmp_path):
    template = tmp_path / "template"
    for name, text in {
        "Documents/letter.txt": "Dear",
        ".local/share/applications/script.desktop": LAUNCHER,
    }.items():
        (template / name).parent.mkdir(parents=True, exist_ok=True)
        (template / name).write_text(text)
    subprocess.run(["chmod", "-R", "a-w", template], check=True)
    (tmp_path / "shared").mkdir()
    flags = ["--home", template, "--empty-on-reset", tmp_path / "shared", "--trace", tmp_path / "traces"]
    site = Served(tmp_path, "--headless", "--monitor", "1280x800", *flags)
    yield site
    site.close()
    subprocess.run(["chmod", "-R", "u+w", template], check=True)


def home_of(site):
    return Path(json.loads(site.read("PUT", "/desktop/home/marker", b""))["path"]).parent


def run_script(site, agent, script):
    """Runs it as an app of the desktop, and gives what it prints."""
    site.read("PUT", "/desktop/home/script.sh", script.encode())
    agent.call("launch_app", app="Script")
    agent.window("Text Editor")
    return site.read("GET", "/desktop/home/out").decode()


def test_a_reset_leaves_no_process_file_setting_clipboard_or_ref(site, tmp_path):
    agent = HttpAgent(site)
    assert agent.request("tools/list")["result"]["tools"]
    old_home = home_of(site)
    ref = agent.call("launch_app", app="Calculator")["outline"].split("\n")[-2].split()[0]
    agent.call("clipboard_set", text="left over")
    litter = f"""echo more >>Documents/letter.txt; mkdir -p locked/in; chmod 0 locked; mktemp
        touch {tmp_path}/shared/file; gsettings set {" ".join(ANIMATIONS)} false
        (trap '' TERM; exec setsid sleep 999) >/dev/null 2>&1 &"""
    temporary = Path(run_script(site, agent, litter).strip())
    assert temporary.exists() and site.read("GET", "/desktop/home/Documents/letter.txt") == b"Dearmore\n"
    assert b"clipboard_set" in site.read("GET", "/desktop/trace/trace.jsonl")

    new_home = Path(json.loads(site.read("POST", "/desktop/reset"))["home"])
    assert processes_of(old_home.parent) == [] and not old_home.parent.exists() and not temporary.exists()
    assert list((tmp_path / "shared").iterdir()) == [] and not agent.is_known()
    assert site.read("GET", "/desktop/home/Documents/letter.txt") == b"Dear"
    listed = json.loads(site.read("GET", "/desktop/home/"))
    assert listed["files"] == [] and {"Desktop", "Downloads", "Pictures"} < set(listed["folders"])
    agent = HttpAgent(site)
    assert agent.windows() == [] and not agent.call("clipboard_get").get("text")
    assert agent.attempt("click_element", ref=ref)[1]["details"]["input_sent"] is False
    assert run_script(site, agent, f"gsettings get {' '.join(ANIMATIONS)}") == "true\n"
    assert b"clipboard_set" not in site.read("GET", "/desktop/trace/trace.jsonl")
    assert stat.S_IMODE((tmp_path / "template/Documents").stat().st_mode) == 0o555

    site.close()
    assert processes_of(new_home.parent) == [] and not new_home.parent.exists()


@pytest.mark.once
def test_files_go_in_and_out_whole_and_never_outside_the_home(site, tmp_path):
    name, content = "/desktop/home/Neue Ordner/50% Größe #1?.bin", os.urandom(300_000)
    site.read("PUT", name, content)
    home = home_of(site)
    assert site.read("GET", name) == content == (home / name.removeprefix("/desktop/home/")).read_bytes()

    (home / "link").symlink_to(tmp_path)
    os.mkfifo(home / "pipe")
    wrong = {"../run/bus": 400, "/etc/passwd": 400, "link/token": 400, "pipe": 409, "absent": 404}
    assert {path: site.status("GET", f"/desktop/home/{path}") for path in wrong} == wrong
    assert site.status("PUT", "/desktop/home/link/new/file", b"x") == 400 and not (tmp_path / "new").exists()
    assert site.status("PUT", "/desktop/home/Documents", b"x") == 409
    assert site.status("PUT", "/desktop/home/huge", **{"Content-Length": str(65 << 20)}) == 413


def test_xwayland_starts_with_the_first_app_that_needs_it(site):
    agent = HttpAgent(site)
    folder = home_of(site).parent
    assert processes_of(folder, "gnome-shell")
    assert not any(processes_of(folder, name) for name in ("Xwayland", "mutter-x11-fram", "ibus-x11"))
    assert run_script(site, agent, "echo $LD_PRELOAD; xterm -T Old >/dev/null 2>&1 &").strip() == ""
    assert agent.window("Old") and processes_of(folder, "Xwayland")


@pytest.mark.once
def test_an_episode_passes_nothing_on_through_the_caches(site):
    planted = ".cache/ibus/planted"
    for _ in range(2):
        site.read("PUT", f"/desktop/home/{planted}", b"left over")
        home = Path(json.loads(site.read("POST", "/desktop/reset"))["home"])
        assert not (home / planted).exists()
    descriptors = Path(f"/proc/{site.process.pid}/fd").iterdir()
    (archive,) = [path for path in descriptors if "warm-caches" in os.path.realpath(path)]
    assert b".cache/ibus/bus/registry" in archive.read_bytes()
    with pytest.raises(PermissionError), archive.open("r+b", buffering=0) as file:
        file.write(b"left over")


@pytest.mark.once
def test_a_desktop_that_dies_makes_the_server_unhealthy_until_a_reset(site):
    (shell,) = processes_of(home_of(site).parent, "gnome-shell")
    os.kill(shell, 9)
    eventually(lambda: [site.status("GET", path) for path in ("/healthz", "/readyz")], [503, 503])
    site.read("POST", "/desktop/reset")
    assert [site.status("GET", path) for path in ("/healthz", "/readyz")] == [200, 200]


@pytest.mark.once
def test_a_missing_template_ends_the_server_with_the_reason(tmp_path, capfd):
    site = Served(tmp_path, "--headless", "--home", tmp_path / "absent")
    assert site.process.wait(60) == 1 and "cannot copy the home folder" in capfd.readouterr().err


@pytest.mark.once
def test_headless_starts_where_tmp_is_empty():
    bare = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--unshare-net"]
    told = subprocess.check_output([*bare, "gnome-agent-bridge", "--headless", "--json", "list_monitors"])
    assert len(json.loads(told)["data"]["monitors"]) == 1
