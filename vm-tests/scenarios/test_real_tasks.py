"""One real task in each of several large apps, by names and menu paths, and judged by what the app saved."""

import re
import shutil

import pytest
from PIL import Image

from harness.desktop import Desktop
from harness.real_apps import (
    ENVIRONMENT,
    IDLE_PLAYER_LEFT,
    contacts,
    end_apps,
    picture,
    saved,
    skip_first_starts,
)
from harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.once]

# Large apps take long to start, or to open a dialog, on a busy machine.
START_MS = 45_000
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def desktop():
    with Desktop(env=ENVIRONMENT) as desktop:
        skip_first_starts(desktop.home)
        yield desktop


@pytest.fixture(autouse=True)
def apps_are_ended(desktop, agent):
    yield
    end_apps(desktop)


def launch(agent, app, title, *files):
    agent.call("launch_app", app=app, files=list(map(str, files)))
    agent.call("wait", window=title, ms=START_MS)


def save_as(agent, file, dialog="Save"):
    agent.call("click_element", menu="File > Save As")
    agent.call("wait", window=dialog, until="focused", ms=START_MS)
    agent.call("set_value", role="field", name="Name", text=str(file))
    agent.call("click_element", role="button", name="Save")


def test_writer_finds_and_replaces(desktop, agent):
    file = desktop.home / "letter.odt"
    launch(agent, "LibreOffice Writer", "Untitled 1")
    agent.call("wait", role="document", ms=START_MS)
    agent.call("type_text", text="Dear Anna, thank you. Anna knows why.")
    agent.call("click_element", menu="Edit > Find and Replace")
    agent.call("wait", window="Find and Replace", ms=START_MS)
    agent.call("set_value", name="Find", text="Anna")
    agent.call("set_value", role="combobox", name="Replace", text="Zoë")
    agent.call("click_element", name="Replace All")
    agent.call("window_action", window="Find and Replace", action="close")
    save_as(agent, file)
    assert "Dear Zoë, thank you. Zoë knows why." in re.sub("<[^>]*>", "", eventually(lambda: saved(file)))


def test_calc_sums_a_column_in_bold(desktop, agent):
    file = desktop.home / "costs.ods"
    launch(agent, "LibreOffice Calc", "Untitled 1")
    agent.call("wait", name="A1", ms=START_MS)
    for cell, text in {"A1": 12, "A2": 30.5, "A3": "=SUM(A1:A2)"}.items():
        agent.call("set_value", name=cell, text=text)
    agent.call("click_element", name="A3")
    agent.call("click_element", menu="Format > Text > Bold")
    save_as(agent, file)
    content = eventually(lambda: saved(file))
    style = re.search(r'style-name="(\w+)" table:formula="of:=SUM[^>]* office:value="42.5"', content)[1]
    assert re.search(f'style:name="{style}"[^>]*><style:text-properties[^>]* fo:font-weight="bold"', content)


def test_impress_gets_two_slides_with_text(desktop, agent):
    file = desktop.home / "talk.odp"
    launch(agent, "LibreOffice Impress", "Select a Template")
    agent.call("window_action", window="Select a Template", action="close")
    agent.call("type_text", name="Click to add Text", text="Sales are up")
    agent.call("click_element", menu="Slide > New Slide")
    agent.call("wait", text="Slide 2 of 2", ms=START_MS)
    agent.call("set_value", name="PresentationTitle", text="Outlook")
    # The middle of this box has buttons that insert a chart or a table.
    agent.call("type_text", name="PresentationOutliner", text="Good")
    save_as(agent, file)
    slides = eventually(lambda: saved(file)).split("<draw:page ")[1:]
    assert [re.sub("<[^>]*>", "", f"<{slide}") for slide in slides] == ["Sales are up", "OutlookGood"]


def test_gimp_rotates_and_scales_a_picture(desktop, agent):
    file = desktop.home / "flag.png"
    flag = Image.new("RGB", (200, 100), RED)
    flag.paste(BLUE, (100, 0, 200, 100))
    flag.save(file)
    launch(agent, "GIMP", "Welcome to GIMP", file)
    agent.call("window_action", window="Welcome to GIMP", action="close")
    agent.call("wait", window="[flag]", ms=START_MS)
    agent.call("click_element", window="[flag]", menu="Image > Transform > Rotate 90° clockwise")
    agent.call("click_element", menu="Image > Scale Image")
    agent.call("wait", window="Scale Image", ms=START_MS)
    agent.call("set_value", name="Width", text=50)
    agent.call("click_element", name="Scale")
    agent.call("wait", window="50x100", ms=START_MS)
    agent.call("click_element", menu="File > Overwrite flag.png")
    eventually(lambda: picture(file).size, (50, 100))
    assert [picture(file).getpixel((25, y)) for y in (10, 90)] == [RED, BLUE]


def test_inkscape_widens_a_shape_and_saves_a_copy(desktop, agent):
    file, copy = desktop.home / "box.svg", desktop.home / "wide.svg"
    file.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100">'
        '<rect width="50" height="30"/></svg>'
    )
    launch(agent, "Inkscape", "box.svg", file)
    agent.call("click_element", menu="Edit > Select All")
    agent.call("set_value", name="Width of selection", text=120)
    save_as(agent, copy, dialog="Select file to save to")
    shape = eventually(lambda: re.search("<rect[^>]*>", saved(copy)))[0]
    assert 'width="120"' in shape and 'height="30"' in shape


def test_calendar_saves_an_event_s_times(desktop, agent):
    file = desktop.home / ".local/share/evolution/calendar/system/calendar.ics"
    launch(agent, "Calendar", "Calendar")
    agent.call("click_element", name="Add Event")
    agent.call("wait", role="dialog", name="New Event", ms=START_MS)
    agent.call("set_value", name="Title", text="Dentist")
    agent.call("click_element", name="Time Slot")
    agent.call("set_value", name="Start Time", text="14:30")
    agent.call("set_value", name="End Time", text="15:45")
    agent.call("click_element", name="Save")
    event = eventually(lambda: re.search("(?s)BEGIN:VEVENT.*END:VEVENT", saved(file)))[0].replace("\n ", "")
    assert "SUMMARY:Dentist" in event
    assert re.search("DTSTART.*T143000", event) and re.search("DTEND.*T154500", event), event


def test_kate_takes_typing_after_a_menu(desktop, agent):
    file = desktop.home / "list.txt"
    file.write_text("milk\neggs\n")
    launch(agent, "Kate", "list.txt", file)
    agent.call("click_element", menu="Selection > Select All")
    agent.call("click_element", menu="Selection > Capitalization > Uppercase")
    agent.call("press_key", key="ctrl+End")
    agent.call("type_text", text="bread\n")
    agent.call("click_element", menu="File > Save")
    eventually(lambda: saved(file), "MILK\nEGGS\nbread\n")


def test_vlc_keeps_its_preferences(desktop, agent):
    desktop.excused.append(IDLE_PLAYER_LEFT)
    launch(agent, "VLC", "VLC media player")
    agent.call("wait", name="Tools", ms=START_MS)
    agent.call("click_element", menu="Tools > Preferences")
    agent.call("wait", window="Preferences", ms=START_MS)
    agent.call("set_value", name="Pause on the last frame of a video", text=True)
    agent.call("set_value", name="Continue playback?", text="Always")
    agent.call("click_element", name="Save")
    wanted = {"play-and-pause=1", "qt-continue=2"}
    eventually(lambda: wanted & set(saved(desktop.home / ".config/vlc/vlcrc").splitlines()), wanted)


def choose_at_once(desktop, agent):
    agent.call("set_value", role="combobox", name="Type", text="Work")


def choose_after_a_pause(desktop, agent):
    """The second click comes with the event that keeps the screen awake, which must not close the list."""
    agent.call("click_element", role="combobox", name="Type")
    agent.call("wait", name="Work", ms=START_MS)
    eventually(lambda: desktop.idle_ms() > 1200)
    agent.call("click_element", name="Work")


@pytest.mark.parametrize("choose_type", [choose_at_once, choose_after_a_pause])
def test_thunderbird_saves_a_contact(desktop, agent, choose_type):
    shutil.rmtree(desktop.home / ".thunderbird")
    skip_first_starts(desktop.home)
    launch(agent, "Thunderbird", "Thunderbird")
    agent.call("wait", name="New Message", ms=START_MS)
    agent.call("click_element", name="Address Book")
    agent.call("wait", name="New Contact", ms=START_MS)
    buttons = agent.refusal("element_ambiguous", "click_element", name="New Contact")["details"]["candidates"]
    agent.call("click_element", ref=buttons[0].split()[0])
    agent.call("set_value", name="First name", text="Zoë")
    agent.call("set_value", name="Last name", text="Müller")
    agent.call("set_value", role="field", name="Email address", text="zoe@example.org")
    choose_type(desktop, agent)
    agent.call("click_element", name="Save")
    (card,) = eventually(lambda: contacts(desktop.home))
    assert "N:Müller;Zoë;" in card and "TYPE=work:zoe@example.org" in card
