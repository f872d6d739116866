"""What the console asks about a file that does not say enough, with choices to pick from."""

import re

from pydantic import BaseModel

from kinecue.formats.options import LENGTH_UNITS, TIME_UNITS
from kinecue.labels import is_action
from kinecue.layouts import builtin_layouts

_UNITS = {
    "s": "Seconds",
    "ms": "Milliseconds",
    "us": "Microseconds",
    "ticks": "Ticks of 100 ns",
    "ns": "Nanoseconds",
    "m": "Metres",
    "cm": "Centimetres",
    "mm": "Millimetres",
    "in": "Inches",
}
_BRANDS = {"mediapipe": "MediaPipe", "openni": "OpenNI", "openpose": "OpenPose ", "coco": "COCO ", "movenet": "MoveNet"}
# A reader's refusal names the option of `kinecue train` that would help.
_HINT = re.compile(r"--(layout|fps|time-unit|length-unit|column)\b|another (layout)")
_SUGGESTED_LAYOUTS = re.compile(r"--layout ((?:[\w+-]+ or )*[\w+-]+)")
_OWN_LAYOUT = "Convert it with `kinecue convert`, which can take a layout of your own."


class Question(BaseModel):
    option: str
    """The field of the query that takes the answer."""
    title: str
    text: str
    choices: dict[str, str] = {}
    """Each value, with the words for it. The likeliest come first."""
    typed: bool = False
    """Whether an answer that is not among the choices may be typed."""


def question_for(refusal: str) -> Question | None:
    """None if no option would help."""
    hint = _HINT.search(refusal)
    if not hint or _needs_own_layout(refusal):
        return None
    text = without_options(refusal)
    match hint[1] or hint[2]:
        case "layout":
            names = [*_suggested_layouts(refusal), *_named_first(list(builtin_layouts()), refusal)]
            choices = {name: _layout_title(name) for name in names}
            return Question(option="layout", title="Layout", text=text, choices=choices, typed=True)
        case "fps":
            return Question(option="fps", title="Frames a second", text=text, typed=True)
        case "time-unit":
            choices = {unit: _UNITS.get(unit, unit) for unit in _named_first(list(TIME_UNITS), refusal[hint.end() :])}
            return Question(option="time_unit", title="Unit of time", text=text, choices=choices)
        case "length-unit":
            choices = {unit: _UNITS.get(unit, unit) for unit in LENGTH_UNITS}
            return Question(option="length_unit", title="Unit of length", text=text, choices=choices)
        case _:
            # Its advice holds the example of an answer.
            text = refusal.replace("Correct --column.", "Answer as in label=NAME.").replace("--column ", "")
            return Question(option="columns", title="Column", text=text, typed=True)


def without_options(message: str) -> str:
    """A reader's message without the advice that only the command line can follow."""
    cause, *others = re.split(r"(?<=[.?]) ", message)
    hint = _HINT.search(cause)
    if hint:
        before = cause[: hint.start()]
        cause = f"{before.rpartition(',')[0] or before.strip()}."
    kept = [sentence for sentence in others if not _HINT.search(sentence)]
    if _needs_own_layout(message):
        kept.append(_OWN_LAYOUT)
    return " ".join([cause, *kept])


def labels_question(own: list[str], wanted: str) -> Question:
    """For a file that is added to one class, and has other labels."""
    names = ", ".join(map(_shown, own[:8])) + (" and more" if own[8:] else "")
    choices = {"given": f"Takes of {_shown(wanted)}", "own": "What its own labels say"}
    return Question(option="labels", title="Add it as", text=f"This file is labelled {names}.", choices=choices)


def _needs_own_layout(refusal: str) -> bool:
    return "layout's file" in refusal and "another layout" not in refusal


def _suggested_layouts(refusal: str) -> list[str]:
    """They may go on with a unit or axes, as in `kinect_v1+mm`."""
    names = [name for found in _SUGGESTED_LAYOUTS.findall(refusal) for name in found.split(" or ")]
    return [name for name in names if name.partition("+")[0] in builtin_layouts()]


def _shown(label: str) -> str:
    return f"“{label}”" if is_action(label) else "“None of these”"


def _named_first(values: list[str], refusal: str) -> list[str]:
    words = set(re.findall(r"\w+", refusal))
    return sorted(values, key=lambda value: value not in words)


def _layout_title(name: str) -> str:
    """As in `Kinect v2 (25 joints)`."""
    family, *changes = name.split("+")
    words = family.replace("_", " ").capitalize().replace("kinect", "Kinect")
    for plain, brand in _BRANDS.items():
        words = words.replace(plain.capitalize(), brand)
    details = ", ".join([f"{len(builtin_layouts()[family].joints)} joints", *changes])
    return f"{words} ({details})"
