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
    if not hint:
        return None
    sentences = re.split(r"(?<=\.) ", refusal)
    text = " ".join(sentence for sentence in sentences if not _HINT.search(sentence))
    match hint[1] or hint[2]:
        case "layout":
            choices = {name: _layout_title(name) for name in _named_first(list(builtin_layouts()), refusal)}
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
            text += " Say which column holds what, as in label=class_name or time=stamp."
            return Question(option="columns", title="Column", text=text, typed=True)


def labels_question(own: list[str], wanted: str) -> Question:
    """For a file that is added to one class, and has other labels."""
    names = ", ".join(map(_shown, own[:8])) + (" and more" if own[8:] else "")
    choices = {"given": f"Takes of {_shown(wanted)}", "own": "What its own labels say"}
    return Question(option="labels", title="Add it as", text=f"This file is labelled {names}.", choices=choices)


def _shown(label: str) -> str:
    return f"“{label}”" if is_action(label) else "“None of these”"


def _named_first(values: list[str], refusal: str) -> list[str]:
    words = set(re.findall(r"\w+", refusal))
    return sorted(values, key=lambda value: value not in words)


def _layout_title(name: str) -> str:
    """As in `Kinect v2 (25 joints)`."""
    words = name.replace("_", " ").capitalize().replace("kinect", "Kinect")
    for plain, brand in _BRANDS.items():
        words = words.replace(plain.capitalize(), brand)
    return f"{words} ({len(builtin_layouts()[name].joints)} joints)"
