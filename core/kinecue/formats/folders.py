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
from kinecue.formats.following import performers
from kinecue.formats.keypoints import FRAME_FILE, SIGNATURE
from kinecue.formats.label_files import is_label_file, labelled_stem
from kinecue.labels import labelled, tidy
from kinecue.recording import Recording
from kinecue.vision import VIDEO_SUFFIXES

_log = logging.getLogger(__name__)
_CLUTTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_ROW_OF_NUMBERS = re.compile(rb"""(?:\d"?[ \t,;|]+"?-?\d[\d.eE+-]{0,30}?){6}""")
_ROWS_OF_JOINTS = re.compile(rb"(?m)(?:^(?>[^\n]{0,100}?\d[ \t,;|]+-?\d+[.,]\d)[^\n]{0,100}\n){12}")
_SIGNS = {
    ".txt": (_ROW_OF_NUMBERS, _ROWS_OF_JOINTS),
    ".json": (SIGNATURE,),
    ".npy": (re.compile(rb"'shape': \(\d+, \d"),),
}
"""Trackers write such files, and so do people and other programs. One of these is near the start of a recording."""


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
    stems = Counter((path.parent, labelled_stem(path)) for path in paths)
    for path in paths:
        if stems[path.parent, labelled_stem(path)] > 1 and is_label_file(path):
            continue  # It is read with its recording.
        files = [Found(path, short_name(path), _class(path))]
        if path.is_dir():
            files = _below(path, suffixes, skipped)
        for file in files:
            # Any file of an OpenPose recording stands for them all, and a shell's * gives every one.
            is_frame = FRAME_FILE.fullmatch(file.path.name)
            real = os.path.realpath(file.path.with_name(f"{short_name(file.path)}*") if is_frame else file.path)
            if found.setdefault(real, file) is not file and not is_frame:
                _log.warning("%r is given twice, and read once.", str(file.path))
    if skipped:
        names = ", ".join(repr(str(file)) for file in skipped[:10]) + (" and more" if skipped[10:] else "")
        _log.warning("Skipped as not recordings (%d): %s.", len(skipped), names)
    return _told_apart(list(found.values()))


def labelled_as(people: list[Recording], label: str) -> list[Recording]:
    """The whole of an unlabelled clip as one action. Whoever moves less than half as much as another is a bystander."""
    if any(person.spans is not None for person in people):
        return people
    return [
        replace(person, spans=labelled([(*_presence(person), label)] if performs else []))
        for person, performs in zip(people, performers(people), strict=True)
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
    label_files: list[Path] = []
    for file in _walk(folder, set()):
        if is_label_file(file) and not is_companion(file):
            label_files.append(file)
        elif not is_companion(file):
            (files if _is_recording(file, suffixes) else skipped).append(file)
    if files == [folder]:
        return [Found(folder, folder.resolve().name, _class(folder))]
    # A video that has been converted beside itself is not tracked again.
    stems = {(file.parent, short_name(file)) for file in files if file.suffix.lower() not in VIDEO_SUFFIXES}
    files = [f for f in files if f.suffix.lower() not in VIDEO_SUFFIXES or (f.parent, f.stem) not in stems]
    stems |= {(file.parent, file.stem) for file in files}
    skipped += [file for file in label_files if (file.parent, labelled_stem(file)) not in stems]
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
    real = folder.resolve()
    if real in above:  # A link that leads back up.
        return
    entries = [entry for entry in sorted(folder.iterdir()) if not _CLUTTER.fullmatch(entry.name)]
    frames = [FRAME_FILE.fullmatch(entry.name) for entry in entries]
    videos = {frame["video"]: entry for entry, frame in zip(entries, frames, strict=True) if frame}
    # A folder of one video's frames is the recording. Beside other things, one of the frames stands for it.
    yield from [folder] if len(videos) == 1 and all(frames) else videos.values()
    for entry, frame in zip(entries, frames, strict=True):
        if not frame:
            yield from _walk(entry, above | {real}) if entry.is_dir() else [entry]


def _is_recording(file: Path, suffixes: Collection[str]) -> bool:
    if not file.is_file():
        return file.is_dir()
    if file.suffix.lower() not in _SIGNS or short_name(file) != file.stem:
        return file.suffix.lower() in suffixes
    with file.open("rb") as opened:
        start = opened.read(2**15)
    return any(sign.search(start) for sign in _SIGNS[file.suffix.lower()])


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
