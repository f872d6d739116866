"""Made-up everyday movement: what people do in a room when they mean nothing by it.

Unlike a gesture, it has no beginning and no end. Each part of the body drifts from pose to pose in its own time.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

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
)
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, rise, with_lengths
from kinecue.motion import interpolate

_GRAVITY = 9.81
_TORSO = [TRUNK, HEAD, SHOULDERS]

# Where the right upper arm and forearm point (right, up, back) in the poses that people wait in.
_WAITING_ARMS = np.array(
    [
        [(0.15, -1, 0), (0.05, -1, -0.15)],  # Hanging.
        [(0.15, -1, 0), (0.05, -1, -0.15)],
        [(0.1, -1, -0.1), (-0.7, -0.7, -0.5)],  # Hands folded in front.
        [(0.2, -1, 0.35), (-0.7, -0.7, 0)],  # Behind the back.
        [(0.7, -0.8, 0.3), (-0.6, -0.7, -0.4)],  # On the hip.
        [(0.3, -1, 0.25), (-0.2, -0.9, -0.5)],  # In a pocket.
        [(0.05, -1, -0.35), (-1, 0.2, -0.3)],  # Crossed.
        [(0.1, -1, -0.1), (-0.4, 0.2, -1)],  # Holding a phone or a cup.
        [(0.05, -0.9, -0.5), (-0.4, 1, -0.1)],  # At the face.
        [(0.6, -0.1, -0.7), (-0.6, 0.7, 0.4)],  # In the hair.
    ]
)


def turned(vectors: Floats, first: int, second: int, angles: Floats) -> Floats:
    """… × 3, turned from one axis towards another by angles that broadcast against …"""
    cosine, sine, result = np.cos(angles), np.sin(angles), vectors.copy()
    result[..., first] = vectors[..., first] * cosine - vectors[..., second] * sine
    result[..., second] = vectors[..., first] * sine + vectors[..., second] * cosine
    return result


def waiting_pose(rest: Floats, rng: np.random.Generator) -> Floats:
    """With the arms where someone might leave them for a while, below the chest."""
    pose = rest[None].copy()
    arm = _WAITING_ARMS[rng.integers(len(_WAITING_ARMS) - 2), None] + rng.normal(0, 0.15, (1, 2, 3))
    _set_arms(pose, arm, arm, "alike", rng)
    held: Floats = pose[0]
    return held


def fidgeting(rest: Floats, rng: np.random.Generator) -> Floats:
    """Someone who waits: they shift their weight, look round, and move their hands between resting places."""
    rows = int(rng.uniform(3, 6) * FOOTAGE_RATE)
    path = np.repeat(rest[None], rows, axis=0)

    def arm() -> Floats:
        keys = _WAITING_ARMS[rng.integers(len(_WAITING_ARMS), size=5)] + rng.normal(0, 0.15, (5, 2, 3))
        keys[0] = rest[RIGHT_ARM : RIGHT_ARM + 2] / 0.27 if rng.random() < 0.6 else keys[0]
        return _through(keys, rows, rng.uniform(0.15, 0.4), rng)

    _set_arms(path, arm(), arm(), rng.choice(["alike", "apart", "one"]), rng)
    _stand(path, rng.uniform(0.1, 0.5), rng)
    return path


def bustling(rest: Floats, rng: np.random.Generator) -> Floats:
    """Someone who is busy: reaching, bending, stepping, walking, turning or dancing, and several of those at once."""
    rows = int(rng.uniform(2, 5) * FOOTAGE_RATE)
    path = np.repeat(rest[None], rows, axis=0)
    ease_s = rng.uniform(0.08, 0.3)

    def arm() -> Floats:
        count = int(rows / FOOTAGE_RATE / ease_s / 4) + 2
        upper = rng.normal([0.4, -0.5, -0.3], [0.4, 0.6, 0.4], (count, 3))
        lower = rng.uniform(0, 1.2, (count, 1)) * upper + rng.normal([-0.15, 0.15, -0.4], 0.45, (count, 3))
        return _through(np.stack([upper, lower], axis=1), rows, ease_s, rng)

    if rng.random() < 0.85:
        _set_arms(path, arm(), arm(), rng.choice(["alike", "apart", "apart", "one"]), rng)
    unsettle(path, rng)
    return path


def walking(rest: Floats, take: Floats, rng: np.random.Generator) -> Floats:
    """Someone who crosses the room, with their arms swinging or carrying something."""
    rows = int(rng.uniform(2, 5) * FOOTAGE_RATE)
    path = np.repeat(rest[None], rows, axis=0)
    swing = _stride(path, rng)
    if rng.random() < 0.4:
        load = rng.normal([(0.1, -1, -0.3), (-0.2, 0, -1)], 0.25)[None]
        _set_arms(path, load, load, "alike", rng)
    else:
        for row, side in ((LEFT_ARM, -1), (RIGHT_ARM, 1)):
            path[:, row : row + 2] = turned(
                path[:, row : row + 2], 1, 2, side * swing[:, None] * np.array([0.25, 0.45])
            )
    if rng.random() < 0.5:  # Legs hide each other from a sensor at the side, and then seem to do anything.
        legs = path[:, LEFT_LEG:VELOCITY]
        legs += interpolate(take - take[0], np.linspace(0, len(take) - 1, rows))[:, LEFT_LEG:VELOCITY]
        legs += uniform_filter1d(rng.normal(0, 0.2, legs.shape), 8, axis=0)
    return turned(path, 0, 2, 0.5 * drift(rows, 1, 1.0, rng))


def jumping(rest: Floats, rng: np.random.Generator) -> Floats:
    """Someone who jumps once or a few times, on the spot or forwards. Each jump has a crouch before and after it."""
    depth, flight_s = rng.uniform(0.5, 1.4), rng.uniform(0.25, 0.55)
    tuck = rng.uniform(0, 1.2) * (rng.random() < 0.3)
    # Seconds to each key, and there the thighs' angle.
    keys = [(0.0, 0.0), (0.2, 0.0), (rng.uniform(0.25, 0.5), depth)]
    for _ in range(rng.integers(1, 4)):
        keys += [(rng.uniform(0.15, 0.25), 0.0), (flight_s / 2, tuck), (flight_s / 2, 0.1)]
        keys.append((rng.uniform(0.12, 0.3), depth * rng.uniform(0.6, 1.2)))
    keys.append((rng.uniform(0.3, 0.7), 0.0))
    t, (crouch,) = _eased(keys)
    path = np.repeat(rest[None], len(t), axis=0)
    path[:, _TORSO] = turned(path[:, _TORSO], 2, 1, rng.uniform(0.1, 0.8) * crouch[:, None])
    path[:, LEFT_LEG:VELOCITY] = turned(path[:, LEFT_LEG:VELOCITY], 1, 2, crouch[:, None] * [1, -0.6, 1, -0.6])
    swing = rng.uniform(-0.7, 0.6) * crouch
    path[:, VELOCITY, 1] = rise(path)
    forwards, lift = rng.uniform(0, 2) * (rng.random() < 0.4), rng.uniform(0, 2)
    for take_off in np.cumsum([seconds for seconds, _ in keys])[3:-1:4]:
        flying = (t >= take_off) & (t < take_off + flight_s)
        path[flying, VELOCITY, 1] = _GRAVITY * (take_off + flight_s / 2 - t[flying])
        path[flying, VELOCITY, 2] = -forwards
        swing += lift * np.exp(-(((t - take_off - 0.1) / 0.2) ** 2))
    arms = swing[:, None] + crouch[:, None] * [0, 0.4, 0, 0.4]
    path[:, LEFT_ARM:LEFT_LEG] = turned(path[:, LEFT_ARM:LEFT_LEG], 1, 2, arms)
    return path


def sitting(rest: Floats, rng: np.random.Generator) -> Floats:
    """Someone who sits down, stays a while and stands up, or only one of those.

    Unlike in a squat, the shins stay nearly upright, so the hips go back. The trunk leans only on the way.
    """
    lean, seated = rng.uniform(0.25, 0.9), rng.uniform(0.8, 1.6)
    # Seconds to each key, and there the angles of the trunk and of the thighs.
    keys = [(0.0, 0.0, 0.0), (0.2, 0.0, 0.0), (rng.uniform(0.4, 0.9), lean, rng.uniform(0.15, 0.6) * seated)]
    keys += [(rng.uniform(0.25, 0.6), 0.7 * lean, seated), (rng.uniform(0.3, 0.7), rng.uniform(-0.3, 0.3), seated)]
    keys += [(rng.uniform(0.2, 1.2), rng.uniform(-0.3, 0.3), seated), (rng.uniform(0.3, 0.7), lean, seated)]
    keys += [(rng.uniform(0.25, 0.5), lean, rng.uniform(0.2, 0.6) * seated), (rng.uniform(0.4, 0.7), 0.0, 0.0)]
    t, (bend, thigh) = _eased(keys)
    shin = rng.uniform(-0.25, 0.15) * thigh - rng.uniform(0, 0.2) * bend
    path = np.repeat(rest[None], len(t), axis=0)
    path[:, _TORSO] = turned(path[:, _TORSO], 2, 1, bend[:, None])
    path[:, LEFT_LEG:VELOCITY] = turned(path[:, LEFT_LEG:VELOCITY], 1, 2, np.column_stack([thigh, shin] * 2))
    arms = np.outer(bend, np.tile(rng.uniform(-0.4, 0.5, 2), 2)) + np.outer(thigh, [0, 1, 0, 1]) * rng.uniform(0, 0.7)
    path[:, LEFT_ARM:LEFT_LEG] = turned(path[:, LEFT_ARM:LEFT_LEG], 1, 2, arms)
    path[:, VELOCITY] = -np.gradient(path[:, LEFT_LEG:VELOCITY].sum(axis=1) / 2, axis=0) * FOOTAGE_RATE
    if rng.random() < 0.5:
        _stand(path, rng.uniform(0.1, 0.7), rng)
    middle = len(t) // 2
    return (path, path[:middle], path[middle:])[rng.integers(3)]


def unsettle(path: Floats, rng: np.random.Generator) -> None:
    """Put the legs and the trunk of a movement to some other use, in place."""
    if rng.random() < 0.45:
        _stride(path, rng)
        _stand(path, rng.uniform(0.2, 1), rng)
    else:
        _stand(path, rng.uniform(0.7, 2), rng)


def drift(rows: int, columns: int, seconds: float, rng: np.random.Generator) -> Floats:
    """Smooth noise of unit deviation, rows × columns, that changes within about so many seconds."""
    width = seconds * FOOTAGE_RATE
    knots = rng.standard_normal((int(rows / width) + 3, columns))
    places = np.arange(rows) / width + rng.random()
    below = places.astype(int)
    share = (places - below)[:, None]
    noise: Floats = knots[below] + share * share * (3 - 2 * share) * (knots[below + 1] - knots[below])
    return 1.15 * noise


def _eased(keys: Sequence[tuple[float, ...]]) -> tuple[Floats, Floats]:
    """Each key is the seconds since the last, and some angles. Returns the rows' times, and each angle's curve."""
    seconds, *angles = np.array(keys).T
    times = seconds.cumsum()
    t = np.arange(0, times[-1] + 0.2, 1 / FOOTAGE_RATE)
    return t, gaussian_filter1d([np.interp(t, times, each) for each in angles], 1.5, mode="nearest")


def _through(keys: Floats, rows: int, ease_s: float, rng: np.random.Generator) -> Floats:
    """Stay at each key for a random time, and ease from one to the next."""
    steps = keys[np.sort(rng.uniform(0, rows, len(keys) - 1)).searchsorted(np.arange(rows))]
    eased: Floats = gaussian_filter1d(steps, ease_s * FOOTAGE_RATE, axis=0, mode="nearest", truncate=2.5)
    return eased


def _set_arms(path: Floats, first: Floats, second: Floats, how: str, rng: np.random.Generator) -> None:
    """Point the arms along directions that are given for a right arm."""
    sides = [(RIGHT_ARM, 1), (LEFT_ARM, -1)][:: rng.choice([1, -1])]
    arms = {"alike": [first, first + 0.2 * (second - first)], "apart": [first, second], "one": [first]}[how]
    for (row, side), directions in zip(sides, arms, strict=False):
        path[:, row : row + 2] = with_lengths(directions * [side, 1, 1], path[:1, row : row + 2])


def _stand(path: Floats, vigour: float, rng: np.random.Generator) -> None:
    """Add bends of the trunk, steps, crouches and turns. At a vigour of 1 they are those of someone who tidies up."""
    rows = len(path)
    noise = vigour * drift(rows, 16, rng.uniform(0.4, 1.2), rng).T
    bend, sway, twist, nod, crouch, turn, sideways, forwards, *legs = noise
    bend = 0.1 * bend + (rng.random() < 0.4) * 0.45 * bend.clip(0)
    crouch = ((rng.random() < 0.35) * 0.5 * (crouch + vigour * rng.random()).clip(0)).clip(0, 1.6)
    path[:, HEAD] = turned(path[:, HEAD], 2, 1, 0.2 * nod)
    path[:, _TORSO] = turned(path[:, _TORSO], 2, 1, (bend + 0.3 * crouch).clip(-0.4, 1.7)[:, None])
    path[:, _TORSO] = turned(path[:, _TORSO], 0, 1, 0.12 * sway[:, None])
    upper = [*_TORSO, *range(LEFT_ARM, LEFT_LEG)]
    path[:, upper] = turned(path[:, upper], 0, 2, 0.2 * twist[:, None])
    for row, (swing, knee, spread, _) in ((LEFT_LEG, legs[:4]), (RIGHT_LEG, legs[4:])):
        thigh = crouch + 0.15 * swing + 0.2 * swing.clip(0)
        path[:, row] = turned(path[:, row], 1, 2, thigh)
        path[:, row + 1] = turned(path[:, row + 1], 1, 2, thigh - 1.6 * crouch - 0.35 * np.abs(knee))
        path[:, row : row + 2] = turned(path[:, row : row + 2], 0, 1, 0.1 * spread[:, None])
    path[:, :VELOCITY] = turned(path[:, :VELOCITY], 0, 2, 0.3 * turn[:, None])
    path[:, VELOCITY] += np.column_stack([0.2 * sideways, rise(path), 0.2 * forwards])


def _stride(path: Floats, rng: np.random.Generator) -> Floats:
    """Add a walk or a run, in any direction. Returns how far the left leg is ahead, from about -1 to 1."""
    t = np.arange(len(path)) / FOOTAGE_RATE
    vigour = rng.uniform(0.4, 1.6)
    cycle = 2 * np.pi * rng.uniform(0.6, 0.9 + 0.4 * vigour) * t + rng.uniform(0, 2 * np.pi)
    for row, phase in ((LEFT_LEG, cycle), (RIGHT_LEG, cycle + np.pi)):
        thigh = vigour * (0.1 + 0.4 * np.sin(phase))
        path[:, row] = turned(path[:, row], 1, 2, thigh)
        path[:, row + 1] = turned(path[:, row + 1], 1, 2, thigh - vigour * (0.2 + 0.7 * np.cos(phase + 0.5).clip(0)))
    heading = rng.normal(0, 1.0)
    path[:, VELOCITY] += rng.uniform(0.3, 1.3) * vigour * np.array([np.sin(heading), 0, -np.cos(heading)])
    swing: Floats = vigour * np.sin(cycle)
    return swing
