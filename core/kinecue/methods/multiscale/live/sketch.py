"""A pose as twelve bones and the body's velocity, freed of the person's place, facing and size and the sensor's tilt.

A sketch is 13 × 3, in metres on an adult, with x to the person's right, y up and z behind them. Its bones join only
joints on which trackers agree. A noisy tracker is smoothed as much as it needs, and a bone that is out of view comes to
rest. Frames come at any rate, and a clock turns them into sketches at RATE.
"""

import numpy as np

from kinecue.arrays import Floats, Integers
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


def _bits(*joints: str) -> int:
    return sum(1 << JOINTS.index(joint) for joint in joints)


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

# A bone is out of view when all of these joints are. Tracking can place an elbow from its wrist.
_HIDDEN_WITH = np.array(
    [
        _bits("left_hip", "right_hip"),
        _bits("head"),
        _bits("left_shoulder", "right_shoulder"),
        _bits("left_hip", "right_hip"),
        *(
            _bits(*joints)
            for side in ("left", "right")
            for joints in ((f"{side}_elbow", f"{side}_wrist"), (f"{side}_wrist", f"{side}_hand"))
        ),
        *(_bits(f"{side}_{joint}") for side in ("left", "right") for joint in ("knee", "ankle")),
    ]
)

AT_EASE = _WHOLE @ STANDING
AT_EASE[VELOCITY] = 0
LENGTHS = np.linalg.norm(AT_EASE, axis=1)

_TWINS = np.r_[:LEFT_ARM, 6, 7, 4, 5, 10, 11, 8, 9, VELOCITY]
_FLIP = np.tile(np.array([-1, 1, 1], np.float32), (SHAPE[0], 1))
_FLIP[[SHOULDERS, HIPS]] *= -1  # These run from left to right, so their ends change places too.

# The state's rows: this frame's sketch, the last frame's, the smoothed bones on the sensor's axes, how long each bone
# has been out of view, slow averages, the shoulders of the last two frames, and scalars.
_LAST, _SMOOTH, _HIDDEN_S = SHAPE[0], 2 * SHAPE[0], 3 * SHAPE[0]
_UP = _HIDDEN_S + VELOCITY // 3
_ACROSS, _ROOT, _NOISE, _SHOULDERS_BEFORE, _SHOULDERS_EARLIER, _SCALARS, _MORE_SCALARS = range(_UP + 1, _UP + 8)
_SIZE_SUM, _WEIGHT, _DUE = range(3)
_FRAMES = 0
STATE_SIZE = (_MORE_SCALARS + 1) * 3

LAGS_S = _FACING_S, _UPRIGHT_S, _BUILD_S, _VELOCITY_S = 1.0, 8.0, 4.0, 0.08
_NOISE_S = 2.0
_FARTHEST = _OTHER_BODY = 3.0  # In metres, and as a ratio of sizes.
_BLINK_S, _RELAXING_S = 0.1, 0.25  # An unseen bone stays for the first, and comes to rest over the second.
_NEVER_SEEN_S = 10.0


def mirrored(sketches: Floats) -> Floats:
    flipped: Floats = sketches[..., _TWINS, :] * _FLIP
    return flipped


def set_averages(flat: Floats, up: Floats, across: Floats, root: Floats, scalars: Floats) -> None:
    flat[:STATE_SIZE].reshape(-1, 3)[[_UP, _ACROSS, _ROOT, _SCALARS]] = up, across, root, scalars


@kernel()
def _length(x: float, y: float, z: float) -> float:
    return float(np.sqrt(x * x + y * y + z * z)) + 1e-12


@kernel()
def hidden_bones(flat: Floats) -> int:
    """The rows that are out of view, as bits."""
    bits = 0
    for row in range(VELOCITY):
        bits |= int(flat[3 * _HIDDEN_S + row] > _BLINK_S) << row
    return bits


@kernel()
def _smooth(state: Floats, dt: float, size: float) -> None:
    """Low-pass the bones along each of the sensor's axes, by as much as the tracker's jitter there calls for.

    The shoulders are rigid and turn slowly, so their second difference is nearly all jitter: for white noise of
    deviation σ on each joint, its mean magnitude is 2.76 σ. A Kinect's 3 mm gets no smoothing, 15 mm gets 0.04 s, and
    45 mm gets 0.1 s.
    """
    frames = state[_MORE_SCALARS, _FRAMES]
    state[_MORE_SCALARS, _FRAMES] = min(frames + 1, 1e4)
    for axis in range(3):
        now, before = state[SHOULDERS, axis], state[_SHOULDERS_BEFORE, axis]
        if frames >= 2:
            noise = state[_NOISE, axis]
            jitter = abs(now - 2 * before + state[_SHOULDERS_EARLIER, axis]) / (2.76 * size)
            # One glitch counts for little.
            state[_NOISE, axis] += max(min(dt / _NOISE_S, 1), 1 / frames) * (min(jitter, 3 * noise + 0.01) - noise)
        state[_SHOULDERS_EARLIER, axis], state[_SHOULDERS_BEFORE, axis] = before, now
        lag_s = 0.7 * np.sqrt(state[_NOISE, axis]) - 0.045
        kept = np.float32(lag_s / (lag_s + dt) if lag_s > 0 else 0)
        for row in range(_LAST):
            state[row, axis] += kept * (state[_SMOOTH + row, axis] - state[row, axis])
            state[_SMOOTH + row, axis] = state[row, axis]


@kernel()
def _find_up(state: Floats, dt: float, legs_seen: bool) -> None:
    """Learn the vertical from the moments when the body is straight and roughly upright.

    The trunk has a say only while it lines up with the legs, or a lean that is held would become the vertical. Legs
    that are out of view are taken to stand on the vertical as it was known so far.
    """
    x = y = z = total = 0.0
    for row in range(LEFT_LEG, VELOCITY):
        x, y, z = x - state[row, 0] / 2, y - state[row, 1] / 2, z - state[row, 2] / 2
        total += _length(state[row, 0], state[row, 1], state[row, 2]) / 2
    trunk = _length(state[TRUNK, 0], state[TRUNK, 1], state[TRUNK, 2])
    if not legs_seen:
        known = _UP if state[_UP, 1] else TRUNK
        x, y, z = float(state[known, 0]), float(state[known, 1]), float(state[known, 2])
        total = _length(x, y, z)
    legs = _length(x, y, z)
    cosine = (x * state[TRUNK, 0] + y * state[TRUNK, 1] + z * state[TRUNK, 2]) / (legs * trunk)
    say = min(max((cosine - 0.975) / 0.015, 0.0), 1.0)  # All of it within 8°, and none beyond 13°.
    if legs_seen:
        x, y, z = x + say * state[TRUNK, 0], y + say * state[TRUNK, 1], z + say * state[TRUNK, 2]
    else:
        x, y, z = float(state[TRUNK, 0]), float(state[TRUNK, 1]), float(state[TRUNK, 2])
    height = _length(x, y, z)
    if y > 0.7 * height:
        straight = min(max((legs / total - 0.93) / 0.05, 0.0), 1.0) * max(say, 0.02)
        for axis, value in enumerate((x, y, z)):
            state[_UP, axis] += straight * dt / _UPRIGHT_S * (value / height - state[_UP, axis])


@kernel()
def _find_facing(state: Floats, dt: float, hips_seen: bool) -> None:
    across = state[_ACROSS]
    x = state[SHOULDERS, 0] + hips_seen * state[HIPS, 0]
    y = state[SHOULDERS, 1] + hips_seen * state[HIPS, 1]
    z = state[SHOULDERS, 2] + hips_seen * state[HIPS, 2]
    if (x * across[0] + z * across[2]) < -0.8 * _length(x, 0.0, z) * _length(across[0], 0.0, across[2]) and z != 0:
        across[0], across[2] = -across[0], -across[2]  # No turn is this quick: tracking has given in to a flip.
    for axis, value in enumerate((x, y, z)):
        across[axis] += dt / _FACING_S * (value - across[axis])


@kernel()
def _turn(state: Floats, size: float) -> None:
    """Express the sketch in the person's own axes."""
    ux, uy, uz = float(state[_UP, 0]), state[_UP, 1] + 1e-5, float(state[_UP, 2])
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
def _relax(state: Floats, hidden_s: Floats, depth: bool) -> None:
    """Bring the bones that are out of view to rest. An arm that left the picture above its shoulder stays up."""
    for row in range(VELOCITY - 1, -1, -1):  # A forearm before its upper arm, whose place it asks for.
        share = min((hidden_s[row] - _BLINK_S) / _RELAXING_S, 1.0)
        upper = row - row % 2
        raised = LEFT_ARM <= row < LEFT_LEG and state[upper, 1] + state[upper + 1, 1] > 0
        if share > 0 and not raised and (state[row, 0] != 0 or state[row, 1] != 0):
            for axis in range(2 + depth):
                state[row, axis] += share * (AT_EASE[row, axis] - state[row, axis])


@kernel()
def observe(flat: Floats, pose: Floats, unseen: int, dt: float, reading: Floats) -> int:
    """Sketch a pose into the start of the state `flat`. Returns how many ticks of the clock are now due."""
    state, hidden_s = flat[:STATE_SIZE].reshape(-1, 3), flat[3 * _HIDDEN_S :]
    length = usual = 0.0
    for row in range(_LAST):
        x = y = z = np.float32(0)
        for joint in range(len(pose)):
            weight = reading[row, joint]
            x, y, z = x + weight * pose[joint, 0], y + weight * pose[joint, 1], z + weight * pose[joint, 2]
        for axis, value in enumerate((x, y, z)):
            state[_LAST + row, axis], state[row, axis] = state[row, axis], value
        if row == VELOCITY:
            continue
        if unseen & _HIDDEN_WITH[row] == _HIDDEN_WITH[row]:
            hidden_s[row] = hidden_s[row] + dt + 1e-6 if state[_SCALARS, _WEIGHT] else _NEVER_SEEN_S
        else:
            hidden_s[row] = 0
            if x != 0 or y != 0:
                length, usual = length + _length(float(x), float(y), float(z)), usual + LENGTHS[row]
    size = max(length / max(usual, 1e-9), 1e-9)
    if not 1 / _OTHER_BODY < state[_SCALARS, _SIZE_SUM] / (size * state[_SCALARS, _WEIGHT]) < _OTHER_BODY:
        flat[3 * _UP : STATE_SIZE] = 0  # Or one wild frame would outweigh the sound ones for many seconds.
    first = state[_SCALARS, _WEIGHT] == 0
    step = 1 / 30 if first else min(dt, 0.5)
    _smooth(state, step, size)
    if hidden_s[TRUNK] == 0:
        _find_up(state, step, hidden_s[LEFT_LEG + 1] + hidden_s[RIGHT_LEG + 1] == 0)
    state[_SCALARS, _SIZE_SUM] += step / _BUILD_S * (size - state[_SCALARS, _SIZE_SUM])
    state[_SCALARS, _WEIGHT] += step / _BUILD_S * (1 - state[_SCALARS, _WEIGHT])
    _find_facing(state, step, hidden_s[HIPS] == 0)
    for axis in range(3):
        root = state[VELOCITY, axis]
        state[VELOCITY, axis] = 0 if first else (root - state[_ROOT, axis]) / (_VELOCITY_S + dt)
        state[_ROOT, axis] = root - state[VELOCITY, axis] * _VELOCITY_S
    _turn(state, max(state[_SCALARS, _SIZE_SUM] / state[_SCALARS, _WEIGHT], 1e-9))
    if unseen:
        _relax(state, hidden_s, pose[0, 2] != 0 or pose[3, 2] != 0)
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


@kernel()
def sketch_all(poses: Floats, unseen: Integers, t: Floats, reading: Floats) -> Floats:
    """The sketch at each frame of a recording."""
    state, sketches = np.zeros(STATE_SIZE, np.float32), np.empty((len(t), SIZE), np.float32)
    for frame in range(len(t)):
        observe(state, poses[frame], unseen[frame], t[frame] - t[max(frame - 1, 0)], reading)
        for i in range(SIZE):
            sketches[frame, i] = state[i]
    return sketches.reshape(-1, SHAPE[0], 3)
