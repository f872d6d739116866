"""One person's motion as a tracker gave it, with its labels if it has any."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from kinecue.arrays import Floats
from kinecue.errors import RecordingError
from kinecue.layouts import Layout
from kinecue.messages import MAX_COORDINATE

LONGEST_GAP_S = 2.0


class Span(NamedTuple):
    """One action: its first frame, one past its last, and its class."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, eq=False)
class Recording:
    joints: Floats
    """Frames × joints × 3, in the layout's order, units and axes. NaN is a joint that was not seen."""
    t: Floats
    """Seconds."""
    layout: Layout
    spans: tuple[Span, ...] | None = None
    """Frames outside every span are "no action". None means that nobody has labelled the recording."""
    subject: str | None = None
    name: str = "recording"
    body: str = "0"
    """Tells apart the people of one file, whose recordings share `name` and `t`."""

    def __post_init__(self) -> None:
        shape = (self.t.size, len(self.layout.joints), 3)
        if self.t.ndim != 1 or self.joints.shape != shape:
            raise RecordingError(
                f"{self.name} has joints of shape {self.joints.shape}, but its times and the layout {self.layout.name} "
                f"call for {shape}."
            )
        if not len(self.t):
            raise RecordingError(f"{self.name} has no frames.")
        if not np.isfinite(self.t).all():
            raise RecordingError(f"{self.name} has no finite time at frame {np.isfinite(self.t).argmin()}.")
        wild = (np.abs(self.joints) > MAX_COORDINATE).any(axis=(1, 2))
        if wild.any():
            raise RecordingError(f"{self.name} has a coordinate beyond ±{MAX_COORDINATE:g} at frame {wild.argmax()}.")
        for start, end, label in self.spans or ():
            if not (0 <= start < end <= len(self.t) and label):
                raise RecordingError(
                    f"{self.name} has {len(self.t)} frames, so it cannot hold {label!r} from frame {start} to {end}."
                )

    def cut(self, start: int, end: int) -> Self:
        """The frames from `start` to before `end`, with the spans that lie wholly within them."""
        spans = self.spans and tuple(
            Span(first - start, last - start, label)
            for first, last, label in self.spans
            if start <= first and last <= end
        )
        return replace(self, joints=self.joints[start:end], t=self.t[start:end], spans=spans)

    def clips(self) -> list[Self]:
        """Each labelled action as a recording of its own."""
        return [
            replace(self.cut(start, end), spans=(Span(0, end - start, label),))
            for start, end, label in self.spans or ()
        ]


def elapsed(t: Floats) -> Floats:
    """Seconds from the first frame, on a clock that survives a sensor's restart and skips most of a long gap."""
    return np.diff(t, prepend=t[:1]).clip(0, LONGEST_GAP_S).cumsum()


def watched_seconds(t: Floats) -> float:
    """The time in which a false trigger could have come. A gap in the frames counts as one second at most."""
    return float(np.diff(t).clip(0, 1.0).sum())


def frames(people: Sequence[Recording]) -> Iterator[tuple[int, float, dict[str, Floats]]]:
    """`seq`, `t` and the joints by body, for the recordings of one file. Of several, unseen bodies are left out."""
    tracks = {person.body: np.array(person.joints, np.float64, order="C") for person in people}
    for seq, t in enumerate(people[0].t.tolist()):
        bodies = {body: joints[seq] for body, joints in tracks.items()}
        if len(people) > 1:
            bodies = {body: joints for body, joints in bodies.items() if not np.isnan(joints).all()}
        yield seq, t, bodies
