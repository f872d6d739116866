"""The native files of three public data sets, known by their names, with their labels."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.formats.keypoints import FRAME_FILE
from kinecue.formats.source import Source
from kinecue.formats.table import Table
from kinecue.layouts import as_layout
from kinecue.recording import Recording, Span

_log = logging.getLogger(__name__)
_MSRC12 = re.compile(r"P\d_\d_(?P<action>1[0-2]|[1-9])A?_p(?P<subject>\d+)\.csv", re.IGNORECASE)
_ACTION3D = re.compile(r"(?P<name>a(?P<action>0[1-9]|1\d|20)_s(?P<subject>\d+)_e\d+)_skeleton3D\.txt", re.IGNORECASE)
_UTKINECT = re.compile(r"joints_(?P<name>s(?P<subject>\d+)_e\d+)\.txt", re.IGNORECASE)

_MSRC12_CLASSES = (
    *("lift_arms", "duck", "push_right", "goggles", "wind_up", "shoot"),
    *("bow", "throw", "had_enough", "change_weapon", "beat_both", "kick"),
)
_ACTION3D_CLASSES = (
    *("high_wave", "horizontal_wave", "hammer", "hand_catch", "forward_punch", "high_throw", "draw_x"),
    *("draw_tick", "draw_circle", "hand_clap", "two_hand_wave", "side_boxing", "bend", "forward_kick"),
    *("side_kick", "jogging", "tennis_swing", "tennis_serve", "golf_swing", "pickup_throw"),
)
_ACTION3D_ORDER = [6, 3, 2, 19, 0, 7, 9, 11, 1, 8, 10, 12, 4, 13, 15, 17, 5, 14, 16, 18]
_ACTION3D_FPS = 15
_UTKINECT_IDS_PER_SECOND = 60
_UTKINECT_LABELS = ("actionLabel_modified.txt", "actionLabel.txt")


def short_name(file: Path) -> str:
    """What the recording in a file, or in a folder of OpenPose's frames, is called."""
    frame = FRAME_FILE.fullmatch(file.name)
    if frame:
        return frame["video"] or "frames"
    match = _ACTION3D.fullmatch(file.name) or _UTKINECT.fullmatch(file.name)
    return match["name"] if match else file.stem


def is_native(file: Path) -> bool:
    """Whether a file has the name of one from a data set, whose folders are no classes."""
    return any(pattern.fullmatch(file.name) for pattern in (_MSRC12, _ACTION3D, _UTKINECT))


def is_companion(file: Path) -> bool:
    """Whether a file holds labels for a data set's recordings."""
    return file.suffix in (".sep", ".tagstream") or file.name in _UTKINECT_LABELS


def read_native(source: Source) -> Recording | None:
    """The recording, if the file is one of a data set's own."""
    readers: dict[re.Pattern[str], Callable[[Source, re.Match[str]], Recording]] = {
        _MSRC12: _read_msrc12,
        _ACTION3D: _read_action3d,
        _UTKINECT: _read_utkinect,
    }
    for pattern, read in readers.items():
        # A converted copy keeps the name, and starts with its header.
        match = pattern.fullmatch(source.path.name)
        if match and b"hips_x" not in source.data[:256]:
            return replace(read(source, match), subject=str(int(match["subject"])))
    return None


def _read_msrc12(source: Source, match: re.Match[str]) -> Recording:
    rows = _rows(source, 81)
    recording, kept = _tracked(source, rows[:, 1:].reshape(-1, 20, 4), rows[:, 0], 1e6)
    labels = _companion(source, source.path.with_suffix(".sep"))
    if not labels:
        return _unlabelled(source, recording, "its .sep file")
    # Rows count from 1 at the first tracked frame, and include the untracked ones after it.
    label = _MSRC12_CLASSES[int(match["action"]) - 1]
    return _with_spans(recording, kept - kept[0] + 1, [(first, last, label) for first, last in _rows(labels, 2)])


def _read_action3d(source: Source, match: re.Match[str]) -> Recording:
    rows = _rows(source, 4)
    if len(rows) % 20:
        raise source.error(f"has {len(rows)} lines, but each frame takes 20. Copy it again.")
    values = rows.reshape(-1, 20, 4)[:, _ACTION3D_ORDER]
    recording, kept = _tracked(source, values, np.arange(len(values), dtype=np.float64), _ACTION3D_FPS)
    return replace(recording, spans=(Span(0, len(kept), _ACTION3D_CLASSES[int(match["action"]) - 1]),))


def _read_utkinect(source: Source, match: re.Match[str]) -> Recording:
    rows = _rows(source, 61)
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    recording, kept = _tracked(source, rows[:, 1:].reshape(-1, 20, 3), rows[:, 0], _UTKINECT_IDS_PER_SECOND)
    folder = source.path.parent
    places = (_companion(source, place / name) for name in _UTKINECT_LABELS for place in (folder, folder / ".."))
    labels = next(filter(None, places), None)
    if not labels:
        return _unlabelled(source, recording, _UTKINECT_LABELS[1])
    actions, take = [], None
    for number, line in enumerate(labels.lines, 1):
        label, colon, ids = line.strip().partition(":")
        if label and not colon:
            take = label
        elif colon and take == match["name"].lower() and "nan" not in ids.lower():
            pair = re.fullmatch(r"\s*(\d{1,9})\s+(\d{1,9})", ids)
            if not pair:
                raise labels.error("an action needs its first and last frame id, as in `walk: 252 390`.", number)
            actions.append((float(pair[1]), float(pair[2]), label))
    return _with_spans(recording, rows[kept, 0], actions) if actions else recording


def _rows(source: Source, width: int) -> Floats:
    table = Table(source)
    if table.width != width:
        raise source.error(f"this data set has {width} numbers a line, not {table.width}.", table.lines[0])
    rows = table.numbers(range(width))
    finite = np.isfinite(rows[:, 0])
    if not finite.all():
        raise source.error("the first number is missing.", table.lines[finite.argmin()])
    return rows


def _companion(source: Source, path: Path) -> Source | None:
    if not (source.on_disk and path.is_file()):
        return None
    return Source.of_file(path, source.name, source.options)


def _unlabelled(source: Source, recording: Recording, companion: str) -> Recording:
    _log.warning("%r has no labels, because %s is not beside it.", str(source.path), companion)
    return recording


def _tracked(source: Source, values: Floats, stamps: Floats, per_second: float) -> tuple[Recording, Array]:
    """The frames that show a body, timed from the first of them, and their rows."""
    layout = as_layout("kinect_v1")
    joints = layout.seen(values[..., :3])
    kept = np.flatnonzero(~np.isnan(joints[..., 0]).all(axis=1))
    if not len(kept):
        raise source.nobody(values)
    return Recording(joints[kept], (stamps[kept] - stamps[kept[0]]) / per_second, layout, name=source.name), kept


def _with_spans(recording: Recording, ids: Array, actions: list[tuple[float, float, str]]) -> Recording:
    """Actions run from a first to a last id. Where two overlap, the later one starts later."""
    spans: list[Span] = []
    for first, last, label in sorted(actions):
        start = max(int(ids.searchsorted(first)), spans[-1].end if spans else 0)
        end = int(ids.searchsorted(last, "right"))
        if start < end:
            spans.append(Span(start, end, label))
    return replace(recording, spans=tuple(spans))
