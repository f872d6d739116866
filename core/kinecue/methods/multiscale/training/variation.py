"""The same movement, as another person might perform it."""

import random
from collections import defaultdict

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.sketch import AT_EASE, RATE, SHAPE, SIZE, VELOCITY, mirrored
from kinecue.methods.multiscale.training.everyday import drift, waiting_pose
from kinecue.methods.multiscale.training.footage import APART, FOOTAGE_RATE, Footage, Take, distance, with_lengths
from kinecue.methods.multiscale.training.invention import ARMS, LEFT, RIGHT
from kinecue.methods.multiscale.training.roles import roles_of
from kinecue.motion import interpolate

_STYLES, _WANDER_ROWS = 512, 4096
# Shares of the performances: drawn towards another take, held at the end, paused at the peak, frozen anywhere, kept up,
# with the arms left to themselves, and at about half of their extent. Then the share of people with a habit of resting.
_BLENDED, _HELD, _PAUSED, _FROZEN, _KEPT_UP, _FREE_ARMS = 0.4, 0.6, 0.12, 0.03, 0.3, 0.7
_TIRED = 0.03, 0.02
_WITH_HABIT = 0.15
# Standard deviations: of the logarithm of the speed, of the share of the reach, and in metres of where a moving bone
# ends up, of how it strays on the way, and of arms that only go along. More finds more people, and more false triggers.
_REACH, _SHIFT, _SWING = 0.15, 0.06, 0.12
_SPEED, _WANDER = (0.33, 0.25), (0.04, 0.01)  # Like _TIRED, with few takes and with plenty.


class Variation:
    def __init__(self, footage: Footage, rng: np.random.Generator) -> None:
        self._random = random.Random(int(rng.integers(2**62)))
        self._by_label = defaultdict(list)
        for take in footage.takes:
            self._by_label[take.label].append(take)
        self.roles = {label: roles_of(own) for label, own in self._by_label.items()}
        self._cyclic = {label: np.mean([bool(each.cycle) for each in own]) for label, own in self._by_label.items()}
        self._paths = {take: _path(take.sketches) for take in footage.takes}
        shown, wander = footage.shown, footage.tapered(*_WANDER)
        self._tired, self._speed = footage.tapered(*_TIRED), footage.tapered(*_SPEED)
        self._habit: Floats | None = None
        self._habits = [waiting_pose(AT_EASE, rng) * shown for _ in range(64)]
        self._shifts = _SHIFT * _two_sided(rng.standard_normal((2, _STYLES, *SHAPE))) * shown
        self._wander = (
            wander * _two_sided(drift(_WANDER_ROWS, 2 * SIZE, 0.5, rng).reshape(-1, 2, *SHAPE).swapaxes(0, 1)) * shown
        )
        self._swings = (_SWING * _two_sided(rng.standard_normal((2, _STYLES, *SHAPE))) * shown)[:, ARMS]
        self._swings[..., 1] = np.abs(self._swings[..., 1])  # An arm that hangs can only rise.

    def next_person(self) -> None:
        """Some leave an arm that has no part in a gesture on their hip, in a pocket or on the desk."""
        self._habit = self._random.choice(self._habits) if self._random.random() < _WITH_HABIT else None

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
        elif may_hold and chance.random() < _FROZEN:  # Anyone may stop short in any gesture.
            stay = int(len(source) * chance.uniform(0.3, 0.7))
        tired = chance.random() < self._tired
        # Only its timing tells the pause within such a take from the pause between two.
        speed = self._speed / 3 if take.in_parts else self._speed
        sketches, rows = self._played(source, stay, speed, 0 if tired else _REACH)
        if tired:
            _scale_reach(sketches.reshape(-1, *SHAPE), source[0].astype(np.float32), chance.uniform(0.45, 0.8))
        return sketches, rows / max(len(source) - 1, 1)

    def made_up(self, source: Floats) -> Floats:
        """A negative, as flat sketches at the clock's rate."""
        return self._played(source, None, self._speed, _REACH)[0]

    def recorded(self, source: Floats) -> Floats:
        """Real footage of no action. It is varied less, since it may be there to draw a fine line around a class."""
        return self._played(source, None, self._speed / 3, _REACH / 3)[0]

    def _played(self, source: Floats, stay: int | None, speeds: float, reaches: float) -> tuple[Floats, Floats]:
        """With these deviations of speed and reach, perhaps staying a while at one row. Also gives the rows played."""
        chance, last = self._random, len(source) - 1
        speed = chance.lognormvariate(0, speeds)
        share = np.arange(chance.random(), max(last * RATE / FOOTAGE_RATE / speed, 1))
        share /= len(share)
        lead = chance.uniform(-0.3, 0.3) + chance.uniform(-0.6, 0.6) * (share - 0.5)
        rows = last * (share + share * (1 - share) * lead)
        if stay is not None:
            rows = np.sort(np.concatenate([rows, np.full(self.ticks(1.2), stay)]))
        flat = np.ascontiguousarray(source, np.float32).reshape(-1, SIZE)
        return _resample(flat, rows, chance.gauss(0, reaches), speed, -1 if stay is None else stay), rows

    def _reshaped(self, take: Take) -> Floats:
        """Drawn towards another take of its class or away from it, and with its moving bones ending up elsewhere."""
        chance, source, roles = self._random, take.sketches, self.roles[take.label]
        moved = source - source[0]
        away = np.minimum(np.sqrt(np.einsum("ijk,ijk->ij", moved, moved)) / APART, 1)[..., None]
        if chance.random() < _BLENDED:
            other = chance.choice(self._by_label[take.label])
            rows = np.interp(self._paths[take], self._paths[other], np.arange(len(other.sketches)))
            source = source + chance.uniform(-0.3, 0.6) * (interpolate(other.sketches, rows) - source)
        wander = self._wander.take(chance.randrange(_WANDER_ROWS) + np.arange(len(source)), axis=0, mode="wrap")
        reshaped: Floats = source + away * (self._shifts[chance.randrange(_STYLES)] + wander)
        if roles.body and chance.random() < _FREE_ARMS:
            gain = 1 if roles.arms and chance.random() < 0.5 else chance.uniform(0, 1.2)
            swing = away.max(axis=1, keepdims=True) * self._swings[chance.randrange(_STYLES)] * chance.random()
            reshaped[:, ARMS] = with_lengths(reshaped[:, ARMS] + (gain - 1) * moved[:, ARMS] + swing, source[:, ARMS])
        for arm, still in ((LEFT, roles.left_arm_still), (RIGHT, roles.right_arm_still)):
            if still and self._habit is not None:
                reshaped[:, arm] += self._habit[arm] - source[0, arm]
        return reshaped


@kernel()
def _resample(flat: Floats, rows: Floats, more_reach: float, speed: float, stay: int) -> Floats:
    """Flat sketches at fractional rows, farther from the first by a share, and with their velocity at this pace."""
    sketches = np.empty((len(rows), SIZE), np.float32)
    for tick, row in enumerate(rows):
        below = int(row)
        above = min(below + 1, len(flat) - 1)
        for i in range(SIZE):
            value = flat[below, i] + (row - below) * (flat[above, i] - flat[below, i])
            sketches[tick, i] = value + (value - flat[0, i]) * more_reach
        for i in range(3 * VELOCITY, SIZE):
            sketches[tick, i] *= 0 if row == stay else speed
    return sketches


@kernel()
def _scale_reach(sketches: Floats, start: Floats, gain: float) -> None:
    """Turn each bone so many times as far from where it started, in place.

    The gain fades as a bone comes to point the opposite way, where nothing says which way round it went.
    """
    for sketch in sketches:
        for row in range(VELOCITY):
            bone, first = sketch[row], start[row]
            length = np.sqrt(bone[0] ** 2 + bone[1] ** 2 + bone[2] ** 2) + 1e-9
            first_length = np.sqrt(first[0] ** 2 + first[1] ** 2 + first[2] ** 2) + 1e-9
            cosine = (bone[0] * first[0] + bone[1] * first[1] + bone[2] * first[2]) / (length * first_length)
            angle = np.arccos(min(max(cosine, -0.9999), 0.9999))
            turned = angle * (1 + (gain - 1) * (1 - (angle / np.pi) ** 2))
            of_first, of_bone = np.sin(angle - turned) / np.sin(angle), np.sin(turned) / np.sin(angle)
            for axis in range(3):
                bone[axis] = of_first * first[axis] * length / first_length + of_bone * bone[axis]
        for axis in range(3):
            sketch[VELOCITY, axis] *= gain


def _two_sided(noise: Floats) -> Floats:
    """From two sets of unit noise, one that is mostly the same on the left as on the right."""
    alike, apart = noise
    mixed: Floats = np.ascontiguousarray(0.6 * (alike + mirrored(alike)) + 0.5 * apart, np.float32)
    return mixed


def _path(sketches: Floats) -> Floats:
    """At each row, the share of the take's movement that is done. It aligns takes whose timing differs."""
    smooth = uniform_filter1d(sketches, 7, axis=0)
    path: Floats = np.r_[0, np.cumsum(distance(smooth[1:], smooth[:-1]) + 0.002)]
    return path / max(path[-1], 1e-9)
