"""A component library's gallery in a browser. The witness is pages/witness.js."""

import functools
import itertools
import queue
import subprocess
import tempfile
from pathlib import Path

from harness.apps import Page, serials
from harness.desktop import BUILDS
from harness.elements import line_with
from harness.waiting import PATIENCE, comes_true

from .subject import ROLES_OF_KIND, Subject

PAGES = Path(__file__).parent / "pages"
MODULES = BUILDS / "sweep-pages/node_modules"
# A browser tells of a popup's contents some time after it shows them.
LISTING_SECONDS = 4
# How long a popup may take to close after Escape.
FADING_SECONDS = 1
DEEPEST_POPUP = 4


@functools.cache
def bundled(entry):
    """The body of a page that runs that file of `pages`, with its library."""
    (esbuild,) = MODULES.glob("@esbuild/*/bin/esbuild")
    with tempfile.TemporaryDirectory() as folder:
        options = ["--bundle", "--minify", "--jsx=automatic", "--loader:.png=dataurl", "--log-level=error"]
        command = [esbuild, PAGES / entry, *options, f"--outfile={folder}/page.js"]
        subprocess.run(command, env={"NODE_PATH": str(MODULES)}, check=True)
        style, script = (Path(folder, name).read_text() for name in ("page.css", "page.js"))
    return f'<style>{style}</style><div id="gallery"></div><script>{script}</script>'


class WitnessedPage(Page):
    """The page posts each answer, and the reply to that is its next question."""

    def __init__(self, desktop, agent, browser, entry):
        self.questions, self.answers = queue.Queue(), queue.Queue()
        title = f"Gallery {next(serials)}."
        html = f'<!doctype html><html lang="en"><title>{title}</title>{bundled(entry)}'
        super().__init__(desktop, agent, browser, html, title)
        # The first post answers nothing, and says that the gallery is drawn.
        self.answers.get(timeout=PATIENCE)

    def answer(self, _, answer):
        self.answers.put(answer)
        return self.questions.get()

    def ask(self, *question):
        self.questions.put(question)
        return self.answers.get(timeout=PATIENCE)


class Gallery(Subject):
    def __init__(self, browser, entry, desktop, agent):
        self.page = WitnessedPage(desktop, agent, browser, entry)
        super().__init__(agent, self.page.id)
        self.names = [control.name for control in self.controls()]
        line_with(agent, "document", window=self.window)

    def ask(self, question, *details):
        return self.page.ask(question, *details)

    def look_for(self, control):
        """Every control of a gallery has a name of its own, which a browser may add to or put in capitals."""

        def is_listed():
            found = {}
            for nodes in self.listed_pages():
                for name, node in itertools.product(self.names, nodes):
                    if name.lower() in node["name"].lower():
                        found.setdefault(name, []).append(node)
                self.elements |= found
                if self.known_ref(control):
                    return True
            return False

        comes_true(is_listed, LISTING_SECONDS)

    def known_ref(self, control):
        nodes = [n for n in self.elements.get(control.name, []) if n["role"] in ROLES_OF_KIND[control.kind]]
        return min(nodes, key=lambda node: len(node["name"]))["ref"] if nodes else None

    def close_popups(self):
        for _ in range(DEEPEST_POPUP):
            if not self.ask("has_popup"):
                return True
            self.agent.attempt("press_key", key="Escape")
            comes_true(lambda: not self.ask("has_popup"), FADING_SECONDS)
        return not self.ask("has_popup")

    def close(self):
        self.page.close()
