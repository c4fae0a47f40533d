"""Makes wrong D-Bus calls from right ones."""

import math

from gi.repository import GLib

V = GLib.Variant
EXTREMES = {
    "b": [False, True],
    "y": [0, 255],
    "h": [-1, 0, 99],
    "i": [-(2**31), -65_537, -1, 0, 1, 6, 16_385, 65_536, 2**31 - 1],
    "u": [0, 1, 6, 255, 1_001, 65_536, 2**31, 2**32 - 1],
    "t": [0, 1, 9, 2**32, 2**32 + 1, 2**63, 2**64 - 1],
    "d": [math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324, -0.0, -1.0, 0.5, 2.0**31, 639.999],
    "s": [
        "",
        " ",
        "+",
        "%s%n%d",
        "\x01\x1b[2J",
        "<b>&",
        "\u202e🚀\ufffc",
        "a+" * 200,
        "é" * 5_000,
        "x" * 70_000,
    ],
}
HUGE = "x" * (5 << 20)
# The optional keys of API 3's structures.
KEYS = {
    **dict.fromkeys(
        ["deadline_ms", "window", "repeat", "hold_ms", "restore_delay_ms", "framerate", "length"], "u"
    ),
    **dict.fromkeys(["detach_holds", "step", "pressed", "denied", "release"], "b"),
    **dict.fromkeys(["method", "client", "detail", "mode", "device", "tool"], "s"),
    **dict.fromkeys(["y", "width", "height"], "i"),
    **dict.fromkeys(["frame", "region"], "(iiii)"),
    **dict.fromkeys(["modifiers", "uris"], "as"),
    "id": "t",
}


def members(signature):
    """The signatures inside that of a structure."""
    rest, found = signature[1:-1], []
    while rest:
        length = next(n for n in range(1, len(rest) + 1) if GLib.variant_type_string_is_valid(rest[:n]))
        found.append(rest[:length])
        rest = rest[length:]
    return found


def extreme(dice, signature):
    if signature == "s" and dice.random() < 0.005:
        return V("s", HUGE)
    if signature in EXTREMES:
        return V(signature, dice.choice(EXTREMES[signature]))
    if signature.startswith("("):
        return V.new_tuple(*(extreme(dice, member) for member in members(signature)))
    item = extreme(dice, signature[1:])
    count = dice.choice([0, 1, 2, 300 if item.get_size() < 1_000 else 3])
    return V.new_array(GLib.VariantType(signature[1:]), [item] * count)


def children(value):
    return [value.get_child_value(index) for index in range(value.n_children())]


def mutated(dice, value):
    """With one part changed, so that the rest gets past the first checks."""
    signature = value.get_type_string()
    if signature == "a{sv}":
        fields = {key.get_string(): field.get_variant() for key, field in map(children, children(value))}
        key = dice.choice(list(fields if fields and dice.random() < 0.6 else KEYS))
        if dice.random() < 0.05:
            fields[key] = extreme(dice, dice.choice(list(EXTREMES)))
        else:
            fields[key] = mutated(dice, fields[key]) if key in fields else extreme(dice, KEYS[key])
        return V(signature, fields)
    if signature.startswith("("):
        parts = children(value)
        if parts:
            index = dice.randrange(len(parts))
            parts[index] = mutated(dice, parts[index])
        return V.new_tuple(*parts)
    return extreme(dice, signature)
