"""Recordings as NumPy archives: `joints`, `t` and `layout`, and optionally `spans`, `labels` and `subject`."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import ValidationError

from kinecue.arrays import Array
from kinecue.errors import RecordingError, first_problem
from kinecue.formats.source import Source
from kinecue.labels import labelled, tidy
from kinecue.layouts import Layout, stored
from kinecue.npy import read_array
from kinecue.recording import Recording, Span

_NUMBERS, _TEXT = "fiu", "USiu"
_KINDS = {"joints": _NUMBERS, "t": _NUMBERS, "spans": _NUMBERS, "layout": _TEXT, "labels": _TEXT, "subject": _TEXT}


def read_npz(source: Source) -> list[Recording]:
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            held = set(archive.namelist())
            arrays = {key: _array(source, archive, key) for key in _KINDS if f"{key}.npy" in held}
        texts = {key: _texts(array) for key, array in arrays.items() if _KINDS[key] == _TEXT}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OverflowError, RuntimeError):
        raise source.error("is damaged, or is not a NumPy archive. Copy it again, or write it with np.savez.") from None
    joints = arrays.get("joints")
    if joints is None or joints.ndim != 3 or joints.shape[2] not in (2, 3):
        raise source.error("needs an array `joints` of frames × joints × 3.")
    layout = source.layout(_stated_layout(source, _single(source, texts, "layout")), joints.shape[1])
    if joints.shape[2] == 2 and layout.depth:
        raise source.error(f"has two coordinates a joint, but the layout {layout.name} has three.")
    if "t" not in arrays:
        t = source.counted_seconds(np.arange(len(joints)), "has no array `t`")
    elif arrays["t"].shape != joints.shape[:1] or not np.isfinite(arrays["t"]).all():
        raise source.error(f"needs an array `t` with a finite time for each of its {len(joints)} frames.")
    else:
        t = source.seconds(arrays["t"].astype(np.float64), "s")
    spans, subject = _spans(source, arrays.get("spans"), texts.get("labels")), _single(source, texts, "subject")
    joints = joints.astype(np.float64, copy=False) if layout.depth else layout.seen(joints)
    return [Recording(joints, t, layout, spans, subject, source.name)]


def encode_npz(people: Sequence[Recording]) -> bytes:
    if len(people) > 1:
        raise RecordingError(f"{people[0].name} holds {len(people)} people, and .npz holds one. Write .jsonl or .csv.")
    (recording,) = people
    layout = stored(recording.layout)
    arrays: dict[str, Array] = {
        "joints": recording.joints,
        "t": recording.t,
        "layout": np.array(layout if isinstance(layout, str) else layout.model_dump_json()),
    }
    if recording.spans is not None:
        arrays["spans"] = np.array([span[:2] for span in recording.spans], np.int64).reshape(-1, 2)
        arrays["labels"] = np.array([span.label for span in recording.spans], str)
    if recording.subject is not None:
        arrays["subject"] = np.array(recording.subject)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _array(source: Source, archive: zipfile.ZipFile, key: str) -> Array:
    member = archive.getinfo(f"{key}.npy")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(key)
    with archive.open(member) as file:
        return read_array(file, partial(_check, source, key))


def _check(source: Source, key: str, dtype: np.dtype[Any], count: int) -> None:
    # An empty list has no type of its own, and NumPy saves it as floats.
    if dtype.kind not in _KINDS[key] and (count or dtype.kind != "f"):
        wanted = "float" if _KINDS[key] == _NUMBERS else "str"
        raise source.error(f"holds `{key}` as {dtype.name}. Save it as np.array({key}, {wanted}).")
    # Each text or span becomes a Python object, which takes far more room than it does in the array.
    source.check_size(count * max(dtype.itemsize, 8 if key in ("joints", "t") else 128), "unpacks to")


def _texts(array: Array) -> list[str]:
    if array.dtype.kind == "U":  # `tolist` would not survive a code point that Unicode lacks.
        array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    return [tidy(item.decode() if isinstance(item, bytes) else str(item)) for item in array.ravel().tolist()]


def _single(source: Source, texts: dict[str, list[str]], key: str) -> str | None:
    values = set(texts.get(key, ()))
    if len(values) > 1:
        raise source.error(f"holds several values in `{key}`. A recording has one.")
    return values.pop() or None if values else None


def _stated_layout(source: Source, text: str | None) -> str | Layout | None:
    try:
        return Layout.model_validate_json(text) if text and text.startswith("{") else text
    except ValidationError as error:
        raise source.error(f"holds a broken layout: {first_problem(error)}.") from None


def _spans(source: Source, spans: Array | None, labels: list[str] | None) -> tuple[Span, ...] | None:
    if spans is None and labels is None:
        return None
    if spans is None or labels is None or spans.size != 2 * len(labels) or (labels and spans.shape[-1] != 2):
        raise source.error("needs both `spans`, of n × 2 frames, and `labels`, of n classes.")
    if not np.isfinite(spans).all() or (spans % 1).any():
        raise source.error("has `spans` that are not whole numbers. They count frames, not seconds.")
    pairs = zip(spans.reshape(-1, 2).tolist(), labels, strict=True)
    return labelled([(int(start), int(end), label) for (start, end), label in pairs])
