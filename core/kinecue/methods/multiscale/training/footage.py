"""The training recordings as sketches, cut into takes of the classes and stretches of no action."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.spatial.distance import cdist

from kinecue.arrays import Array, Floats
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.sketch import (
    AT_EASE,
    LEFT_ARM,
    LEFT_LEG,
    SHAPE,
    TRUNK,
    VELOCITY,
    sketch_all,
)
from kinecue.motion import Motion, TrainingSet, interpolate

FOOTAGE_RATE = 30.0
"""Above the clock's rate, so that playing a take at another speed does not blur it."""
APART = 0.28
"""Two poses differ clearly if a hand, a foot, an elbow, a knee or the chest is this far off, in metres."""

_LONGEST_STRETCH = int(4 * FOOTAGE_RATE)
_LONGEST_GAP = _LONGEST_SEARCHED = int(15 * FOOTAGE_RATE)
_MOST_REST_POSES = 400

_Amount = TypeVar("_Amount", float, Floats)


@dataclass(eq=False)
class Take:
    """One performance."""

    sketches: Floats
    label: int
    person: str | None
    name: str
    gap: Floats | None = None
    """What lay between it and `following` in its recording."""
    following: "Take | None" = None
    pause: int | None = None
    """The row of a pose away from rest at which a person might stay for any time."""
    cycle: tuple[int, int] | None = None
    """The rows between which a movement to and fro comes full circle, so that a person might keep it up."""
    held: bool = False
    """Whether it ends in a pose that is no rest, and so lasts until that is released."""
    in_parts: bool = False
    """Whether it comes back to its first pose half-way, as a jump does under a tracker that pins the hips."""
    original: "Take | None" = None
    """Given if this is the mirror image of another."""


@dataclass(eq=False)
class Footage:
    takes: list[Take]
    gaps: list[Floats]
    """The short spells of no action around the takes."""
    none: list[Floats]
    """Long spells of no action, and whole recordings of it."""
    rests: Floats
    """Poses in which people wait."""

    @property
    def plenty(self) -> float:
        """From 0 with up to 15 takes a class, to 1 with 100 or more. Plenty of takes need less to be made up."""
        per_class = sum(not take.original for take in self.takes) / len({take.label for take in self.takes})
        return float(np.interp(np.log(per_class), np.log([15, 100]), [0, 1]))

    def tapered(self, with_few: _Amount, with_plenty: _Amount) -> _Amount:
        return with_few + self.plenty * (with_plenty - with_few)

    @property
    def idle(self) -> list[Floats]:
        """All the footage of no action, in stretches of a few seconds at most."""
        runs = (run for run in self.gaps + self.none if len(run) >= FOOTAGE_RATE / 2)
        return [stretch for run in runs for stretch in np.array_split(run, len(run) // _LONGEST_STRETCH + 1)]

    @property
    def shown(self) -> Array:
        """Which values of a sketch can be other than 0: not the legs of an upper body, nor the depth of a flat one."""
        shown: Array = np.abs(self.rests).max(axis=0) > 0
        shown[VELOCITY] = shown[LEFT_ARM]
        return shown


def landmarks(sketches: Floats) -> Floats:
    """... × 9 × 3: the chest from the hips, and each limb's middle and tip from its root."""
    upper, lower = sketches[..., LEFT_ARM:VELOCITY:2, :], sketches[..., LEFT_ARM + 1 : VELOCITY : 2, :]
    return np.concatenate([sketches[..., :1, :], upper, upper + lower], axis=-2)


def distance(first: Floats, second: Floats) -> Floats:
    """How far the farthest landmark of two sketches is off. The chest moves little, and so counts double."""
    offsets = np.subtract(first, second, dtype=np.float32, order="C")
    return _farthest(offsets.reshape(-1, *SHAPE)).reshape(offsets.shape[:-2])


@kernel()
def _farthest(offsets: Floats) -> Floats:
    farthest = np.empty(len(offsets), np.float32)
    for i in range(len(offsets)):
        most = 4 * (offsets[i, TRUNK, 0] ** 2 + offsets[i, TRUNK, 1] ** 2 + offsets[i, TRUNK, 2] ** 2)
        for upper in range(LEFT_ARM, VELOCITY, 2):
            middle = tip = 0.0
            for axis in range(3):
                middle += offsets[i, upper, axis] ** 2
                tip += (offsets[i, upper, axis] + offsets[i, upper + 1, axis]) ** 2
            most = max(most, middle, tip)
        farthest[i] = np.sqrt(most)
    return farthest


def with_lengths(bones: Floats, like: Floats) -> Floats:
    """Each bone in its own direction, at the length that it has in `like`."""
    lengths = np.linalg.norm(like, axis=-1, keepdims=True)
    stretched: Floats = bones * lengths / np.linalg.norm(bones, axis=-1, keepdims=True).clip(1e-6)
    return stretched


def rise(sketches: Floats) -> Floats:
    """At each row, the hips' upward speed if the lower foot is on the floor."""
    heights = -sketches[:, LEFT_LEG:VELOCITY, 1].reshape(-1, 2, 2).sum(axis=2).min(axis=1)
    speeds: Floats = np.gradient(heights) * FOOTAGE_RATE if len(heights) > 1 else np.zeros(len(heights))
    return speeds


def glide(start: Floats, end: Floats, rows: int) -> Floats:
    """From one sketch to another, easing in and out. Bones swing forwards rather than shrink through nothing."""
    return _glide(np.array(start, np.float32, order="C"), np.array(end, np.float32, order="C"), int(rows))


@kernel()
def _length(x: float, y: float, z: float) -> float:
    return float(np.sqrt(x * x + y * y + z * z))


@kernel()
def _glide(start: Floats, end: Floats, rows: int) -> Floats:
    path, depth = np.empty((rows, len(start), 3), np.float32), False
    for bone in range(len(start)):
        depth |= start[bone, 2] != 0
    for bone in range(len(start)):
        a, b = start[bone], end[bone]
        first, last = _length(a[0], a[1], a[2]), _length(b[0], b[1], b[2])
        for row in range(rows):
            share = row / max(rows - 1, 1)
            share *= share * (3 - 2 * share)
            x, y, z = a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2])
            wanted = first + share * (last - first)
            if depth and LEFT_ARM <= bone < VELOCITY:
                z -= wanted - _length(x, y, z)
            stretch = wanted / max(_length(x, y, z), 1e-6)
            path[row, bone, 0], path[row, bone, 1], path[row, bone, 2] = x * stretch, y * stretch, z * stretch
    return path


def gather(data: TrainingSet, reading: Floats) -> Footage:
    """The result does not depend on the names or the order of the recordings."""
    footage = Footage([], [], [], np.empty(0))
    for motion in sorted(data.motions, key=_by_content):
        _cut(motion, data.classes, reading, footage)
    takes = footage.takes
    at_ease = AT_EASE * np.any(reading, axis=1, keepdims=True) * np.array([1, 1, data.depth], np.float32)
    still = [distance(take.sketches, take.sketches[0]).max() < APART / 2 for take in takes]
    poses = [take.sketches[0] for take, is_still in zip(takes, still, strict=True) if not is_still]
    poses += [stretch[len(stretch) // 2] for stretch in footage.idle]
    rests = np.array([at_ease, *poses[:: len(poses) // _MOST_REST_POSES + 1]])
    rests[:, VELOCITY] = 0
    for take, is_still in zip(takes, still, strict=True):
        reach = distance(take.sketches, take.sketches[0]).max()
        take.held = bool(distance(rests, take.sketches[-1]).min() > (APART if is_still else min(APART, 0.7 * reach)))
        if is_still and take.held:  # A pose alone was shown, so the way into it is made up.
            nearest = rests[distance(rests, take.sketches[0]).argmin()]
            take.sketches = np.concatenate([glide(nearest, take.sketches[0], int(FOOTAGE_RATE * 0.7)), take.sketches])
        take.pause, take.cycle = _pause(take.sketches), _cycle(take.sketches)
        take.in_parts = _in_parts(take.sketches)
    return replace(footage, rests=rests)


def _by_content(motion: Motion) -> tuple[str, list[str], list[float]]:
    return motion.subject or "", [span.label for span in motion.spans[:1]], motion.poses[0].ravel().tolist()


def _cut(motion: Motion, classes: tuple[str, ...], reading: Floats, footage: Footage) -> None:
    times = np.arange(motion.t[0], motion.t[-1] + 1e-9, 1 / FOOTAGE_RATE)
    rows = np.interp(times, motion.t, np.arange(len(motion.t)))
    sketches = interpolate(sketch_all(motion.poses, motion.unseen_bits, motion.t, reading), rows)
    edges = [(int(rows.searchsorted(start - 0.5)), int(rows.searchsorted(end - 0.5))) for start, end, _ in motion.spans]
    own = []
    for index, ((start, end), span) in enumerate(zip(edges, motion.spans, strict=True)):
        performed = sketches[min(start, len(rows) - 1) : max(end, start + 1)]
        own.append(Take(performed, classes.index(span.label), motion.subject, motion.name_of(index)))
    for (take, following), ((_, end), (start, _)) in zip(pairwise(own), pairwise(edges), strict=True):
        if start - end <= _LONGEST_GAP:
            take.gap, take.following = sketches[end:start], following
    footage.takes += own
    for (_, end), (start, _) in pairwise([(0, 0), *edges, (len(rows), 0)]):
        (footage.none if start - end > _LONGEST_GAP or not edges else footage.gaps).append(sketches[end:start])


def _pause(sketches: Floats) -> int | None:
    """The stillest moment among those far from the first pose, if the person all but stops there."""
    reach, away = 4, distance(sketches, sketches[0])
    if len(sketches) <= 2 * reach or away.max() < APART:
        return None
    moved = distance(sketches[2 * reach :], sketches[: -2 * reach])
    moved[away[reach:-reach] < 0.8 * away.max()] = np.inf
    return int(moved.argmin()) + reach if moved.min() < 0.06 else None


def _in_parts(sketches: Floats) -> bool:
    away = distance(sketches, sketches[0])
    humps = np.minimum(np.maximum.accumulate(away), np.maximum.accumulate(away[::-1])[::-1])
    return bool(((humps > 0.5 * away.max()) & (away < 0.35 * humps)).any())


def _cycle(sketches: Floats) -> tuple[int, int] | None:
    """Two moments alike in pose and velocity, with movement but no return to the first pose between them."""
    points = landmarks(sketches[:_LONGEST_SEARCHED]).reshape(-1, 27)
    if len(points) < 16:
        return None
    moments = np.hstack([points[2:-2], 2 * (points[4:] - points[:-4])])
    apart = cdist(moments, moments)
    first, later = np.indices(apart.shape)
    travel = np.maximum.accumulate(apart * (later > first), axis=1)
    returns = np.cumsum(apart[0] < 0.5 * apart[0].max())
    closure = np.where((travel > APART / 2) & (returns[later] == returns[first]), apart / travel.clip(1e-6), np.inf)
    start, end = np.unravel_index(closure.argmin(), closure.shape)
    return (int(start) + 2, int(end) + 2) if closure[start, end] < 0.4 else None
