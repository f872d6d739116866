"""TRC, as OpenSim, OpenCap and Pose2Sim write it: a table of named markers, below its rate and its unit."""

import re
from dataclasses import replace

import numpy as np

from kinecue.formats.mocap import recording_of
from kinecue.formats.options import LENGTH_UNITS
from kinecue.formats.source import Source
from kinecue.formats.table import Table
from kinecue.recording import Recording

MAX_MARKERS = 1024
_HEADER_LINES = 20


def read_trc(source: Source) -> list[Recording]:
    top = [(line, text) for line, text in enumerate(source.lines[:_HEADER_LINES], 1) if text.strip()]
    place = next((place for place, (_, text) in enumerate(top) if text.lstrip('" ').lower().startswith("frame#")), 0)
    if place < 2:
        raise source.error("lacks the header of a TRC file, with `Units` and a row that starts with `Frame#`.")
    line, text = top[place]
    separator = next((separator for separator in "\t;," if separator in text), None)
    keys, values, names = (_cells(text, separator) for _, text in top[place - 2 : place + 1])
    facts = {key.lower(): value.lower() for key, value in zip(keys, values, strict=False)}
    names = [name for name in names[2:] if name]
    if len(names) > MAX_MARKERS:
        raise source.error(f"there are more than the limit of {MAX_MARKERS} markers. Export only the body's.", line)
    rows = [row if number > line and not _is_axes(row) else "" for number, row in enumerate(source.lines, 1)]
    width = 2 + 3 * len(names)
    if not any(map(str.strip, rows)):
        raise source.error("has a header but no frames. Export it again, or remove it.")
    table = Table(replace(source, data="\n".join(rows).encode()))
    if table.width < width or any(any(table.texts(column)) for column in range(width, table.width)[:4]):
        raise source.error(
            f"this row has {table.width} columns, but {len(names)} markers need {width}. Export the file again.",
            table.lines[0],
        )
    numbers = table.numbers(range(1, width))
    timed = np.abs(numbers[:, 0]) < 1e30
    if not timed.all():
        raise source.error("column 2 has no time. Fill it in, or remove the row.", table.lines[timed.argmin()])
    points = numbers[:, 1:].reshape(len(table), len(names), 3)
    points[~points.any(axis=2)] = np.nan  # Some systems write a hidden marker as zeros.
    unit = facts.get("units")
    return recording_of(
        source, names, points, source.seconds(numbers[:, 0], "s"), unit if unit in LENGTH_UNITS else None
    )


def _cells(text: str, separator: str | None) -> list[str]:
    return [cell.strip('" ') for cell in text.split(separator)]


def _is_axes(row: str) -> bool:
    """The row of X1, Y1, Z1 below the names."""
    return bool(re.match(r'[\s,;"]*[xX][0-9]*[\s,;"]+[yY]', row))
