"""Which gesture or posture presses which keys, as users write it: `[left.|right.]CAUSE=[hold:]KEY[+KEY]`."""

import math
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple

from kinecue.errors import KinecueError
from kinecue.labels import tidy
from kinecue.messages import ANGLES, Measures

SIDES = ("left", "right")
NAMED_KEYS = (
    *("space", "enter", "esc", "tab", "backspace", "delete", "home", "end", "page_up", "page_down"),
    *("up", "down", "left", "right", "shift", "shift_r", "ctrl", "ctrl_r", "alt", "alt_r", "cmd"),
    *("media_play_pause", "media_next", "media_previous", "media_volume_up", "media_volume_down", "media_volume_mute"),
    *(f"f{number}" for number in range(1, 21)),
)
"""Those that pynput has on every system. Any other key is named by its character."""
_OTHER_NAMES = {"escape": "esc", "return": "enter", "control": "ctrl", "plus": "+", "equals": "="}

_AXES = ("right", "up", "forward")
_DEGREES = ("lean_side", "lean_forward", *ANGLES)
MEASURES = (*_DEGREES, "crouch", *(f"{side}_hand.{axis}" for side in SIDES for axis in _AXES))
POSTURES = {
    "lean_left": "lean_side<-10",
    "lean_right": "lean_side>10",
    "lean_forward": "lean_forward>20",
    "lean_back": "lean_forward<-15",
}
# How far a measure must come back before its key is let go, so that jitter at the threshold does not hammer the key.
_SLACK_DEGREES, _SLACK = 3.0, 0.03

Keys = tuple[str, ...]


class KeysError(KinecueError):
    """A binding is wrong, or keys cannot be pressed here."""


class Threshold(NamedTuple):
    measure: str
    above: bool
    limit: float

    def is_passed(self, measures: Measures, already: bool) -> bool:
        value = _value(measures, self.measure)
        if value is None:
            return False
        slack = min(_SLACK_DEGREES if self.measure in _DEGREES else _SLACK, abs(self.limit) / 2) if already else 0
        return value > self.limit - slack if self.above else value < self.limit + slack


class Binding(NamedTuple):
    side: str | None
    """The player whom it is for, or None for everyone."""
    cause: str | Threshold
    """A class of the model, or a measure past a limit."""
    keys: Keys
    hold: bool
    """Whether the keys stay down for as long as the cause lasts."""


def parse_binding(text: str, classes: Collection[str] | None = None) -> Binding:
    """With the model's `classes`, an unknown gesture is refused."""
    cause, equals, keys = text.rpartition("=")
    if not (equals and cause.strip() and keys.strip()):
        raise KeysError(f"{text[:80]!r} is no binding. Write GESTURE=KEY, such as jump=space.")
    cause, side = tidy(cause), None
    first, dot, rest = cause.partition(".")
    if dot and first in SIDES and cause not in (classes or ()):
        cause, side = rest, first
    mode, colon, rest = keys.strip().lower().partition(":")
    if colon and mode in ("hold", "tap"):
        keys = rest
    else:
        mode = ""
    found = _cause(cause, classes)
    hold = mode == "hold" if mode else isinstance(found, Threshold)
    return Binding(side, found, parse_keys(keys), hold)


def parse_keys(text: str) -> Keys:
    names = [name.strip().lower() for name in text.split("+")] if text.strip() != "+" else ["+"]
    keys = tuple(dict.fromkeys(_OTHER_NAMES.get(name, name) for name in names))
    for key in keys:
        if key not in NAMED_KEYS and not (len(key) == 1 and key.isprintable()):
            raise KeysError(
                f"There is no key {key[:40]!r}. {_nearest(key, NAMED_KEYS)}"
                "Give a character, or a name such as space, enter, esc, up, shift or f1."
            )
    return keys


def _cause(text: str, classes: Collection[str] | None) -> str | Threshold:
    if text in (classes or ()):
        return text
    comparison = re.fullmatch(r"([^<>]*)([<>])=?(.*)", POSTURES.get(text, text))
    if comparison:
        return _threshold(comparison[1].strip(), comparison[2], comparison[3].strip())
    if classes is None:
        return text
    if text in MEASURES:
        raise KeysError(f'{text} needs a threshold, in quotes for the shell: "{text}>NUMBER=KEY".')
    raise KeysError(
        f"The model has no gesture {text[:80]!r}. {_nearest(text, [*classes, *POSTURES])}"
        f"It knows {', '.join(classes)}, and the postures {', '.join(POSTURES)} need no model."
    )


def _threshold(measure: str, sign: str, number: str) -> Threshold:
    if measure not in MEASURES:
        raise KeysError(f"There is no measure {measure[:40]!r}. Choose one of {', '.join(MEASURES)}.")
    try:
        limit = float(number)
    except ValueError:
        limit = math.nan
    if not math.isfinite(limit):
        raise KeysError(f"{measure}{sign} must be followed by a number, not {number[:40]!r}.")
    return Threshold(measure, sign == ">", limit)


def _nearest(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word[:80].lower(), known, n=1)
    return f"Did you mean {close[0]}? " if close else ""


def _value(measures: Measures, name: str) -> float | None:
    if name in ANGLES:
        return measures.angles[name]
    field, _, axis = name.partition(".")
    value = getattr(measures, field)
    found: float | None = value[_AXES.index(axis)] if axis and value else value
    return found
