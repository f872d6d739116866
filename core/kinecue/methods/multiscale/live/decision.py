"""From the network's outputs and the alignment's cost to a label, and to one trigger per performance.

The likeliest class's odds rise or fall by how well the movement fits its takes. Evidence builds up while the result is
over a bar, which falls as the action goes on. So a clear performance fires at once, and a doubtful one later. The class
that fired last must also have begun anew: either the body has been at rest since, or the network takes the action
for much younger than that performance would be by now.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.method import NO_CLASS, Estimate
from kinecue.methods.multiscale.live.network import AGE_EDGES_S, AGES, OTHER, REST
from kinecue.methods.multiscale.live.sketch import RATE

EARLY_BAR, LATE_BAR, DWELL_S, ALLOWED_COST, STILL_COST, COOLDOWN_S = range(6)
"""A class's rules: the bar early and late in an action, the seconds of certainty that trigger, the alignment's cost
that neither helps nor harms, the cost for someone who stands still, and the time in which it cannot fire again."""
RULES_SIZE = COOLDOWN_S + 1

UNCHECKED, NOT_NOW = -1.0, -2.0
"""In place of a cost: the model keeps no takes, or the class cannot fire in this tick."""

# The state: these scalars, with classes counted from 1, then each class's cooldown, then the probabilities.
# _AGE is that of the performance that fired last or, before any, of the body. It stands still in a held pose. _NEW is
# the probability that another has begun since, and _RESTED whether the body has been at rest since.
_BEST, _CONFIDENCE, _PROGRESS, _ACTION, _LAST_FIRED, _AGE, _DOUBT_S = range(7)
_CANDIDATE, _SCORE, _EVIDENCE, _TICKS_SINCE, _NEW, _RESTED, _MUTED, _COOLING_S = range(7, 15)

_EARLY, _LATE = 0.17, 0.67  # The progress between which the bar falls.
_YOUNGER, _FORGOTTEN_S, _SETTLED_S = 0.6, 8.0, 0.3
_STILL = 0.1  # metres a second
_LONG_AGO = 1e6  # ticks
_MIDDLES_S = (np.r_[0, AGE_EDGES_S] + np.r_[AGE_EDGES_S, AGE_EDGES_S[-1] + 1]) / 2
# The network has learned that people mostly rest, and often repeat themselves. Triggers gain from that. A label is
# wanted sooner, so it gives those habits less weight.
_REST_WEIGHT, _REPEAT_WEIGHT = 0.12, 0.05
_ENDS_BELOW, _ENDS_AFTER_S, _RESTING = 0.3, 0.15, 0.5
_WORTH_CHECKING = 0.15  # A class that is less likely is not aligned with its takes, and cannot fire.

# A misfit is the alignment's cost over the allowed cost. What follows was tuned on the odd subjects of MSRC-12, MSR
# Action3D, UTKinect and the webcam clips, for the most recall at the fewest false triggers on everyday footage.
_NOISE_COST = 0.015  # Added to every cost. A closer fit says no more, least of all for a gesture as small as a nod.
_LEAST_MISFIT = 0.3  # Even where much is allowed, as in counting, the network must have its say.
_WORST_MISFIT = 2.4  # Nothing fires above it, however sure the network is.
_LEAST_DOUBT = 0.015  # A network that is surer than this is right no more often.
_REST_DOUBT = 2.5  # A body that may be at rest counts so many times more than one that may be doing something else.
# The powers of the misfit. A fit says much against no class, and less against other classes, which may fit as well.
_POWER, _RIVALS_POWER = 1.5, 0.8
_EARLY_RIVALS, _LATE_RIVALS = 2.4, 1.2  # Other classes count for more while waiting may yet tell them apart.
_REPEAT_POWER = 1.4  # Higher fires twice in one performance less often, and misses more quick repeats.


@kernel("i8(i8)")
def state_size(classes: int) -> int:
    return _COOLING_S + 2 * classes + 2


@kernel()
def _between(early: float, late: float, progress: float) -> float:
    return float(early + (late - early) * min(max((progress - _EARLY) / (_LATE - _EARLY), 0.0), 1.0))


@kernel("UniTuple(f4[::1], 2)(f4[::1], f4[:, ::1])")
def scores(state: Floats, rules: Floats) -> tuple[Floats, Floats]:
    """Each class's probability, after the check for the likeliest, and its bar."""
    shares, bars = np.empty(len(rules), np.float32), np.empty(len(rules), np.float32)
    for label in range(len(rules)):
        shares[label] = state[_SCORE if label + 1 == state[_CANDIDATE] else _COOLING_S + len(rules) + label]
        bars[label] = _between(rules[label, EARLY_BAR], rules[label, LATE_BAR], state[_PROGRESS])
    return shares, bars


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
def action(state: Floats) -> int:
    return int(state[_ACTION]) - 1


@kernel()
def last_fired(state: Floats) -> int:
    return int(state[_LAST_FIRED]) - 1


@kernel()
def _is_recent(state: Floats) -> bool:
    return bool(state[_ACTION] or (state[_LAST_FIRED] and state[_AGE] < _FORGOTTEN_S))


@kernel()
def nominate(state: Floats, logits: Floats, rules: Floats, speed: float) -> tuple[int, float]:
    """Take one tick's logits, which it overwrites.

    Returns the likeliest class, and within how many ticks a performance of it must have begun in order to fire. That is
    0 if it cannot fire now, and so needs no check.
    """
    classes = len(rules)
    shares, ages = state[_COOLING_S + classes :], logits[classes + 2 : -1]
    _softmax(logits[: classes + 2], shares)
    _softmax(ages, ages)
    state[_PROGRESS] = 1 / (1 + np.exp(-logits[-1]))
    state[_TICKS_SINCE] = min(state[_TICKS_SINCE] + 1, _LONG_AGO)
    # A held pose neither ages nor begins anew. For a small gesture, only a slower body holds still.
    held = state[_ACTION] and speed < min(_STILL, 0.3 * np.sqrt(rules[action(state), STILL_COST]))
    state[_AGE] += 0 if held else 1 / RATE
    state[_NEW] = 0.0 if held else _younger_than(_YOUNGER * state[_AGE], ages) if _is_recent(state) else 1.0
    likeliest = 0
    for label in range(classes):
        likeliest = label if shares[label] > shares[likeliest] else likeliest
        state[_COOLING_S + label] = max(state[_COOLING_S + label] - 1 / RATE, 0)
    if likeliest + 1 != state[_CANDIDATE]:
        state[_CANDIDATE], state[_EVIDENCE] = likeliest + 1, 0
    if shares[likeliest] < _WORTH_CHECKING:
        return likeliest, 0.0
    if likeliest + 1 != state[_LAST_FIRED]:
        return likeliest, _LONG_AGO
    return likeliest, float(state[_TICKS_SINCE]) if state[_RESTED] or state[_NEW] > _WORTH_CHECKING else 0.0


@kernel()
def _checked(share: float, rest: float, other: float, rules: Floats, cost: float, progress: float) -> float:
    """A class's probability, after those of rest, other movement and the other classes are weighed by its misfit."""
    if cost in (UNCHECKED, NOT_NOW):
        return share
    misfit = max((cost + _NOISE_COST) / rules[ALLOWED_COST], _LEAST_MISFIT)
    nothing = _REST_DOUBT * rest + other + _LEAST_DOUBT
    rivals = _between(_EARLY_RIVALS, _LATE_RIVALS, progress) * max(1 - share - rest - other, 0)
    return float(share / (share + nothing * misfit**_POWER + rivals * misfit**_RIVALS_POWER))


@kernel()
def _label(state: Floats, shares: Floats, classes: int) -> int:
    recent, new = _is_recent(state), state[_NEW]
    nothing = shares[classes + REST] + shares[classes + OTHER]
    best, highest = NO_CLASS, nothing * (_REST_WEIGHT if recent or state[_AGE] > _SETTLED_S else 1.0)
    for label in range(classes):
        repeated = recent and label + 1 == state[_LAST_FIRED]
        weighted = shares[label] * (1 - (1 - _REPEAT_WEIGHT) * new if repeated else 1.0)
        if weighted > highest:
            best, highest = label, weighted
    return best


@kernel()
def _fire(state: Floats, label: int, rules: Floats, ages: Floats) -> None:
    """A performance that begins during its class's cooldown is followed like any other, but in silence."""
    state[_ACTION] = state[_LAST_FIRED] = label + 1
    state[_AGE] = state[_DOUBT_S] = state[_EVIDENCE] = state[_TICKS_SINCE] = state[_RESTED] = 0
    for i in range(AGES):
        state[_AGE] += ages[i] * _MIDDLES_S[i]
    state[_MUTED] = state[_COOLING_S + label] > 0
    if not state[_MUTED]:
        state[_COOLING_S + label] = rules[COOLDOWN_S]


@kernel()
def decide(state: Floats, logits: Floats, rules: Floats, cost: float) -> bool:
    """After `nominate`, take what the likeliest class's alignment costs. Returns whether it fired."""
    classes, candidate, previous = len(rules), int(state[_CANDIDATE]) - 1, last_fired(state)
    shares, own = state[_COOLING_S + classes :], rules[candidate]
    rest, other = shares[classes + REST], shares[classes + OTHER]
    state[_SCORE] = score = _checked(shares[candidate], rest, other, own, cost, state[_PROGRESS])
    if cost == NOT_NOW:
        score = 0.0
    elif candidate == previous and cost == UNCHECKED:
        score *= state[_NEW]
    elif candidate == previous and not state[_RESTED]:
        score *= state[_NEW] ** _REPEAT_POWER
    bar = _between(own[EARLY_BAR], own[LATE_BAR], state[_PROGRESS])
    evidence = max(state[_EVIDENCE] + (score - bar) / (1 - bar) / RATE, 0.0)
    # While a poor fit holds a trigger back, evidence must not pile up and outlast its cause.
    state[_EVIDENCE] = min(evidence, 1.5 * own[DWELL_S])
    fired = evidence >= own[DWELL_S] and cost != NOT_NOW and cost < _WORST_MISFIT * own[ALLOWED_COST]
    if fired:
        _fire(state, candidate, own, logits[classes + 2 : -1])
    elif previous != NO_CLASS:
        state[_DOUBT_S] = state[_DOUBT_S] + 1 / RATE if shares[previous] < _ENDS_BELOW else 0.0
        state[_RESTED] = state[_RESTED] or rest > _RESTING
        if state[_DOUBT_S] > _ENDS_AFTER_S:
            state[_ACTION] = 0
    best = candidate if fired else _label(state, shares, classes)
    state[_BEST], state[_CONFIDENCE] = best + 1, min(rest + other if best == NO_CLASS else shares[best], 1.0)
    return bool(fired)


@kernel()
def retract(state: Floats, before: int) -> None:
    """What has just fired was no new performance. `before` is the action that was open, if any."""
    state[_ACTION] = before + 1


@kernel()
def probability(state: Floats, classes: int, label: int) -> float:
    """The network's, as of `nominate`."""
    return float(state[_COOLING_S + classes + label])


@kernel()
def impose(state: Floats, logits: Floats, rules: Floats, label: int, confidence: float, fired: bool) -> None:
    """In place of `decide`, take the word of another stage that this class is being performed."""
    if fired:
        _fire(state, label, rules[label], logits[len(rules) + 2 : -1])
    state[_BEST] = state[_CANDIDATE] = label + 1
    state[_CONFIDENCE] = state[_SCORE] = min(confidence, 1.0)


def is_muted(state: Floats) -> bool:
    return bool(state[_MUTED])


@kernel()
def estimate(state: Floats, fired: bool) -> Estimate:
    best, told = int(state[_BEST]) - 1, NO_CLASS if state[_MUTED] else action(state)
    progress = -1.0 if best == NO_CLASS else state[_PROGRESS]
    return best, state[_CONFIDENCE], progress, told, fired and told != NO_CLASS
