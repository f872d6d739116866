"""Labels in a table beside the recording: start, end and label, as ELAN, BORIS and Audacity export them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats
from kinecue.errors import RecordingError
from kinecue.formats.following import performers
from kinecue.formats.header import TIME_WORDS
from kinecue.formats.names import words
from kinecue.formats.options import TIME_UNITS, ReadOptions
from kinecue.formats.source import Source, listed
from kinecue.formats.table import number, quoted_rows
from kinecue.labels import labelled, tidy
from kinecue.recording import Recording

MAX_BYTES = 4 * 2**20
_SUFFIXES = (".csv", ".tsv", ".txt")
_MARKED = re.compile(r"(.+)[._]labels", re.IGNORECASE)
_CLOCK = re.compile(r"(?:([0-9]{1,3}):)?([0-9]{1,2}):([0-9]{1,2}(?:[.,][0-9]{1,9})?)")
_LABELS = ("label", "behavior", "behaviour", "annotation", "class", "action", "gesture", "activity")
_STARTS, _ENDS = {"start", "begin", "onset"}, {"end", "stop", "offset"}
_LATE_S = 1.0  # A video that was annotated may run this much longer than the frames that were tracked.

_Rows = list[tuple[int, list[str]]]


class _Action(NamedTuple):
    start: float
    end: float
    label: str
    body: str
    line: int


def is_label_file(file: Path) -> bool:
    """`take.labels.csv` always is one. `take.txt` is one if it reads as such, and holds no joints."""
    if file.suffix.lower() not in _SUFFIXES or not file.is_file():
        return False
    if _MARKED.fullmatch(file.stem):
        return True
    with file.open("rb") as text:
        start = text.read(2**12)
    whole = start if len(start) < 2**12 else start.rpartition(b"\n")[0]
    try:
        source = Source(whole, file, file.stem, ReadOptions())
        rows = _rows(source)
        return _header(rows) is not None or (len(rows[0][1]) <= 12 and _looks_placed(rows))
    except RecordingError:
        return False


def labelled_stem(label_file: Path) -> str:
    """The name, without its extension, of the recording that a label file is for."""
    marked = _MARKED.fullmatch(label_file.stem)
    return marked[1] if marked else label_file.stem


def label_file_of(recording: Path, stem: str) -> Path | None:
    endings = [
        mark + spelled for mark in (".labels", "_labels", "") for end in _SUFFIXES for spelled in (end, end.upper())
    ]
    files = (recording.parent / (stem + ending) for ending in endings if len(stem) < 240)
    return next((file for file in files if file.name.lower() != recording.name.lower() and is_label_file(file)), None)


def with_labels(people: list[Recording], file: Path, options: ReadOptions) -> list[Recording]:
    """Times count from the first frame. Without a column of bodies, the labels go to those who move."""
    source = Source.of_file(file, people[0].name, replace(options, max_bytes=min(options.max_bytes, MAX_BYTES)))
    rows = _rows(source)
    place = _header(rows)
    actions, in_frames = (_placed(source, rows), False) if place is None else _named(source, rows[place:])
    source.check_spelling("label", [action.label for action in actions], [action.line for action in actions])
    t = people[0].t
    clock = np.arange(len(t), dtype=np.float64) if in_frames else np.diff(t, prepend=t[0]).clip(0).cumsum()
    if not in_frames and t[0] > clock[-1] and all(action.start >= t[0] for action in actions):
        clock += t[0]  # They can only be on the recording's own clock.
    bodies = {person.body for person in people}
    for action in actions:
        if action.body and action.body not in bodies:
            raise source.error(
                f"the recording has no body {action.body[:40]!r}, only {listed(sorted(bodies))}.", action.line
            )
    described = []
    for person, performs in zip(people, performers(people), strict=True):
        own = [action for action in actions if action.body == person.body or (performs and not action.body)]
        described.append(replace(person, spans=labelled(_spans(source, own, clock, in_frames))))
    return described


def _rows(source: Source) -> _Rows:
    lines = [text for text in source.lines if text.strip(" \t,;`")]
    if not lines:
        raise source.error("is empty. Export it again, or remove it.")
    last = re.sub(r'"[^"]*"', "", lines[-1] if len(lines) < 3 else max(lines[-3:], key=len))
    separator = next((separator for separator in "\t;," if last.count(separator) > 1), " ")
    rows = [(line, [tidy(cell) for cell in cells]) for line, cells in quoted_rows(source, separator)]
    rows = [(line, cells) for line, cells in rows if any(cells) and not _is_comment(cells)]
    if not rows:
        raise source.error("has only comments. Export it again, or remove it.")
    width = max(max(column for column, cell in enumerate(cells, 1) if cell) for _, cells in rows)
    return [(line, cells[:width]) for line, cells in rows]


def _is_comment(cells: list[str]) -> bool:
    """A spreadsheet's errors begin with `#` too, and their rows must not vanish."""
    return cells[0].startswith(("#", "```")) and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?]|#{3,})", cells[0])


def _header(rows: _Rows) -> int | None:
    """The row that names a start and an end, or, as BORIS' list of events does, a time and a status."""
    for place, (_, cells) in enumerate(rows[:50]):
        named = {word for cell in cells for word in words(cell)}
        if "x" not in named and "y" not in named and len(cells) > 2:
            events = {"time", "behavior"} <= named and bool(named & {"status", "type"})
            if events or (named & _STARTS and named & _ENDS and not any(_moment(cell) is not None for cell in cells)):
                return place
    return None


def _named(source: Source, rows: _Rows) -> tuple[list[_Action], bool]:
    """The actions, and whether they count frames."""
    (top, header), *rows = rows
    names = [words(name) for name in header]

    def first(wanted: set[str]) -> int | None:
        columns = [column for column, name in enumerate(names) if wanted & set(name)]
        return min(columns, key=lambda column: not {"frame", "index"}.isdisjoint(names[column]), default=None)

    for line, cells in rows:
        if any(cells[len(header) :]):
            raise source.error(f"this row has {len(cells)} columns, and the header {len(header)}. Correct it.", line)
        cells += [""] * (len(header) - len(cells))
    label = _label_column(source, header, rows, top)
    body = next((column for column, name in enumerate(names) if name in (["body"], ["body", "id"])), None)
    start, end = first(_STARTS), first(_ENDS)
    if start is None or end is None:
        return _paired(source, rows, first({"time"}) or 0, label), False
    # ELAN calls seconds with a fraction "ss.msec".
    units = [TIME_WORDS[word] for word in names[start] if word in TIME_WORDS and "ss" not in names[start]]
    per_second = TIME_UNITS[units[0] if units else "s"]
    actions = [
        _Action(
            _time(source, cells[start], line) / per_second,
            _time(source, cells[end], line) / per_second,
            cells[label],
            "" if body is None else cells[body],
            line,
        )
        for line, cells in rows
    ]
    return actions, "frame" in names[start]


def _label_column(source: Source, header: list[str], rows: _Rows, line: int) -> int:
    """By its name, or else the only column of text, which ELAN names after the tier."""
    lowered = [name.lower() for name in header]
    for name in (source.options.named_columns().get("label", "").lower(), *_LABELS):
        if name and name in lowered:
            return lowered.index(name)
    texts = [
        column
        for column in range(len(header))
        if any(cells[column] for _, cells in rows) and all(_moment(cells[column]) is None for _, cells in rows)
    ]
    if len(texts) != 1:
        raise source.error(f"which of {listed(header)} holds the labels? Say so with --column label=NAME.", line)
    return texts[0]


def _paired(source: Source, rows: _Rows, time: int, label: int) -> list[_Action]:
    """From a row for each START and each STOP."""
    actions = []
    begun: dict[str, tuple[float, int]] = {}
    for line, cells in rows:
        moment, name = _time(source, cells[time], line), cells[label]
        if "START" in cells and name not in begun:
            begun[name] = moment, line
        elif "STOP" in cells and name in begun:
            actions.append(_Action(begun.pop(name)[0], moment, name, "", line))
        elif "POINT" in cells:
            actions.append(_Action(moment, moment, name, "", line))
        else:
            raise source.error(f"{name[:40]!r} needs a START and then a STOP. Export aggregated events.", line)
    for name, (_, line) in begun.items():
        raise source.error(f"{name[:40]!r} starts and never stops. Give it an end.", line)
    return actions


def _looks_placed(rows: _Rows) -> bool:
    """Without a header, each row has rising times, and its label last."""
    times = [_placed_times(cells) for _, cells in rows]
    pairs = [(_moment(cells[0]) or 0, _moment(cells[1]) or 0) for cells in times if cells]
    texts = all(_moment(cells[-1]) is None for _, cells in rows) and any(cells[-1] for _, cells in rows)
    distinct = 2 * len({start for start, _ in pairs}) > len(pairs)  # The rows of one frame's joints share their start.
    return texts and distinct and len(pairs) == len(rows) and all(start <= end for start, end in pairs)


def _placed_times(cells: list[str]) -> tuple[str, str] | None:
    """ELAN writes a tier, then the start, the end and perhaps the duration, each in one to three forms."""
    times = [cell for cell in cells[:-1] if _moment(cell) is not None]
    forms = {2: 1, 3: 1, 4: 2, 6: 2, 9: 3}.get(len(times))
    return (times[0], times[forms]) if forms else None


def _placed(source: Source, rows: _Rows) -> list[_Action]:
    actions = []
    for line, cells in rows:
        times = _placed_times(cells)
        if not times:
            raise source.error("a row needs a start, an end and a label. Add the header start,end,label.", line)
        actions.append(_Action(_time(source, times[0], line), _time(source, times[1], line), cells[-1], "", line))
    return actions


def _moment(cell: str) -> float | None:
    clock = _CLOCK.fullmatch(cell)
    if clock:
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    value = number(cell, "," if "," in cell else ".")
    return value if value is not None and any(map(str.isdigit, cell)) and abs(value) < 1e30 else None


def _time(source: Source, cell: str, line: int) -> float:
    moment = _moment(cell)
    if moment is None:
        raise source.error(f"{cell[:40]!r} is not a time like 12.5 or 00:00:12.5. Correct it.", line)
    return moment


def _spans(source: Source, actions: list[_Action], clock: Floats, in_frames: bool) -> list[tuple[int, int, str]]:
    """An action has the frames from the one nearest its start to before the one nearest its end."""
    step = float(np.median(np.diff(clock))) if len(clock) > 1 else 0
    spans: list[tuple[int, int, str]] = []
    left_out = []
    for action in sorted(actions):
        if action.end < action.start or action.start < clock[0] - step:
            raise source.error("an action must start within the recording, and end after its start.", action.line)
        if action.end > clock[-1] + step + (0 if in_frames else _LATE_S):
            raise source.error(
                f"this action ends at {action.end:g}, but the recording at {clock[-1]:g}. Times are seconds from its "
                "first frame, unless a header says `start (ms)` or `start frame`.",
                action.line,
            )
        start, end = clock.searchsorted([action.start - step / 2, action.end - step / 2]).tolist()
        if start == end or not action.label:
            left_out.append(str(action.line))
        elif spans and start < spans[-1][1]:
            problem = f"{action.label[:40]!r} begins before {spans[-1][2][:40]!r} has ended. Keep one tier or person."
            raise source.error(problem, action.line)
        else:
            spans.append((start, end, action.label))
    if left_out:
        source.note(f"has events without a label or a length, which are left out, on the lines {listed(left_out)}.")
    return spans
