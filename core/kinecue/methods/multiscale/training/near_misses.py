"""Takes changed into something else. Each is alike enough to fire its class, unless the network has learned not to."""

from collections import defaultdict

import numpy as np

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live.sketch import LEFT_ARM, RIGHT_ARM, VELOCITY, mirrored
from kinecue.methods.multiscale.training.everyday import unsettle
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, Footage, Take, distance, glide, with_lengths
from kinecue.methods.multiscale.training.invention import ARMS, LEFT, RIGHT, Inventor
from kinecue.motion import interpolate

_MOVED = 0.12  # A bone whose end goes this far, in metres, takes part in the gesture.
_LARGE = 0.6  # Only a gesture that goes this far has room to differ in its timing alone.
_WAY_BACK = int(0.8 * FOOTAGE_RATE)


def in_passing(take: Floats, rng: np.random.Generator) -> Floats:
    """The take's movement, by someone who is walking, bending or turning meanwhile."""
    changed = take.copy()
    unsettle(changed, rng)
    return changed


def altered(take: Floats, inventor: Inventor, rng: np.random.Generator) -> Floats:
    """The take in the mirror, or with an arm or both doing something else."""
    arm, changed = (LEFT, RIGHT)[rng.integers(2)], take.copy()

    def other() -> Floats:
        movement = inventor.take().sketches if rng.random() < 0.5 else inventor.gesture()
        return interpolate(movement, np.linspace(0, len(movement) - 1, len(take)))

    match rng.integers(6):
        case 0:
            return mirrored(take)
        case 1:
            changed[:, arm] = (mirrored(take) if rng.random() < 0.5 else take[:1])[:, arm]
        case 2:
            part = (arm, ARMS)[rng.integers(2)]
            changed[:, part] = other()[:, part]
        case 3:
            changed += rng.uniform(0.4, 0.7) * (other() - take)
        case _:  # The arms swing elsewhere, the more the farther they are from where they began.
            away = distance(take, take[0])[:, None, None]
            shift = np.zeros_like(take[0])
            shift[RIGHT] = rng.normal(0, 0.16, (2, 3))
            moving = np.linalg.norm(take - take[0], axis=2).max(axis=0)[:, None] > _MOVED
            changed = with_lengths(take + (shift + mirrored(shift)) * moving * away / max(away.max(), 1e-6), take)
    return changed


def diverted(take: Floats, inventor: Inventor, rng: np.random.Generator) -> Floats:
    """Most of the way into the take, and then somewhere else. This teaches the network to wait."""
    away = distance(take, take[0])
    turn = int(np.argmax(away >= rng.uniform(0.5, 0.95) * away.max()))
    here = take[turn]
    keys = [here]
    for _ in range(rng.integers(1, 4)):
        keys.append(with_lengths(here + _shift(here, take[0], 0.16, rng.random() < 0.75, rng), here))
    keys += keys[-2:] if len(keys) > 2 and rng.random() < 0.5 else keys[-1:]
    return np.concatenate([take[:turn], inventor.textured(inventor.through([*keys, take[0]]))])


def bent(take: Floats, rng: np.random.Generator) -> Floats:
    """The take with its raised arms straightened, or bent inwards."""
    away = distance(take, take[0])
    share = (away / max(away.max(), 1e-6))[:, None] ** rng.uniform(1, 3)
    moved = np.linalg.norm(take[away.argmax()] - take[0], axis=1) > _MOVED
    inwards, straighten, changed = rng.normal([-0.7, 0.2, 0], 0.5), rng.random() < 0.5, take.copy()
    for upper, side in ((LEFT_ARM, -1), (RIGHT_ARM, 1)):
        if moved[upper : upper + 2].any():
            forearm = take[:, upper + 1]
            goal = with_lengths(take[:, upper] if straighten else inwards * [side, 1, 1], forearm)
            changed[:, upper + 1] = with_lengths(forearm + share * (goal - forearm), forearm)
    return changed


class Retimer:
    """Holds still where a class keeps moving, and moves to and fro where a class holds still."""

    def __init__(self, footage: Footage, rng: np.random.Generator) -> None:
        self._rng = rng
        habits = defaultdict(list)
        for take in footage.takes:
            habits[take.label].append((take.pause is not None, take.cycle is not None))
        self._habits = {label: np.mean(own, axis=0) for label, own in habits.items()}

    def __call__(self, take: Take) -> Floats | None:
        """None where the class is too small, or its takes do both."""
        rng, sketches, (pausing, cycling) = self._rng, take.sketches, self._habits[take.label]
        away = distance(sketches, sketches[0])
        if away.max() < _LARGE:
            return None
        arrival = int(np.argmax(away >= 0.85 * away.max()))
        if (take.cycle and cycling > 0.6) or pausing < 0.3:
            stop = min(arrival + int(rng.integers(6)), len(sketches) - 1)
            start, middle = sketches[:stop], np.repeat(sketches[stop : stop + 1], rng.integers(15, 45), axis=0)
        elif take.pause is not None and cycling < 0.4:
            here, arrival = sketches[take.pause], min(arrival, take.pause)
            swing = with_lengths(here + _shift(here, sketches[0], 0.05, True, rng), here) - here
            swing *= rng.uniform(0.15, 0.35) / max(float(distance(swing, 0 * swing)), 1e-6)
            middle = np.concatenate(
                [sketches[arrival : take.pause], np.repeat(here[None], rng.integers(30, 70), axis=0)]
            )
            phase = 2 * np.pi * rng.uniform(0.7, 2) * np.arange(len(middle)) / FOOTAGE_RATE
            start, middle = sketches[:arrival], middle + swing * np.sin(phase)[:, None, None]
        else:
            return None
        return np.concatenate([start, middle, glide(middle[-1], sketches[0], _WAY_BACK)])


def _shift(pose: Floats, rest: Floats, metres: float, symmetric: bool, rng: np.random.Generator) -> Floats:
    """A random offset for each bone that has left its rest."""
    shift = rng.normal(0, metres, pose.shape)
    shift[VELOCITY] = 0
    if symmetric:
        shift[LEFT] = mirrored(shift)[LEFT]
    moved: Floats = shift * (np.linalg.norm(pose - rest, axis=1, keepdims=True) > _MOVED)
    return moved
