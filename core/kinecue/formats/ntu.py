"""NTU RGB+D's `.skeleton` files: Kinect v2 bodies at 30 Hz, without labels."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from kinecue.arrays import Floats
from kinecue.errors import RecordingError
from kinecue.formats.source import Source
from kinecue.layouts import as_layout
from kinecue.recording import Recording

_FPS = 30
_JOINTS = 25
_COLUMNS = (0, 1, 2, 11)  # x, y, z and the tracking state. Between them are places in the images, and an orientation.
_LONGEST_GAP_S = 10.0
_NAME = re.compile(r"S\d{3}C\d{3}P(\d{3})R\d{3}A\d{3}")


def read_ntu(source: Source) -> list[Recording]:
    stripped = list(map(str.strip, source.lines))
    lines, numbers = list(filter(None, stripped)), list(compress(range(1, len(stripped) + 1), stripped))
    if not lines:
        raise source.error("is empty. Copy it again, or remove it.")

    def count(at: int, what: str) -> int:
        if at >= len(lines):
            raise source.error(f"the file ends where {what} should follow. Copy it again.", numbers[-1])
        text = lines[at]
        if not text.isdecimal() or len(text) > 9:
            raise source.error(f"this should be {what}, but is {text[:40]!r}.", numbers[at])
        return int(text)

    total, at = count(0, "the number of frames"), 1
    frames, bodies, starts = [], [], []
    for frame in range(total):
        present, at = count(at, f"the number of bodies in frame {frame + 1} of {total}"), at + 1
        for _ in range(present):
            if count(at + 1, "the number of joints") != _JOINTS or at + 2 + _JOINTS > len(lines):
                raise source.error(f"{_JOINTS} joints should follow. Copy the file again.", numbers[at + 1])
            frames.append(frame)
            bodies.append(lines[at].split(None, 1)[0])
            starts.append(at + 2)
            at += 2 + _JOINTS
    if at < len(lines):
        raise source.error(f"the file goes on after its {total} frames. Correct its first line.", numbers[at])
    if not starts:
        raise source.nobody(np.empty(0))
    blocks = [slice(start, start + _JOINTS) for start in starts]
    rows = list(chain.from_iterable(lines[block] for block in blocks))
    values = _joints(source, rows, chain.from_iterable(numbers[block] for block in blocks)).reshape(-1, _JOINTS, 4)
    t, places = np.arange(total) / _FPS, [numbers[start - 2] for start in starts]
    layout = as_layout("kinect_v2")
    people = source.people(layout, t, source.seen(layout, values, places), np.array(frames), bodies, places)
    name = _NAME.match(source.path.name)
    return [replace(person, subject=str(int(name[1]))) for person in people] if name else people


def encode_ntu(people: Sequence[Recording]) -> bytes:
    """The format has no time stamps, so each tick of 30 Hz gets the nearest frame, or in a gap nobody."""
    first = people[0]
    if first.layout != as_layout("kinect_v2"):
        raise RecordingError(f".skeleton holds only kinect_v2, and {first.name} is {first.layout.name}. Write .csv.")
    t = np.diff(first.t, prepend=first.t[0]).clip(0, _LONGEST_GAP_S).cumsum()
    ticks = np.arange(round(t[-1] * _FPS) + 1) / _FPS
    nearest = np.interp(ticks, t, np.arange(len(t))).round().astype(int)
    # Ids are numbers in this format.
    numeric = all(person.body.isdecimal() for person in people)
    lines = [str(len(ticks))]
    for frame, gap in zip(nearest.tolist(), np.abs(t[nearest] - ticks).tolist(), strict=True):
        bodies = {person.body if numeric else place: person.joints[frame] for place, person in enumerate(people)}
        bodies = {body: joints for body, joints in bodies.items() if gap < 0.25 and not np.isnan(joints).all()}
        lines.append(str(len(bodies)))
        for body, joints in bodies.items():
            lines += [f"{body} 0 0 0 0 0 0 0 0 2", str(_JOINTS)]
            lines += [
                "0 0 0 0 0 0 0 0 0 0 0 0" if math.isnan(x + y + z) else f"{x:.7g} {y:.7g} {z:.7g} 0 0 0 0 0 0 0 0 2"
                for x, y, z in joints.tolist()
            ]
    return "\n".join([*lines, ""]).encode()


def _joints(source: Source, lines: list[str], numbers: Iterable[int]) -> Floats:
    try:
        return np.loadtxt(lines, usecols=_COLUMNS, comments=None)
    except ValueError:
        values = np.empty((len(lines), len(_COLUMNS)))
    for row, (number, line) in enumerate(zip(numbers, lines, strict=True)):
        fields = line.replace(",", ".").split()
        try:
            values[row] = [float(fields[column]) for column in _COLUMNS]
        except (ValueError, IndexError):
            raise source.error("a joint needs 12 numbers: x, y, z, eight more and its state.", number) from None
    return values
