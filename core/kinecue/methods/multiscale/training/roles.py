"""Which parts of the body make a class what it is, and which only go along."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinecue.methods.multiscale.live.description import CHEST, FEET, HANDS, KNEES
from kinecue.methods.multiscale.live.sketch import mirrored
from kinecue.methods.multiscale.training.footage import Take, landmarks

# How far each landmark goes in a full movement of its part, in metres.
_FULL = np.array([0.3, 0.5, 0.5, 0.3, 0.3, 0.8, 0.8, 0.5, 0.5])
_LEAST = 0.25  # Less than this share of a full movement may be no more than a sway.
_LEADING = 0.7  # A part leads if it makes at least this share of the fullest movement.
_SYMMETRIC = 0.4  # Among the odd subjects of MSRC-12, two-sided gestures give about 0.1, and one-sided ones over 0.6.


class Roles(NamedTuple):
    """Whether each part leads. Of a class that either leg may perform, neither does alone."""

    trunk: bool
    left_leg: bool
    right_leg: bool
    legs: bool
    arms: bool
    left_arm_still: bool
    right_arm_still: bool
    """Whether that arm has no part in the class, and so may rest in any way."""
    symmetric: bool
    """Whether the parts that matter move alike on the left and on the right, as in a bow or a clap."""

    @property
    def body(self) -> bool:
        """Whether the arms may only be keeping the balance, which everyone does in their own way."""
        return self.trunk or self.legs


def roles_of(takes: Sequence[Take]) -> Roles:
    """From the takes of one class."""
    points = (landmarks(uniform_filter1d(take.sketches, 5, axis=0)) for take in takes)
    reach = np.array([np.linalg.norm(own - own[0], axis=2).max(axis=0) for own in points]) / _FULL
    legs = np.maximum(reach[:, KNEES : KNEES + 2], reach[:, FEET : FEET + 2])
    parts = np.column_stack([reach[:, CHEST], legs, legs.max(axis=1), reach[:, HANDS : HANDS + 2].max(axis=1)])
    usual = np.median(parts, axis=0)
    leading = usual >= max(_LEADING * usual.max(), _LEAST)
    still = np.quantile(reach[:, HANDS : HANDS + 2], 0.8, axis=0) < min(_LEAST, 0.3 * usual.max())
    roles = Roles._make([*leading.tolist(), *still.tolist(), False])
    mattering = [CHEST, KNEES, KNEES + 1, FEET, FEET + 1] if roles.body and not roles.arms else list(range(len(_FULL)))
    return roles._replace(symmetric=bool(np.median([_asymmetry(take, mattering) for take in takes]) < _SYMMETRIC))


def _asymmetry(take: Take, mattering: list[int]) -> float:
    """0 if these landmarks move as their mirror image does, 1 if one limb moves alone, and more for a sideways lean."""
    moved = take.sketches - take.sketches[0]
    own, image = (landmarks(each)[:, mattering] / _FULL[mattering, None] for each in (moved, mirrored(moved)))
    return float(np.linalg.norm(own - image) / (np.linalg.norm(own + image) + 1e-9))
