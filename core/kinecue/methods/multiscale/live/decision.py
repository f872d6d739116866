"""From the network's outputs to a label, and to one trigger per performance.

Evidence for a class builds up while its probability is over a bar, which falls as the action goes on. So a clear
performance fires at once, and a doubtful one later. The class that fired last must also have begun anew: the network
must take the action for much younger than that performance would be by now.
"""

import numpy as np
from numba.extending import register_jitable

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.method import NO_ACTION, Estimate
from kinecue.methods.multiscale.live.network import AGE_EDGES_S, AGES, OTHER, REST
from kinecue.methods.multiscale.live.sketch import RATE

RULES = {"strict": (0.99, 0.94, 0.1), "balanced": (0.915, 0.63, 0.05), "eager": (0.75, 0.45, 0.03)}
"""By sensitivity: the bar early in an action, the bar late in it, and the seconds of certainty that trigger."""

# The state: these scalars, with classes counted from 1, then each class's evidence, then the probabilities.
# _AGE is that of the performance that fired last or, before any, of the body.
_BEST, _CONFIDENCE, _PROGRESS, _ACTION, _LAST_FIRED, _AGE, _DOUBT, _EVIDENCE = range(8)
_EARLY, _LATE = 0.17, 0.67  # The progress between which the bar falls.
_YOUNGER, _FORGOTTEN_S, _SETTLED_S = 0.6, 8.0, 0.3
_STILL = 0.1  # metres a second
_MIDDLES_S = (np.r_[0, AGE_EDGES_S] + np.r_[AGE_EDGES_S, AGE_EDGES_S[-1] + 1]) / 2
# The network has learned that people mostly rest, and often repeat themselves. Triggers gain from that. A label is
# wanted sooner, so it gives those habits less weight.
_REST_WEIGHT, _REPEAT_WEIGHT = 0.12, 0.05
_ENDS_BELOW, _ENDS_AFTER_S = 0.3, 0.15


def state_size(classes: int) -> int:
    return _EVIDENCE + 2 * classes + 2


def scores(state: Floats, rules: Floats) -> tuple[Floats, Floats]:
    """Each class's probability, and its bar."""
    classes = len(rules)
    return state[_EVIDENCE + classes : _EVIDENCE + 2 * classes].copy(), _bar(rules[:, 0], rules[:, 1], state[_PROGRESS])


@register_jitable  # type: ignore[untyped-decorator]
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


@kernel()
def decide(state: Floats, logits: Floats, rules: Floats, speed: float) -> bool:
    """Take one tick's logits, which it overwrites. `rules` has a row of RULES per class. Returns whether it fired."""
    classes = len(rules)
    evidence, shares, ages = state[_EVIDENCE:], state[_EVIDENCE + classes :], logits[classes + 2 : -1]
    _softmax(logits[: classes + 2], shares)
    _softmax(ages, ages)
    action, last_fired = int(state[_ACTION]) - 1, int(state[_LAST_FIRED]) - 1
    held = action != NO_ACTION and speed < _STILL  # A held pose neither ages nor begins anew.
    state[_AGE] += 0 if held else 1 / RATE
    state[_PROGRESS] = 1 / (1 + np.exp(-logits[-1]))
    recent = action != NO_ACTION or (last_fired != NO_ACTION and state[_AGE] < _FORGOTTEN_S)
    new = 0.0 if held else _younger_than(_YOUNGER * state[_AGE], ages) if recent else 1.0
    likeliest = 0
    for label in range(classes):
        likeliest = label if shares[label] > shares[likeliest] else likeliest
        bar = _bar(rules[label, 0], rules[label, 1], state[_PROGRESS])
        share = shares[label] * (new if label == last_fired else 1.0)
        evidence[label] = max(evidence[label] + (share - bar) / (1 - bar) / RATE, 0.0)
    fired = evidence[likeliest] >= rules[likeliest, 2]
    if fired:
        state[_ACTION] = state[_LAST_FIRED] = likeliest + 1
        state[_AGE] = state[_DOUBT] = 0
        for i in range(AGES):
            state[_AGE] += ages[i] * _MIDDLES_S[i]
        for label in range(classes):
            evidence[label] = 0
    elif action != NO_ACTION:
        state[_DOUBT] = state[_DOUBT] + 1 / RATE if shares[action] < _ENDS_BELOW else 0.0
        if state[_DOUBT] > _ENDS_AFTER_S:
            state[_ACTION] = 0
    nothing = shares[classes + REST] + shares[classes + OTHER]
    best, highest = NO_ACTION, nothing * (_REST_WEIGHT if recent or state[_AGE] > _SETTLED_S else 1.0)
    for label in range(classes):
        weighted = shares[label] * (1 - (1 - _REPEAT_WEIGHT) * new if recent and label == last_fired else 1.0)
        if weighted > highest:
            best, highest = label, weighted
    best = likeliest if fired else best
    state[_BEST], state[_CONFIDENCE] = best + 1, min(nothing if best == NO_ACTION else shares[best], 1.0)
    return bool(fired)


@kernel()
def estimate(state: Floats, fired: bool) -> Estimate:
    best, action = int(state[_BEST]) - 1, int(state[_ACTION]) - 1
    progress = -1.0 if best == NO_ACTION else state[_PROGRESS]
    return best, state[_CONFIDENCE], progress, action, fired and action != NO_ACTION
