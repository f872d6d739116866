"""Exponentially weighted means and covariances of a body's motion, at several time scales.

With rate a and d = x - m, a tick does m += a d and C = (1 - a)(C + a d dᵀ): the update of Tang et al. with temporal
weights alone. The features are the values, each mean against the next quicker one, and the covariances' signed roots,
which stand in for a matrix logarithm that would cost more than all the rest of a frame.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.sketch import (
    HEAD,
    HIPS,
    LEFT_ARM,
    LEFT_LEG,
    LENGTHS,
    RATE,
    SHOULDERS,
    SIZE,
    TRUNK,
    VELOCITY,
)

SCALES_S = (0.12, 0.4, 1.3)
RATES = (1 - np.exp(-1 / (RATE * np.array(SCALES_S)))).astype(np.float32)

_TIPS, _GAPS = SIZE, SIZE + 12
VALUES = _GAPS + 5
"""Where each bone points, the velocity, the places of the hands and feet, and how far the hands are from each other,
the head and the chest."""
COMPONENTS = 8
"""Covariances are kept of this many principal components of the values."""
_PAIRS = COMPONENTS * (COMPONENTS + 1) // 2
_ROWS, _COLUMNS = (indices.astype(np.uint8) for indices in np.triu_indices(COMPONENTS))
_PER_SCALE = VALUES + _PAIRS
FEATURES = VALUES + len(SCALES_S) * _PER_SCALE

# The state: per scale the mean and the covariance's upper triangle, then scratch, then whether a tick has come.
_SCRATCH = len(SCALES_S) * _PER_SCALE
STATE_SIZE = _SCRATCH + COMPONENTS + 1


@kernel()
def _measure(sketch: Floats, values: Floats) -> None:
    for row in range(0, 3 * VELOCITY, 3):
        x, y, z = sketch[row], sketch[row + 1], sketch[row + 2]
        scale = np.float32(1) / np.sqrt(x * x + y * y + z * z + np.float32(0.003))
        values[row], values[row + 1], values[row + 2] = x * scale, y * scale, z * scale
    for axis in range(3):
        values[3 * VELOCITY + axis] = sketch[3 * VELOCITY + axis]
        for limb in range(4):
            girdle, upper = (SHOULDERS, LEFT_ARM + 2 * limb) if limb < 2 else (HIPS, LEFT_LEG + 2 * limb - 4)
            tip = (limb % 2 - 0.5) * sketch[3 * girdle + axis] + sketch[3 * upper + axis] + sketch[3 * upper + 3 + axis]
            values[_TIPS + 3 * limb + axis] = 3 * tip
    for gap in range(_GAPS, VALUES):
        values[gap] = 0
    for axis in range(3):
        left, right, head = values[_TIPS + axis], values[_TIPS + 3 + axis], np.float32(3) * sketch[3 * HEAD + axis]
        for gap, offset in enumerate((left - right, left - head, right - head, left, right), _GAPS):
            values[gap] += offset * offset
    for gap in range(_GAPS, VALUES):
        values[gap] = 2 * np.sqrt(values[gap])


@kernel()
def advance(state: Floats, sketch: Floats, basis: Floats, features: Floats) -> None:
    """Take one tick's flat sketch, and fill `features`. `basis` is COMPONENTS × VALUES."""
    _measure(sketch, features)
    projected, first = state[_SCRATCH:], state[-1] == 0
    state[-1] = 1
    quicker = features
    for scale in range(len(RATES)):
        rate, mean, out = RATES[scale], state[scale * _PER_SCALE :], features[VALUES + scale * _PER_SCALE :]
        if first:
            for i in range(VALUES):
                mean[i] = features[i]
        for component in range(COMPONENTS):
            total = np.float32(0)
            for i in range(VALUES):
                total += basis[component, i] * (features[i] - mean[i])
            projected[component] = total
        for i in range(VALUES):
            mean[i] += rate * (features[i] - mean[i])
            out[i] = quicker[i] - mean[i]
        for pair in range(_PAIRS):
            spread = mean[VALUES + pair] + rate * projected[_ROWS[pair]] * projected[_COLUMNS[pair]]
            mean[VALUES + pair] = spread - rate * spread if abs(spread) > 1e-20 else 0  # Subnormal floats are slow.
        for i in range(VALUES, _PER_SCALE):
            out[i] = mean[i] / np.sqrt(np.abs(mean[i]) + np.float32(1e-3))
        quicker = mean


@kernel()
def speed(features: Floats) -> float:
    """About how fast the quickest of the hands, the feet and the chest moves along one axis, in metres a second."""
    lags, longest = features[VALUES + _PER_SCALE :], 0.0  # Of the second mean behind the first.
    for axis in range(3):
        longest = max(longest, abs(lags[3 * TRUNK + axis]) * LENGTHS[TRUNK])
    for i in range(_TIPS, _GAPS):
        longest = max(longest, abs(lags[i]) / 3)
    return longest / (SCALES_S[1] - SCALES_S[0])


@kernel()
def advance_lanes(states: Floats, sketches: Floats, basis: Floats, features: Floats) -> None:
    """`advance` for ticks × lanes of sketches."""
    for tick in range(sketches.shape[0]):
        for lane in range(sketches.shape[1]):
            advance(states[lane], sketches[tick, lane], basis, features[tick, lane])
