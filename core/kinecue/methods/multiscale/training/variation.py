"""The same movement, as another person might perform it and another sensor might see it."""

import random
from collections import defaultdict

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live.sketch import RATE, SHAPE, SIZE, TRUNK, VELOCITY, mirrored
from kinecue.methods.multiscale.training.footage import APART, FOOTAGE_RATE, Footage, Take, distance
from kinecue.motion import interpolate

_STYLES, _NOISE_TICKS = 512, 16384
_BLENDED, _HELD, _PAUSED, _KEPT_UP = 0.4, 0.6, 0.12, 0.3  # Shares of the performances.
_SPEED, _REACH, _LIMB_TURN, _SHIFT, _SWAY = 0.25, 0.15, 0.15, 0.06, 0.03  # Standard deviations.


class Variation:
    def __init__(self, footage: Footage, rng: np.random.Generator) -> None:
        self._random = random.Random(int(rng.integers(2**62)))
        self._by_label = defaultdict(list)
        for take in footage.takes:
            self._by_label[take.label].append(take)
        self._cyclic = {label: np.mean([bool(each.cycle) for each in own]) for label, own in self._by_label.items()}
        self._paths = {take: _path(take.sketches) for take in footage.takes}
        self._shown = footage.shown.ravel().astype(np.float32)
        self._styles = _styles(rng, upright=bool(footage.shown[TRUNK].any()))
        alike, apart = rng.standard_normal((2, _STYLES, *SHAPE), np.float32)
        self._shifts = _SHIFT * (0.6 * (alike + mirrored(alike)) + 0.5 * apart)
        self._sway, self._jitter = _noise(rng)

    def ticks(self, usual_seconds: float) -> int:
        """A length of time that is mostly short, and now and then very long."""
        return int(min(self._random.lognormvariate(0, 1) * usual_seconds, 20) * RATE) + 1

    def performed(self, take: Take, may_hold: bool) -> tuple[Floats, Floats]:
        """Flat sketches at the clock's rate, and the progress at each."""
        chance, source, stay = self._random, self._reshaped(take), None
        if may_hold and take.held and chance.random() < _HELD:
            stay = len(source) - 1
        elif may_hold and take.pause is not None and chance.random() < _PAUSED:
            stay = take.pause
        elif take.cycle and chance.random() < _KEPT_UP * self._cyclic[take.label]:
            start, end = take.cycle
            again = np.tile(np.arange(start, end), int(self.ticks(1.2) * FOOTAGE_RATE / RATE) // (end - start) + 1)
            source = source[np.r_[:end, again, end : len(source)]]
        sketches, rows = self.played(source, stay)
        return sketches, rows / max(len(source) - 1, 1)

    def played(self, source: Floats, stay: int | None = None) -> tuple[Floats, Floats]:
        """At an uneven speed and another reach, perhaps staying a while at one row. Also gives the rows played."""
        chance, last = self._random, len(source) - 1
        speed = chance.lognormvariate(0, _SPEED)
        share = np.arange(chance.random(), max(last * RATE / FOOTAGE_RATE / speed, 1))
        share /= len(share)
        lead = chance.uniform(-0.3, 0.3) + chance.uniform(-0.6, 0.6) * (share - 0.5)
        rows = last * (share + share * (1 - share) * lead)
        if stay is not None:
            rows = np.sort(np.concatenate([rows, np.full(self.ticks(1.2), stay)]))
        flat = source.reshape(-1, SIZE)
        sketches = interpolate(flat, rows)
        sketches += (sketches - flat[0]) * np.float32(chance.gauss(0, _REACH))
        sketches[:, 3 * VELOCITY :] *= speed if stay is None else speed * (rows != stay)[:, None]
        return sketches, rows

    def seen(self, sketches: Floats) -> Floats:
        """A scene's flat sketches, with another build, another sensor and its noise."""
        chance = self._random
        sketches = sketches @ self._styles[chance.randrange(_STYLES)]
        for noise, level in ((self._sway, chance.uniform(0, 2 * _SWAY)), (self._jitter, 0.012 * chance.random() ** 2)):
            start = chance.randrange(_NOISE_TICKS - len(sketches))
            sketches += np.float32(level) * noise[start : start + len(sketches)]
        seen: Floats = sketches * self._shown
        return seen

    def _reshaped(self, take: Take) -> Floats:
        """Drawn towards another take of its class or away from it, and with its moving bones ending up elsewhere."""
        chance, source = self._random, take.sketches
        moved = source - source[0]
        away = np.minimum(np.sqrt(np.einsum("ijk,ijk->ij", moved, moved)) / APART, 1)[..., None]
        if chance.random() < _BLENDED:
            other = chance.choice(self._by_label[take.label])
            rows = np.interp(self._paths[take], self._paths[other], np.arange(len(other.sketches)))
            source = source + chance.uniform(-0.3, 0.6) * (interpolate(other.sketches, rows) - source)
        reshaped: Floats = source + away * self._shifts[chance.randrange(_STYLES)]
        return reshaped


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


def _path(sketches: Floats) -> Floats:
    """At each row, the share of the take's movement that is done. It aligns takes whose timing differs."""
    smooth = uniform_filter1d(sketches, 7, axis=0)
    path: Floats = np.r_[0, np.cumsum(distance(smooth[1:], smooth[:-1]) + 0.002)]
    return path / max(path[-1], 1e-9)
