"""Recordings as tables: a row for each body in each frame."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby

import numpy as np
from pydantic_core import to_json

from kinecue.arrays import Integers
from kinecue.formats.columns import read_joints
from kinecue.formats.header import read_header
from kinecue.formats.source import Source
from kinecue.formats.table import Table
from kinecue.formats.timing import frames_of
from kinecue.labels import NO_ACTION, labelled
from kinecue.recording import Recording, Span

_HIGHEST_STATE = 3  # The Azure Kinect's "high confidence".


def read_csv(source: Source) -> list[Recording]:
    table = Table(source)
    header = read_header(source, table)
    layout, values = read_joints(source, table, header)
    has_quality = values.shape[2] == 4 - layout.third_is_quality
    negative = (values[..., -1] < 0).any(axis=1)
    if has_quality and negative.any():
        problem = f"read as {layout.name}, a joint's quality is negative. Choose another --layout."
        raise source.error(problem, table.lines[negative.argmax()])
    if has_quality and _HIGHEST_STATE < np.fmax.reduce(values[..., -1], None) <= 100:
        source.note("has qualities of up to 100, which are read as percentages.")
        values[..., -1] /= 100
    texts = {
        role: _names(source, table, role, header.roles[role])
        for role in ("label", "subject", "body", "take")
        if role in header.roles
    }
    joints = source.seen(layout, values, table.lines)
    t, frames, bodies = frames_of(source, table, header, joints[..., : 2 + layout.depth], texts.get("body"))
    subjects = texts.get("subject", [""] * len(table))
    if len(set(subjects) - {""}) > 1 and "body" not in texts:
        bodies = _filled(subjects)
    bodies = bodies or ["0"] * len(table)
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
        for person in source.people(layout, t, joints, frames, bodies, table.lines)
    ]


def encode_csv(people: Sequence[Recording]) -> bytes:
    layout, times = people[0].layout, people[0].t.tolist()
    is_labelled = any(person.spans is not None for person in people)
    extras = {"body": len(people) > 1 or people[0].body != "0", "subject": any(person.subject for person in people)}
    extras |= {"label": is_labelled, "take": is_labelled}
    axes = [*("xy" if layout.depth else layout.axes[:2]), "confidence" if layout.third_is_quality else "z"]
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


def _names(source: Source, table: Table, role: str, column: int) -> list[str]:
    cells = table.texts(column)
    if role != "label":  # pandas writes the id 7 as 7.0 once its column has a gap.
        whole = {cell: cell[:-2] for cell in set(cells) if re.fullmatch(r"\d+\.0", cell)}
        cells = [whole.get(cell, cell) for cell in cells]
    source.check_spelling(role, cells, table.lines)
    return cells


def _filled(names: list[str]) -> list[str]:
    """An empty cell means the same as the one above."""
    return list(accumulate(names, lambda above, name: name or above, initial=""))[1:]


def _spans(rows: list[int], frames: Integers, labels: list[str], takes: list[tuple[str, int]]) -> tuple[Span, ...]:
    """An action lasts while the label and the take stay the same, and time does not go back."""
    spans = []
    for (label, _), run in groupby(rows, lambda row: (labels[row], takes[row])):
        if label:
            members = list(run)
            spans.append((int(frames[members[0]]), int(frames[members[-1]]) + 1, label))
    return labelled(spans)
