"""What each column of a table holds, from its header or, without one, from its place."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

import numpy as np

from kinecue.formats.source import Source
from kinecue.formats.table import Table, is_number, number
from kinecue.layouts import Layout, builtin_layouts

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zµ]+|\d+")
_CLOCK = re.compile(r"\d:\d\d:\d\d")
_ODD_NUMBER = re.compile(r"\(?\d+[.,]\d+(e[-+]?\d+)?[)-]")
_ROLES = {
    "time": ("t", "time", "timestamp", "time stamp", "relative time", "elapsed", "datetime", "date time", ""),
    "frame": ("frame", "frame id", "frame index", "frame idx", "frame number", "frame no", "frame num", "seq"),
    "label": ("label", "class", "action", "gesture", "activity"),
    "subject": ("subject", "subject id", "participant", "performer"),
    "body": ("body", "body id", "tracking id", "track id", "person id"),
    "take": ("take", "repetition", "trial", "clip"),
    "layout": ("layout",),
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names}
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "µs", "usec", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nsec", "nanoseconds"), "ns"),
    "ticks": "ticks",
}
_QUALITY = {"v", "vis", "visibility", "c", "conf", "confidence", "score", "quality", "state", "likelihood"}
_FILLERS = {"pos", "position", "joint", "landmark", "keypoint", "kp", "lm", "pose", "tracking", "m", "mm", "cm", "px"}
_SIDES = {"l": "left", "r": "right"}
_SYNONYMS = {
    "centerhip": "hips",
    "centershoulder": "neck",
    "handtipleft": "handlefttip",
    "handtipright": "handrighttip",
}


@dataclass
class Columns:
    layout: Layout
    joints: list[list[int]]
    """For each of the layout's joints, the columns of x and y, and perhaps of z and of its quality."""
    roles: dict[str, int] = field(default_factory=dict)
    time_unit: str | None = None


def find_columns(source: Source, table: Table) -> Columns:
    """Takes the header out of the table."""
    header = _pop_header(table)
    if not len(table):
        raise source.error("has a header but no frames. Export it again, or remove it.")
    roles, time_unit = _roles(source, header)
    stated = next(filter(None, table.texts(roles["layout"])), None) if "layout" in roles else None
    named = _named_joints(source, header)
    if len(named) > 2:
        layout = source.layout(stated or (None if source.options.layout else _only_layout(named)), len(named))
        return Columns(layout, _in_order(source, named, layout), roles, time_unit)
    layout, joints = _placed_joints(source, table, header, roles, stated)
    return Columns(layout, joints, roles, time_unit)


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.search(cell))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:200])]


def _key(words: list[str]) -> str:
    """The same for ShoulderLeft, left_shoulder and `L shoulder`."""
    key = "".join(sorted(_SIDES.get(word, word) for word in words if word not in _FILLERS))
    return _SYNONYMS.get(key, key)


def _pop_header(table: Table) -> list[str]:
    """Of several rows above the numbers, such as groups, names and units, the one with the most different cells."""
    rows: list[list[str]] = []
    while len(table) and len(rows) < 50:
        cells = [cell for cell in table.row(0) if cell]
        counted = [int(place) for place, _ in _numbered(cells)]
        numbered = 2 * len(counted) > len(cells) > 5 and counted in (list(range(n, n + len(counted))) for n in (0, 1))
        dashes = bool(rows) and set(cells) == {"-"}  # In a row of units.
        if not (numbered or dashes) and 2 * sum(map(is_number, cells)) >= len(cells):
            break
        rows.append(table.pop())
    return max(rows, key=lambda row: len(set(row)), default=[])


def _numbered(header: list[str]) -> list[tuple[float, int]]:
    """The names that are whole numbers, as pandas writes them, with their columns."""
    places = ((number(name, "."), column) for column, name in enumerate(header) if name[:1].isdigit())
    return sorted((place, column) for place, column in places if place is not None and place.is_integer())


def _roles(source: Source, header: list[str]) -> tuple[dict[str, int], str | None]:
    found: dict[str, list[tuple[int, int, str | None]]] = {}
    for column, name in enumerate(header):
        words = _words(name)
        unit = _UNITS.get(words[-1]) if words else None
        phrase = " ".join(words[:-1] if unit else words)
        if words and (role := _ROLE_OF.get(phrase)):
            found.setdefault(role, []).append((_ROLES[role].index(phrase), column, unit))
    for role, (best, *others) in ((role, sorted(candidates)) for role, candidates in found.items()):
        if others and header[others[0][1]].lower() == header[best[1]].lower():
            raise source.error(f"has two columns for the {role}, {best[1] + 1} and {others[0][1] + 1}. Remove one.")
    time_unit = min(found["time"])[2] if "time" in found else None
    return {role: min(candidates)[1] for role, candidates in found.items()}, time_unit


def _named_joints(source: Source, header: list[str]) -> dict[str, dict[str, int]]:
    """By joint, the columns of "x", "y", "z" and "quality", from names like head_x, X12 or `HandLeft.State`."""
    joints: dict[str, dict[str, int]] = {}
    for column, name in enumerate(header):
        words = _words(name)
        if parts := [word for word in words if word in ("x", "y", "z") or word in _QUALITY]:
            words.remove(parts[-1])
            joint = joints.setdefault(_key(words), {})
            if joint.setdefault("quality" if parts[-1] in _QUALITY else parts[-1], column) != column and "x" in parts:
                raise source.error(f"has two columns like {name[:40]!r}. Give each joint a name or a number.")
    return {key: joint for key, joint in joints.items() if key and joint.keys() != {"quality"}}


def _only_layout(named: dict[str, dict[str, int]]) -> Layout | None:
    """The layout whose joints have just these names, if there is only one."""
    fitting = [layout for layout in builtin_layouts().values() if set(_keys(layout.tracker_names())) == named.keys()]
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(maxsize=32)
def _keys(joints: tuple[str, ...]) -> list[str]:
    return [_key(_words(joint)) for joint in joints]


def _in_order(source: Source, named: dict[str, dict[str, int]], layout: Layout) -> list[list[int]]:
    wanted, order = _keys(layout.tracker_names()), list(named)
    if set(wanted) == named.keys():
        order = wanted
    elif all(re.fullmatch(r"\d+[a-z]*", key) for key in named):
        order.sort(key=lambda key: int(re.sub("[a-z]", "", key)))
    elif moved := [key for key, usual in zip(order, wanted, strict=True) if key != usual and key in wanted]:
        raise source.error(
            f"has {layout.joints[wanted.index(moved[0])]} in another place than the layout {layout.name}, and joints "
            "with other names. Choose another --layout, or name the columns as that layout does."
        )
    present = {part for joint in named.values() for part in joint} | {"x", "y"} | ({"z"} if layout.depth else set())
    parts = [part for part in ("x", "y", "z", "quality") if part in present]
    for key, joint in zip(order, layout.joints, strict=True):
        if lacking := [part for part in parts if part not in named[key]]:
            raise source.error(f"has no column for the {lacking[0]} of {joint}, which the layout {layout.name} needs.")
    if parts == ["x", "y", "quality"] and not layout.third_is_quality:
        parts.insert(2, "quality")  # In the place of z, which such a layout ignores.
    return [[named[key][part] for part in parts] for key in order]


def _placed_joints(
    source: Source, table: Table, header: list[str], roles: dict[str, int], stated: str | None
) -> tuple[Layout, list[list[int]]]:
    """Joint after joint, behind a frame number and a time stamp if there are any. Adds the roles that it finds."""
    sample = list(zip(*table.sample(), strict=True))
    free = [column for column in range(table.width) if column not in roles.values()]
    if numbered := _numbered(header):
        free = [column for _, column in numbered]
    elif header:
        free = [column for column in free if header[column] and not header[column].startswith("Unnamed:")]
    else:  # Rows may end in a separator or two. More empty columns are a joint that is never seen.
        empty = list(takewhile(lambda column: not any(sample[column]) and not any(table.texts(column)), free[:-4:-1]))
        free = free[: len(free) - len(empty) % 3]
    texts = [column for column in free if _is_text(sample[column])]
    free = [column for column in free if column not in texts]
    for column in texts if numbered or not header else ():
        if roles.setdefault("time" if any(map(is_clock, sample[column])) else "label", column) != column:
            raise source.error("has several columns of text. Add a header that names `label` and `subject`.")

    def fits(layout: Layout) -> bool:
        each, extra = divmod(len(free), len(layout.joints))
        return 2 + layout.depth <= each <= 4 - layout.third_is_quality and extra <= 2

    contents = f"{len(free)} columns of numbers"
    if not (chosen := stated or source.options.layout):
        raise source.layout_needed(contents, [name for name, layout in builtin_layouts().items() if fits(layout)])
    if not fits(layout := source.named_layout(chosen)):
        raise source.error(
            f"has {contents}, which does not fit the {len(layout.joints)} joints of {layout.name}. Choose another "
            "--layout, or add a header with names like head_x."
        )
    each, extra = divmod(len(free), len(layout.joints))
    for column in free[:extra]:
        if roles.setdefault(_counter_role(source, table, column), column) != column:
            raise source.error("has two columns before its joints that look alike. Add a header that names `t`.")
    return layout, [free[start : start + each] for start in range(extra, len(free), each)]


def _is_text(cells: tuple[str, ...]) -> bool:
    """A column with a few broken numbers is not text. Empty cells and `none` can be either."""
    telling = [cell for cell in cells if cell and cell.lower() != "none"]
    return bool(telling) and not any(is_number(cell) or _ODD_NUMBER.fullmatch(cell) for cell in telling)


def _counter_role(source: Source, table: Table, column: int) -> str:
    steps = np.diff(table.numbers([column])[:, 0])
    if (steps < 0).sum() > len(steps) / 10:
        raise source.error(
            f"has a column too many for its layout, and column {column + 1} does not rise like time stamps. "
            "Add a header with names like t, label and head_x."
        )
    return "frame" if 2 * (steps == 1).sum() > len(steps) else "time"
