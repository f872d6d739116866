"""A scene as another sensor might see it: of another build, askew, noisy, and with parts of the body out of view."""

import random
from enum import Enum

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live.sketch import (
    AT_EASE,
    HIPS,
    LEFT_ARM,
    LEFT_LEG,
    RIGHT_ARM,
    RIGHT_LEG,
    SHAPE,
    SIZE,
    TRUNK,
    VELOCITY,
)
from kinecue.methods.multiscale.training.footage import Footage
from kinecue.methods.multiscale.training.roles import Roles

_STYLES, _NOISE_TICKS = 512, 16384
# Standard deviations: of how each bone is held, in radians, and of a slow sway and a tracker's jitter, in metres.
# The jitter is what a webcam leaves after the sketch has smoothed it.
_LIMB_TURN, _SWAY, _JITTER = 0.15, 0.03, 0.02
_THIGHS, _SHINS = [LEFT_LEG, RIGHT_LEG], [LEFT_LEG + 1, RIGHT_LEG + 1]


class View(Enum):
    WHOLE = ()
    SEATED = "seated"
    NO_FEET = tuple(_SHINS)
    NO_LEGS = (*_THIGHS, *_SHINS)
    DESK = (TRUNK, HIPS, *_THIGHS, *_SHINS)

    def hides(self, roles: Roles) -> bool:
        """Whether a class with these roles cannot be told in this view."""
        return self is not View.WHOLE and (roles.legs or (self is View.DESK and roles.trunk))


class Sensing:
    def __init__(self, footage: Footage, rng: np.random.Generator) -> None:
        self._random = random.Random(int(rng.integers(2**62)))
        self._shown = footage.shown.ravel().astype(np.float32)
        self._tilted = _styles(rng, upright=False)
        self._styles = _styles(rng, upright=True) if footage.shown[TRUNK].any() else self._tilted
        self._sway, self._jitter = _noise(rng)

    def view(self) -> View:
        shares = {View.WHOLE: 0.74, View.SEATED: 0.06, View.NO_FEET: 0.02, View.NO_LEGS: 0.05, View.DESK: 0.13}
        return self._random.choices(list(shares), list(shares.values()))[0]

    def seen(self, sketches: Floats, view: View) -> Floats:
        """From a scene's flat sketches, which it may overwrite."""
        chance = self._random
        if view is View.SEATED:
            raised = chance.uniform(1, 1.6)
            sketches.reshape(-1, *SHAPE)[:, _THIGHS] = AT_EASE[LEFT_LEG, 1] * np.array(
                [0, np.cos(raised), np.sin(raised)]
            )
        sketches = sketches @ (self._tilted if view is View.DESK else self._styles)[chance.randrange(_STYLES)]
        levels = chance.uniform(0, 2 * _SWAY), _JITTER * chance.random() ** 2
        for noise, level in zip((self._sway, self._jitter), levels, strict=True):
            start = chance.randrange(_NOISE_TICKS - len(sketches))
            sketches += np.float32(level) * noise[start : start + len(sketches)]
        rows = sketches.reshape(-1, *SHAPE)
        if view is not View.SEATED:
            rows[:, list(view.value)] = AT_EASE[list(view.value)]
        if chance.random() < (0.7 if view is View.DESK else 0.1):
            _hide_low_arms(rows, edge=chance.uniform(-0.4, -0.15))
        seen: Floats = sketches * self._shown
        return seen


def _hide_low_arms(sketches: Floats, edge: float) -> None:
    """What is below the picture's edge, in metres from the shoulders, comes to rest as it does live."""
    for upper in (LEFT_ARM, RIGHT_ARM):
        low = sketches[:, upper, 1] + sketches[:, upper + 1, 1] < edge
        sketches[low, upper + 1] = AT_EASE[upper + 1]
        sketches[low & (sketches[:, upper, 1] < edge), upper] = AT_EASE[upper]


def _styles(rng: np.random.Generator, upright: bool) -> Floats:
    """Linear maps of flat sketches: another build, another way to hold each bone, and a sensor that is askew."""
    rows = SHAPE[0]
    askew = rng.normal(0, [0.07, 0.12, 0.04], (_STYLES, 3))
    tilted = rng.random(_STYLES) < (0.1 if upright else 0.7)  # A sketch finds the vertical only in a standing body.
    askew[tilted] += rng.uniform(-0.5, 0.5, (tilted.sum(), 3)) * [1, 0, 0.4]
    whole = Rotation.from_rotvec(askew).as_matrix()
    bones = Rotation.from_rotvec(rng.normal(0, _LIMB_TURN, (_STYLES * rows, 3))).as_matrix().reshape(-1, rows, 3, 3)
    blocks = bones @ whole[:, None] * rng.normal(1, 0.07, (_STYLES, rows, 1, 1))
    blocks[rng.random(_STYLES) < 0.15, VELOCITY] = 0  # Some trackers pin the hips to the origin.
    styles = np.zeros((_STYLES, SIZE, SIZE), np.float32)
    for row in range(rows):
        styles[:, 3 * row : 3 * row + 3, 3 * row : 3 * row + 3] = blocks[:, row]
    return styles


def _noise(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A slow sway, and a tracker's jitter with its rare large errors. Both are ticks × SIZE, of about unit size."""
    sway = lfilter([1], np.poly([0.9, 0.8]), rng.standard_normal((_NOISE_TICKS, SIZE), np.float32), axis=0)
    jitter = rng.standard_normal((_NOISE_TICKS, *SHAPE), np.float32)
    jitter[rng.random(jitter.shape[:2]) < 0.01] *= 10
    jitter[:, VELOCITY] *= 5
    share = np.repeat(np.array([0.6, 0.4, 0.5, 0.4, 1, 1, 1, 1, 0.7, 0.7, 0.7, 0.7, 2], np.float32), 3)
    return (sway / sway.std()).astype(np.float32) * share, jitter.reshape(-1, SIZE)
