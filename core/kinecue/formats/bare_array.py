"""A recording as one `.npy` array, which says neither its layout nor its times."""

import io
from functools import partial
from typing import Any

import numpy as np

from kinecue.formats.following import followed
from kinecue.formats.joints import by_place, by_place_in_rows
from kinecue.formats.source import Source
from kinecue.npy import read_array
from kinecue.recording import Recording


def read_npy(source: Source) -> list[Recording]:
    """Frames × joints × numbers, perhaps with people before or after the frames, or with each frame in one row."""
    try:
        array = read_array(io.BytesIO(source.data), partial(_check, source))
    except (ValueError, OverflowError):
        raise source.error("is damaged, or is not a NumPy array. Copy it again, or write it with np.save.") from None
    shape = array.shape
    while array.ndim > 3 and 1 in array.shape[:-2]:
        array = array.squeeze(array.shape.index(1))
    if not array.size or not 2 <= array.ndim <= 4 or (array.ndim > 2 and not 2 <= array.shape[-1] <= 4):
        raise source.error(f"has the shape {shape}. Save it as frames × joints × 2, 3 or 4 numbers.")
    with np.errstate(invalid="ignore", over="ignore"):
        array = array.astype(np.float64)
    if array.ndim == 4 and array.shape[0] < array.shape[1]:  # There are more frames than people.
        array = array.swapaxes(0, 1)
    if array.ndim > 2:
        layout, values = by_place(source, array.reshape(-1, *array.shape[-2:]))
    else:
        layout, values, extra = by_place_in_rows(source, array, f"{shape[1]} numbers in a frame", None)
        if extra:
            raise source.error(f"has {extra} more numbers in a frame than {layout.name} has. Save only the joints.")
    joints, t = source.seen(layout, values), source.counted_seconds(np.arange(len(array)))
    frames = np.arange(len(array)).repeat(len(joints) // len(array))
    return source.people(layout, t, joints, frames, followed(source, joints[..., : 2 + layout.depth], frames, t))


def _check(source: Source, dtype: np.dtype[Any], count: int) -> None:
    if dtype.kind not in "fiu":
        raise source.error(
            f"holds values of the type {dtype.name}, not numbers. Nothing is unpickled, because that can run code. "
            "Save it as np.array(joints, float)."
        )
    source.check_size(count * max(dtype.itemsize, 8), "unpacks to")
    if count * dtype.itemsize > len(source.data):
        raise ValueError("The file is cut short.")
