"""Tables with a row for each joint, gathered into bodies."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.source import Source
from kinecue.formats.table import Table

_MOST_JOINTS = 1024


def gather(source: Source, table: Table, roles: dict[str, int], columns: list[int]) -> tuple[list[str], Floats]:
    """The joints' names, and sightings × joints × columns. The table is left with the first row of each sighting.

    A sighting ends with its frame, or where one of its joints comes again. A joint without a row is NaN.
    """
    places: dict[str, int] = {}
    joints = [places.setdefault(name.removesuffix(".0"), len(places)) for name in table.texts(roles["joint"])]
    if len(places) > _MOST_JOINTS:
        raise source.error(f"has more than {_MOST_JOINTS} joints. Name the right column with --column joint=NAME.")
    stamps = _stamps(table, roles)
    bodies = table.texts(roles["body"]) if "body" in roles else [""] * len(table)
    order = list(range(len(table)))
    if 2 * np.count_nonzero(np.diff(joints)) < len(joints) and 2 * np.count_nonzero(np.diff(stamps)) > len(stamps):
        order.sort(key=stamps.__getitem__)  # All frames of one joint come before those of the next.
    sightings = np.empty(len(table), int)
    first_rows: list[int] = []
    latest: dict[str, tuple[int, int, set[int]]] = {}
    for row in order:
        sighting, stamp, held = latest.get(bodies[row], (-1, -1, set()))
        if stamp != stamps[row] or joints[row] in held:
            sighting, _, held = latest[bodies[row]] = len(first_rows), stamps[row], set()
            first_rows.append(row)
        held.add(joints[row])
        sightings[row] = sighting
    source.check_size(8 * len(first_rows) * len(places) * len(columns), "unpacks to")
    values = np.full((len(first_rows), len(places), len(columns)), np.nan)
    values[sightings, joints] = table.numbers(columns)
    table.keep(first_rows)
    return list(places), values


def _stamps(table: Table, roles: dict[str, int]) -> list[int]:
    """For each row, a number that the rows of its frame share. A clock that is read anew for each joint gives none."""
    column = roles.get("frame", roles.get("time"))
    numbers: dict[str, int] = {}
    stamps = [] if column is None else [numbers.setdefault(cell, len(numbers)) for cell in table.texts(column)]
    return stamps if 0 < 2 * len(numbers) <= len(table) else [0] * len(table)
