"""From the network's outputs to a label, and to one trigger per performance.

Evidence for a class builds up while its probability is over a bar and the performance is new: that is, younger than the
last trigger. The bar falls as the action goes on. A clear performance therefore fires at once, a doubtful one later, and
a repetition only once it has begun anew.
"""

import numpy as np
from numba.extending import register_jitable

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.method import NO_ACTION, Estimate
from kinecue.methods.multiscale.network import AGE_EDGES_S, AGES, OTHER, REST
from kinecue.methods.multiscale.sketch import RATE

RULES = {"strict": (0.96, 0.92, 0.25), "balanced": (0.9, 0.62, 0.1), "eager": (0.7, 0.45, 0.07)}
"""By sensitivity: the bar early in an action, the bar late in it, and the seconds of certainty that trigger."""

# The state: these scalars, with classes counted from 1, then each class's evidence, then the probabilities.
_BEST, _CONFIDENCE, _PROGRESS, _ACTION, _LAST_FIRED, _SINCE, _DOUBT, _EVIDENCE = range(8)
_EARLY, _LATE = 0.2, 0.6  # The progress between which the bar falls.
_CORRECTION = 0.85  # Within one performance, another class can overrule the first only if it is very likely.
_REST_DISCOUNT = 0.12
_ENDS_BELOW, _ENDS_AFTER_S = 0.3, 0.15


def state_size(classes: int) -> int:
    return _EVIDENCE + 2 * classes + 2


def scores(state: Floats, rules: Floats) -> tuple[Floats, Floats]:
    """Each class's probability, and its bar."""
    classes = len(rules)
    return state[_EVIDENCE + classes : _EVIDENCE + 2 * classes].copy(), _bar(rules[:, 0], rules[:, 1], state[_PROGRESS])


@register_jitable
def _bar(early: Floats, late: Floats, progress: float) -> Floats:
    return early + (late - early) * min(max((progress - _EARLY) / (_LATE - _EARLY), 0.0), 1.0)


@kernel()
def _softmax(logits: Floats, shares: Floats) -> None:
    highest, total = logits[0], np.float32(0)
    for logit in logits:
        highest = max(highest, logit)
    for i in range(len(logits)):
        shares[i] = np.exp(logits[i] - highest)
        total += shares[i]
    for i in range(len(logits)):
        shares[i] /= total


@kernel()
def _younger_than(seconds: float, ages: Floats) -> float:
    """The probability of that, from the bins'. The last bin has no end, and never counts."""
    total = start = 0.0
    for i in range(AGES - 1):
        total += ages[i] * min(max((seconds - start) / (AGE_EDGES_S[i] - start), 0.0), 1.0)
        start = AGE_EDGES_S[i]
    return total


@kernel("b1(f4[::1], f4[::1], f4[:, ::1])")
def decide(state: Floats, logits: Floats, rules: Floats) -> bool:
    """Take one tick's logits, which it overwrites. `rules` has a row of RULES per class. Returns whether it fired."""
    classes = len(rules)
    evidence, shares, ages = state[_EVIDENCE:], state[_EVIDENCE + classes :], logits[classes + 2 : -1]
    _softmax(logits[: classes + 2], shares)
    _softmax(ages, ages)
    action, last_fired = int(state[_ACTION]) - 1, int(state[_LAST_FIRED]) - 1
    state[_SINCE] += 1 / RATE
    state[_PROGRESS] = 1 / (1 + np.exp(-logits[-1]))
    recent = action != NO_ACTION or (last_fired != NO_ACTION and state[_SINCE] < AGE_EDGES_S[-1])
    new = _younger_than(state[_SINCE], ages) if recent else 1.0
    best = 0
    for label in range(classes):
        best = label if shares[label] > shares[best] else best
        bar = _bar(rules[label, 0], rules[label, 1], state[_PROGRESS])
        share = shares[label] * (new if label == last_fired else new + (1 - new) * _CORRECTION)
        evidence[label] = max(evidence[label] + (share - bar) / (1 - bar) / RATE, 0.0)
    fired = evidence[best] >= rules[best, 2]
    if fired:
        state[_ACTION] = state[_LAST_FIRED] = best + 1
        state[_SINCE] = state[_DOUBT] = 0
        for label in range(classes):
            evidence[label] = 0
    elif action != NO_ACTION:
        state[_DOUBT] = state[_DOUBT] + 1 / RATE if shares[action] < _ENDS_BELOW else 0.0
        if state[_DOUBT] > _ENDS_AFTER_S:
            state[_ACTION] = 0
    nothing = shares[classes + REST] + shares[classes + OTHER]
    acting = fired or shares[best] > _REST_DISCOUNT * nothing
    state[_BEST] = best + 1 if acting else 0
    state[_CONFIDENCE] = min(shares[best] if acting else nothing, 1.0)
    return bool(fired)


@kernel("Tuple((i8, f8, f8, i8, b1))(f4[::1], b1)")
def estimate(state: Floats, fired: bool) -> Estimate:
    best, action = int(state[_BEST]) - 1, int(state[_ACTION]) - 1
    progress = -1.0 if best == NO_ACTION else state[_PROGRESS]
    return best, state[_CONFIDENCE], progress, action, fired and action != NO_ACTION
