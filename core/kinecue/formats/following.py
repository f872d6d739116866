"""The people of one file: who is who where it gives no ids, and who performs."""

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.formats.source import Source
from kinecue.recording import Recording

MOST_AT_ONCE = 64
_REMEMBERED_S = 1.0
_FARTHEST = 0.6  # Of a body's extent, from one sighting to the next. People side by side are about 0.3 apart.


def distances(joints: Floats, others: Floats) -> Floats:
    """Between bodies of … × joints × axes: the mean distance of the joints seen in both, in extents of the larger.

    Infinite for bodies that share no joint.
    """
    apart = np.linalg.norm(joints - others, axis=-1)
    shared = (~np.isnan(apart)).sum(axis=-1)
    extent = np.fmax(_extent(joints), _extent(others))
    known = (shared > 0) & (extent > 0)
    relative: Floats = np.where(known, np.nansum(apart, axis=-1) / np.where(known, shared * extent, 1), np.inf)
    return relative


def followed(source: Source, joints: Floats, frames: Integers, t: Floats) -> list[str]:
    """An id for each sighting, from sightings × joints × axes with NaN where unseen, and the frame of each.

    In each frame, the nearest pairs of a known person and a sighting are matched first. The rest are new people.
    """
    shown = np.flatnonzero(~np.isnan(joints[..., 0]).all(axis=1))
    shown = shown[np.argsort(frames[shown], kind="stable")]
    ids = np.zeros(len(joints), int)
    groups = np.split(shown, np.flatnonzero(np.diff(frames[shown])) + 1)
    most = max(map(len, groups))
    if most > MOST_AT_ONCE:
        raise source.error(f"has {most} bodies in one frame, and the limit is {MOST_AT_ONCE}. Check its frame numbers.")
    last: dict[int, int] = {}  # By person, their latest sighting.
    count = 0
    for group in groups if most > 1 else ():
        now = t[frames[group[0]]]
        recent = [(person, row) for person, row in last.items() if abs(now - t[frames[row]]) <= _REMEMBERED_S]
        last = dict(sorted(recent, key=lambda pair: frames[pair[1]])[-MOST_AT_ONCE:])
        people = list(last)
        costs = distances(joints[group, None], joints[None, list(last.values())])
        ids[group] = -1
        while costs.size and costs.min() <= _FARTHEST:
            sighting, person = np.unravel_index(costs.argmin(), costs.shape)
            ids[group[sighting]] = people[person]
            costs[sighting] = costs[:, person] = np.inf
        for row in group.tolist():
            if ids[row] < 0:
                ids[row], count = count, count + 1
            last[int(ids[row])] = row
    return [str(person) for person in ids.tolist()]


def performers(people: list[Recording]) -> list[bool]:
    """Whoever moves less than half as much as another is a bystander."""
    movements = [np.nansum(np.abs(np.diff(person.joints, axis=0))) for person in people] if people[1:] else [0]
    most = max(movements)
    return [bool(2 * movement >= most) for movement in movements]


def _extent(joints: Floats) -> Floats:
    extent: Floats = np.linalg.norm(np.fmax.reduce(joints, axis=-2) - np.fmin.reduce(joints, axis=-2), axis=-1)
    return extent
