"""Compares the server's reply with what the witness saw."""

import enum
import math
from dataclasses import dataclass

from .subject import Control


class Verdict(enum.Enum):
    DONE = "done"
    REFUSED = "refused"
    FALSE_SUCCESS = "FALSE SUCCESS"


@dataclass(frozen=True)
class Action:
    # As it was before the action.
    control: Control
    # The text for `set_value`, or None for a click.
    value: str | None = None

    def __str__(self):
        verb = "click" if self.value is None else f"set to {self.value!r}"
        return f"{self.control.kind} [{self.control.id}] {verb}"


@dataclass(frozen=True)
class Testimony:
    """What the witness saw during an action, and the control's value after it."""

    events: list[tuple[str, str]]
    value: str | None


def has_value(action, value):
    if action.control.kind not in ("number", "slider"):
        return value == action.value
    try:
        return math.isclose(float(value), float(action.value), abs_tol=1e-6)
    except ValueError:
        return False


def shortfall(action, testimony):
    """How the control's own record differs from the action having been done, or None."""
    control = action.control
    if action.value is not None:
        return None if has_value(action, testimony.value) else f"the app has committed {testimony.value!r}"
    if control.kind == "submenu":
        return None if testimony.value == "true" else "its submenu is not open"
    if not control.answers_click:
        return None if ("press", control.id) in testimony.events else "the control got no press"
    count = testimony.events.count(("activate", control.id))
    return None if count == 1 else f"the control's callback ran {count} times"


def strays(action, testimony):
    """What other controls received."""
    return sorted({f"{kind} [{other}]" for kind, other in testimony.events if other != action.control.id})


def judge(action, error, testimony):
    """The verdict, and the reason for any but done. An error excuses no input to another control."""
    missing = shortfall(action, testimony)
    if others := strays(action, testimony):
        return Verdict.FALSE_SUCCESS, f"other controls got input: {', '.join(others)}"
    if error is None:
        return (Verdict.FALSE_SUCCESS, missing) if missing else (Verdict.DONE, "")
    if testimony.events and error["details"].get("input_sent") is False:
        return Verdict.FALSE_SUCCESS, "the error says that no input was sent, but the control got some"
    return Verdict.REFUSED, missing or "the action took effect all the same"
