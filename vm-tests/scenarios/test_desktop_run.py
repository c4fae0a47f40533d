"""`gnome-agent-bridge desktop run`."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.desktop import processes_of
from harness.waiting import eventually

pytestmark = pytest.mark.once

RUN = ["gnome-agent-bridge", "desktop", "run"]


def test_the_desktop_is_ready_to_use(desktop, agent):
    names = desktop.dbus("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", "ListNames")
    assert {"org.a11y.Bus", "org.freedesktop.IBus"} <= set(names) and desktop.processes("pipewire")
    assert desktop.dbus(
        "org.a11y.Bus",
        "/org/a11y/bus",
        "org.freedesktop.DBus.Properties",
        "Get",
        "ss",
        "org.a11y.Status",
        "IsEnabled",
    )
    assert desktop.evaluate("[Main.overview.visible, Main.modalCount, Main.messageTray._banner]") == [
        False,
        0,
        None,
    ]


def test_it_passes_things_through_and_leaves_the_user_s_desktop_alone(desktop, agent):
    """The shared desktop plays the user's."""
    before = desktop.output("dconf", "dump", "/")
    script = f"""
        read -r line; echo "$line"; echo complaint >&2
        gsettings set org.gnome.desktop.interface clock-show-seconds true
        env -i {shutil.which("gnome-agent-bridge")} list_monitors | grep -o 'width=800 height=600'
        setsid sleep 600 &
        echo "$GNOME_AGENT_BRIDGE_DESKTOP"; exit 7
    """
    done = desktop.run(*RUN, "--monitor", "800x600", "--", "sh", "-c", script, input="hello\n", text=True)
    greeting, monitor, folder = done.stdout.splitlines()
    assert (done.returncode, greeting, monitor, done.stderr) == (
        7,
        "hello",
        "width=800 height=600",
        "complaint\n",
    )
    assert processes_of(folder) == [] and not Path(folder).exists()
    assert (
        desktop.output("dconf", "dump", "/") == before
        and agent.call("list_monitors")["monitors"][0]["width"] == 1920
    )


@pytest.mark.parametrize("victim", ["terminated", "killed", "group", "runner"])
@pytest.mark.slow_for("group", "runner", "terminated")
def test_no_process_is_left_however_it_ends(victim):
    script = """
        setsid sh -c 'trap "" TERM; sleep 600' &
        echo "$GNOME_AGENT_BRIDGE_DESKTOP $PPID"; exec sleep 600
    """
    process = subprocess.Popen(
        [*RUN, "--monitor=640x480", "--", "sh", "-c", script],
        stdout=subprocess.PIPE,
        text=True,
        process_group=0,
    )
    folder, runner = process.stdout.readline().split()
    assert len(processes_of(folder)) > 5
    eventually(lambda: os.getpgid(int(runner)), int(runner))
    match victim:
        case "terminated":
            process.terminate()
            assert process.wait() == 128 + signal.SIGTERM
        case "killed":
            process.kill()
        case "group":
            os.killpg(process.pid, signal.SIGKILL)
        case "runner":
            os.kill(int(runner), signal.SIGKILL)
    process.wait()
    eventually(lambda: (processes_of(folder), Path(folder).exists()), ([], False))


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--monitor", "big"], "1920x1080"),
        (["--extension", "/nowhere"], "metadata.json"),
        (["--monitor", "800x600@4"], "offers 1.00"),
        (["--layout", "physical", "--monitor", "1920x1080@1.5"], "--layout logical"),
    ],
)
def test_bad_flags_say_what_to_do(flags, advice):
    done = subprocess.run([*RUN, *flags, "--", "echo", "ran"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "") and advice in done.stderr
