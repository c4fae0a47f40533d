"""chat.html in Chromium, with the scenario in the model's place."""

import threading
import time

from .apps import Page
from .desktop import FIXTURES
from .waiting import eventually

PIECES = 3


class Chat(Page):
    def __init__(self, desktop, agent, language="en", window_class="ChatGPT"):
        self.prompts, self.stops, self.is_ready, self.unsent = [], 0, False, []
        self.reply_to = lambda prompt: f"Answer {len(self.prompts)} has **{len(prompt)}** characters."
        self.is_limited = False
        # While this is clear, an answer stalls after its first piece.
        self.flowing = threading.Event()
        self.flowing.set()
        flags = [f"--class={window_class}", "--force-renderer-accessibility"]
        html = (FIXTURES / "chat.html").read_text()
        super().__init__(desktop, agent, "chromium", html, "ChatGPT", *flags, fragment=f"#{language}")
        eventually(lambda: self.is_ready)

    def answer(self, path, data):
        match path:
            case "/ready":
                self.is_ready = True
            case "/stopped":
                self.stops += 1
            case "/prompt":
                self.prompts.append(data)
                if self.is_limited:
                    return {"limited": True, "last": True}
                text = self.reply_to(data)
                size = len(text) // PIECES + 1
                self.unsent = [text[start : start + size] for start in range(0, len(text), size)]
                return {"text": self.unsent.pop(0), "last": not self.unsent}
            case "/more":
                time.sleep(0.05)
                return {"text": self.unsent.pop(0), "last": not self.unsent} if self.flowing.is_set() else {}
