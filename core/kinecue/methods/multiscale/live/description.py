"""A tick as it is compared with the takes: where nine landmarks are and how they move. The last seconds are kept."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.sketch import LEFT_ARM, LEFT_LEG, LENGTHS, RATE, RIGHT_LEG, TRUNK, VELOCITY

CHEST, ELBOWS, KNEES, HANDS, FEET = 0, 1, 3, 5, 7
"""The landmarks, each from the root of its limb. Of a pair, the left comes first."""
PLACES = 27
"""A description begins with the landmarks' places. Then come the body's velocity, and the changes of CHANGING."""
CHANGING = np.array([ELBOWS, ELBOWS + 1, HANDS, HANDS + 1, FEET, FEET + 1])
CHANGES = PLACES + 3
FEATURES = CHANGES + 3 * len(CHANGING)

RATES = _SMOOTHING, _ARMS_LAG, _FEET_LAG = 0.6, 0.35, 0.07
"""Per tick: of the mean that steadies the places, and of the slower means against which their changes are taken. The
feet's is so slow that it tells whether they have stayed where they were, however the person stands or sits."""
VELOCITY_SCALE = 0.3
RECALLED_TICKS = 48

_PER_METRE = 100  # Recalled descriptions are bytes, in centimetres.
_FEET_CHANGES = FEATURES - 6

# The row of the sketch whose being out of view blinds each feature. Arms that are out of view are taken to hang.
_SOURCES = np.full(FEATURES, VELOCITY)
_SOURCES[:3] = TRUNK
_SOURCES[3 * KNEES : 3 * HANDS] = np.repeat([LEFT_LEG, RIGHT_LEG], 3)
_SOURCES[3 * FEET : PLACES] = _SOURCES[_FEET_CHANGES:] = np.repeat([LEFT_LEG + 1, RIGHT_LEG + 1], 3)

# The state: this tick's description, the lagging means, two counters, and a ring of earlier descriptions.
_LAGGING = FEATURES
_TICKS = _LAGGING + 3 * len(CHANGING)
_NEWEST, _RECALLED = _TICKS + 1, _TICKS + 2
STATE_SIZE = _RECALLED + RECALLED_TICKS * FEATURES // 4


@kernel()
def _bone(sketch: Floats, row: int) -> tuple[float, float, float]:
    """At an adult's length, so that builds do not differ. In a flat picture, the length is all that shows depth."""
    x, y, z = sketch[3 * row], sketch[3 * row + 1], sketch[3 * row + 2]
    scale = LENGTHS[row] / np.sqrt(x * x + y * y + z * z + np.float32(1e-6)) if z != 0 else np.float32(1)
    return x * scale, y * scale, z * scale


@kernel()
def describe(state: Floats, sketch: Floats) -> None:
    """Take one tick's flat sketch. Its description is then at the start of the state."""
    first = state[_TICKS] == 0
    rate = np.float32(1 if first else _SMOOTHING)
    trunk = _bone(sketch, TRUNK)
    for axis in range(3):
        state[axis] += rate * (trunk[axis] - state[axis])
        state[PLACES + axis] += rate * (VELOCITY_SCALE * sketch[3 * VELOCITY + axis] - state[PLACES + axis])
    for limb in range(4):
        upper, lower = _bone(sketch, LEFT_ARM + 2 * limb), _bone(sketch, LEFT_ARM + 2 * limb + 1)
        for axis in range(3):
            middle, tip = 3 * (ELBOWS + limb) + axis, 3 * (HANDS + limb) + axis
            state[middle] += rate * (upper[axis] - state[middle])
            state[tip] += rate * (upper[axis] + lower[axis] - state[tip])
    for i in range(len(CHANGING)):
        rate = np.float32(1 if first else _ARMS_LAG if CHANGING[i] < FEET else _FEET_LAG)
        for axis in range(3):
            place, slot = state[3 * CHANGING[i] + axis], 3 * i + axis
            state[_LAGGING + slot] += rate * (place - state[_LAGGING + slot])
            state[CHANGES + slot] = place - state[_LAGGING + slot]
    state[_TICKS] = min(state[_TICKS] + 1, RECALLED_TICKS)
    state[_NEWEST] = (state[_NEWEST] + 1) % RECALLED_TICKS
    recalled = state[_RECALLED:STATE_SIZE].view(np.int8)[int(state[_NEWEST]) * FEATURES :]
    for i in range(FEATURES):
        recalled[i] = np.int8(np.rint(min(max(state[i] * np.float32(_PER_METRE), np.float32(-127)), np.float32(127))))


@kernel()
def describe_all(sketches: Floats) -> Floats:
    """The description at each of some ticks' flat sketches."""
    state, descriptions = np.zeros(STATE_SIZE, np.float32), np.empty((len(sketches), FEATURES), np.float32)
    for tick in range(len(sketches)):
        describe(state, sketches[tick])
        for i in range(FEATURES):
            descriptions[tick, i] = state[i]
    return descriptions


@kernel()
def recall(state: Floats, ticks: float) -> Floats:
    """The descriptions of up to so many ticks before this one, the oldest first."""
    count = int(max(min(state[_TICKS] - 1, ticks), 0))
    recalled, descriptions = state[_RECALLED:STATE_SIZE].view(np.int8), np.empty((count, FEATURES), np.float32)
    for row in range(count):
        start = (int(state[_NEWEST]) - count + row) % RECALLED_TICKS * FEATURES
        for i in range(FEATURES):
            descriptions[row, i] = recalled[start + i] / np.float32(_PER_METRE)
    return descriptions


@kernel()
def arm_speed(description: Floats) -> float:
    """About how fast the quicker arm moves along one axis, in metres a second."""
    change = np.float32(0)
    for i in range(CHANGES, _FEET_CHANGES):
        change = max(change, abs(description[i]))
    return float(change * RATE * _ARMS_LAG / (1 - _ARMS_LAG))


@kernel()
def in_view(weights: Floats, hidden: int) -> Floats:
    """The features' weights, with zeros for those that these rows of a sketch leave blind."""
    if not hidden:
        return weights
    seen = np.empty(FEATURES, np.float32)
    for i in range(FEATURES):
        seen[i] = 0 if (hidden >> _SOURCES[i]) & 1 else weights[i]
    return seen
