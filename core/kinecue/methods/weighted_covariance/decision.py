"""From class distances to a label (section 3.2.2) and, beyond the paper, to "no action" and to triggers.

A performance is an excursion from the body's own resting pose. It ends when the body is back, or has kept still.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.method import Estimate
from kinecue.methods.weighted_covariance.descriptor import FEATURES

HORIZON = 0.3
"""A class that is this much farther than the nearest gets no share of the confidence."""

# Classes are kept one higher than their index, so that all zeros is a fresh state.
AGE, LINGER_S, _LABEL, _ACTION, _DEVIATION, _FALLING, _PEAK, _REST_WEIGHT, _STILL_S, _REST = range(10)
_STILL = _REST + FEATURES
EVIDENCE = _STILL + FEATURES
"""Where the state's last part begins: for each class, the share of a trigger that it has earned."""

_SETTLING_S = 1.0
_HOLD_S = 1.5
_RESTED_AFTER_S = 0.5
_RETURNED = 0.35
_SWITCH = 1.5  # Replacing an action that has triggered takes this much more evidence.


@kernel("f8(f8[::1], f8[::1])")
def departure(feature: Floats, other: Floats) -> float:
    """The root mean square distance between two poses' joints."""
    total = 0.0
    for index in range(FEATURES):
        total += (feature[index] - other[index]) ** 2
    return float(np.sqrt(total / (FEATURES // 3)))


@kernel()
def _approach(target: Floats, feature: Floats, share: float) -> None:
    for index in range(FEATURES):
        target[index] += share * (feature[index] - target[index])


@kernel()
def _performing(state: Floats, feature: Floats, weight: float, dt: float, threshold: float) -> bool:
    rest, still = state[_REST:_STILL], state[_STILL:EVIDENCE]
    state[_STILL_S] += dt
    if departure(feature, still) > threshold / 2:
        _approach(still, feature, 1.0)
        state[_STILL_S] = 0
    # A pose nearer to the neutral one becomes the resting pose at once, so letting go of a held pose is no action.
    if state[AGE] == 0 or weight < state[_REST_WEIGHT] or (state[_PEAK] and state[_STILL_S] > _HOLD_S):
        _approach(rest, feature, 1.0)
        state[_REST_WEIGHT] = weight
    away = departure(feature, rest)
    if state[_PEAK] > 0:
        state[_PEAK] = max(state[_PEAK], away)
        if away < max(_RETURNED * state[_PEAK], threshold / 2):
            _approach(rest, feature, 1.0)
            state[_PEAK], state[_REST_WEIGHT] = 0, weight
    elif away > threshold:
        state[_PEAK] = away
    else:
        share = 1 - np.exp(-dt / _SETTLING_S)
        _approach(rest, feature, share)
        state[_REST_WEIGHT] += share * (weight - state[_REST_WEIGHT])
    return bool(state[_PEAK] > 0)


@kernel("i8(f8[::1], f8[::1], b1)")
def choose(state: Floats, distances: Floats, boundary: bool) -> int:
    """The nearest class (Eq. 5). Under the boundary rule, it is taken only just after a minimum of the deviation."""
    deviation = distances.std()
    if not boundary or state[_LABEL] == 0 or (state[_FALLING] and deviation > state[_DEVIATION]):
        state[_LABEL] = distances.argmin() + 1
    if deviation != state[_DEVIATION]:
        state[_FALLING], state[_DEVIATION] = deviation < state[_DEVIATION], deviation
    return int(state[_LABEL]) - 1


@kernel("f8[::1](f8[::1])")
def confidences(distances: Floats) -> Floats:
    """Shares that add up to 1, and fall smoothly to 0 at the horizon."""
    shares: Floats = np.maximum(1 - (distances - distances.min()) / HORIZON, 0.0) ** 3
    shares /= shares.sum()
    return shares


@kernel("f8(f8[::1], f8[::1], f8, f8, f8)")
def attend(state: Floats, feature: Floats, weight: float, dt: float, threshold: float) -> float:
    """Follow whether the body is performing. Returns how sure it is, from 0 to 1, that the pose is the resting one."""
    if _performing(state, feature, weight, dt, threshold):
        state[LINGER_S] = _RESTED_AFTER_S
    else:
        state[LINGER_S] = max(state[LINGER_S] - dt, 0.0)
        state[EVIDENCE:], state[_ACTION] = 0, 0
        if not state[LINGER_S]:
            state[_LABEL] = 0
    state[AGE] += dt
    return max(1 - departure(feature, state[_REST:_STILL]) / threshold, 0.0)


@kernel("Tuple((i8, f8, f8, i8, b1))(f8[::1], f8[::1], f8, b1, f8)")
def decide(state: Floats, distances: Floats, dt: float, boundary: bool, dwell_s: float) -> Estimate:
    """A class triggers once it has been the label, at full confidence, for `dwell_s` of a performance."""
    evidence, label = state[EVIDENCE:], choose(state, distances, boundary)
    confidence, fired = confidences(distances)[label], False
    if state[_PEAK] > 0 and label + 1 != state[_ACTION]:
        evidence[label] += confidence * dt / (dwell_s * (_SWITCH if state[_ACTION] else 1.0))
        if evidence[label] >= 1:
            evidence[:], state[_ACTION], fired = 0, label + 1, True
    return label, confidence, -1.0, int(state[_ACTION]) - 1, fired
