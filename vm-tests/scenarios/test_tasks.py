"""Six everyday tasks, each checked from outside the product, within one budget of calls and text.

They use only names that an earlier reply showed, or that a person would guess.
"""

import contextlib
import http.server
import os
import signal
import threading
import urllib.parse

import pytest

from harness.beside import Typist, Undisturbed
from harness.desktop import FIXTURES, Desktop
from harness.steps import step
from harness.ubuntu import UbuntuLike
from harness.waiting import eventually

pytestmark = pytest.mark.once

MOST_CALLS, MOST_BYTES = 18, 25_000


@pytest.fixture
def desktop(request):
    """With a home in which no app has been used, but for the browsers' first-run questions."""
    with getattr(request, "param", Desktop)() as desktop:
        launchers = desktop.home / ".local/share/applications"
        launchers.mkdir(exist_ok=True)
        (desktop.home / "firefox").mkdir()
        (desktop.home / "firefox/user.js").write_text((FIXTURES / "firefox-preferences.txt").read_text())
        for name, command in [
            (
                "chromium",
                "chromium --ozone-platform=wayland --no-first-run --disable-gpu --password-store=basic",
            ),
            ("firefox-esr", f"firefox-esr --profile {desktop.home}/firefox"),
        ]:
            entry = (
                f"[Desktop Entry]\nType=Application\nName={name}\nStartupWMClass={name}\nExec={command} %u\n"
            )
            (launchers / f"{name}.desktop").write_text(entry)
        calc = desktop.home / ".config/libreoffice/4/user"
        calc.mkdir(parents=True)
        (calc / "registrymodifications.xcu").write_text((FIXTURES / "libreoffice.xcu").read_text())
        app = "Shell.AppSystem.get_default().lookup_app('firefox-esr.desktop').get_name()"
        eventually(lambda: desktop.evaluate(app), "firefox-esr")
        yield desktop


@pytest.fixture
def site():
    """The order form's address, and the forms that were posted to it."""
    posted = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self, page=None):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(page or (FIXTURES / "order.html").read_bytes())

        def do_POST(self):
            posted.append(
                dict(urllib.parse.parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            )
            self.do_GET(b"<title>Done</title><h1>Thank you</h1>")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", posted
        server.shutdown()


def shows(reply, *names):
    told = str([reply.get("outline"), reply.get("changes")])
    assert all(f'"{name}' in told for name in names), reply


def write_and_save(desktop, agent, _):
    text, file = "Grüße, 世界! 🙂\nZoë", desktop.home / "letter.txt"
    agent.call("launch_app", app="Text Editor")
    steps = [
        step("type_text", text=text),
        step("press_key", key="ctrl+s"),
        step("wait", window=desktop.word("Save")),
        step("set_value", role="textbox", name="Name", text=str(file)),
        step("click_element", role="button", name=desktop.word("Save")),
        step("wait", window="letter.txt"),
    ]
    agent.call("run", steps=steps)
    assert file.read_text() == text + "\n"


def copied(desktop, agent):
    """An agent in the background has a clipboard that no outside client can read."""
    if "--background" in agent.process.args:
        return agent.call("clipboard_get")["text"].encode()
    return desktop.pasted()


def compute(desktop, agent, _):
    agent.call("launch_app", app="Calculator")
    shows(agent.call("run", script='send("12*34"), Return, ctrl+a, ctrl+c'), "408")
    assert copied(desktop, agent) == b"408"


def make_and_rename_a_folder(desktop, agent, _):
    agent.call("launch_app", app="Files")
    steps = [
        step("press_key", key="ctrl+shift+n"),
        step("type_text", role="textbox", name="Name", text="Reports\n"),
        # Files selects the new folder. Now and then it shows it twice, so a click by name could be ambiguous.
        step("wait", name="Reports", role="cell"),
        step("press_key", key="F2"),
        step("set_value", role="textbox", name="Name", text="Archive 2026"),
        step("press_key", key="Return"),
        step("wait", name="Archive 2026", role="cell"),
    ]
    agent.call("run", steps=steps)
    assert (desktop.home / "Archive 2026").is_dir() and not (desktop.home / "Reports").exists()


def turn_off_the_hot_corner(desktop, agent, _):
    key = ("org.gnome.desktop.interface", "enable-hot-corners")
    desktop.set(*key, "true")
    shows(agent.call("launch_app", app="Settings"), "Multitasking")
    steps = [
        step("click_element", name="Multitasking"),
        step("set_value", name=desktop.word("Hot Corner"), text="false"),
    ]
    agent.call("run", steps=steps)
    eventually(lambda: desktop.output("gsettings", "get", *key), b"false\n")


def submit_a_form(desktop, agent, site, browser="chromium"):
    address, posted = site
    shows(
        agent.call("launch_app", app=browser, uris=[address]), "Name", "Note", "Country", "I accept", "Submit"
    )
    steps = [
        step("set_value", name="Name", text="Zoë Müller"),
        step("set_value", name="Note", text="Ring twice.\nThen wait."),
        step("set_value", name="Country", text="Norway"),
        step("set_value", name="I accept the terms", text="true"),
        step("click_element", name="Submit"),
        step("wait", text="Thank you"),
    ]
    agent.call("run", steps=steps)
    assert posted == [
        {"name": "Zoë Müller", "note": "Ring twice.\r\nThen wait.", "country": "Norway", "terms": "on"}
    ]


def sum_three_numbers(desktop, agent, _):
    agent.call("launch_app", app="LibreOffice Calc")
    cells = {"A1": "12", "A2": "30", "A3": "0.5", "A4": "=SUM(A1:A3)"}
    steps = [step("set_value", name=cell, text=text) for cell, text in cells.items()]
    steps += [
        step("read_text", range="A4"),
        step("click_element", name="A4"),
        step("press_key", key="ctrl+c"),
    ]
    assert desktop.word("42.5") in str(agent.call("run", steps=steps)["results"][4])
    assert copied(desktop, agent).strip().decode() == desktop.word("42.5")


def end_apps(desktop):
    """Some would ask before closing. A window's own pid can be the shell's."""
    for name in ("gnome-text-edit", "soffice.bin", "chromium", "firefox-esr"):
        for pid in desktop.processes(name):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


TASKS = [
    write_and_save,
    compute,
    make_and_rename_a_folder,
    turn_off_the_hot_corner,
    submit_a_form,
    sum_three_numbers,
]


@pytest.mark.slow
def test_six_tasks_take_few_calls_and_little_text(desktop, agent, site, capsys):
    for task in TASKS:
        calls, text_bytes = agent.calls, agent.text_bytes
        task(desktop, agent, site)
        with capsys.disabled():
            print(
                f"\n{task.__name__}: {agent.calls - calls} calls, {agent.text_bytes - text_bytes} bytes",
                end="",
            )
    with capsys.disabled():
        print(f"\nin all: {agent.calls} calls, {agent.text_bytes} bytes")
    assert agent.calls <= MOST_CALLS and agent.text_bytes <= MOST_BYTES
    end_apps(desktop)


@pytest.mark.slow
@pytest.mark.parametrize("desktop", [UbuntuLike], indirect=True)
def test_six_tasks_on_an_ubuntu_like_desktop(desktop, agent, site):
    for task in TASKS:
        task(desktop, agent, site)
    end_apps(desktop)


class CopyingTypist(Typist):
    """Now and then the user copies their last three characters, and pastes them a while later."""

    def type_more(self):
        super().type_more()
        if len(self.typed) % 200 == 100:
            for _ in range(3):
                self.human.press("shift", "left")
            self.human.press("ctrl", "c")
            self.human.press("right")
            self.copied = self.typed[-3:]
        elif len(self.typed) % 200 == 190:
            self.human.press("ctrl", "v")
            self.typed += self.copied
            # A paste takes a moment, and a key must not overtake it.
            eventually(lambda: len(self.editor.text()) >= len(self.typed))


@pytest.mark.slow
def test_six_tasks_in_the_background_leave_the_user_alone(desktop, background, users_editor, human, site):
    # LibreOffice's splash would start it. Without systemd, the shell then restarts IBus and loses keys.
    desktop.start_xwayland()
    user = CopyingTypist(human, least=2000)
    user.editor = users_editor()
    with Undisturbed(desktop), user:
        for task in TASKS:
            task(desktop, background, site)
    eventually(user.editor.text, user.typed)
    end_apps(desktop)


@pytest.mark.slow
def test_the_form_in_firefox(desktop, agent, site):
    submit_a_form(desktop, agent, site, "firefox-esr")
    end_apps(desktop)
