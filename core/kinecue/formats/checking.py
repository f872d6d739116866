"""The last step of every reader: what cannot be in its layout is refused, with the option that would fit."""

from dataclasses import replace

import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.options import LENGTH_UNITS
from kinecue.formats.source import Source
from kinecue.layouts import Layout
from kinecue.plausibility import body_doubts, fitting_layouts, on_its_side, sampled
from kinecue.recording import Recording
from kinecue.skeleton import size_of

_OWN_FORMATS = (".npz", ".jsonl", ".ndjson")


def checked(source: Source, people: list[Recording]) -> list[Recording]:
    """The people as they are if they are plausible, or else in the unit or the layout that the options give."""
    stated = people[0].layout
    joints = np.concatenate([sampled(person.joints) for person in people])
    layouts = [stated]
    given = source.named_layout(source.options.layout) if source.options.layout else None
    if given and set(given.joints) == set(stated.joints):
        layouts.append(given)  # A file that states a wrong layout has no other way out.
    for layout in layouts:
        for factor in dict.fromkeys((1.0, _factor(layout, source.options.length_unit))):
            if body_doubts(layout, joints * factor):
                continue
            if layout != stated:
                source.note(f"cannot be in the layout {stated.name} that it states, and is read as {layout.name}.")
            if on_its_side(layout, joints):
                source.note("shows a body on its side. Unless it is lying so, x and y are swapped: check --layout.")
            if factor == 1 and layout == stated:
                return people
            return [replace(person, layout=layout, joints=person.joints * factor) for person in people]
    _refuse(source, stated, joints)
    return people


def _factor(layout: Layout, unit: str | None) -> float:
    """What turns this unit into the layout's own."""
    return 1 / (LENGTH_UNITS[unit] * abs(layout.scale[1])) if unit and layout.depth else 1.0


def _refuse(source: Source, layout: Layout, joints: Floats) -> None:
    """Only notes what no option would mend, in a file that can be right: a handstand, or what Kinecue has saved."""
    doubts = body_doubts(layout, joints)
    problem = " ".join(doubt.message for doubt in doubts)
    size = size_of(layout.skeleton(joints))
    unit = None
    if layout.depth and doubts[0].code == "bad_unit":
        unit = min(LENGTH_UNITS, key=lambda unit: abs(np.log(size * _factor(layout, unit))))
    scaled = joints * _factor(layout, unit)
    if unit and not body_doubts(layout, scaled):
        advice = f"Give --length-unit {unit}."
    elif names := fitting_layouts(layout, joints):
        advice = f"Give --layout {' or '.join(names)}."
    elif unit and (names := fitting_layouts(layout, scaled)):
        advice = f"Give --length-unit {unit} and --layout {' or '.join(names)}."
    elif doubts[0].code == "bad_axes" or source.path.suffix.lower() in _OWN_FORMATS:
        source.note(f"may not be in the layout {layout.name}. {problem}")
        return
    else:
        advice = "Choose another layout, or give its unit and axes in a layout's file, with --layout."
    raise source.error(f"cannot be read as {layout.name}. {problem} {advice}")
