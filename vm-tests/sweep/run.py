"""Goes through one app's controls in a seeded order."""

import contextlib
import os
import random
import re
from dataclasses import dataclass

from harness.waiting import comes_true

from .verdict import Action, Testimony, Verdict, judge, shortfall

SEED = os.environ.get("SWEEP_SEED", "1")
# A regular expression. Only the controls with a match in their id are swept.
ONLY = os.environ.get("SWEEP_CONTROL", "")
# The most actions for each app, in the whole sweep and the slice alike. 0 leaves their own numbers.
MOST = int(os.environ.get("SWEEP_ACTIONS", "0"))
# How long an app may take to show the effect of an action that the server says is done.
EFFECT_SECONDS = 4


@dataclass(frozen=True)
class Result:
    action: Action
    verdict: Verdict
    reason: str
    reply: dict | None


def plan(controls, most):
    """Pairs of a control and whether to set it rather than click it."""
    controls = [control for control in controls if re.search(ONLY, control.id)]
    steps = [(control, False) for control in controls]
    steps += [(control, True) for control in controls if control.values]
    random.Random(SEED).shuffle(steps)
    return steps[: MOST or most]


def new_value(control):
    others = [value for value in control.values if value != control.value]
    return random.Random(f"{SEED} {control.id}").choice(others)


def is_stale(error):
    return error["code"] == "stale_ref" and error["details"]["input_sent"] is False


def perform(subject, action):
    if not subject.show(action.control):
        return Result(action, Verdict.REFUSED, "the app does not show it", None)
    # Listing a tree is slow, so a ref is kept until the app makes its element anew, as it may in any popup.
    if not action.control.via and (ref := subject.known_ref(action.control)):
        result = act_on(subject, action, ref)
        if result.verdict is not Verdict.REFUSED or not is_stale(result.reply):
            return result
    ref = subject.fresh_ref(action.control)
    if ref is None:
        return Result(action, Verdict.REFUSED, "ui_tree does not list it", None)
    return act_on(subject, action, ref)


def act_on(subject, action, ref):
    subject.forget()
    if action.value is None:
        data, error = subject.agent.attempt("click_element", ref=ref)
    else:
        data, error = subject.agent.attempt("set_value", ref=ref, text=action.value)

    def testimony():
        return Testimony(subject.events(action.control), subject.control(action.control.id).value)

    if error is None:
        comes_true(lambda: not shortfall(action, testimony()), EFFECT_SECONDS)
    return Result(action, *judge(action, error, testimony()), error or data)


def take_step(subject, control, sets):
    """Opening the control's menu or dialog is part of the action, and is judged as strictly."""
    for opener in control.via:
        opening = perform(subject, Action(subject.control(opener)))
        if opening.verdict is not Verdict.DONE:
            reason = f"on the way, {opening.action}: {opening.reason}"
            return Result(Action(control), opening.verdict, reason, opening.reply)
    control = subject.control(control.id)
    return perform(subject, Action(control, new_value(control) if sets else None))


def sweep(open_subject, most=None):
    """Yields each action's result. The app starts again if earlier actions put a control out of use."""
    with contextlib.ExitStack() as stack:
        subject = stack.enter_context(contextlib.closing(open_subject()))
        for control, sets in plan(subject.controls(), most):
            first = subject.control(control.via[0]) if control.via else control
            if not (subject.close_popups() and subject.show(first)):
                stack.close()
                subject = stack.enter_context(contextlib.closing(open_subject()))
            yield take_step(subject, control, sets)
