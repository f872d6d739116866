"""Key poses in degrees, from which the ways of doing a gesture are written."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

import numpy as np

from kinecue.synthetic.gestures import Direction

Limb = tuple[Direction, Direction]
"""Where its upper and its lower half point."""
Option = TypeVar("Option")


class Pose(NamedTuple):
    """Arms are given on the trunk's axes, and legs on the room's. A limb that is None stays as the person rests it."""

    right_arm: Limb | None = None
    left_arm: Limb | None = None
    right_leg: Limb | None = None
    left_leg: Limb | None = None
    lean: float = 0.0
    """Of the trunk, forwards."""
    tilt: float = 0.0
    """Of the trunk, to the right."""
    twist: float = 0.0
    """Brings the right shoulder forwards. The hips follow by half."""
    hop: float = 0.0
    """Metres between the floor and the lower foot."""

    def mirrored(self) -> Self:
        return self._replace(
            right_arm=self.left_arm,
            left_arm=self.right_arm,
            right_leg=self.left_leg,
            left_leg=self.right_leg,
            tilt=-self.tilt,
            twist=-self.twist,
        )


Movement = list[tuple[float, Pose]]
"""Poses in turn, each with the seconds that it takes to get there. It starts from rest."""
Way = Callable[[np.random.Generator], Movement]
"""One way to do something, which comes out a little different each time."""

REST = Pose()


def aim(raised: float, around: float = 0.0) -> Direction:
    """`raised` is 0 for down, 90 for level and 180 for up. `around` is 0 for ahead, 90 for outwards, -90 for across."""
    up, out = np.radians([raised, around])
    return float(np.sin(up) * np.sin(out)), float(-np.cos(up)), float(np.sin(up) * np.cos(out))


def straight(raised: float, around: float = 0.0) -> Limb:
    return aim(raised, around), aim(raised, around)


def both_arms(arm: Limb | None) -> Pose:
    return Pose(arm, arm)


def crouched(thigh: float, shin: float, apart: float, lean: float, arms: Limb | None = None) -> Pose:
    """Thighs forwards and shins backwards by so much, with the knees `apart` degrees outwards."""
    leg = aim(thigh, apart), aim(-shin, apart)
    return Pose(arms, arms, leg, leg, lean)


def one_of(rng: np.random.Generator, *options: Option) -> Option:
    return options[rng.integers(len(options))]


def there_and_back(pose: Pose, there_s: float, held_s: float, back_s: float) -> Movement:
    return [(there_s, pose), (held_s, pose), (back_s, REST)]


GUARD = aim(25, 10), aim(150, -25)
ON_HIP = aim(40, 115), aim(45, -50)
ACROSS_WAIST = aim(20, 30), aim(85, -65)
BEHIND_BACK = aim(25, 150), aim(55, -110)
CLASPED = aim(8, 30), aim(45, -45)
ON_DESK = aim(20, 30), aim(80, -20)
AT_CHIN = aim(30, 0), aim(160, -60)
