"""The check of a movement against the takes that taught its class, by dynamic time warping with an open start and end.

A take is kept as a row of points. For each point, the state holds the least cost of a path that has passed through the
take up to it. A tick costs one pass over one class's points: the class that the network favours.
When that changes, the paths are found anew from the last seconds.

A cost is a weighted squared distance in metres, averaged over the points that a path has passed.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.description import FEATURES, arm_speed, in_view, recall

PASSED, RIPE, LAST = range(FEATURES, FEATURES + 3)
"""A point is a description and then these: how many points of its take lead up to it, itself included; whether it lies
far enough into the take to tell the class; and whether it is the last."""
POINT_SIZE = LAST + 1

FIRST_POINT, END_POINT, NEEDED_BONES, WHOLE_SPREAD, WHOLE_STILL_COST, HELD = range(FEATURES, FEATURES + 6)
"""A class's guide is a weight for each feature and then these: its range of points; as bits, the rows of a sketch
without which it stays silent; and for `performance`, what its whole takes cost each other and someone who stands still,
and whether they end in a pose that lasts until it is released."""
GUIDE_SIZE = HELD + 1

NO_MATCH = 1e6

_START = 3.0  # The weight of a take's first point. With less, the second half of a gesture passes for a new one.
_HURRY = 0.02  # What it costs to pass a point with no tick of its own.
_DETOUR = 0.25  # The share of a tick's distance that counts when it matches no point.
_MOVING = 0.5  # Below this speed in metres a second, a detour counts for less, so a pose can be held for any time.

# The state: the class that is followed, counted from 1, then the cost of each point's path.
_FOLLOWED, SCALARS = range(2)


@kernel()
def _distances(now: Floats, weights: Floats, points: Floats) -> Floats:
    """To each point. In a loop of its own, this is vectorised."""
    distances = np.empty(len(points), np.float32)
    for j in range(len(points)):
        distance = np.float32(0)
        for i in range(FEATURES):
            distance += weights[i] * (now[i] - points[j, i]) * (now[i] - points[j, i])
        distances[j] = distance
    return distances


@kernel()
def extend(costs: Floats, now: Floats, weights: Floats, points: Floats, goal: int) -> float:
    """Move every path on by one tick. `costs` are sums, and NO_MATCH where no path has come.

    Returns the mean cost of the best path that arrives, in this very tick, at a point with the flag `goal`: RIPE or
    LAST.
    """
    detour = np.float32(_DETOUR * min(arm_speed(now) / _MOVING, 1))
    best, before, hurried = np.float32(NO_MATCH), np.float32(0), np.float32(0)
    for j, distance in enumerate(_distances(now, weights, points)):
        # The path to the point before either was there a tick ago, or has hurried through it in this one.
        cost = np.float32(_START) * distance if points[j, PASSED] == 1 else distance + min(before, hurried)
        before, hurried = costs[j], cost + np.float32(_HURRY)
        costs[j] = min(cost, before + detour * distance)
        if points[j, goal]:
            best = min(best, cost / points[j, PASSED])
    return float(best)


@kernel()
def restart(costs: Floats, descriptions: Floats, weights: Floats, points: Floats, goal: int) -> float:
    """Drop all paths, and find those through these descriptions. Returns the least that `extend` gave."""
    for j in range(len(points)):
        costs[j] = NO_MATCH
    least = NO_MATCH
    for row in range(len(descriptions)):  # Iterating over the rows would hide from numba that they are contiguous.
        least = min(least, extend(costs, descriptions[row], weights, points, goal))
    return least


@kernel()
def least_cost(descriptions: Floats, weights: Floats, points: Floats, goal: int) -> float:
    """The least at which a whole movement passes through a take, up to a point with the flag `goal`."""
    return restart(np.empty(len(points), np.float32), descriptions, weights, points, goal)


@kernel()
def rest(state: Floats) -> None:
    """Follow no class."""
    state[_FOLLOWED] = 0


@kernel()
def follow(
    state: Floats, described: Floats, label: int, guide: Floats, points: Floats, hidden: int, ticks: float
) -> float:
    """Align this tick with a class's takes, along paths that began in the last `ticks`. Returns as `extend` does."""
    if hidden & int(guide[NEEDED_BONES]):
        rest(state)
        return NO_MATCH
    own, weights = points[int(guide[FIRST_POINT]) : int(guide[END_POINT])], in_view(guide, hidden)
    if state[_FOLLOWED] != label + 1:
        state[_FOLLOWED] = label + 1
        restart(state[SCALARS:], recall(described, ticks - 1), weights, own, RIPE)
    return extend(state[SCALARS:], described, weights, own, RIPE)
