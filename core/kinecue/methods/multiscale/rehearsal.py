"""Endless labelled streams, stitched from takes, rest and strangers, as other people and sensors might give them."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from kinecue.arrays import Floats
from kinecue.methods.multiscale.footage import APART, FOOTAGE_RATE, Footage, Take, distance, glide
from kinecue.methods.multiscale.learning import UNSCORED, Targets
from kinecue.methods.multiscale.network import AGE_EDGES_S, OTHER, REST
from kinecue.methods.multiscale.sketch import LEFT_ARM, RATE, SHAPE, SIZE, VELOCITY, mirrored
from kinecue.motion import interpolate

_STYLES, _NOISE_TICKS = 512, 16384
_STRANGE, _IDLE, _AS_RECORDED, _REPEATED = 0.22, 0.06, 0.35, 0.15
_MIXED, _MIX_LO, _MIX_HI, _SHIFT = 0.4, -0.3, 0.6, 0.06
_CUT, _PAUSED = 0.3, 0.4
_SPEED, _LIMB_TURN, _SWAY, _REACH = 0.25, 0.15, 0.03, 0.15


class Piece(NamedTuple):
    sketches: Floats
    """Ticks × SIZE."""
    label: int
    progress: Floats | None = None
    """Given for a performance."""


class Rehearsal:
    def __init__(self, footage: Footage, strangers: list[Floats], classes: int, rng: np.random.Generator) -> None:
        self._footage, self._strangers, self._rest, self._other = footage, strangers, classes + REST, classes + OTHER
        self._random = random.Random(int(rng.integers(2**62)))
        by_person: dict[str | None, dict[int, list[Take]]] = defaultdict(lambda: defaultdict(list))
        for take in footage.takes:
            by_person[take.person][take.label].append(take)
        self._by_person = by_person
        self._by_label = defaultdict(list)
        self._paths, self._away = {}, {}
        for take in footage.takes:
            self._by_label[take.label].append(take)
            self._paths[take] = _path(take.sketches)
            away = np.linalg.norm(take.sketches - take.sketches[0], axis=2, keepdims=True)
            self._away[take] = np.minimum(away / 0.3, 1)
        shifts = rng.standard_normal((_STYLES, *SHAPE), np.float32)
        self._shifts = 0.6 * (shifts + mirrored(shifts)) + 0.5 * rng.standard_normal((_STYLES, *SHAPE), np.float32)
        # Real footage of no action matters as much as it moves.
        moves = [0.05 + float(distance(stretch, stretch[0]).max()) for stretch in footage.idle]
        self._idle_weights = np.cumsum(moves).tolist()
        shown = np.abs(footage.rests).max(axis=0) > 0
        shown[VELOCITY] = shown[LEFT_ARM]
        self._shown = shown.ravel().astype(np.float32)
        self._styles = _styles(rng, upright=bool(shown[0].any()))
        self._sway, self._jitter = _noise(rng)

    def lanes(self, count: int, ticks: int) -> tuple[Floats, Targets]:
        """Sketches (ticks × count × SIZE) and their targets (ticks × count)."""
        sketches = np.empty((ticks, count, SIZE), np.float32)
        labels, ages = np.empty((ticks, count), np.int64), np.full((ticks, count), UNSCORED)
        progress = np.zeros((ticks, count), np.float32)
        bins = AGE_EDGES_S.searchsorted(np.arange(ticks) / RATE)
        for lane in range(count):
            tick = 0
            while tick < ticks:
                pieces = self._scene(ticks - tick)
                scene = self._disturbed(np.concatenate([piece.sketches for piece in pieces])[: ticks - tick])
                sketches[tick : tick + len(scene), lane] = scene
                for piece in pieces:
                    end = min(tick + len(piece.sketches), ticks)
                    labels[tick:end, lane] = piece.label
                    if piece.progress is not None:
                        ages[tick:end, lane], progress[tick:end, lane] = (
                            bins[: end - tick],
                            piece.progress[: end - tick],
                        )
                    tick = end
        return sketches, Targets(labels, ages, progress)

    def _scene(self, most_ticks: int) -> list[Piece]:
        """One person for half a minute or so."""
        chance, footage = self._random, self._footage
        take = chance.choice(footage.takes)
        repertoire = list(self._by_person[take.person].values())
        pieces: list[Piece] = []
        ticks = min(most_ticks, chance.uniform(10, 40) * RATE)
        released = True
        while sum(len(piece.sketches) for piece in pieces) < ticks:
            draw = chance.random()
            if draw < _STRANGE and self._strangers:
                piece = Piece(self._played(chance.choice(self._strangers))[0], self._other)
            elif draw < _STRANGE + _IDLE and footage.idle:
                (stretch,) = chance.choices(footage.idle, cum_weights=self._idle_weights)
                piece = Piece(self._played(stretch)[0], self._rest)
            elif draw < _STRANGE + 1.5 * _IDLE:
                piece = self._waiting(footage.rests[chance.randrange(len(footage.rests))].ravel(), 3.0)
            else:
                own = self._by_person[take.person][take.label]
                take = chance.choice(own if chance.random() < _REPEATED else chance.choice(repertoire))
                piece = self._performed(take, may_hold=True)
            self._join(pieces, piece, released)
            released = piece.progress is None or not take.held
            while piece.progress is not None and take.following and chance.random() < _AS_RECORDED:
                if take.gap is not None and len(take.gap):
                    pieces.append(Piece(self._played(take.gap)[0], self._rest))
                take = take.following
                pieces.append(self._performed(take, may_hold=False))
                released = not take.held
            if released and chance.random() < _PAUSED:
                pieces.append(self._waiting(pieces[-1].sketches[-1], 0.8))
        return pieces

    def _join(self, pieces: list[Piece], piece: Piece, released: bool) -> None:
        """Append a piece after a cut, a blend, or a movement from the last pose to its first."""
        chance = self._random
        if pieces and chance.random() > _CUT:
            last, first = pieces[-1].sketches[-1], piece.sketches[0]
            if distance(last.reshape(SHAPE), first.reshape(SHAPE)) > APART:
                way = glide(last.reshape(SHAPE), first.reshape(SHAPE), chance.randint(6, 14)).reshape(-1, SIZE)
                pieces.append(Piece(way, UNSCORED if released else self._rest))
            else:
                head = piece.sketches[: chance.randint(3, 10)]
                head += (last - first) * (1 - np.arange(1, len(head) + 1, dtype=np.float32) / len(head))[:, None]
        pieces.append(piece)

    def _waiting(self, sketch: Floats, usual_seconds: float) -> Piece:
        sketches = np.repeat(sketch[None], self._ticks(usual_seconds), axis=0)
        sketches[:, 3 * VELOCITY :] = 0
        return Piece(sketches, self._rest)

    def _ticks(self, usual_seconds: float) -> int:
        """Mostly short, and now and then very long."""
        return int(min(self._random.lognormvariate(0, 1) * usual_seconds, 20) * RATE) + 1

    def _performed(self, take: Take, may_hold: bool) -> Piece:
        chance, last = self._random, len(take.sketches) - 1
        stay = None
        if may_hold and take.held and chance.random() < 0.6:
            stay = last
        elif may_hold and take.pause is not None and chance.random() < 0.12:
            stay = take.pause
        source = take.sketches
        if chance.random() < _MIXED:
            other = chance.choice(self._by_label[take.label])
            rows = np.interp(self._paths[take], self._paths[other], np.arange(len(other.sketches)))
            source = source + np.float32(chance.uniform(_MIX_LO, _MIX_HI)) * (
                interpolate(other.sketches, rows) - source
            )
        if _SHIFT:
            source = source + self._away[take] * (self._shifts[chance.randrange(_STYLES)] * np.float32(_SHIFT))
        sketches, rows = self._played(source, stay)
        return Piece(sketches, take.label, rows / max(last, 1))

    def _played(self, source: Floats, stay: int | None = None) -> tuple[Floats, Floats]:
        """At an uneven speed and another reach, perhaps staying a while at one row. Also gives the rows played."""
        chance, last = self._random, len(source) - 1
        speed = chance.lognormvariate(0, _SPEED)
        share = np.arange(chance.random(), max(last * RATE / FOOTAGE_RATE / speed, 1))
        share /= len(share)
        rows = last * (
            share + share * (1 - share) * (chance.uniform(-0.3, 0.3) + chance.uniform(-0.6, 0.6) * (share - 0.5))
        )
        if stay is not None:
            rows = np.sort(np.concatenate([rows, np.full(self._ticks(1.2), stay)]))
        flat = source.reshape(-1, SIZE)
        sketches = interpolate(flat, rows)
        sketches += (sketches - flat[0]) * np.float32(chance.gauss(0, _REACH))
        sketches[:, 3 * VELOCITY :] *= speed if stay is None else speed * (rows != stay)[:, None]
        return sketches, rows

    def _disturbed(self, sketches: Floats) -> Floats:
        chance = self._random
        sketches = sketches @ self._styles[chance.randrange(_STYLES)]
        for noise, level in ((self._sway, chance.uniform(0, 2 * _SWAY)), (self._jitter, 0.012 * chance.random() ** 2)):
            start = chance.randrange(_NOISE_TICKS - len(sketches))
            sketches += np.float32(level) * noise[start : start + len(sketches)]
        sketches *= self._shown
        return sketches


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
