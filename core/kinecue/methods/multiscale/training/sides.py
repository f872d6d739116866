"""Which classes also learn from their mirror images."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live.sketch import mirrored
from kinecue.methods.multiscale.training.footage import Footage, Take, distance, landmarks
from kinecue.methods.multiscale.training.roles import roles_of
from kinecue.motion import interpolate

_RUNS_BACKWARDS = 0.65  # Between what synthetic swipes give, about 0.35, and waves and kicks, about 1.


def with_mirror_images(footage: Footage, asked: frozenset[int]) -> Footage:
    """For the classes that are `asked`, those whose takes use both sides, and those that have no side."""
    chosen = set(asked)
    for label in {take.label for take in footage.takes} - asked:
        own = [take for take in footage.takes if take.label == label]
        if roles_of(own).symmetric or _shown_on_both_sides(own):
            chosen.add(label)
    images = [
        replace(take, sketches=mirrored(take.sketches), gap=None, following=None, original=take)
        for take in footage.takes
        if take.label in chosen
    ]
    return replace(footage, takes=footage.takes + images)


def _shown_on_both_sides(takes: list[Take]) -> bool:
    """Whether a class is mostly done with one arm or leg, and often as its mirror image with the other one."""
    own, right, left = [take.sketches for take in takes], [], []
    for sketches in own:
        points = landmarks(sketches)
        by_left, by_right = np.linalg.norm(points - points[0], axis=2).max(axis=0)[1:].reshape(-1, 2).max(axis=0)
        if by_right > 2 * by_left + 0.1:
            right.append(_course(sketches))
        elif by_left > 2 * by_right + 0.1:
            left.append(_course(mirrored(sketches)))
    if min(len(left), len(right)) < 0.2 * len(own):
        return False
    # A swipe to the left with either hand is no mirror image of itself: mirrored, it runs backwards.
    forwards, backwards = (
        cdist([each.ravel() for each in right], [each[::step].ravel() for each in left]).min(axis=1).mean()
        for step in (1, -1)
    )
    return bool(backwards >= _RUNS_BACKWARDS * forwards)


def _course(sketches: Floats) -> Floats:
    """The landmarks at even steps along a take's way, whatever its timing."""
    way = np.r_[0, np.cumsum(distance(sketches[1:], sketches[:-1]) + 1e-6)]
    return landmarks(interpolate(sketches, np.interp(np.linspace(0, way[-1], 16), way, np.arange(len(way)))))
