"""Closes whatever menus random input has left open, as a person would."""

from .waiting import comes_true

# The shell's grabs, which include its overview and dialogs, and the open menus of apps.
OPEN_MENUS = """[...Main.modalActorFocusStack.map(it => String(it.actor)),
    ...global.display.list_all_windows()
    .filter(it => [Meta.WindowType.DROPDOWN_MENU, Meta.WindowType.POPUP_MENU].includes(it.window_type))
    .map(it => it.get_description())]"""
MOST_ESCAPES = 8


def menus_left_after_escape(desktop, agent):
    for _ in range(MOST_ESCAPES):
        if comes_true(lambda: not desktop.evaluate(OPEN_MENUS), 0.3):
            break
        agent.call("press_key", key="Escape")
    return desktop.evaluate(OPEN_MENUS)
