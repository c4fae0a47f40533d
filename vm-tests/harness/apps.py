"""Apps that scenarios drive, each with a way to ask what it really received."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys

from .desktop import FIXTURES
from .waiting import PATIENCE, eventually
from .web import serve_page

serials = itertools.count(1)


class App:
    """A process with one window, focused and ready."""

    def __init__(self, desktop, agent, command, title, env=None, **pipes):
        self.title = title
        self.process = subprocess.Popen(
            command, env={**desktop.env, **(env or {})}, cwd=desktop.home, start_new_session=True, **pipes
        )
        try:
            self.id = agent.window(title)["id"]
            focused = agent.call("focus_window", id=self.id)
            assert focused["verified"], focused
        except BaseException:
            self.close()
            raise

    def descriptors(self):
        return os.listdir(f"/proc/{self.process.pid}/fd")

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Fixture(App):
    """One of our own apps, which answers a JSON line with a JSON line."""

    def __init__(self, desktop, agent, script, *arguments, title=None, env=None):
        title = title or f"Fixture {next(serials)}."
        command = [*self.interpreter(), FIXTURES / script, title, *arguments]
        super().__init__(desktop, agent, command, title, env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        eventually(lambda: self.ask("active"))

    def interpreter(self):
        return [sys.executable]

    def ask(self, command, *arguments):
        self.process.stdin.write(json.dumps([command, *arguments]).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def text(self):
        return self.ask("text")

    def events(self, kind):
        return [event[1:] for event in self.ask("events") if event[0] == kind]


class Swing(Fixture):
    def __init__(self, desktop, agent, env=None):
        super().__init__(desktop, agent, "SwingForm.java", env=env)

    def interpreter(self):
        wrapper = "-Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper"
        return ["java", wrapper, "--class-path", "/usr/share/java/java-atk-wrapper.jar"]


class Terminal(App):
    def __init__(self, desktop, agent, *command, env=None):
        title = f"Terminal {next(serials)}."
        self.file = desktop.home / title
        script = 'stty -icanon -echo; printf "\\033]0;%s\\007" "$1"; tty >"$1.tty"; exec cat >"$1"'
        super().__init__(desktop, agent, [*command, "sh", "-c", script, "sh", title], title, env)
        self.agent = agent

    def text(self):
        return self.file.read_text(errors="replace")

    def device(self):
        """What is written there shows in the terminal."""
        eventually(self.file.exists)
        return self.file.with_name(f"{self.title}.tty").read_text().strip()

    def close(self):
        # GNOME Terminal's window belongs to a server that the bus started.
        with contextlib.suppress(AttributeError):
            self.agent.attempt("window_action", window=self.id, action="close")
        super().close()


class Page(App):
    """A browser on a page from a loopback server of ours. `answer` gets what the page posts."""

    def __init__(self, desktop, agent, name, html, title, *flags, fragment="", env=None):
        self.html = html
        self.server = serve_page(self)
        profile = desktop.home / f"Profile {next(serials)}"
        profile.mkdir()
        if name == "firefox":
            (profile / "user.js").write_text((FIXTURES / "firefox-preferences.txt").read_text())
            command = ["firefox-esr", "--no-remote", "--profile", profile]
        elif name == "webkit":
            command = [sys.executable, FIXTURES / "web_view.py"]
        else:
            command = ["chromium", f"--user-data-dir={profile}", "--ozone-platform=wayland", "--no-first-run"]
            command += ["--disable-gpu", "--disable-background-networking", "--password-store=basic"]
        url = f"http://127.0.0.1:{self.server.server_port}/{fragment}"
        super().__init__(desktop, agent, [*command, *flags, url], title, env, stderr=subprocess.DEVNULL)

    def content(self, _path):
        """A file's name, which gives its type, and its bytes."""
        return "page.html", self.html.encode()

    def close(self):
        super().close()
        self.server.shutdown()


class Browser(Page):
    """Shows a text area, which posts its text."""

    def __init__(self, desktop, agent, name):
        title, self.reports = f"Page {next(serials)}.", {}
        super().__init__(
            desktop, agent, name, (FIXTURES / "page.html").read_text().replace("TITLE", title), title
        )
        eventually(lambda: self.reports, what="the text area has the focus")

    def answer(self, _, report):
        serial, text = report
        self.reports[serial] = text

    def text(self):
        return self.reports[max(self.reports)]


class OutlinePage(Page):
    """Shows outline.html, which tells what it receives."""

    def __init__(self, desktop, agent, name):
        self.told = []
        super().__init__(desktop, agent, name, (FIXTURES / "outline.html").read_text(), "Outline page")
        agent.call("window_action", window=self.id, action="maximize")
        agent.call("wait", name="Draft", ms=PATIENCE * 1000)

    def answer(self, _, text):
        self.told.append(text)


class Calc(App):
    def __init__(self, desktop, agent, env=None):
        title = f"Sheet{next(serials)}"
        profile = desktop.home / title
        (profile / "user").mkdir(parents=True)
        (profile / "user/registrymodifications.xcu").write_text((FIXTURES / "libreoffice.xcu").read_text())
        self.file = desktop.home / f"{title}.fods"
        self.file.write_text((FIXTURES / "empty.fods").read_text())
        command = [
            "soffice",
            f"-env:UserInstallation={profile.as_uri()}",
            "--norestore",
            "--nologo",
            self.file,
        ]
        env = {"SAL_USE_VCLPLUGIN": "gtk3", **(env or {})}
        super().__init__(desktop, agent, command, title, env, stderr=subprocess.DEVNULL)


def open_editor(desktop, agent, kind):
    """An app with a focused place for text, and a `text()` that says what is in it."""
    match kind:
        case "gtk3" | "gtk4":
            return Fixture(desktop, agent, "editor.py", kind[-1])
        case "xwayland":
            return Fixture(desktop, agent, "editor.py", "3", env={"GDK_BACKEND": "x11"})
        case "qt" | "qt-ibus":
            env = {"QT_QPA_PLATFORM": "wayland", **({"QT_IM_MODULE": "ibus"} if kind == "qt-ibus" else {})}
            return Fixture(desktop, agent, "qt_editor.py", env=env)
        case "qt-xwayland":
            return Fixture(desktop, agent, "qt_editor.py", env={"QT_QPA_PLATFORM": "xcb"})
        case "terminal":
            return Terminal(desktop, agent, "gnome-terminal", "--wait", "--")
        case "xterm":
            return Terminal(desktop, agent, "xterm", "-e")
        case "firefox" | "chromium":
            return Browser(desktop, agent, kind)
    raise ValueError(kind)
