"""The same performance as another sensor, in another place, might have seen it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kinecue.arrays import Floats
from kinecue.motion import interpolate
from kinecue.recording import Recording, Span

Disturbance = Callable[[Recording, np.random.Generator], Recording]

_DROPPED = 0.2
_CHILD = 0.65
_HIDDEN, _HIDDEN_FOR_S = 0.05, 0.2


def _at_rows(recording: Recording, rows: Floats) -> Recording:
    """The frames at these rising, fractional rows. An action that is left with fewer than two is dropped."""
    spans = (
        Span(int(rows.searchsorted(start)), int(rows.searchsorted(end - 1, "right")), label)
        for start, end, label in recording.spans or ()
    )
    whole = rows % 1 == 0
    joints = interpolate(recording.joints, rows)
    joints[whole] = recording.joints[rows[whole].astype(int)]  # An unseen joint does not spread to the frame before.
    kept = tuple(span for span in spans if span.end - span.start > 1)
    return replace(recording, joints=joints, t=interpolate(recording.t, rows), spans=kept)


def _resampled(step: float) -> Disturbance:
    return lambda recording, _: _at_rows(recording, np.arange(0, len(recording.t) - 0.75, step))


def _drop_frames(recording: Recording, rng: np.random.Generator) -> Recording:
    kept = np.r_[True, rng.random(len(recording.t) - 1) > _DROPPED]
    return _at_rows(recording, np.flatnonzero(kept).astype(float))


def _rotated(first: int, second: int, degrees: float) -> Disturbance:
    """By this angle, one way or the other, in the plane of two of the skeleton's axes."""

    def rotate(recording: Recording, rng: np.random.Generator) -> Recording:
        angle, matrix, plane = np.radians(degrees) * rng.choice([-1, 1]), np.eye(3), [first, second]
        matrix[np.ix_(plane, plane)] = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        scale, order = np.array(recording.layout.scale), recording.layout.order
        turned = recording.joints[..., order] * scale @ matrix / scale
        return replace(recording, joints=turned[..., np.argsort(order)])

    return rotate


def _shrink(recording: Recording, _: np.random.Generator) -> Recording:
    return replace(recording, joints=recording.joints * [_CHILD, _CHILD, _CHILD if recording.layout.depth else 1])


def _hide_joints(recording: Recording, rng: np.random.Generator) -> Recording:
    _, spells = np.unique(recording.t // _HIDDEN_FOR_S, return_inverse=True)
    hidden = rng.random((spells.max() + 1, len(recording.layout.joints), 1)) < _HIDDEN
    return replace(recording, joints=np.where(hidden[spells], np.nan, recording.joints))


def disturbances(depth: bool) -> dict[str, Disturbance]:
    """By name, beginning with none. Flat recordings cannot be turned or tilted."""
    spatial = {"turned_40": _rotated(0, 2, 40), "tilted_25": _rotated(1, 2, 25)}
    return {
        "undisturbed": lambda recording, _: recording,
        "half_rate": _resampled(2.0),
        "double_rate": _resampled(0.5),
        "dropped_frames": _drop_frames,
        **(spatial if depth else {}),
        "child": _shrink,
        "hidden_joints": _hide_joints,
    }
