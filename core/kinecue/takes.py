"""Recording takes: following the nearest body as frames arrive, and telling when there are enough."""

from collections.abc import Mapping

import numpy as np

from kinecue.arrays import Floats
from kinecue.errors import RecordingError
from kinecue.layouts import Layout
from kinecue.plausibility import check_plausible
from kinecue.recording import LONGEST_GAP_S, Recording, elapsed
from kinecue.skeleton import size_of
from kinecue.splitting import Cut, Split, split

_SAME_PLACE = 0.3  # metres on an adult
_CHECK_EVERY_S = 0.2
# How long a body is still before it counts as done: with all that was asked for, with fewer, and in a held pose.
# Someone who is to repeat a pose may hold it for a good while each time.
_DONE_S, _GIVEN_UP_S, _HELD_S = 0.4, 5.0, 2.0


class Attempt:
    """The frames of one attempt, as they arrive: `wanted` repetitions of at most `seconds` each.

    With `wanted` None, it is footage of no action that lasts `seconds`. Unless `apart`, all that comes before a pause
    is one take.
    """

    def __init__(self, layout: Layout, seconds: float = 10, wanted: int | None = 1, apart: bool = True) -> None:
        self._layout, self._longest_s, self._wanted, self._apart = layout, seconds, wanted, apart
        self.seconds = self._checked = 0.0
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
        self.seconds += min(max(t - self._times[-1], 0), LONGEST_GAP_S) if self._times else 0
        self._times.append(t)

    def is_over(self) -> bool:
        """Whether there is enough, the person has stopped, or the time is up. It looks only five times a second."""
        if self._wanted is None or not self._tracks:
            return self.seconds >= self._longest_s
        if self.seconds - self._checked < _CHECK_EVERY_S:
            return False
        self._checked, nearest = self.seconds, self._nearest()
        found = self._split(nearest)
        good = found.good
        if self.seconds - (nearest.t[good[-1].end - 1] if good else 0) >= self._longest_s:
            return True
        if not good:
            return False
        if found.cuts[-1].held:
            return found.still_s >= (_GIVEN_UP_S if self._wanted > 1 else _HELD_S)
        if len(good) < self._wanted or not self._apart:
            return found.still_s >= (_GIVEN_UP_S if self._apart else 2 * _DONE_S)
        # The last one is whole once the body is still, or a further one has begun.
        return found.still_s >= _DONE_S or found.cuts[-1].start >= good[self._wanted - 1].end - 1

    def recording(self) -> Recording:
        """All the frames of the nearest body, among those who were in view for a good part of the take."""
        if not self._tracks:
            raise RecordingError("Nobody was in view. Stand where the sensor sees you.")
        nearest = self._nearest()
        check_plausible(self._layout, nearest.joints, np.array(self._times))
        return nearest

    def cuts(self) -> list[Cut]:
        """The cuts of `recording` up to the last that is wanted. Raises RecordingError unless one is good."""
        recording = self.recording()
        if self._wanted is None:
            return [Cut(0, len(recording.t))]
        found = checked(self._split(recording), recording.name, f" It may last {self._longest_s:g} s.")
        return found.cuts[: found.cuts.index(found.good[: self._wanted][-1]) + 1]

    def _split(self, recording: Recording) -> Split:
        found = split(recording)
        return found if self._apart else as_one(found)

    def _nearest(self) -> Recording:
        longest = max(map(len, self._tracks.values()))
        tracks = [track for track in self._tracks.values() if 2 * len(track) >= longest]
        track = min(tracks, key=self._remoteness) if tracks[1:] else tracks[0]
        joints = np.full((len(self._times), len(self._layout.joints), 3), np.nan)
        joints[list(track)] = list(track.values())
        return Recording(joints, elapsed(np.array(self._times)), self._layout, name="The take")

    def _left_at(self, body: str, joints: Floats) -> bool:
        poses = self._layout.skeleton(np.array([next(reversed(self._tracks[body].values())), joints]))
        return _typical(np.linalg.norm(poses[0] - poses[1], axis=1)) < _SAME_PLACE * size_of(poses)

    def _remoteness(self, track: dict[int, Floats]) -> float:
        poses = self._layout.skeleton(np.array(list(track.values())))
        if self._layout.depth and self._layout.travel:
            return _typical(np.linalg.norm(poses, axis=2))
        return -size_of(poses)  # In an image, the nearest is the largest.


def as_one(found: Split) -> Split:
    """All the cuts as one take, for a gesture that passes through rest on its way."""
    if not found.cuts:
        return found
    first, last = found.cuts[0], found.cuts[-1]
    flaws = [cut.flaw for cut in (first, last) if cut.flaw and cut.flaw != "is unlike the others"]
    return found._replace(cuts=[Cut(first.start, last.end, last.held, flaws[0] if flaws else None)])


def checked(found: Split, name: str, limit: str = "") -> Split:
    """Raises RecordingError, with what to do, unless a cut is good."""
    if not found.cuts:
        raise RecordingError(f"{name} shows no movement. Start at rest, and move after the countdown.")
    if found.good:
        return found
    if found.cuts[-1].flaw == "never settled":
        raise RecordingError(f"{name} never settled. Come back to rest, or hold the last pose.{limit}")
    raise RecordingError(f"{name} began in mid-movement. Start at rest, and move after the countdown.")


def _typical(values: Floats) -> float:
    seen = values[~np.isnan(values)]
    return float(np.median(seen)) if len(seen) else np.nan
