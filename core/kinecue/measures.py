"""Numbers to steer by, from a pose alone: lean and crouch, where the hands are, and the angles of the limbs."""

import math
from typing import Any

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.messages import ANGLES, Measures
from kinecue.skeleton import LEFT_HIP, LEFT_SHOULDER, RIGHT_HIP, RIGHT_SHOULDER

# The values: the two leans, the crouch, each hand's place, then the angles in the order of ANGLES.
_SIDE, _FORWARD, _CROUCH, _HANDS = range(4)
_ANGLES = _HANDS + 6
_VALUES = _ANGLES + len(ANGLES)
# The state: the smoothed values, their speeds, the vertical, and the longest that the legs have looked.
_SPEEDS, _UP = _VALUES, 2 * _VALUES
_LONGEST_LEGS = _UP + 3
STATE_SIZE = _LONGEST_LEGS + 1
# Messages give degrees to a tenth, and shares and metres to a thousandth.
_STEPS_PER_UNIT = np.r_[10, 10, np.full(_ANGLES - _CROUCH, 1000), np.full(len(ANGLES), 10)]

_MIDDLE, _TIP = 1, 2  # A limb's elbow or knee, and its wrist or ankle, counted from its root.
_UPRIGHT_S = 8.0
_STRAIGHT = 0.985  # A leg that spans this share of its length is bent by under 20°.

# The 1€ filter (Casiez, Roussel and Vogel 2012): the cut-off rises with the speed, so rest is steady and movement
# prompt.
_LOWEST_HZ, _SPEED_HZ = 1.0, 1.5
_HZ_PER_SPEED = np.r_[0.1, 0.1, 15, np.full(6, 15.0), np.full(len(ANGLES), 0.1)]  # Per degree, share or metre a second.


def start() -> Floats:
    state = np.zeros(STATE_SIZE)
    state[:_VALUES] = np.nan
    return state


def message(state: Floats, session: str, body: str, seq: int, t: float) -> Measures:
    rounded = np.rint(state[:_VALUES] * _STEPS_PER_UNIT) / _STEPS_PER_UNIT + 0.0  # The sum turns -0.0 into 0.0.
    values: list[Any] = [None if math.isnan(value) else value for value in rounded.tolist()]
    left, right = (None if values[x] is None else tuple(values[x : x + 3]) for x in (_HANDS, _HANDS + 3))
    angles = dict(zip(ANGLES, values[_ANGLES:], strict=True))
    return Measures(session, body, seq, t, values[_SIDE], values[_FORWARD], values[_CROUCH], left, right, angles)


@kernel()
def _dot(first: Floats, second: Floats) -> float:
    return float(first[0] * second[0] + first[1] * second[1] + first[2] * second[2])


@kernel()
def _unit(vector: Floats) -> Floats:
    unit: Floats = vector / np.sqrt(_dot(vector, vector))
    return unit


@kernel()
def _angle(first: Floats, second: Floats) -> float:
    cosine = _dot(_unit(first), _unit(second))
    return np.nan if np.isnan(cosine) else float(np.degrees(np.arccos(min(max(cosine, -1.0), 1.0))))


@kernel()
def _find_up(state: Floats, joints: Floats, dt: float) -> tuple[Floats, float]:
    """The vertical, learned from straight legs so that a tilted sensor is no lean, and the legs' length."""
    up, standing = state[_UP:_LONGEST_LEGS], np.zeros(3)
    length = 0.0
    for hip in (LEFT_HIP, RIGHT_HIP):
        thigh, shin = joints[hip] - joints[hip + _MIDDLE], joints[hip + _MIDDLE] - joints[hip + _TIP]
        standing += (thigh + shin) / 2
        length += (np.sqrt(_dot(thigh, thigh)) + np.sqrt(_dot(shin, shin))) / 2
    if np.sqrt(_dot(standing, standing)) > _STRAIGHT * length and standing[1] > 0.8 * length:
        up += min(max(dt, 1 / 30) / _UPRIGHT_S, 1.0) * (_unit(standing) - up)
    return _unit(up + np.array([0.0, 1e-9, 0.0])), length


@kernel()
def _measure(state: Floats, joints: Floats, dt: float, depth: bool) -> Floats:
    """From joints that are NaN where unseen, so that all that depends on them is NaN too."""
    values = np.full(_VALUES, np.nan)
    chest, pelvis = (joints[LEFT_SHOULDER] + joints[RIGHT_SHOULDER]) / 2, (joints[LEFT_HIP] + joints[RIGHT_HIP]) / 2
    trunk, shoulders, hips = (
        chest - pelvis,
        joints[RIGHT_SHOULDER] - joints[LEFT_SHOULDER],
        joints[RIGHT_HIP] - joints[LEFT_HIP],
    )
    up, legs = _find_up(state, joints, dt)
    across = shoulders if np.isnan(hips[0]) else shoulders + hips
    right = _unit(across - _dot(across, up) * up)
    ahead = np.cross(up, right)
    values[_SIDE] = (
        np.degrees(np.arcsin(min(max(_dot(_unit(trunk), right), -1.0), 1.0))) if not np.isnan(trunk[0]) else np.nan
    )
    if depth:
        values[_FORWARD] = np.degrees(np.arctan2(_dot(trunk, ahead), _dot(trunk, up)))
    if not np.isnan(legs):
        height = max(_dot(pelvis - joints[LEFT_HIP + _TIP], up), _dot(pelvis - joints[RIGHT_HIP + _TIP], up))
        if not depth:  # Bent legs look shorter in a flat picture, but the shoulders keep their width.
            width = np.sqrt(_dot(shoulders, shoulders))
            state[_LONGEST_LEGS] = max(legs / width, state[_LONGEST_LEGS] * (1 - min(dt / _UPRIGHT_S, 1.0) / 10))
            legs = state[_LONGEST_LEGS] * width
        values[_CROUCH] = min(max(1 - height / legs, 0.0), 1.0)
    for side, (shoulder, hip) in enumerate(((LEFT_SHOULDER, LEFT_HIP), (RIGHT_SHOULDER, RIGHT_HIP))):
        upper, forearm = (
            joints[shoulder + _MIDDLE] - joints[shoulder],
            joints[shoulder + _TIP] - joints[shoulder + _MIDDLE],
        )
        thigh, shin = joints[hip + _MIDDLE] - joints[hip], joints[hip + _TIP] - joints[hip + _MIDDLE]
        hand = joints[shoulder + _TIP] - chest
        for axis, direction in enumerate((right, up, ahead)):
            values[_HANDS + 3 * side + axis] = _dot(hand, direction) if depth or axis < 2 else np.nan
        if depth:
            for row, (first, second) in enumerate(((upper, forearm), (upper, -trunk), (thigh, -trunk), (thigh, shin))):
                values[_ANGLES + 2 * row + side] = _angle(first, second)
    return values


@kernel("void(f8[::1], f4[:, ::1], i8, f8, f8, b1)")
def update(state: Floats, pose: Floats, unseen: int, size: float, dt: float, depth: bool) -> None:
    """Take a pose of a body of this size against an adult's, `dt` seconds after the last."""
    joints = pose / size
    for joint in range(len(joints)):
        if (unseen >> joint) & 1:
            joints[joint] = np.nan
    values = _measure(state, joints, dt, depth)
    for i in range(_VALUES):
        if np.isnan(values[i] + state[i]):
            state[i], state[_SPEEDS + i] = values[i], 0
        elif dt > 0:
            state[_SPEEDS + i] += (
                ((values[i] - state[i]) / dt - state[_SPEEDS + i]) * dt / (dt + 1 / (2 * np.pi * _SPEED_HZ))
            )
            cutoff_hz = _LOWEST_HZ + _HZ_PER_SPEED[i] * abs(state[_SPEEDS + i])
            state[i] += (values[i] - state[i]) * dt / (dt + 1 / (2 * np.pi * cutoff_hz))
