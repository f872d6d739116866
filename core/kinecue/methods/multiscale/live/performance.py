"""When the performance that fired began and ended, and how like the takes it was.

From its trigger on, it is aligned with its class's whole takes. It ended at the tick where that costs least.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.method import Measured
from kinecue.methods.multiscale.live.alignment import (
    END_POINT,
    FIRST_POINT,
    HELD,
    LAST,
    NO_MATCH,
    PASSED,
    WHOLE_SPREAD,
    WHOLE_STILL_COST,
    extend,
    restart,
)
from kinecue.methods.multiscale.live.description import CHANGES, FEATURES, PLACES, RECALLED_TICKS, in_view, recall
from kinecue.methods.multiscale.live.sketch import RATE

WEIGHTS = np.zeros(FEATURES, np.float32)
"""The check for a trigger forgives what people do differently. A judgement of form looks at every limb."""
WEIGHTS[:PLACES] = np.repeat(np.square([2.5, 1.5, 1.5, 1.5, 1.5, 1, 1, 1, 1]), 3)
WEIGHTS[PLACES : PLACES + 3] = 0.25

# Tuned on the odd subjects of UI-PRMD. As shares of what standing still costs: how much nearer is clearly nearer, and
# how far from its pose of rest a body has left it, which is about a tenth of the way.
_CLEARLY, _LEFT_REST = 0.002, 0.02
# Tuned on the odd subjects of MSRC-12: the similarity above which a performance is surely whole, and how many times
# farther from a take's ends than from its middle a frozen pose is.
_WHOLE, _MIDDLE = 0.8, 1.3
_LEAD = 6  # The ticks of rest before the movement that the alignment is given.
_BEGAN_LAG, _ENDED_LAG = 0.5, -1.0  # The ticks by which each is seen late. A take's last point comes a little early.

# The state: the open performance, the one before it, then the least cost so far and the
# paths. A performance is the ticks since it began and since it ended, and its similarity.
_BEGAN, _ENDED, _SIMILARITY, _PREVIOUS = range(4)
_LEAST_COST, SCALARS = range(2 * _PREVIOUS, 2 * _PREVIOUS + 2)


def measured(state: Floats, previous: bool) -> Measured | None:
    """Of the performance that fired last, or of the one before it."""
    began, ended, similarity = state[_PREVIOUS * previous :][:_PREVIOUS].tolist()
    if not began:
        return None
    return Measured(began / RATE, min(max(ended + _ENDED_LAG, 0), began) / RATE, similarity)


@kernel()
def similarity(cost: float, spread: float, still_cost: float) -> float:
    """From 0 to 1. For a movement scaled to the share g of the takes' extent, it is about exp(g - 1).

    Differences no greater than those among the takes count for less.
    """
    return float(np.exp(-cost / np.sqrt((cost + spread) * still_cost)))


@kernel()
def _apart(first: Floats, second: Floats, weights: Floats) -> float:
    total = np.float32(0)
    for i in range(CHANGES):
        total += weights[i] * (first[i] - second[i]) * (first[i] - second[i])
    return float(total)


@kernel()
def _departure(earlier: Floats, weights: Floats, points: Floats, still_cost: float) -> int:
    """The last of the earlier descriptions in which the body was still in its pose of rest.

    That pose is the one that came nearest to the start of a take. An older one must be clearly nearer than a newer one.
    """
    nearest, least = 0, np.inf
    for row in range(len(earlier) - 1, -1, -1):
        for point in points:
            if point[PASSED] == 1 and _apart(earlier[row], point, weights) < least - _CLEARLY * still_cost:
                nearest, least = row, _apart(earlier[row], point, weights)
    for row in range(len(earlier) - 1, nearest, -1):
        if _apart(earlier[row], earlier[nearest], weights) < _LEFT_REST * still_cost:
            return row
    return nearest


@kernel()
def is_resumed(state: Floats, described: Floats, guide: Floats, points: Floats, hidden: int) -> bool:
    """Whether what looks like a new performance only finishes the last one, which was frozen half-way.

    Then the last one was far from whole, and the body has been still in the middle of a take, and never near its ends.
    """
    earlier = recall(described, RECALLED_TICKS)
    if state[_SIMILARITY] > _WHOLE or state[_BEGAN] < RECALLED_TICKS:
        return False
    own, weights = points[int(guide[FIRST_POINT]) : int(guide[END_POINT])], in_view(guide, hidden)
    for row in range(0, len(earlier), 3):
        from_ends = from_middle = np.inf
        for point in own:
            if point[PASSED] == 1 or point[LAST]:
                from_ends = min(from_ends, _apart(earlier[row], point, weights))
            else:
                from_middle = min(from_middle, _apart(earlier[row], point, weights))
        if from_ends < _MIDDLE * from_middle:
            return False
        if row < RATE and _apart(earlier[row], earlier[0], weights) > _LEFT_REST * from_ends:
            return False
    return True


@kernel()
def begin(state: Floats, described: Floats, guide: Floats, points: Floats, hidden: int) -> None:
    """A performance has fired. It cannot have begun before the last one ended."""
    own, weights = points[int(guide[FIRST_POINT]) : int(guide[END_POINT])], in_view(WEIGHTS, hidden)
    earlier = recall(described, state[_ENDED] + _LEAD if state[_BEGAN] else RECALLED_TICKS)
    departure = _departure(earlier, weights, own, guide[WHOLE_STILL_COST])
    began = len(earlier) - departure + _BEGAN_LAG
    for i in range(_PREVIOUS):
        state[_PREVIOUS + i] = state[i]
    if state[_BEGAN]:  # Where the two overlap, the last one has ended late: by now it is only a poor fit for this one.
        state[_PREVIOUS + _ENDED] = min(max(state[_ENDED], began - _ENDED_LAG), state[_BEGAN])
    state[_BEGAN], state[_ENDED], state[_SIMILARITY], state[_LEAST_COST] = max(began, 0.5), 0, 0, NO_MATCH
    restart(state[SCALARS:], earlier[max(departure - _LEAD, 0) :], weights, own, LAST)


@kernel()
def advance(state: Floats, described: Floats, guide: Floats, points: Floats, hidden: int, is_open: bool) -> None:
    """Take a tick. `guide` is that of the action, if one is open."""
    if not state[_BEGAN]:
        return
    for clock in (_BEGAN, _ENDED):
        state[clock] += 1
    if not is_open:
        return
    own = points[int(guide[FIRST_POINT]) : int(guide[END_POINT])]
    cost = extend(state[SCALARS:], described, in_view(WEIGHTS, hidden), own, LAST)
    if cost < state[_LEAST_COST]:
        state[_LEAST_COST], state[_ENDED] = cost, 0
        state[_SIMILARITY] = similarity(cost, guide[WHOLE_SPREAD], guide[WHOLE_STILL_COST])
    if guide[HELD]:
        state[_ENDED] = 0
