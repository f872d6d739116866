"""Finding the recordings below the paths that a user gives, with a name and perhaps a class for each."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinecue.errors import RecordingError
from kinecue.formats.datasets import is_companion, short_name
from kinecue.labels import labelled, tidy
from kinecue.recording import Recording

_log = logging.getLogger(__name__)
_CLUTTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_ROW_OF_NUMBERS = re.compile(rb"""(?:\d"?[ \t,;|]+"?-?\d[\d.eE+-]{0,30}?){6}""")


class Found(NamedTuple):
    path: Path
    name: str
    """No other file of the same search has it."""
    folder: str | None
    """The class that it gets if it has no labels."""


def find(paths: Sequence[Path], suffixes: Collection[str]) -> list[Found]:
    """Files in a folder that are not recordings are named in a warning, and so is a file that is given twice."""
    found: dict[str, Found] = {}
    skipped: list[Path] = []
    for path in paths:
        files = [Found(path, short_name(path), _class(path))]
        if path.is_dir():
            files = _below(path, suffixes, skipped)
        for file in files:
            if found.setdefault(os.path.realpath(file.path), file) is not file:
                _log.warning("%r is given twice, and read once.", str(file.path))
    if skipped:
        names = ", ".join(repr(str(file)) for file in skipped[:10]) + (" and more" if skipped[10:] else "")
        _log.warning("Skipped as not recordings (%d): %s.", len(skipped), names)
    return _told_apart(list(found.values()))


def labelled_as(people: list[Recording], label: str) -> list[Recording]:
    """The whole of an unlabelled clip as one action. Whoever moves less than half as much as another is a bystander."""
    if any(person.spans is not None for person in people):
        return people
    movements = [np.nansum(np.abs(np.diff(person.joints, axis=0))) for person in people] if people[1:] else [0]
    most = max(movements)
    return [
        replace(person, spans=labelled([(*_presence(person), label)] if 2 * movement >= most else []))
        for person, movement in zip(people, movements, strict=True)
    ]


def folder_name(label: str) -> str:
    """A folder for a class, safe on any system. The class itself is kept in the file."""
    name = re.sub(r"[^\w-]", "_", label)[:60].strip("_") or "class"
    return f"{name}_" if _WINDOWS_DEVICES.fullmatch(name) else name


def _presence(person: Recording) -> tuple[int, int]:
    present = np.flatnonzero(~np.isnan(person.joints[..., 0]).all(axis=1))
    return (int(present[0]), int(present[-1]) + 1) if len(present) else (0, len(person.t))


def _class(file: Path) -> str | None:
    return None if file.parent.name == ".." else tidy(file.parent.name) or None


def _below(folder: Path, suffixes: Collection[str], skipped: list[Path]) -> list[Found]:
    files: list[Path] = []
    for file in _walk(folder, set()):
        if not is_companion(file):
            (files if file.is_file() and _is_recording(file, suffixes) else skipped).append(file)
    if not files:
        raise RecordingError(f"There are no recordings in {folder}. Their names end in {', '.join(suffixes)}.")
    # A file that lies beside the folders of the classes is in none of them.
    nested = any(file.parent != folder for file in files)
    return [
        Found(
            file,
            file.relative_to(folder).with_name(short_name(file)).as_posix(),
            None if nested and file.parent == folder else _class(file),
        )
        for file in files
    ]


def _walk(folder: Path, above: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link that leads back up.
        return
    for entry in sorted(folder.iterdir()):
        if not _CLUTTER.fullmatch(entry.name):
            yield from _walk(entry, above | {real}) if entry.is_dir() else [entry]


def _is_recording(file: Path, suffixes: Collection[str]) -> bool:
    if file.suffix.lower() != ".txt":
        return file.suffix.lower() in suffixes
    with file.open("rb") as text:  # Trackers write tables as .txt, and people write notes.
        return short_name(file) != file.stem or bool(_ROW_OF_NUMBERS.search(text.read(2**15)))


def _told_apart(files: list[Found]) -> list[Found]:
    """Files that would share a name are called by their whole paths, and if need be with their extensions."""
    for keep_suffix in (False, True, True):
        counts = Counter(file.name for file in files)
        files = [
            file._replace(name=(file.path if keep_suffix else file.path.with_suffix("")).as_posix())
            if counts[file.name] > 1
            else file
            for file in files
        ]
    return files
