"""Recordings as tables: a row for each body in each frame."""

import csv
import io
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby

import numpy as np
from pydantic_core import to_json

from kinecue.arrays import Floats, Integers
from kinecue.formats.columns import Columns, find_columns, is_clock
from kinecue.formats.options import LENGTH_UNITS
from kinecue.formats.source import Source
from kinecue.formats.table import Table
from kinecue.labels import NO_ACTION, labelled
from kinecue.layouts import Layout
from kinecue.recording import Recording, Span

_FEWEST_COLUMNS = 6
_BODY_SIZES = (0.05, 20.0)  # Metres from end to end. A wrong unit is 100 or 1,000 times off.


def read_csv(source: Source) -> list[Recording]:
    table = Table(source, _FEWEST_COLUMNS)
    columns = find_columns(source, table)
    layout = columns.layout
    values = table.numbers([column for joint in columns.joints for column in joint])
    values = _in_own_unit(source, layout, values.reshape(len(table), len(layout.joints), -1))
    if values.shape[2] == 4 and (negative := (values[..., 3] < 0).any(axis=1)).any():
        problem = f"read as {layout.name}, a joint's quality is negative. Choose another --layout."
        raise source.error(problem, table.lines[negative.argmax()])
    texts = {
        role: _names(source, table, role, columns.roles[role])
        for role in ("label", "subject", "body", "take")
        if role in columns.roles
    }
    t, frames = _times(source, table, columns, texts.get("body"))
    subjects = texts.get("subject", [""] * len(table))
    # Without a column of bodies, the subjects of one table take turns in it.
    bodies = texts.get("body") or (_filled(subjects) if len(set(subjects) - {""}) > 1 else ["0"] * len(table))
    rows: dict[str, list[int]] = {}
    for row, body in enumerate(bodies):
        rows.setdefault(body, []).append(row)
    labels = texts.get("label", [])
    takes = list(
        zip(texts.get("take", [""] * len(table)), (np.diff(t, prepend=t[0]) < 0).cumsum()[frames].tolist(), strict=True)
    )
    return [
        replace(
            person,
            subject=next(filter(None, (subjects[row] for row in rows[person.body])), None),
            spans=_spans(rows[person.body], frames, labels, takes) if any(labels) else None,
        )
        for person in source.people(layout, t, values, frames, bodies, table.lines)
    ]


def encode_csv(people: Sequence[Recording]) -> bytes:
    layout, times = people[0].layout, people[0].t.tolist()
    is_labelled = any(person.spans is not None for person in people)
    extras = {"body": len(people) > 1 or people[0].body != "0", "subject": any(person.subject for person in people)}
    extras |= {"label": is_labelled, "take": is_labelled}
    axes = ("x", "y", "confidence" if layout.third_is_quality else "z")
    names = [f"{joint}_{axis}" for joint in layout.tracker_names() for axis in axes]
    tracks = []
    for person in people:
        actions = [(NO_ACTION, "")] * len(times)
        for take, (start, end, label) in enumerate(person.spans or (), 1):
            actions[start:end] = [(label, str(take))] * (end - start)
        starts = {}
        for action in set(actions):
            cells = (person.body, person.subject or "", *action)
            starts[action] = csv_row(
                [layout.name, *(cell for cell, kept in zip(cells, extras.values(), strict=True) if kept)]
            )
        numbers = to_json(person.joints.reshape(len(times), -1).astype(np.float64).round(6).tolist()).decode()
        rows = numbers[2:-2].replace("NaN", "").split("],[")
        tracks.append([f"{t},{starts[action]},{row}" for t, action, row in zip(times, actions, rows, strict=True)])
    header = csv_row(["t", "layout", *(name for name, kept in extras.items() if kept), *names])
    # The byte-order mark makes Excel take the text as UTF-8.
    return csv_bytes([header, *(row for frame in zip(*tracks, strict=True) for row in frame)])


def csv_bytes(lines: Sequence[str]) -> bytes:
    """With the mark that spreadsheets need to take it for UTF-8, unless it is plain ASCII."""
    text = "\n".join([*lines, ""])
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def csv_row(cells: Sequence[str]) -> str:
    """No cell is left for a spreadsheet to run as a formula."""
    buffer = io.StringIO()
    csv.writer(buffer).writerow(f"'{cell}" if cell.lstrip().startswith(tuple("'=+@-")) else cell for cell in cells)
    return buffer.getvalue().removesuffix("\r\n")


def _in_own_unit(source: Source, layout: Layout, values: Floats) -> Floats:
    if not layout.depth:
        return values
    scale = np.abs(layout.scale)
    if unit := source.options.length_unit:
        factors = 1 / (LENGTH_UNITS[unit] * scale)
    sample = layout.seen(values[:: len(values) // 200 + 1]) * scale
    sizes = np.fmax.reduce(np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1), axis=1)
    if not len(sizes := sizes[sizes > 0]) or _BODY_SIZES[0] <= (size := float(np.median(sizes))) <= _BODY_SIZES[1]:
        return values
    if not unit or not _BODY_SIZES[0] <= size * factors.mean() <= _BODY_SIZES[1]:
        raise source.error(
            f"shows a body of {size:.3g} m in the unit of {layout.name}. Give the table's own with --length-unit "
            f"({', '.join(LENGTH_UNITS)}), or choose another --layout."
        )
    values[..., :3] *= factors
    return values


def _names(source: Source, table: Table, role: str, column: int) -> list[str]:
    """A column of text. Two spellings of one name would silently become two classes or two people."""
    cells = table.texts(column)
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(cells):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if key != NO_ACTION and spellings.setdefault(key, name) != name:
            problem = f"the {role} {name[:64]!r} is also spelled {spellings[key][:64]!r}. Spell it in one way."
            raise source.error(problem, table.lines[cells.index(name)])
    return cells


def _filled(names: list[str]) -> list[str]:
    """An empty cell means the same as the one above."""
    above = ""
    return [above := name or above for name in names]


def _times(source: Source, table: Table, columns: Columns, bodies: list[str] | None) -> tuple[Floats, Integers]:
    """The time of each frame, and the frame of each row."""
    column, unit = columns.roles.get("time", columns.roles.get("frame")), columns.time_unit
    if column is None:
        if bodies and len(set(bodies)) > 1:
            raise source.error("has several bodies, so it needs a column `t` or `frame` to say which rows go together.")
        return source.counted_seconds(np.arange(len(table))), np.arange(len(table))
    if is_clock(table.row(0)[column]):
        stamps, unit = _clock_times(source, table, column), "s"
    else:
        stamps = table.numbers([column])[:, 0]
    if not (finite := np.isfinite(stamps)).all():
        raise source.error(
            f"column {column + 1} has no time. Fill it in, or remove the row.", table.lines[finite.argmin()]
        )
    starts = np.ones(len(stamps), bool)
    if bodies and len(set(bodies)) > 1:
        starts[1:] = stamps[1:] != stamps[:-1]
    t = source.seconds(stamps[starts], unit) if "time" in columns.roles else source.counted_seconds(stamps[starts])
    return t, starts.cumsum() - 1


def _clock_times(source: Source, table: Table, column: int) -> Floats:
    """Seconds from the first row, for cells like 2027-01-04 12:30:05.25 or 12:30:05.25."""
    moments = []
    for line, cell in zip(table.lines, table.texts(column), strict=True):
        try:
            hours, _, rest = cell.partition(":")
            moment = datetime.fromisoformat(f"2000-01-01 {hours:0>2}:{rest}" if len(hours) <= 2 else cell)
        except ValueError:
            raise source.error(f"{cell[:40]!r} is not a time like 2027-01-04 12:30:05.25.", line) from None
        moments.append(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    return np.array([(moment - moments[0]).total_seconds() for moment in moments])


def _spans(rows: list[int], frames: Integers, labels: list[str], takes: list[tuple[str, int]]) -> tuple[Span, ...]:
    """An action lasts while the label and the take stay the same, and time does not go back."""
    spans = []
    for (label, _), run in groupby(rows, lambda row: (labels[row], takes[row])):
        if label:
            members = list(run)
            spans.append((int(frames[members[0]]), int(frames[members[-1]]) + 1, label))
    return labelled(spans)
