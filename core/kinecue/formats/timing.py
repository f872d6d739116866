"""Which frame each row of a table is in, when that was, and whose body it shows."""

import re
from datetime import UTC, datetime

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.formats.columns import is_clock
from kinecue.formats.following import distances, followed
from kinecue.formats.header import Header
from kinecue.formats.source import Source
from kinecue.formats.table import Table, is_number

_APART = 0.15  # Of a body's extent. One body moves under 0.05 from frame to frame, and two are 0.3 apart or more.


def frame_number(name: str) -> int | None:
    """The last number in a picture's name, such as out0000012.png."""
    numbers = re.findall(r"[0-9]{1,15}", re.sub(r"\.[A-Za-z]\w*$", "", name[-200:]))
    return int(numbers[-1]) if numbers else None


def frames_of(
    source: Source, table: Table, header: Header, joints: Floats, bodies: list[str] | None
) -> tuple[Floats, Integers, list[str] | None]:
    """The time of each frame, the frame of each row, and each row's body if rows share frames.

    `joints` is rows × joints × axes, with NaN where unseen.
    """
    several = bodies is not None and len(set(bodies)) > 1
    timed = "time" in header.roles
    if not timed and "frame" not in header.roles:
        if several:
            raise source.error(
                "has several bodies, so it needs a column `t` or `frame` to say which rows go together. If they take "
                "turns instead, name their column with --column subject=NAME."
            )
        return source.counted_seconds(np.arange(len(table))), np.arange(len(table)), bodies
    column = header.roles["time" if timed else "frame"]
    clocked = timed and is_clock(table.row(len(table) // 2)[column])
    stamps = _clock_times(source, table, column) if clocked else _stamps(source, table, column, timed)
    starts = np.r_[True, stamps[1:] != stamps[:-1]]
    crowded = not several and _crowded(joints, starts)
    if bodies is not None and several and _body_after_body(stamps, bodies):
        stamps, frames = np.unique(stamps, return_inverse=True)
    elif several or crowded:
        stamps, frames = stamps[starts], starts.cumsum() - 1
    elif timed or starts.all():
        frames = np.arange(len(stamps))
    else:
        problem = "this row repeats the frame of the row above. Remove it, or name the bodies with --column body=NAME."
        raise source.error(problem, table.lines[starts.argmin()])
    if not timed:
        t = source.counted_seconds(stamps)
    elif clocked and len(stamps) > 1 and np.median(np.diff(stamps)) > 0:
        t = stamps
    else:
        t = source.seconds(stamps, "s" if clocked else header.time_unit)
    if crowded and bodies is None:
        source.note("has several bodies in a frame and no column for their ids, so each is followed by its place.")
        bodies = followed(source, joints, frames, t)
    return t, frames, bodies


def _crowded(joints: Floats, starts: Integers) -> bool:
    """Whether rows that share a stamp show different people, rather than one person under a coarse clock."""
    repeats = np.flatnonzero(~starts)
    repeats = repeats[:: len(repeats) // 200 + 1]
    apart = distances(joints[repeats], joints[repeats - 1])
    apart = apart[np.isfinite(apart)]
    return len(apart) > 0 and float(np.median(apart)) > _APART


def _body_after_body(stamps: Floats, bodies: list[str]) -> bool:
    """Whether the table is sorted by body: time goes back, but only where another body's rows begin."""
    backwards = np.flatnonzero(np.diff(stamps) < 0).tolist()
    changes = sum(body != before for body, before in zip(bodies[1:], bodies, strict=False))
    return bool(backwards) and changes < len(set(bodies)) and all(bodies[row] != bodies[row + 1] for row in backwards)


def _stamps(source: Source, table: Table, column: int, timed: bool) -> Floats:
    if timed or is_number(table.row(len(table) // 2)[column]):
        stamps = table.numbers([column])[:, 0]
    else:
        stamps = _picture_numbers(table.texts(column))
    finite = np.abs(stamps) < 1e30
    if not finite.all():
        problem = f"column {column + 1} has no {'time' if timed else 'frame number'}. Fill it in, or remove the row."
        raise source.error(problem, table.lines[finite.argmin()])
    return stamps


def _picture_numbers(names: list[str]) -> Floats:
    """The numbers in the names if they rise, or else the order in which the names come."""
    changes = np.array([name != before for name, before in zip(names, names[:1] + names, strict=False)])
    numbers = np.array([frame_number(name) for name in names], np.float64)
    if not changes.any():  # The name of a video, not of a picture.
        return np.arange(len(names), dtype=np.float64)
    return numbers if (np.diff(numbers)[changes[1:]] > 0).all() else changes.cumsum().astype(np.float64)


def _clock_times(source: Source, table: Table, column: int) -> Floats:
    """Seconds from the first row, for cells like 2027-01-04 12:30:05.25 or 12:30:05.25."""
    moments = []
    for row, cell in enumerate(table.texts(column)):
        try:
            hours, _, rest = cell.partition(":")
            moment = datetime.fromisoformat(f"2000-01-01 {hours:0>2}:{rest}" if len(hours) <= 2 else cell)
        except ValueError:
            problem = f"{cell[:40]!r} is not a time like 2027-01-04 12:30:05.25."
            if set(table.row(row)) <= {"", "0", "0.0"}:
                problem = "this row is a placeholder of zeros, without a time. Remove it."
            raise source.error(problem, table.lines[row]) from None
        moments.append(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    return np.array([(moment - moments[0]).total_seconds() for moment in moments])
