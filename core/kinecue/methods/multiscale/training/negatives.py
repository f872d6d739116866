"""Made-up movements that belong to no class, so that the network learns where each class ends.

Some are invented from nothing, and some are takes with limbs changed. Any that comes close to a real take is dropped.
"""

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
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, Footage, distance, glide, landmarks
from kinecue.motion import interpolate

_LEFT, _RIGHT = slice(LEFT_ARM, RIGHT_ARM), slice(RIGHT_ARM, LEFT_LEG)
_ARMS, _LEGS = slice(LEFT_ARM, LEFT_LEG), slice(LEFT_LEG, VELOCITY)
_SHARES = {"gesture": 0.47, "altered": 0.38, "walk": 0.15}
_NEAREST_M, _MARGIN = 0.22, 0.9


def negatives(footage: Footage, count: int, rng: np.random.Generator) -> list[Floats]:
    inventor = _Inventor(footage, rng)
    made = [getattr(inventor, kind)() for kind in rng.choice(list(_SHARES), count, p=list(_SHARES.values()))]
    shown = footage.shown
    made = [(sketches * shown).astype(np.float32) for sketches in made]
    outlines = np.array([_outline(take.sketches) for take in footage.takes])
    labels = np.array([take.label for take in footage.takes])
    margins = np.empty(len(labels))
    for label in np.unique(labels):
        own = outlines[labels == label][:400]
        neighbours = np.sort(_distances(own, own), axis=1)[:, (len(own) + 9) // 10 % len(own)]
        margins[labels == label] = max(_NEAREST_M, _MARGIN * float(np.median(neighbours)))
    return [sketches for sketches in made if (_distances(_outline(sketches)[None], outlines) > margins).all()]


def _outline(sketches: Floats) -> Floats:
    """The box that each landmark sweeps: a summary that ignores timing."""
    points = landmarks(sketches[::2]).reshape(-1, 27)
    box: Floats = np.concatenate([points.min(axis=0), points.max(axis=0)]) / np.float32(np.sqrt(2))
    return box


def _distances(first: Floats, second: Floats) -> Floats:
    squares = np.einsum("ij,ij->i", first, first)[:, None] + np.einsum("ij,ij->i", second, second)
    distances: Floats = np.sqrt((squares - 2 * first @ second.T).clip(0))
    return distances


def _turn(x: float, y: float, z: float) -> Floats:
    """For row vectors, from a rotation vector in radians."""
    matrix: Floats = Rotation.from_rotvec([x, y, z]).as_matrix().T
    return matrix


class _Inventor:
    def __init__(self, footage: Footage, rng: np.random.Generator) -> None:
        self._footage, self._rng = footage, rng

    def gesture(self) -> Floats:
        """From rest through a few random poses, perhaps to and fro, and back."""
        rng, rest = self._rng, self._rest()
        arms = rng.choice(["left", "right", "alike", "apart", "none"], p=[0.12, 0.2, 0.36, 0.12, 0.2])
        rest_of_body = rng.choice(["kick", "squat", "lean"]) if arms == "none" or rng.random() < 0.15 else None
        keys = [self._key(rest, arms, rest_of_body) for _ in range(rng.integers(1, 4))]
        if len(keys) > 1 and rng.random() < 0.5:
            keys[-1] = keys[-2] + rng.uniform(0.3, 1) * (keys[-1] - keys[-2])
            keys += keys[-2:] * rng.integers(1, 3)
        elif rng.random() < 0.6:
            keys.append(keys[-1])
        pace = rng.uniform(0.25, 0.7) * FOOTAGE_RATE
        path = np.concatenate(
            [
                glide(start, end, int(pace * (rng.uniform(0.5, 1) + distance(start, end))) + 2)
                for start, end in pairwise([rest, *keys, rest])
            ]
        )
        legs = path[:, _LEGS, 1].reshape(-1, 2, 2).sum(axis=2).min(axis=1)
        path[:, VELOCITY, 1] = -np.gradient(legs) * FOOTAGE_RATE
        return path + self._texture(len(path))

    def altered(self) -> Floats:
        """A take in the mirror, or with an arm or the legs doing something else."""
        rng, take = self._rng, self._take()
        other = self._take() if rng.random() < 0.5 else self.gesture()
        other = interpolate(other, np.linspace(0, len(other) - 1, len(take)))
        arm, changed = (_LEFT, _RIGHT)[rng.integers(2)], take.copy()
        match rng.integers(6):
            case 0:
                return mirrored(take)
            case 1:
                changed[:, arm] = (mirrored(take) if rng.random() < 0.5 else take[:1])[:, arm]
            case 2:
                part = (arm, _ARMS)[rng.integers(2)]
                changed[:, part] = other[:, part]
            case 3:
                changed += rng.uniform(0.4, 0.7) * (other - take)
            case _:  # The arms swing elsewhere, the more the farther they are from where they began.
                away = distance(take, take[0])[:, None, None]
                shift = np.zeros_like(take[0])
                shift[_RIGHT] = rng.normal(0, 0.16, (2, 3))
                shift += mirrored(shift)
                moving = np.linalg.norm(take - take[0], axis=2).max(axis=0)[:, None] > 0.15
                changed += shift * moving * away / max(away.max(), 1e-6)
                changed *= (np.linalg.norm(take, axis=2) / np.linalg.norm(changed, axis=2).clip(1e-6))[..., None]
        return changed

    def walk(self) -> Floats:
        """Strides in any direction, while turning, with the arms swinging or carrying something."""
        rng, rest = self._rng, self._rest()
        t = np.arange(0, rng.uniform(2, 5), 1 / FOOTAGE_RATE)
        vigour = np.minimum(np.minimum(t, t[-1] - t) / 0.4, 1) * rng.uniform(0.4, 1.4)
        cycle = 2 * np.pi * rng.uniform(0.6, 1.1) * t + rng.uniform(0, 2 * np.pi)
        carrying = rng.random() < 0.4
        path = np.repeat(rest[None], len(t), axis=0)
        if carrying:
            load = rest.copy()
            self._point(load, RIGHT_ARM, rng.normal([0.1, -1, -0.3], 0.2), rng.normal([-0.2, 0, -1], 0.3))
            load[_LEFT] = mirrored(load)[_LEFT]
            path += (load - rest) * (vigour / vigour.max())[:, None, None]
        swings = np.zeros((len(t), len(rest)))
        for leg, arm, phase in ((LEFT_LEG, RIGHT_ARM, cycle), (RIGHT_LEG, LEFT_ARM, cycle + np.pi)):
            swings[:, leg] = 0.1 + 0.4 * np.sin(phase)
            swings[:, leg + 1] = swings[:, leg] - 0.2 - 0.7 * np.cos(phase + 0.5).clip(0)
            swings[:, arm : arm + 2] = (not carrying) * np.sin(phase)[:, None] * [0.25, 0.45]
        swung = (path[..., 1] + 1j * path[..., 2]) * np.exp(1j * swings * vigour[:, None])
        path[..., 1], path[..., 2] = swung.real, swung.imag
        if rng.random() < 0.5:  # Legs hide each other from a sensor at the side, and then seem to do anything.
            take = self._take()
            path[:, _LEGS] += interpolate(take - take[0], np.linspace(0, len(take) - 1, len(t)))[:, _LEGS]
            wobble = uniform_filter1d(rng.normal(0, 0.2, path[:, _LEGS].shape), 8, axis=0)
            path[:, _LEGS] += wobble * vigour[:, None, None]
        heading = rng.normal(0, 1.2)
        path[:, VELOCITY] = vigour[:, None] * [np.sin(heading), 0, -np.cos(heading)]
        turning = np.interp(t, np.linspace(0, t[-1], 5), [0, *rng.normal(0, 0.5, 3), 0])
        turned = (path[..., 0] + 1j * path[..., 2]) * np.exp(1j * turning)[:, None]
        path[..., 0], path[..., 2] = turned.real, turned.imag
        return path

    def _texture(self, rows: int) -> Floats:
        """A real take's noise and small sways, without which the network would only learn to spot what is made up."""
        take = self._take()
        take = np.resize(np.concatenate([take, take[::-1]]), (rows, *take.shape[1:]))
        sway = take - take[0]
        large = np.linalg.norm(sway, axis=2).max(axis=0)[:, None] > 0.15
        texture: Floats = np.where(large, take - uniform_filter1d(take, 7, axis=0), sway)
        return texture

    def _rest(self) -> Floats:
        rest: Floats = self._footage.rests[self._rng.integers(len(self._footage.rests))]
        return rest

    def _take(self) -> Floats:
        return self._footage.takes[self._rng.integers(len(self._footage.takes))].sketches

    def _key(self, rest: Floats, arms: str, rest_of_body: str | None) -> Floats:
        rng, key = self._rng, rest.copy()
        if arms != "none":
            key[_RIGHT] = self._with_right_arm(rest)[_RIGHT]
            if arms != "right":
                key[_LEFT] = mirrored(self._with_right_arm(rest) if arms == "apart" else key)[_LEFT]
            if arms == "left":
                key[_RIGHT] = rest[_RIGHT]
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
            take = self._take()
            pose = take[int(len(take) * rng.uniform(0.25, 0.75))]
            self._point(key, RIGHT_ARM, *rng.normal((pose if rng.random() < 0.6 else mirrored(pose))[_RIGHT], 0.06))
        else:
            upper = rng.normal([0.4, -0.2, -0.45], [0.5, 0.65, 0.4])
            lower = upper if rng.random() < 0.25 else rng.normal([-0.15, 0.45, -0.45], [0.65, 0.55, 0.45])
            self._point(key, RIGHT_ARM, upper, lower)
        return key

    @staticmethod
    def _point(key: Floats, limb: int, *directions: Floats) -> None:
        for row, direction in enumerate(directions, limb):
            key[row] = direction * np.sqrt(key[row] @ key[row] / max(direction @ direction, 1e-9))
