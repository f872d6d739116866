"""The joints of a table, whether a row holds a whole body or a single joint."""

import re

import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.header import AXES, Header, is_counted, joint_columns, note_unused
from kinecue.formats.joints import by_name, by_place, by_place_in_rows
from kinecue.formats.long_table import gather
from kinecue.formats.names import parsed
from kinecue.formats.source import Source, listed
from kinecue.formats.table import Table, is_number
from kinecue.layouts import Layout

_CLOCK = re.compile(r"\d:\d\d:\d\d")
_ODD_NUMBER = re.compile(r"\(?[\d.,\s]+(e[-+]?\d+)?[)-]?")
_NARROW = 9
"""Columns that are too few for a body, and enough for a joint with its frame, time, name, label and quality."""


def read_joints(source: Source, table: Table, header: Header) -> tuple[Layout, Floats]:
    """The layout and the values of each sighting of a body. The table is left with one row for each.

    Adds the roles that it finds to the header's.
    """
    stated = next(filter(None, table.texts(header.roles["layout"])), None) if "layout" in header.roles else None
    named = joint_columns(source, table, header)
    if len(named) > 2:
        header.roles.pop("joint", None)
        return _named(source, table, header, named, stated)
    if named:
        return _long(source, table, header, named, stated)
    if table.width <= _NARROW and not header.names:
        return _long_by_place(source, table, header, stated)
    return _placed(source, table, header, stated)


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.search(cell))


def _named(
    source: Source, table: Table, header: Header, named: dict[str, dict[str, int]], stated: str | None
) -> tuple[Layout, Floats]:
    has_z = 2 * sum("z" in joint for joint in named.values()) > len(named)
    for name, joint in named.items():
        lacking = [axis for axis in AXES[: 2 + has_z] if axis not in joint]
        if lacking:
            raise source.error(f"has no column for the {lacking[0]} of {name[:40]!r}. Add it, or remove the joint.")
    parts = [*AXES[: 2 + has_z], *["quality"] * any("quality" in joint for joint in named.values())]
    # Where only some joints have a quality, x holds its place for the others.
    columns = [joint.get(part, joint["x"]) for joint in named.values() for part in parts]
    values = table.numbers(columns).reshape(len(table), len(named), len(parts))
    if "quality" in parts:
        values[:, ["quality" not in joint for joint in named.values()], -1] = 1
    _finish(source, table, header, columns)
    return by_name(source, list(named), parts, values, stated)


def _long(
    source: Source, table: Table, header: Header, named: dict[str, dict[str, int]], stated: str | None
) -> tuple[Layout, Floats]:
    columns = next(iter(named.values()))
    parts = [part for part in (*AXES, "quality") if part in columns]
    if parts[:2] != ["x", "y"]:
        raise source.error(f"has columns for {' and '.join(parts)}, but needs both x and y. Add the other.")
    used = [columns[part] for part in parts]
    if "joint" not in header.roles:
        cycling = [column for column in header.free(table.width) if column not in used and _cycles(table, column)]
        if not cycling:
            raise source.error(
                "has too few joints in a row for a body. If a row holds one joint, name its column with "
                "--column joint=NAME."
            )
        header.roles["joint"] = cycling[0]
    _finish(source, table, header, used)
    names, values = gather(source, table, header.roles, used)
    return by_name(source, names, parts, values, stated)


def _long_by_place(source: Source, table: Table, header: Header, stated: str | None) -> tuple[Layout, Floats]:
    """Without a header: a frame or a time or both, the joint's name or number, and its numbers. Or only those."""
    free = _numeric(source, table, header, header.free(table.width), joint_names=True)
    cycling = [] if "joint" in header.roles else [column for column in free if _cycles(table, column)]
    if cycling:
        header.roles["joint"] = cycling[0]
    joint = header.roles.get("joint", -1)
    before, used = [column for column in free if column < joint], [column for column in free if column > joint]
    if not 2 <= len(used) <= 4:
        raise source.error(
            f"has {table.width} columns, which are too few for a body, and do not look like one joint. Add a header "
            "with names like frame, joint, x, y and z."
        )
    if joint < 0:
        chosen = stated or source.options.layout
        if not chosen:
            raise source.error("has one joint in a row, and does not say which. Give their order with --layout.")
        count = len(source.named_layout(chosen).joints)
        if len(table) % count:
            raise source.error(f"has {len(table)} rows, but a frame takes {count}. Choose another --layout.")
        values = table.numbers(used).reshape(-1, count, len(used))
        table.keep(range(0, len(table), count))
        return by_place(source, values, stated)
    _add_counters(source, table, header, before, _frame_starts(table, joint))
    names, values = gather(source, table, header.roles, used)
    if all(name.isdecimal() for name in names):
        return by_place(source, values[:, np.argsort([int(name) for name in names])], stated)
    chosen = stated or source.options.layout
    third = "quality" if chosen and source.named_layout(chosen).third_is_quality else "z"
    return by_name(source, names, ["x", "y", third, "quality"][: len(used)], values, stated)


def _placed(source: Source, table: Table, header: Header, stated: str | None) -> tuple[Layout, Floats]:
    """Joint after joint, behind a frame number and a time stamp if there are any."""
    free = header.free(table.width)
    if header.names:
        # Names such as 0, 1, 2 or f0, f1, f2 give a column's place and nothing else.
        names = {column: parsed(header.names[column].removesuffix(".0")) for column in free}
        stems = [name[:2] for name in names.values() if len(name.numbers) == 1]
        stem = max(set(stems), key=stems.count, default=None)
        counted = [column for column, name in names.items() if name[:2] == stem and len(name.numbers) == 1]
        if not is_counted([str(names[column].numbers[0]) if column in counted else "" for column in free]):
            raise source.error(
                f"has no columns that are named like the coordinates of joints, only {listed(header.names)}. Name "
                "them like left_wrist_x, or remove the header and give --layout."
            )
        free = sorted(counted, key=lambda column: names[column].numbers)
    free = _numeric(source, table, header, free, joint_names=False)
    if not free:
        raise source.error("has no columns of numbers. Export it again, or remove it.")
    _finish(source, table, header, free)
    layout, values, extra = by_place_in_rows(source, table.numbers(free), f"{len(free)} columns of numbers", stated)
    _add_counters(source, table, header, free[:extra], slice(None))
    return layout, values


def _numeric(source: Source, table: Table, header: Header, columns: list[int], joint_names: bool) -> list[int]:
    """Those that hold numbers. A column of text gets its role."""
    sample = list(zip(*table.sample(), strict=True))
    empty = 0  # Rows may end in a separator or two. More empty columns are a joint that is never seen.
    while (
        empty < min(3, len(columns))
        and not any(sample[columns[-1 - empty]])
        and not any(table.texts(columns[-1 - empty]))
    ):
        empty += 1
    columns = columns[: len(columns) - empty % 3]
    texts = [column for column in columns if _is_text(sample[column])]
    for column in texts:
        role = "time" if any(map(is_clock, sample[column])) else "label"
        if joint_names and _cycles(table, column):
            role = "joint"
        if header.roles.setdefault(role, column) != column and role not in source.options.named_columns():
            raise source.error(
                f"has several columns of text. Say what each holds, as in --column label={column + 1}, or add a header."
            )
    note_unused(
        source, header, [column for column in texts if column not in header.roles.values() and not header.names]
    )
    return [column for column in columns if column not in texts]


def _finish(source: Source, table: Table, header: Header, used: list[int]) -> None:
    """Name the columns that are left over. A bare `id` is the body's if rows share frames, and else the row's."""
    taken = set(used)
    unused = [column for column in header.free(len(header.names)) if column not in taken]
    ids = [column for column in unused if header.names[column].lower() == "id"]
    stamps = header.roles.get("time", header.roles.get("frame"))
    if ids and stamps is not None and "body" not in (*header.roles, *source.options.named_columns()):
        repeats = [len(set(table.texts(column))) < len(table) for column in (ids[0], stamps)]
        if all(repeats):
            header.roles["body"] = ids[0]
            unused.remove(ids[0])
    note_unused(source, header, unused)


def _is_text(cells: tuple[str, ...]) -> bool:
    """A column with a few broken numbers is not text. Empty cells and `none` can be either."""
    telling = [cell for cell in cells if cell and cell.lower() != "none"]
    return bool(telling) and not any(is_number(cell) or _ODD_NUMBER.fullmatch(cell) for cell in telling)


def _cycles(table: Table, column: int) -> bool:
    """Whether a column changes from row to row and comes round again, in names or whole numbers, as joints do."""
    cells = table.texts(column)
    distinct = set(cells)
    if not 2 < len(distinct) <= len(cells) / 2 or any(re.search(r"\d[.,]\d*[1-9]|^-", cell) for cell in distinct):
        return False
    return 2 * sum(cell != before for cell, before in zip(cells[1:], cells, strict=False)) > 1.8 * len(cells) - 2


def _frame_starts(table: Table, joint: int) -> list[int]:
    names = table.texts(joint)
    return [row for row, name in enumerate(names) if name == names[0]]


def _add_counters(source: Source, table: Table, header: Header, columns: list[int], rows: list[int] | slice) -> None:
    for column in columns:
        steps = np.diff(np.nan_to_num(table.numbers([column])[rows, 0]).clip(-1e30, 1e30))
        if (steps < 0).sum() > len(steps) / 10:
            raise source.error(
                f"has a column too many for its layout, and column {column + 1} does not rise like time stamps. "
                f"Say which is no joint's and what it holds, as in --column label={table.width} or body={column + 1}."
            )
        rising = steps[steps != 0]
        role = "frame" if 2 * (rising == 1).sum() > len(rising) else "time"
        if header.roles.setdefault(role, column) != column:
            raise source.error(
                f"has two columns before its joints that look alike. "
                f"Say what they hold, as in --column time={column + 1}."
            )
