"""Gestures that nobody taught, invented from random poses."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live.sketch import (
    HEAD,
    LEFT_ARM,
    LEFT_LEG,
    RIGHT_ARM,
    RIGHT_LEG,
    SHOULDERS,
    TRUNK,
    VELOCITY,
    mirrored,
)
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, Footage, Take, distance, glide, rise

LEFT, RIGHT, ARMS = slice(LEFT_ARM, RIGHT_ARM), slice(RIGHT_ARM, LEFT_LEG), slice(LEFT_ARM, LEFT_LEG)
"""The arms' rows of a sketch."""


def _turn(x: float, y: float, z: float) -> Floats:
    """For row vectors, from a rotation vector in radians."""
    matrix: Floats = Rotation.from_rotvec([x, y, z]).as_matrix().T
    return matrix


class Inventor:
    def __init__(self, footage: Footage, rng: np.random.Generator) -> None:
        self._footage, self._rng = footage, rng

    def gesture(self) -> Floats:
        """From rest through a few random poses, perhaps to and fro, and back."""
        rng, rest = self._rng, self.rest()
        arms = rng.choice(["left", "right", "alike", "apart", "none"], p=[0.12, 0.2, 0.36, 0.12, 0.2])
        rest_of_body = rng.choice(["kick", "squat", "lean"]) if arms == "none" or rng.random() < 0.15 else None
        keys = [self._key(rest, arms, rest_of_body) for _ in range(rng.integers(1, 4))]
        if len(keys) > 1 and rng.random() < 0.5:
            keys[-1] = keys[-2] + rng.uniform(0.3, 1) * (keys[-1] - keys[-2])
            keys += keys[-2:] * rng.integers(1, 3)
        elif rng.random() < 0.6:
            keys.append(keys[-1])
        path = self.through([rest, *keys, rest])
        path[:, VELOCITY, 1] = rise(path)
        return self.textured(path)

    def through(self, keys: list[Floats]) -> Floats:
        """From pose to pose, at a random pace."""
        rng = self._rng
        pace = rng.uniform(0.25, 0.65) * FOOTAGE_RATE
        ways = [
            glide(start, end, int(pace * (rng.uniform(0.45, 1) + distance(start, end))) + 2)
            for start, end in pairwise(keys)
        ]
        return np.concatenate(ways)

    def textured(self, path: Floats) -> Floats:
        """With a real take's noise and small sways, or the network would only learn to spot what is made up."""
        take = self.take().sketches
        take = np.resize(np.concatenate([take, take[::-1]]), path.shape)
        sway = take - take[0]
        large = np.linalg.norm(sway, axis=2).max(axis=0)[:, None] > 0.15
        textured: Floats = path + np.where(large, take - uniform_filter1d(take, 7, axis=0), sway)
        return textured

    def rest(self) -> Floats:
        rest: Floats = self._footage.rests[self._rng.integers(len(self._footage.rests))]
        return rest

    def take(self) -> Take:
        return self._footage.takes[self._rng.integers(len(self._footage.takes))]

    def _key(self, rest: Floats, arms: str, rest_of_body: str | None) -> Floats:
        rng, key = self._rng, rest.copy()
        if arms != "none":
            key[RIGHT] = self._with_right_arm(rest)[RIGHT]
            if arms != "right":
                key[LEFT] = mirrored(self._with_right_arm(rest) if arms == "apart" else key)[LEFT]
            if arms == "left":
                key[RIGHT] = rest[RIGHT]
        if rest_of_body == "kick":
            thigh = rng.normal([0, -0.7, -0.5], [0.4, 0.2, 0.4])
            self._point(key, (LEFT_LEG, RIGHT_LEG)[rng.integers(2)], thigh, thigh + rng.normal([0, -0.4, 0.3], 0.3))
        elif rest_of_body == "squat":
            thigh, shin = rng.normal([0.2, -0.5, -0.8], 0.25), rng.normal([0, -1, 0.4], 0.2)
            self._point(key, RIGHT_LEG, thigh, shin)
            self._point(key, LEFT_LEG, thigh * [-1, 1, 1], shin * [-1, 1, 1])
        if rest_of_body in ("squat", "lean"):
            lean = rng.normal([-0.5, 0, 0], [0.4, 0.4, 0.3] if rest_of_body == "lean" else [0.25, 0.1, 0.1])
            key[[TRUNK, HEAD, SHOULDERS]] = key[[TRUNK, HEAD, SHOULDERS]] @ _turn(*lean)
        return key

    def _with_right_arm(self, rest: Floats) -> Floats:
        rng, key = self._rng, rest.copy()
        if rng.random() < 0.3:
            take = self.take().sketches
            pose = take[int(len(take) * rng.uniform(0.25, 0.75))]
            self._point(key, RIGHT_ARM, *rng.normal((pose if rng.random() < 0.6 else mirrored(pose))[RIGHT], 0.06))
        else:
            upper = rng.normal([0.4, -0.2, -0.45], [0.5, 0.65, 0.4])
            lower = upper if rng.random() < 0.25 else rng.normal([-0.15, 0.45, -0.45], [0.65, 0.55, 0.45])
            self._point(key, RIGHT_ARM, upper, lower)
        return key

    @staticmethod
    def _point(key: Floats, limb: int, *directions: Floats) -> None:
        for row, direction in enumerate(directions, limb):
            key[row] = direction * np.sqrt(key[row] @ key[row] / max(direction @ direction, 1e-9))
