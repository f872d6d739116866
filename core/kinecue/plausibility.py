"""Whether frames can be what their layout says: the one check of clock, unit and axes, for files and live streams.

Only what cannot be right is found. Lying down, bending over and facing away are all things that people do.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from kinecue.arrays import Floats
from kinecue.errors import RecordingError
from kinecue.layouts import Layout
from kinecue.messages import Doubt
from kinecue.skeleton import HEAD, LARGEST, LEFT_HIP, LEFT_SHOULDER, RIGHT_HIP, RIGHT_SHOULDER, SMALLEST, size_of

_SLOWEST_STEP_S, _QUICKEST_STEP_S = 0.9, 0.0005
_UNITS = {"millimetres": 1000, "centimetres": 100, "inches": 39.37, "metres": 1}
_MOSTLY = 0.9
_FEWEST_FRAMES = 3
_MOST_FRAMES = 200
_ANKLE = 2  # Counted from its hip.
_NEAREST_M = 0.3  # No depth sensor tracks a joint that is nearer.


def doubts(layout: Layout, joints: Floats, t: Floats) -> list[Doubt]:
    """About one body's frames × joints × 3, and the times of some consecutive frames."""
    poses = layout.skeleton(joints[:: len(joints) // _MOST_FRAMES + 1])
    found = _clock(np.diff(t)), _unit(layout, size_of(poses)), _axes(layout, poses)
    return [doubt for doubt in found if doubt]


def check_plausible(layout: Layout, joints: Floats, t: Floats) -> None:
    if found := doubts(layout, joints, t):
        raise RecordingError(" ".join(["These frames cannot be used.", *(doubt.message for doubt in found)]))


class Monitor:
    """Looks at a live stream's first frames, and then at a few in every so many, which costs next to nothing."""

    _LOOKED_AT, _SKIPPED = 20, 580
    _SKIPPED_IN_DOUBT = 40
    _REPEATED_EVERY = 5  # Of the looks that find the same.

    def __init__(self, layout: Layout) -> None:
        self.doubts: list[Doubt] = []
        """As of the last look."""
        self.skipping = 0
        """How many frames need not be shown to `see`. The caller counts it down."""
        self._layout = layout
        self._times: list[float] = []
        self._joints: list[Floats] = []
        self._unchanged = 0

    def see(self, t: float, bodies: Mapping[str, Floats]) -> Sequence[Doubt]:
        """Returns the doubts to tell now: those that are new, and lasting ones now and then."""
        self._times.append(t)
        self._joints += [joints for joints in bodies.values() if not np.isnan(joints).all()][:1]
        if len(self._times) < self._LOOKED_AT:
            return ()
        joints = np.array(self._joints).reshape(-1, len(self._layout.joints), 3)
        found = doubts(self._layout, joints, np.array(self._times))
        same = [doubt.code for doubt in found] == [doubt.code for doubt in self.doubts]
        self._unchanged = self._unchanged + 1 if same else 0
        self.skipping = self._SKIPPED_IN_DOUBT if found or len(joints) < _FEWEST_FRAMES else self._SKIPPED
        self.doubts, self._times, self._joints = found, [], []
        return tuple(found) if self._unchanged % self._REPEATED_EVERY == 0 else ()


def _clock(steps: Floats) -> Doubt | None:
    if len(steps) < _FEWEST_FRAMES:
        return None
    step = float(np.median(steps))
    if step >= _SLOWEST_STEP_S:
        guess = "the frame's number" if step < 2 else "milliseconds" if step < 900 else "microseconds or less"
        problem = f"t rises by {step:.3g} from frame to frame, which looks like {guess}."
    elif np.mean(steps < _QUICKEST_STEP_S) >= _MOSTLY:
        problem = "t goes back from frame to frame." if step < 0 else "t hardly changes from frame to frame."
    else:
        return None
    return Doubt(code="bad_clock", message=f"{problem} Give the capture time in seconds.")


def _unit(layout: Layout, size: float) -> Doubt | None:
    if layout.shares and size > 25:  # Even a face that fills the picture is smaller.
        message = f"The coordinates look like pixels, but the layout {layout.name} takes shares of the image."
        return Doubt(code="bad_unit", message=f"{message} Divide them by its width and height.")
    if not layout.depth or np.isnan(size) or SMALLEST <= size <= LARGEST:
        return None
    expected = 1 / abs(layout.scale[1])
    message = f"The body is {size:.3g} times an adult's size. The layout {layout.name} takes {_unit_near(expected)}"
    return Doubt(code="bad_unit", message=f"{message}, and these look like {_unit_near(expected * size)}.")


def _unit_near(per_metre: float) -> str:
    return next((name for name, own in _UNITS.items() if own / 1.6 < per_metre < own * 1.6), "another unit")


def _axes(layout: Layout, poses: Floats) -> Doubt | None:
    """By the line from the feet to the head, or as much of it as is seen."""
    pairs = (LEFT_HIP + _ANKLE, RIGHT_HIP + _ANKLE), (LEFT_HIP, RIGHT_HIP), (LEFT_SHOULDER, RIGHT_SHOULDER)
    lines = np.full((len(poses), 3), np.nan)
    for left, right in pairs:
        lines = np.where(np.isnan(lines), poses[:, HEAD] - (poses[:, left] + poses[:, right]) / 2, lines)
    lengths = np.linalg.norm(lines, axis=1)
    seen = lengths > 0
    if seen.sum() < _FEWEST_FRAMES:
        return None
    _, upwards, away = (lines[seen] / lengths[seen, None]).T
    way = "up" if layout.scale[1] > 0 else "down"
    if np.mean(upwards < -0.7) >= _MOSTLY:
        problem = "The body is upside down."
    elif (
        layout.travel and np.mean((np.abs(away) > 0.9) & (np.nanmin(poses[seen, :, 2], axis=1) < _NEAREST_M)) >= _MOSTLY
    ):
        problem = "The body lies along z and reaches into the sensor, so z seems to be the vertical."
    else:
        return None
    return Doubt(code="bad_axes", message=f"{problem} In the layout {layout.name}, y points {way}.")
