"""Motion as methods see it: whole poses of the skeleton over time, and the labelled set that they learn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kinecue.arrays import Floats
from kinecue.recording import Recording, Span
from kinecue.tracking import LOST_AFTER_S, Tracker


@dataclass(frozen=True, eq=False)
class Motion:
    poses: Floats
    """Frames × 20 × 3, float32, without NaN. There may be no frame at all."""
    t: Floats
    """Seconds, never falling."""
    spans: tuple[Span, ...] = ()
    subject: str | None = None
    name: str = ""

    @classmethod
    def of(cls, recording: Recording, tracker: Tracker) -> Self:
        """The frames in which the body is present. Gaps are cut to the longest that a live body survives."""
        poses, present = tracker.follow_all(recording.joints, recording.t)
        t = recording.t[present].astype(np.float64)
        t = np.diff(t, prepend=t[:1]).clip(0, LOST_AFTER_S).cumsum()
        row = np.r_[0, present.cumsum()].tolist()
        spans = tuple(Span(row[start], row[end], label) for start, end, label in sorted(recording.spans or ()))
        return cls(poses[present], t, spans, recording.subject, recording.name)

    @property
    def seconds(self) -> float:
        return float(self.t[-1] - self.t[0]) if len(self.t) else 0.0

    def cut(self, start: int, end: int) -> Self:
        return replace(self, poses=self.poses[start:end], t=self.t[start:end], spans=())

    def at(self, times: Floats) -> Floats:
        """The poses at other times, by linear interpolation."""
        return interpolate(self.poses, np.interp(times, self.t, np.arange(len(self.t))))


def interpolate(values: Floats, rows: Floats) -> Floats:
    """The rows of `values` at fractional indices."""
    below = rows.astype(np.intp)
    share = (rows - below).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    first = values[below]
    between: Floats = first + share * (values[np.minimum(below + 1, len(values) - 1)] - first)
    return between


class Example(NamedTuple):
    """One performance, named after its recording and its place there."""

    motion: Motion
    label: int


@dataclass(frozen=True, eq=False)
class TrainingSet:
    classes: tuple[str, ...]
    motions: tuple[Motion, ...]
    """Whole recordings. What lies outside their spans is "no action"."""
    depth: bool
    """False if the poses are flat, with z = 0."""

    @cached_property
    def examples(self) -> list[Example]:
        return [
            Example(
                replace(motion.cut(start, end), name=motion.name + (f"#{number}" if len(motion.spans) > 1 else "")),
                self.classes.index(label),
            )
            for motion in self.motions
            for number, (start, end, label) in enumerate(motion.spans, 1)
        ]
