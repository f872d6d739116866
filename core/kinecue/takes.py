"""Recording one example: following the nearest body, telling when it has finished, and trimming the rest around it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinecue.arrays import Floats
from kinecue.errors import RecordingError
from kinecue.formats.source import is_action, labelled
from kinecue.layouts import Layout
from kinecue.recording import Recording
from kinecue.skeleton import PARENTS, STANDING

# Lengths are metres on an adult, and times are seconds.
_RATE = 30
_SMOOTHING, _STRIDE = 5, 6  # Ticks of _RATE, for a median against glitches and for measuring speed.
_SLOWEST = 0.1
_SMALLEST = 0.07
_HELD_APART = 0.2
_SAME_PLACE = 0.3
_MARGIN, _PAUSE, _HOLD = 0.1, 0.5, 1.0
_LONGEST_GAP = 2.0
_BONES = np.linalg.norm(STANDING - STANDING[PARENTS], axis=1)
# Trackers guess at hands and feet, which therefore jitter. Wrists and ankles show the same movements.
_STEADY = [joint for joint in range(len(PARENTS)) if joint < 4 or joint % 4 < 3]


class _Movement(NamedTuple):
    start: float
    end: float
    held: bool
    """Whether it ends in another pose than it began in."""


class Take:
    """The frames of one attempt at an example, as they arrive."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.seconds = 0.0
        self._times: list[float] = []
        self._tracks: dict[str, dict[int, Floats]] = {}

    def add(self, t: float, bodies: Mapping[str, Floats]) -> None:
        """Joints × 3 by body id, with NaN where unseen. A new id in the place of one that has gone is the same body."""
        bodies = {body: joints for body, joints in bodies.items() if not np.isnan(joints).all()}
        for body, joints in bodies.items():
            if body not in self._tracks:
                gone = (other for other in self._tracks if other not in bodies and self._left_at(other, joints))
                former = next(gone, None)
                self._tracks[body] = {} if former is None else self._tracks.pop(former)
            self._tracks[body][len(self._times)] = joints
        self.seconds += min(max(t - self._times[-1], 0), _LONGEST_GAP) if self._times else 0
        self._times.append(t)

    def is_over(self) -> bool:
        """Whether the nearest body has moved and is still again. Away from its first pose, it may yet go on."""
        movement = _movement(self.recording()) if self._tracks else None
        return movement is not None and self.seconds - movement.end >= (2 * _HOLD if movement.held else _PAUSE)

    def recording(self) -> Recording:
        """All the frames of the nearest body, among those who were in view for a good part of the take."""
        if not self._tracks:
            raise RecordingError("Nobody was in view. Stand where the sensor sees you.")
        longest = max(map(len, self._tracks.values()))
        track = min((track for track in self._tracks.values() if 2 * len(track) >= longest), key=self._remoteness)
        joints = np.full((len(self._times), len(self._layout.joints), 3), np.nan)
        joints[list(track)] = list(track.values())
        return Recording(joints, elapsed(np.array(self._times)), self._layout, name="The take")

    def _left_at(self, body: str, joints: Floats) -> bool:
        poses = self._layout.skeleton(np.array([next(reversed(self._tracks[body].values())), joints]))
        return _typical(np.linalg.norm(poses[0] - poses[1], axis=1)) < _SAME_PLACE * _size(poses)

    def _remoteness(self, track: dict[int, Floats]) -> float:
        poses = self._layout.skeleton(np.array(list(track.values())))
        if self._layout.depth and self._layout.travel:
            return _typical(np.linalg.norm(poses, axis=2))
        return -_size(poses)  # In an image, the nearest is the largest.


def trim_rest(take: Recording, label: str) -> Recording:
    """The take's movement as one example of `label`, with up to a second of a final held pose.

    A take of `none` is kept whole, as footage of no action. Raises RecordingError if nobody moves in any other.
    """
    if is_action(label):
        take = take.cut(*active_frames(take))
    return replace(take, t=elapsed(take.t), spans=labelled([(0, len(take.t), label)]))


def active_frames(take: Recording) -> tuple[int, int]:
    """The first frame that `trim_rest` keeps of an action, and one past the last."""
    if not (movement := _movement(take)):
        raise RecordingError(f"{take.name} shows no movement. Start at rest, and move after the countdown.")
    t, end = elapsed(take.t), movement.end + (_HOLD if movement.held else _MARGIN)
    return int(t.searchsorted(movement.start - _MARGIN)), min(int(t.searchsorted(end)) + 1, len(t))


def _movement(take: Recording) -> _Movement | None:
    """From the first burst of speed to the last. A burst far smaller than the largest is fidgeting."""
    poses = _even_poses(take)
    if len(poses) <= _STRIDE:
        return None
    speeds = np.linalg.norm(poses[_STRIDE:] - poses[:-_STRIDE], axis=2) * _RATE / _STRIDE
    # What a joint does in its calmest moments is noise, unless the take has none.
    noise = np.minimum(np.quantile(speeds, 0.2, axis=0), _SLOWEST)
    speed = (speeds - 2 * noise).max(axis=1)
    moving = np.flatnonzero(speed > max(_SLOWEST, 0.1 * speed.max()))
    if not len(moving):
        return None
    runs = np.split(moving, np.flatnonzero(np.diff(moving) > _PAUSE * _RATE) + 1)
    bursts = [(int(run[0]), int(run[-1]) + _STRIDE) for run in runs]
    reaches = [np.linalg.norm(poses[first : last + 1] - poses[first], axis=2).max() for first, last in bursts]
    least = max(_SMALLEST, 0.3 * max(reaches))
    if not (kept := [burst for burst, reach in zip(bursts, reaches, strict=True) if reach >= least]):
        return None
    first, last = kept[0][0], kept[-1][1]
    change = np.linalg.norm(poses[last] - poses[first], axis=1).max()
    return _Movement(first / _RATE, last / _RATE, bool(change > min(_HELD_APART, 0.7 * max(reaches))))


def _even_poses(take: Recording) -> Floats:
    """Ticks × steady joints × 3, smoothed, at an adult's size. Where a joint is unseen, it goes straight on."""
    poses, t = take.layout.skeleton(take.joints), elapsed(take.t)
    if not (size := _size(poses)) > 0:
        return np.empty(0)
    ticks = np.arange(-(_SMOOTHING // 2), t[-1] * _RATE + _SMOOTHING // 2) / _RATE
    columns = [
        np.interp(ticks, t[seen], column[seen])
        for column in poses[:, _STEADY].reshape(len(t), -1).T
        if (seen := ~np.isnan(column)).any()
    ]
    if len(ticks) < _SMOOTHING:
        return np.empty(0)
    smooth: Floats = np.median(sliding_window_view(np.array(columns), _SMOOTHING, axis=1), axis=2)
    return smooth.T.reshape(smooth.shape[1], -1, 3) / size


def elapsed(t: Floats) -> Floats:
    """Seconds from the first frame, on a clock that survives a sensor's restart."""
    return np.diff(t, prepend=t[:1]).clip(0, _LONGEST_GAP).cumsum()


def _size(poses: Floats) -> float:
    """The body's size against an adult's, or NaN if no bone is seen."""
    return _typical(np.linalg.norm(poses - poses[:, PARENTS], axis=2)[:, 1:] / _BONES[1:])


def _typical(values: Floats) -> float:
    seen = values[~np.isnan(values)]
    return float(np.median(seen)) if len(seen) else np.nan
