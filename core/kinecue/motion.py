"""Motion as methods see it: whole poses of the skeleton over time, and the labelled set that they learn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.recording import Recording, Span, elapsed
from kinecue.tracking import Tracker


@dataclass(frozen=True, eq=False)
class Motion:
    poses: Floats
    """Frames × 20 × 3, float32, without NaN. There may be no frame at all."""
    t: Floats
    """Seconds, never falling."""
    spans: tuple[Span, ...] = ()
    subject: str | None = None
    name: str = ""
    unseen: Integers | None = None
    """For each frame, the joints that tracking had to place, as bits. None if all were seen."""

    @classmethod
    def of(cls, recording: Recording, tracker: Tracker) -> Self:
        """The frames in which the body is present. Gaps are cut to the longest that a live body survives."""
        poses, present, unseen = tracker.follow_all(recording.joints, recording.t)
        t = elapsed(recording.t[present].astype(np.float64))
        row = np.r_[0, present.cumsum()].tolist()
        spans = tuple(Span(row[start], row[end], label) for start, end, label in sorted(recording.spans or ()))
        return cls(poses[present], t, spans, recording.subject, recording.name, unseen[present])

    @property
    def seconds(self) -> float:
        return float(self.t[-1] - self.t[0]) if len(self.t) else 0.0

    @property
    def unseen_bits(self) -> Integers:
        return np.zeros(len(self.t), np.int64) if self.unseen is None else self.unseen

    def name_of(self, span: int) -> str:
        """An example is named after its recording and, if that has several, its place there."""
        return f"{self.name}#{span + 1}" if len(self.spans) > 1 else self.name

    def cut(self, start: int, end: int) -> Self:
        unseen = None if self.unseen is None else self.unseen[start:end]
        return replace(self, poses=self.poses[start:end], t=self.t[start:end], spans=(), unseen=unseen)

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


class LabelledMotion(NamedTuple):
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
    def examples(self) -> list[LabelledMotion]:
        return [
            LabelledMotion(replace(motion.cut(start, end), name=motion.name_of(index)), self.classes.index(label))
            for motion in self.motions
            for index, (start, end, label) in enumerate(motion.spans)
        ]
