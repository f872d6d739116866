"""A pose as twelve bones and the body's velocity, freed of the person's place, facing and size and the sensor's tilt.

A sketch is 13 × 3, in metres on an adult, with x to the person's right, y up and z behind them. Its bones join only
joints on which trackers agree. Frames come at any rate, and a clock turns them into sketches at RATE.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.skeleton import JOINTS, STANDING

RATE = 15.0

TRUNK, HEAD, SHOULDERS, HIPS, LEFT_ARM, _, RIGHT_ARM, _, LEFT_LEG, _, RIGHT_LEG, _, VELOCITY = range(13)
"""Rows. A limb takes two: its upper bone, then its lower."""
SHAPE = (VELOCITY + 1, 3)
SIZE = SHAPE[0] * 3


def _point(*joints: str) -> Floats:
    return np.isin(JOINTS, joints).astype(np.float32) / len(joints)


def _limb(side: str, root: str, middle: str, *tip: str) -> list[Floats]:
    bend = _point(f"{side}_{middle}")
    return [bend - _point(f"{side}_{root}"), _point(*(f"{side}_{joint}" for joint in tip)) - bend]


_CHEST, _PELVIS = _point("left_shoulder", "right_shoulder"), _point("left_hip", "right_hip")
_WHOLE = np.array(
    [
        _CHEST - _PELVIS,
        _point("head") - _CHEST,
        _point("right_shoulder") - _point("left_shoulder"),
        _point("right_hip") - _point("left_hip"),
        *(bone for side in ("left", "right") for bone in _limb(side, "shoulder", "elbow", "wrist", "hand")),
        *(bone for side in ("left", "right") for bone in _limb(side, "hip", "knee", "ankle")),
        _PELVIS,
    ]
)
_UPPER = np.vstack([_WHOLE[:VELOCITY], _CHEST])
_UPPER[[TRUNK, HIPS, *range(LEFT_LEG, VELOCITY)]] = 0

READINGS = {"whole": _WHOLE, "upper": _UPPER}
"""By the setting `body`, the 13 × 20 matrix from a pose to its bones and its root."""

AT_EASE = _WHOLE @ STANDING
AT_EASE[VELOCITY] = 0
LENGTHS = np.linalg.norm(AT_EASE, axis=1)

_TWINS = np.r_[:LEFT_ARM, 6, 7, 4, 5, 10, 11, 8, 9, VELOCITY]
_FLIP = np.tile(np.array([-1, 1, 1], np.float32), (SHAPE[0], 1))
_FLIP[[SHOULDERS, HIPS]] *= -1  # These run from left to right, so their ends change places too.

# The state's rows: this frame's sketch, the last frame's, slow averages, and scalars.
_LAST, _UP = SHAPE[0], 2 * SHAPE[0]
_ACROSS, _ROOT, _SCALARS = range(_UP + 1, _UP + 4)
_SIZE_SUM, _WEIGHT, _DUE = range(3)
STATE_SIZE = (_SCALARS + 1) * 3

_FACING_S, _UPRIGHT_S, _BUILD_S, _VELOCITY_S = 1.0, 8.0, 4.0, 0.08
_FARTHEST = _OTHER_BODY = 3.0  # In metres, and as a ratio of sizes.


def mirrored(sketches: Floats) -> Floats:
    flipped: Floats = sketches[..., _TWINS, :] * _FLIP
    return flipped


@kernel()
def _length(x: float, y: float, z: float) -> float:
    return float(np.sqrt(x * x + y * y + z * z)) + 1e-12


@kernel()
def _find_up(state: Floats, dt: float) -> None:
    """Learn the vertical from the moments when the body is straight and roughly upright."""
    x = y = z = total = 0.0
    for row in (TRUNK, LEFT_LEG, LEFT_LEG + 1, RIGHT_LEG, RIGHT_LEG + 1):
        share = 1.0 if row == TRUNK else -0.5
        x, y, z = x + share * state[row, 0], y + share * state[row, 1], z + share * state[row, 2]
        total += abs(share) * _length(state[row, 0], state[row, 1], state[row, 2])
    height = _length(x, y, z)
    if y > 0.7 * height:
        rate = min(max((height / total - 0.93) / 0.05, 0.0), 1.0) * dt / _UPRIGHT_S
        for axis, value in enumerate((x, y, z)):
            state[_UP, axis] += rate * (value / height - state[_UP, axis])


@kernel()
def _turn(state: Floats, size: float) -> None:
    """Express the sketch in the person's own axes."""
    ux, uy, uz = float(state[_UP, 0]), state[_UP, 1] + 1e-4, float(state[_UP, 2])
    length = _length(ux, uy, uz)
    ux, uy, uz = ux / length, uy / length, uz / length
    along = state[_ACROSS, 0] * ux + state[_ACROSS, 1] * uy + state[_ACROSS, 2] * uz
    ax, ay, az = state[_ACROSS, 0] - along * ux, state[_ACROSS, 1] - along * uy, state[_ACROSS, 2] - along * uz
    length = _length(ax, ay, az)
    ax, ay, az = ax / length, ay / length, az / length
    bx, by, bz = ay * uz - az * uy, az * ux - ax * uz, ax * uy - ay * ux
    for row in range(_LAST):
        x, y, z = state[row, 0] / size, state[row, 1] / size, state[row, 2] / size
        turned = (x * ax + y * ay + z * az, x * ux + y * uy + z * uz, x * bx + y * by + z * bz)
        for axis in range(3):
            state[row, axis] = min(max(turned[axis], -_FARTHEST), _FARTHEST)


@kernel()
def observe(flat: Floats, pose: Floats, dt: float, reading: Floats) -> int:
    """Sketch a pose into the start of the state `flat`. Returns how many ticks of the clock are now due."""
    state = flat[:STATE_SIZE].reshape(-1, 3)
    length = usual = 0.0
    for row in range(_LAST):
        x = y = z = np.float32(0)
        for joint in range(len(pose)):
            weight = reading[row, joint]
            x, y, z = x + weight * pose[joint, 0], y + weight * pose[joint, 1], z + weight * pose[joint, 2]
        for axis, value in enumerate((x, y, z)):
            state[_LAST + row, axis], state[row, axis] = state[row, axis], value
        if row != VELOCITY and (x != 0 or y != 0):
            length, usual = length + _length(float(x), float(y), float(z)), usual + LENGTHS[row]
    size = length / max(usual, 1e-9)
    if not 1 / _OTHER_BODY < state[_SCALARS, _SIZE_SUM] / (size * state[_SCALARS, _WEIGHT]) < _OTHER_BODY:
        flat[3 * _UP : STATE_SIZE] = 0  # Or one wild frame would outweigh the sound ones for many seconds.
    first = state[_SCALARS, _WEIGHT] == 0
    step = 1 / 30 if first else min(dt, 0.5)
    _find_up(state, step)
    state[_SCALARS, _SIZE_SUM] += step / _BUILD_S * (size - state[_SCALARS, _SIZE_SUM])
    state[_SCALARS, _WEIGHT] += step / _BUILD_S * (1 - state[_SCALARS, _WEIGHT])
    for axis in range(3):
        across = state[SHOULDERS, axis] + state[HIPS, axis]
        state[_ACROSS, axis] += step / _FACING_S * (across - state[_ACROSS, axis])
        root = state[VELOCITY, axis]
        state[VELOCITY, axis] = 0 if first else (root - state[_ROOT, axis]) / (_VELOCITY_S + dt)
        state[_ROOT, axis] = root - state[VELOCITY, axis] * _VELOCITY_S
    _turn(state, max(state[_SCALARS, _SIZE_SUM] / state[_SCALARS, _WEIGHT], 1e-9))
    # A tick that is nearly due is taken now: with a jittery 30 Hz sensor it would otherwise often be a frame late.
    due = state[_SCALARS, _DUE] + (1.0 if first else dt * RATE)
    ticks = int(due + 0.25)
    state[_SCALARS, _DUE] = due - ticks
    return ticks


@kernel()
def at_tick(flat: Floats, dt: float, later_ticks: int, sketch: Floats) -> None:
    """The sketch at a due tick, between the last two frames."""
    ago = (flat[_SCALARS * 3 + _DUE] + later_ticks) / RATE
    back = np.float32(min(max(ago / dt, 0.0), 1.0) if dt > 0 else 0.0)
    for i in range(SIZE):
        sketch[i] = flat[i] + back * (flat[SIZE + i] - flat[i])


def sketch_all(poses: Floats, t: Floats, reading: Floats) -> Floats:
    """The sketch at each frame of a recording."""
    state, sketches = np.zeros(STATE_SIZE, np.float32), np.empty((len(t), SIZE), np.float32)
    now = state[:SIZE]
    for frame, (pose, dt) in enumerate(zip(poses, np.diff(t, prepend=t[0]).tolist(), strict=True)):
        observe(state, pose, dt, reading)
        sketches[frame] = now
    return sketches.reshape(-1, *SHAPE)
