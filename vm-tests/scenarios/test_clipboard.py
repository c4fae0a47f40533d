import base64
import io
import os
import re
import subprocess

import pytest
from PIL import Image

from harness.client import Agent
from harness.pixels import BLUE, centre_colour
from harness.waiting import eventually


def png(size=(40, 30)):
    file = io.BytesIO()
    Image.new("RGB", size, BLUE).save(file, "PNG")
    return file.getvalue()


def encoded(data):
    return base64.b64encode(data).decode()


def give_clipboard_to(agent, app, contents):
    # Wayland lets an app take the clipboard only after input.
    agent.call("press_key", key="shift", window=app.id)
    assert app.ask("own_clipboard", {mime_type: encoded(data) for mime_type, data in contents.items()})
    eventually(lambda: contents.keys() <= set(agent.call("clipboard_get")["mime_types"]))


@pytest.mark.parametrize(("selection", "flags"), [("clipboard", []), ("primary", ["--primary"])])
def test_text_goes_both_ways_and_outlives_its_server(desktop, agent, selection, flags):
    desktop.output("gnome-agent-bridge", "clipboard_set", "--text", "Grüße\n🚀", "--selection", selection)
    assert desktop.pasted(*flags).decode() == "Grüße\n🚀"
    subprocess.run(["wl-copy", *flags, "from an app ✓"], env=desktop.env, check=True)
    eventually(lambda: agent.call("clipboard_get", selection=selection)["text"], "from an app ✓")
    agent.call("clipboard_set", selection=selection, clear=True)
    assert agent.call("clipboard_get", selection=selection)["empty"] and desktop.pasted(*flags) == b""


@pytest.mark.x11
def test_an_app_pastes_what_was_set(agent, editor):
    app = editor()
    agent.call("clipboard_set", text="é from us")
    agent.call("press_key", key="ctrl+v")
    eventually(app.text, "é from us")


def test_images_and_other_types(desktop, agent, tmp_path):
    (tmp_path / "in.png").write_bytes(png((3000, 300)))
    assert agent.call("clipboard_set", path=str(tmp_path / "in.png"))["mime_types"] == ["image/png"]
    assert desktop.pasted("--type", "image/png") == png((3000, 300))
    preview = agent.call("clipboard_get")["picture"]
    assert (preview.width, centre_colour(preview)) == (1568, BLUE)
    agent.call("clipboard_get", save_path=str(tmp_path / "out.png"))
    assert (tmp_path / "out.png").read_bytes() == png((3000, 300))

    blob = bytes(range(256))
    agent.call("clipboard_set", base64=encoded(blob), mime_type="application/x-thing", text="a thing")
    assert (desktop.pasted("--type", "application/x-thing"), desktop.pasted()) == (blob, b"a thing")
    assert agent.call("clipboard_get", mime_type="application/x-thing")["base64"] == encoded(blob)
    assert (
        "x-thing"
        in agent.refusal("clipboard_type_not_found", "clipboard_get", mime_type="a/b")["details"]["hint"]
    )
    for wrong in [
        {},
        {"base64": "!"},
        {"base64": encoded(blob)},
        {"path": "/dev/zero"},
        {"text": "a", "mime_type": "x" * 5000},
    ]:
        agent.refusal("invalid_argument", "clipboard_set", **wrong)


def test_long_text_comes_in_pages(agent):
    text, read = 'é"\n' * 15_000, ""
    agent.call("clipboard_set", text=text)
    while (page := agent.call("clipboard_get", offset=len(read.encode()))).get("notes"):
        read += page["text"]
        assert page["notes"][0].endswith(f"offset: {len(read.encode())}")
    assert read and read + page["text"] == text


@pytest.mark.parametrize("late", [0, 1])
def test_a_paste_restores_every_type(desktop, agent, editor, late):
    contents = {"image/png": png(), "text/html": b"<b>old</b>", "application/x-private": os.urandom(300_000)}
    owner, target = editor(), editor()
    give_clipboard_to(agent, owner, contents)
    target.ask("paste_late", late)
    reply = agent.call("type_text", text="secret é\nline", method="clipboard", window=target.id)
    assert target.text() == "secret é\nline"
    assert reply["clipboard_restored"] and reply["previous_clipboard_type"] in contents
    assert set(desktop.pasted("--list-types").decode().split()) == contents.keys()
    assert {mime_type: desktop.pasted("--type", mime_type) for mime_type in contents} == contents


def test_a_paste_leaves_its_text_nowhere(desktop, agent, editor):
    agent.call("clipboard_set", clear=True)
    agent.call("clipboard_set", text="selected", selection="primary")
    app = editor()
    assert agent.call("type_text", text="secret", method="clipboard")["previous_clipboard_type"] == "empty"
    terminal = editor("xterm")
    assert agent.call("type_text", text="sécret")["previous_clipboard_chars"] == 8
    assert (app.text(), terminal.text()) == ("secret", "sécret")
    assert (desktop.pasted(), desktop.pasted("--primary")) == (b"", b"selected")
    assert not re.search(r"\bs[eé]cret\b", desktop.log.read_text(errors="replace"))


def test_a_paste_that_nobody_reads_is_an_error(desktop, agent, canvas):
    canvas()
    agent.call("clipboard_set", text="kept")
    assert agent.refusal("paste_not_read", "type_text", text="é")["details"]["typed"] == 0
    assert desktop.pasted() == b"kept"


def test_a_killed_server_still_gets_the_clipboard_restored(desktop, agent, editor):
    app, doomed = editor(), Agent(desktop.env)
    agent.call("clipboard_set", text="kept")
    doomed.begin("type_text", text="ours", method="clipboard", restore_delay_ms=10_000)
    eventually(app.text, "ours")
    doomed.process.kill()
    eventually(lambda: (agent.attempt("clipboard_get")[0] or {}).get("text"), "kept")


def test_what_cannot_be_saved_is_refused_rather_than_lost(desktop, agent, editor):
    owner, target = editor(), editor("xwayland")
    large = bytes(33 << 20)
    give_clipboard_to(agent, owner, {"text/plain": b"small", "application/x-large": large})
    agent.call("focus_window", id=target.id)
    assert agent.refusal("clipboard_too_large", "type_text", text="ab\né")["details"]["input_sent"] is False
    owner.freeze()
    agent.refusal("not_responding", "type_text", text="ab\né")
    owner.thaw()
    assert target.text() == "" and desktop.pasted("--type", "application/x-large") == large
