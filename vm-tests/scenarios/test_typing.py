"""Exact text under any layout."""

import random
import string
import unicodedata

import pytest

from harness.desktop import CAPS_LOCK
from harness.waiting import eventually

pytestmark = pytest.mark.unobserved

ASCII = "".join(map(chr, range(32, 127)))


def assert_types(agent, app, text, **arguments):
    app.ask("set_text", "")
    reply = agent.call("type_text", text=text, **arguments)
    eventually(app.text, text)
    assert reply["typed"] == len(text) and text not in str(reply)
    return reply["method"]


@pytest.mark.x11
@pytest.mark.parametrize("layout", ["us", "de", "fr", "us+dvorak"])
def test_all_of_ascii_and_accents(desktop, agent, editor, layout):
    desktop.use_layouts(layout)
    app = editor()
    assert_types(agent, app, ASCII)
    assert_types(agent, app, "aàÀ ÉÈ ¿ ^")
    without_dead_keys = ASCII.translate({ord(dead): None for dead in "^`~"})
    assert assert_types(agent, app, without_dead_keys, method="keysyms") == "keysyms"


@pytest.mark.x11
def test_the_active_source_stays_active(desktop, agent, editor):
    desktop.use_layouts("us", "ru", active=1)
    app = editor()
    assert_types(agent, app, "Hello Где-то")
    assert assert_types(agent, app, "Где-то", method="keysyms") == "keysyms"
    assert desktop.active_source() == "ru"


def test_five_sources_which_the_shell_regroups(desktop, agent, editor):
    samples = {"us": "yz[", "de": "yzäß", "fr": "azéç", "ru": "язЖ", "gr": "αβΩ"}
    desktop.use_layouts(*samples)
    app = editor()
    for index, text in reversed(list(enumerate(samples.values()))):
        desktop.activate_source(index)
        assert_types(agent, app, text, method="keysyms")


def test_each_window_with_its_own_source(desktop, agent, editor):
    desktop.use_layouts("us", "de")
    desktop.set("org.gnome.desktop.input-sources", "per-window", "true")
    english, german = editor(), editor()
    desktop.activate_source(1)
    for _ in range(3):
        assert_types(agent, english, "yz[]", window=english.id, method="keysyms")
        assert desktop.active_source() == "us"
        assert_types(agent, german, "yzäß", window=german.id, method="keysyms")
        assert desktop.active_source() == "de"


@pytest.mark.x11
def test_caps_lock_changes_nothing_and_stays_on(desktop, agent, editor):
    app = editor()
    agent.call("press_key", key="CapsLock")
    try:
        assert assert_types(agent, app, "Hello, World 1!") == "keysyms"
        assert desktop.modifiers() == CAPS_LOCK
    finally:
        agent.call("press_key", key="CapsLock")


@pytest.mark.parametrize("kind", ["gtk4", "xwayland"])
def test_pinyin_does_not_get_the_text(desktop, agent, editor, kind):
    desktop.use_layouts("ibus:libpinyin")
    app = editor(kind)
    assert_types(agent, app, "nihao 123\nni")
    assert not desktop.evaluate("Main.inputMethod.hasPreedit()") and desktop.active_source() == "libpinyin"


@pytest.mark.x11
def test_what_cannot_be_typed_is_refused_before_any_key(agent, editor):
    app = editor()
    error = agent.refusal("untypeable", "type_text", text="abc你d", method="keysyms")
    assert "character 4 " in error["message"] and "你" not in str(error)
    assert error["details"]["input_sent"] is False
    agent.refusal("untypeable", "type_text", text="abc\x1b")
    agent.refusal("invalid_argument", "type_text", text="abc\0")
    agent.refusal("invalid_argument", "type_text", text="x" * (4 << 20) + "x")
    assert app.text() == ""


@pytest.mark.x11
def test_newline_tab_and_backspace_are_keys(agent, canvas):
    app = canvas()
    assert agent.call("type_text", text="a\r\n\tb\b\n")["typed"] == 7
    eventually(
        lambda: [key for key, _ in app.events("key")], ["a", "Return", "Tab", "b", "BackSpace", "Return"]
    )
    empty = agent.call("type_text", text="")
    assert (empty["typed"], empty["method"], empty["effect"]) == (0, "none", "no_change")


def test_keys_and_commits_keep_their_order(agent, editor):
    text = "".join(f"{index}é\nab{index}\t" for index in range(15)) + "k" * 60 + "\té"
    assert assert_types(agent, editor(), text) == "commit"


def random_text(generator, length):
    def any_character():
        while True:
            character = chr(generator.randrange(0x20, generator.choice([0x250, 0x3000, 0x1FB00])))
            if unicodedata.category(character) not in ("Cc", "Cs", "Cn"):
                return character

    pools = [lambda: generator.choice(string.printable[:95] + "\n\t"), any_character]
    pick = generator.choice([pools[:1], pools])
    return "".join(generator.choice(pick)() for _ in range(length))


LAYOUTS = [
    "us",
    "gb",
    "de",
    "fr",
    "es",
    "ru",
    "gr",
    "il",
    "ara",
    "th",
    "jp",
    "tr",
    "ch+fr",
    "de+neo",
    "fr+bepo",
    "us+intl",
    "us+colemak",
    "cz",
    "in",
    "ca+multix",
]
OPTIONS = [
    "ctrl:swapcaps",
    "caps:escape",
    "compose:ralt",
    "grp:alt_shift_toggle",
    "lv3:caps_switch",
    "altwin:swap_alt_win",
]


@pytest.mark.parametrize(
    "seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 12))]
)
def test_random_text_under_random_layouts(desktop, agent, editor, seed):
    generator = random.Random(seed)
    apps = [editor("gtk4"), editor("xwayland")]
    for _ in range(6):
        layouts = generator.sample(LAYOUTS, generator.randint(1, 5))
        active, options = (
            generator.randrange(len(layouts)),
            generator.sample(OPTIONS, generator.randint(0, 2)),
        )
        print(layouts, active, options)
        desktop.use_layouts(*layouts, active=active, options=options)
        for app in apps:
            text = random_text(generator, generator.choice([5, 60, 300]))
            assert_types(agent, app, text, window=app.id, restore_delay_ms=1)
        assert desktop.active_source() == layouts[active]


def test_100_000_characters_arrive_intact(agent, editor):
    generator = random.Random(0)
    text = "\n".join("".join(generator.choices("abc déЖ你", k=199)) for _ in range(500)) + "."
    assert len(text) == 100_000
    assert_types(agent, editor("gtk4"), text)


def test_a_megabyte_arrives_intact(agent, editor):
    app, text = editor("terminal"), "0123456789abcdeé" * 65_536
    agent.call("type_text", text=text)
    eventually(lambda: app.text() == text)


@pytest.mark.x11
def test_a_flood_of_real_keys_does_not_kill_the_app(agent, editor):
    text = "\n".join([ASCII] * 100)
    assert assert_types(agent, editor("gtk3"), text, method="keysyms") == "keysyms"


def test_modifiers_keep_their_keys_in_a_popover(desktop, agent, editor):
    app = editor()
    agent.call("press_key", key="x")
    app.ask("open_popover")
    eventually(lambda: desktop.evaluate("global.get_window_actors().filter(a => a.visible).length"), 2)
    agent.call("type_text", text="old")
    agent.call("press_key", key="ctrl+a")
    agent.call("type_text", text="AbCD!e", method="keysyms", observe="none")
    assert app.ask("other_text") == "AbCD!e"
    agent.call("type_text", text="é", method="clipboard")
    assert (app.text(), app.ask("other_text")) == ("x", "AbCD!eé")
