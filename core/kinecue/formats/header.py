"""What the names above a table's columns say."""

import re
from dataclasses import dataclass, field

from kinecue.formats.names import parsed, words
from kinecue.formats.source import Source, listed
from kinecue.formats.table import Table, is_number

AXES = ("x", "y", "z")
_ROLES = {
    "time": ("t", "time", "timestamp", "time stamp", "relative time", "elapsed", "datetime", "date time", ""),
    "frame": ("frame", "seq", "image"),
    "label": ("label", "class", "action", "gesture", "activity", "behavior"),
    "subject": ("subject", "participant", "performer"),
    "body": ("body", "tracking id", "track id", "skeleton id", "person"),
    "take": ("take", "repetition", "trial", "clip"),
    "layout": ("layout",),
    "joint": ("joint", "landmark", "keypoint", "marker", "body part"),
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names}
_ENDINGS = ("name", "", "id", "index", "idx", "number", "no", "num")
"""Words that may follow a role. Of `class_name` and `class_no`, the earlier one here counts."""
TIME_WORDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "µs", "usec", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nsec", "nanoseconds"), "ns"),
    "ticks": "ticks",
}
_QUALITY = ("visibility", "vis", "v", "confidence", "conf", "c", "score", "quality", "state", "likelihood")
_MOST_ROWS = 50
_INDEX = re.compile(r"|Unnamed: ?\d+")
"""What pandas calls its index."""


@dataclass
class Header:
    names: list[str]
    """Empty for a table that has none."""
    roles: dict[str, int] = field(default_factory=dict)
    time_unit: str | None = None

    def free(self, width: int) -> list[int]:
        """The columns without a role, but for those of pandas' index and those behind a last separator."""
        taken = set(self.roles.values())
        named = [column for column in range(width) if not (self.names and _INDEX.fullmatch(self.names[column]))]
        return [column for column in named if column not in taken]


def read_header(source: Source, table: Table) -> Header:
    """Takes the header out of the table."""
    header = Header(_pop_names(table))
    if not len(table):
        raise source.error("has a header but no frames. Export it again, or remove it.")
    header.roles = roles_of(source, header.names, table.width)
    if header.names and "time" in header.roles:
        header.time_unit = TIME_WORDS.get("".join(words(header.names[header.roles["time"]])[-1:]))
    return header


def roles_of(source: Source, names: list[str], width: int) -> dict[str, int]:
    """By role, the column that has it by its name or by the options."""
    found: dict[str, list[tuple[int, int, int]]] = {}
    for column, name in enumerate(names):
        parts = words(name)
        if not parts or len(parts) > 3:
            continue
        ending = parts.pop() if parts[1:] and parts[-1] in _ENDINGS and " ".join(parts) not in _ROLE_OF else ""
        phrase = " ".join(parts[:-1] if parts[-1] in TIME_WORDS else parts)
        role = _ROLE_OF.get(phrase)
        if role:
            found.setdefault(role, []).append((_ROLES[role].index(phrase), _ENDINGS.index(ending), column))
    roles = {}
    for role, candidates in found.items():
        first, *others = (column for *_, column in sorted(candidates))
        if others and role != "joint" and names[others[0]].lower() == names[first].lower():
            raise source.error(f"has two columns for the {role}, {first + 1} and {others[0] + 1}. Remove one.")
        roles[role] = first
    for role, name in source.options.named_columns().items():
        if role == "quality":
            continue
        if not name:
            roles.pop(role, None)
        elif (given := _column_called(name, names, width)) is not None:
            outranked = "time" if role == "frame" and "time" not in source.options.named_columns() else None
            roles = {other: column for other, column in roles.items() if column != given and other != outranked}
            roles[role] = given
        elif role not in roles:  # In a folder, other files may well have names of their own.
            has = f"Its columns are {listed(names)}" if names else f"Its columns count from 1 to {width}"
            raise source.error(f"has no column {name[:40]!r} for the {role}. {has}. Correct --column.")
    return roles


def joint_columns(source: Source, table: Table, header: Header) -> dict[str, dict[str, int]]:
    """By joint, the columns of "x", "y", "z" and "quality", from names like head_x, X12, headx or `HandLeft.State`.

    In a table with a row for each joint, the one joint has no name.
    """
    split = {column: words(header.names[column]) for column in header.free(len(header.names))}
    joints: dict[str, dict[str, int]] = {}
    for column, parts in split.items():
        axis = next((word for word in reversed(parts) if word in AXES), None)
        if axis:
            _add(source, header, joints, _without(parts, axis), axis, column)
    if not any("x" in joint and "y" in joint for joint in joints.values()):
        joints = {}
        for column, parts in split.items():
            if parts and parts[-1][-1] in AXES:
                _add(source, header, joints, " ".join(parts)[:-1], parts[-1][-1], column)
    # A joint that lacks x or y is told apart from a word that only ends in one of them by its second axis.
    joints = {name: joint for name, joint in joints.items() if len(joint) > 1}
    for joint in joints.values():
        for column in joint.values():
            del split[column]
    for name, column in _qualities(source, table, list(joints), split).items():
        joints[name]["quality"] = column
    return joints


def note_unused(source: Source, header: Header, columns: list[int]) -> None:
    if columns:
        names = [header.names[column] if header.names else str(column + 1) for column in columns]
        source.note(
            f"has columns that are not used: {listed(names)}. If one holds the time, frame, body, label, subject or "
            "quality, say so, as in --column label=NAME."
        )


def is_counted(names: list[str]) -> bool:
    """Whether most names are 0, 1, 2 and so on, as pandas writes them."""
    counted = sorted(int(name.partition(".")[0]) for name in names if re.fullmatch(r"[0-9]{1,5}(\.0)?", name))
    return 2 * len(counted) > len(names) > 5 and counted in (list(range(n, n + len(counted))) for n in (0, 1))


def _pop_names(table: Table) -> list[str]:
    """Of several rows above the numbers, such as groups, names and units, the one with the most different cells."""
    rows: list[list[str]] = []
    while len(table) and len(rows) < _MOST_ROWS:
        cells = [cell for cell in table.row(0) if cell]
        numbers = [cell for cell in cells if cell != "-" and is_number(cell)]  # A dash is also "no unit".
        # A row of one joint may well have more text than numbers.
        enough = 1 if rows and {"x", "y"} <= {name.lower() for name in rows[-1]} else len(cells) / 2
        if len(numbers) >= enough and not is_counted(cells):
            break
        rows.append(table.pop())
    for above, row in zip([[""] * table.width, *rows], rows, strict=False):
        names = _joined(above, row)
        if names:
            return names
    return max(rows, key=lambda row: len(set(row)), default=[])


def _joined(above: list[str], row: list[str]) -> list[str] | None:
    """Whole names from a row like x, y, z, x, y, z, with the joints' names above it, or else with their numbers."""
    axes = [cell.lower().rstrip("0123456789") for cell in row]
    starts = [column for column, axis in enumerate(axes) if axis == "x"]
    if len(starts) < 3 or axes[starts[0] + 1] != "y":
        return None
    joints = [above[column] for column in starts]
    if len(set(joints) - {""}) < len(starts):
        if len(set(row)) > len(starts):
            return None
        joints = [str(number) for number in range(len(starts))]
    names = [cell or group for cell, group in zip(row, above, strict=True)]
    for joint, start in zip(joints, starts, strict=True):
        for column in range(start, min(start + starts[1] - starts[0], len(row))):
            names[column] = f"{joint} {axes[column]}"
    return names


def _column_called(name: str, names: list[str], width: int) -> int | None:
    lowered = [other.lower() for other in names]
    if name.lower() in lowered:
        return lowered.index(name.lower())
    return int(name) - 1 if re.fullmatch(r"[1-9][0-9]{0,4}", name) and int(name) <= width else None


def _without(parts: list[str], word: str) -> str:
    last = len(parts) - 1 - parts[::-1].index(word)
    return " ".join(parts[:last] + parts[last + 1 :])


def _add(source: Source, header: Header, joints: dict[str, dict[str, int]], name: str, axis: str, column: int) -> None:
    if joints.setdefault(name, {}).setdefault(axis, column) != column:
        raise source.error(f"has two columns like {header.names[column][:40]!r}. Give each joint a name or a number.")


def _qualities(source: Source, table: Table, joints: list[str], others: dict[int, list[str]]) -> dict[str, int]:
    """By joint, its column of quality. Such columns are named like the joints, with one word more."""
    known = {parsed(joint): joint for joint in joints}
    by_word: dict[str, dict[str, int]] = {}
    for column, parts in others.items():
        for word in dict.fromkeys(parts[:1] + parts[-2:]):
            if not word.isdecimal() and (name := parsed(_without(parts, word))) in known:
                by_word.setdefault(word, {})[known[name]] = column
        if parts and len(parts) < 3:  # Or nothing parts the two, as in headstate.
            text = " ".join(parts)
            for cut in range(2, len(parts[-1])):
                name = parsed(text[:-cut])
                if name in known and name.letters:
                    by_word.setdefault(text[-cut:], {})[known[name]] = column
    # Kinect's HandLeftState says whether a hand is open, and only two joints have one.
    by_word = {word: found for word, found in by_word.items() if len(found) >= min(len(joints), 5)}
    given = source.options.named_columns().get("quality")
    if given is not None:
        wanted = [by_word[word] for word in reversed(words(given)) if word in by_word]
        if given and not wanted and not by_word.keys() & _QUALITY:
            raise source.error(f"has no columns of joints that are named with {given[:40]!r}. Correct --column.")
        if wanted or not given:
            return wanted[0] if wanted else {}
    word_known = next((word for word in _QUALITY if word in by_word), None)
    if word_known:
        return by_word[word_known]
    # Any other word will do for numbers from 0 to 1, but for the last number of a quaternion.
    shares = [word for word, found in by_word.items() if word[-1] != "w" and _are_shares(table, list(found.values()))]
    if len(shares) != 1:
        return {}
    source.note(f"has the columns named with {shares[0]!r} taken as quality. If they are not, give --column quality=.")
    return by_word[shares[0]]


def _are_shares(table: Table, columns: list[int]) -> bool:
    cells = {row[column].replace(",", ".") for row in table.sample() for column in columns} - {""}
    numbers = [float(cell) for cell in cells if re.fullmatch(r"[0-9]+(\.[0-9]*)?([eE]-[0-9]+)?", cell)]
    return len(numbers) == len(cells) > 2 and max(numbers) <= 1
