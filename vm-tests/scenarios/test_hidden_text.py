"""Text that a field hides is never read, and what the user typed is told only on request."""

import json

import pytest

from harness.apps import Page
from harness.elements import line_with
from harness.fonts import disc_font
from harness.waiting import eventually

PAGE = """<!doctype html><title>Masks</title>
<style>
  @font-face {{ font-family: A; src: url({plain}) }}
  @font-face {{ font-family: text-security-disc; src: url({named}) }}
</style>
<input aria-label="Plain" value="ooooo wait.... 0000">
<input aria-label="Code" value="8080" style="font: bold 13px monospace">
<input aria-label="Styled" value="hunter2" style="-webkit-text-security: disc">
<label>Font <input value="hunter3" style="font-family: A"></label>
<input aria-label="Dark" value="hunter4" style="font: 20px A; background: #222; color: #ddd">
<textarea aria-label="Area" style="font-family: A">hunter5</textarea>
<br><input aria-label="Far" value="hunter6" style="font-family: text-security-disc; margin-top: 300vh">
<script>document.fonts.ready.then(() => document.title = "Masks ready")</script>
"""


def everything_read(agent, *names):
    calls = [
        ("ui_tree", {"include_offscreen": True}),
        ("ui_tree", {"format": "json", "interactive_only": False}),
        ("read_text", {}),
        ("wait", {"text": "never", "ms": 1}),
        *(("read_text", {"name": name, "role": "textbox"}) for name in names),
        *(("click_element", {"name": name, "role": "textbox"}) for name in names[:1]),
    ]
    return json.dumps([agent.attempt(tool, **arguments) for tool, arguments in calls])


@pytest.mark.parametrize("kind", [pytest.param("gtk4", marks=pytest.mark.x11), "gtk3"])
def test_an_entry_that_shows_dots_is_not_read(agent, form, kind):
    app = form(kind, "hiding_fields.py")
    told = everything_read(agent, "Dots", "Crosses", "Fixed")
    assert "hunter" not in told and "in view" in told
    # Later releases of GTK 4 give the crosses themselves.
    crosses, refusal = agent.attempt("read_text", name="Crosses")
    assert (refusal["code"] == "password_field") if refusal else (crosses["text"] == "xxxxxxx")
    agent.refusal("wait_timeout", "wait", text="hunter", ms=100)
    for name in ("Empty", "Dots"):
        reply = agent.call("set_value", name=name, text="hunter9")
        assert (reply["verified"], app.ask("value", name)) == (None, "hunter9")
        assert "hunter" not in json.dumps(reply)


def test_a_field_that_tells_the_compositor_is_not_read(agent, form):
    app = form("gtk4", "hiding_fields.py")
    reply = agent.call("type_text", name="Purpose", text="hunter7")
    assert app.ask("value", "Purpose") == "hunter7"
    assert "hunter" not in json.dumps([reply, agent.call("ui_tree")])


@pytest.mark.once
@pytest.mark.parametrize("browser", ["chromium", "firefox"])
@pytest.mark.slow_for("firefox")
@pytest.mark.once
def test_a_page_s_masks_hold(desktop, agent, started, browser):
    html = PAGE.format(plain=disc_font("Plain Sans"), named=disc_font("text-security-disc"))
    started(Page(desktop, agent, browser, html, "Masks ready"))
    line_with(agent, 'textbox "Plain"', bounds=True)
    agent.call("wait", until="settled")
    told = everything_read(agent, "Font", "Styled", "Dark", "Area", "Far")
    assert "hunter" not in told and "ooooo wait.... 0000" in told and "8080" in told
    agent.call("press_key", key="ctrl+a")
    assert "hunter" not in everything_read(agent)


def test_what_the_user_typed_is_told_only_on_request(agent, form, human):
    app = form()
    agent.call("click_element", name="Name")
    for _ in range(3):
        human.press("z")
    eventually(lambda: app.ask("values")["name"], "zzz")
    late = agent.call("pointer_move", x=5, y=500)
    edited = agent.call("press_key", key="a")
    assert late["late_changes"][0].endswith('textbox "Name": changed')
    assert edited["changes"][0].endswith('textbox "Name": changed')
    unasked = [
        late,
        edited,
        agent.call("click_element", name="Name"),
        agent.refusal("element_ambiguous", "click_element", role="textbox"),
        agent.refusal("element_not_found", "click_element", name="Namf"),
        agent.call("wait", name="Name", role="textbox"),
        agent.refusal("wait_timeout", "wait", text="never", ms=1),
        agent.call("screenshot", marks=True)["outline"],
    ]
    assert "zzz" not in json.dumps(unasked)
    assert agent.call("read_text", name="Name")["text"] == "zzza"
    assert 'textbox "Name" = "zzza"' in agent.call("ui_tree")["outline"]
