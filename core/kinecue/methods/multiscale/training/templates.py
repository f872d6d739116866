"""The takes as the alignment keeps them: a few for each class, with what counts in them and how far they differ."""

from typing import NamedTuple

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.methods.multiscale.live import performance
from kinecue.methods.multiscale.live.alignment import LAST, RIPE, least_cost
from kinecue.methods.multiscale.live.description import (
    CHANGES,
    CHANGING,
    CHEST,
    ELBOWS,
    FEATURES,
    FEET,
    HANDS,
    KNEES,
    PLACES,
    describe_all,
)
from kinecue.methods.multiscale.live.learned import MOST_POINTS
from kinecue.methods.multiscale.live.sketch import LEFT_LEG, RATE, RIGHT_LEG, SIZE, TRUNK
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, Footage, Take
from kinecue.methods.multiscale.training.roles import Roles, roles_of
from kinecue.motion import interpolate

# All of these were tuned on the odd subjects of MSRC-12, for the most recall of other people at the fewest false
# triggers.
_FEWEST_POINTS, _MOST_POINTS_PER_TAKE = 6, 24
_MOST_COMPARED = 60
_AT_REST = 0.15  # Within this share of its reach from its first or last pose, a take has not begun or is over.
# A take tells its class once it has gone this far, and this much of it has passed.
_RIPE_REACH, _RIPE_SHARE = 0.95, 0.4
_ODD = 3.0  # A take that lies so many tolerances from the nearest other is unlike its class.
_OTHERS = 0.05  # The cost that other people add to a usual gesture, beyond how one teacher's takes differ.
_KICKS = 2.0  # For one leg, that is so many times more. Few everyday movements swing a leg alone.
_MOST_SPREAD = 0.05  # For each teacher. Sloppier takes would open the check to anything.
_LEAST_COST = 1e-4


class Templates(NamedTuple):
    arrays: dict[str, Array]
    """For the detector's section."""
    odd: list[Take]
    """The takes that are unlike the rest of their class."""


class _OneClass(NamedTuple):
    points: Floats
    feature_weights: Floats
    needed_bones: int
    costs: tuple[float, float, float, float]
    """The check's tolerance and its cost of standing still. Then the spread and that cost for whole performances."""
    held: int
    odd: list[Take]


def templates(footage: Footage, classes: int) -> Templates:
    rows = [_one_class([take for take in footage.takes if take.label == label]) for label in range(classes)]
    arrays = {
        "points": np.concatenate([row.points for row in rows]),
        "point_counts": np.array([len(row.points) for row in rows], np.int64),
        "feature_weights": np.array([row.feature_weights for row in rows]),
        "needed_bones": np.array([row.needed_bones for row in rows], np.int64),
        "costs": np.array([row.costs for row in rows], np.float32) + np.float32(_LEAST_COST),
        "held": np.array([row.held for row in rows], np.int64),
    }
    return Templates(arrays, [take for row in rows for take in row.odd])


def _one_class(takes: list[Take]) -> _OneClass:
    if roles_of(takes).symmetric:  # Each take would pass for its own nearest neighbour.
        takes = [take for take in takes if not take.original]
    takes = takes[:: (len(takes) - 1) // _MOST_COMPARED + 1]
    roles = roles_of(takes)
    weights = _weights(roles)
    played = [_described(take) for take in takes]
    candidates = [_points(descriptions, weights) for descriptions in played]
    apart = np.array([[least_cost(each, weights, points, RIPE) for points in candidates] for each in played])
    kept = _representatives(apart, [len(points) for points in candidates])
    still_cost = _still_cost([candidates[index] for index in kept], weights, RIPE)
    people = len({take.person for take in takes})
    # Other people add less to a small gesture, and to one that several have taught already.
    floor = _OTHERS * people**-0.15 * min(still_cost / 0.5, 1.3) ** 0.25
    if roles.legs and not roles.symmetric:
        floor *= _KICKS
    np.fill_diagonal(apart, np.inf)
    nearest = np.maximum(apart, apart.T).min(axis=1)
    unlike = nearest > _ODD * (np.median(nearest) + floor)  # Of two takes, neither is.
    whole = np.array(
        [
            [least_cost(each, performance.WEIGHTS, candidates[j], LAST) if i != j else np.inf for j in kept]
            for i, each in enumerate(played)
        ]
    )
    return _OneClass(
        np.concatenate([candidates[index] for index in kept]),
        weights,
        roles.trunk << TRUNK | roles.left_leg << LEFT_LEG | roles.right_leg << RIGHT_LEG,
        (
            min(_spread(apart[~unlike][:, kept]), _MOST_SPREAD * people) + floor,
            still_cost,
            _spread(whole[~unlike]),
            _still_cost([candidates[index] for index in kept], performance.WEIGHTS, LAST),
        ),
        2 * sum(take.held for take in takes) > len(takes),
        [take for take, is_odd in zip(takes, unlike, strict=True) if is_odd and not take.original],
    )


def _weights(roles: Roles) -> Floats:
    """Per feature, squared. What people do in their own way counts for little, and the depth is the least sure axis."""
    arms, legs = [ELBOWS, ELBOWS + 1, HANDS, HANDS + 1], [KNEES, KNEES + 1, FEET, FEET + 1]
    places = np.zeros(PLACES // 3)
    places[CHEST] = 2.3
    places[arms] = np.array([1.5, 1.5, 0.9, 0.9]) * (0.25 if roles.body else 1)
    changes = 2.8 * places[CHANGING]
    # Legs with no part in the class may stand or sit in any way, but must stay as they are. So may an idle arm.
    places[legs] = np.array([1, 1, 0.7, 0.7]) * roles.legs
    changes[CHANGING >= FEET] = 0.8 if roles.legs else 1.3
    for side, still in enumerate((roles.left_arm_still, roles.right_arm_still)):
        places[[ELBOWS + side, HANDS + side]] *= 0.4 if still else 1
    weights = np.r_[places, 0.5, changes][:, None] * [1, 1, 0.6]
    squares: Floats = (weights * weights).astype(np.float32).ravel()
    return squares


def _described(take: Take) -> Floats:
    return describe_all(np.ascontiguousarray(take.sketches[:: int(FOOTAGE_RATE / RATE)]).reshape(-1, SIZE))


def _points(descriptions: Floats, weights: Floats) -> Floats:
    """The take's movement without the rest around it, at every other tick. It begins with one point of that rest."""
    places = (descriptions * np.sqrt(weights))[:, :CHANGES]
    away, to_go = (np.linalg.norm(places - places[row], axis=1) for row in (0, -1))
    departure = int(np.argmax(away > _AT_REST * away.max()))
    arrival = len(places) - int(np.argmax(to_go[::-1] > _AT_REST * away.max()))
    count = int(np.clip((arrival - departure) // 2 + 2, _FEWEST_POINTS, _MOST_POINTS_PER_TAKE))
    rows = np.r_[departure - 2, np.linspace(departure, max(arrival, departure), count - 1)].clip(0, len(places) - 1)
    reach, passed = interpolate(away, rows), np.arange(1, count + 1)
    ripe = passed > max(int(np.argmax(reach >= _RIPE_REACH * reach.max())), int(_RIPE_SHARE * count))
    return np.column_stack([interpolate(descriptions, rows), passed, ripe, passed == count]).astype(np.float32)


def _still_cost(takes: list[Floats], weights: Floats, goal: int) -> float:
    """What these takes' points usually cost, up to the first with the flag `goal`, for someone who stays at rest."""
    costs = []
    for points in takes:
        resting = np.r_[points[0, :PLACES], np.zeros(FEATURES - PLACES)]
        costs.append(np.mean((points[: int(points[:, goal].argmax()) + 1, :FEATURES] - resting) ** 2 @ weights))
    return float(np.median(costs))


def _spread(costs: Floats) -> float:
    """From each take's costs against the kept ones, with infinity against itself: the mean of the least."""
    nearest = costs.min(axis=1)
    return float(nearest.mean()) if np.isfinite(nearest).all() else 0.0


def _representatives(apart: Floats, sizes: list[int]) -> list[int]:
    """As many takes as there is room for, each chosen to bring the rest nearest to a kept one."""
    kept: list[int] = []
    nearest, room = np.full(len(sizes), np.inf), MOST_POINTS
    while fitting := [index for index, size in enumerate(sizes) if size <= room and index not in kept]:
        kept.append(min(fitting, key=lambda index: np.sqrt(np.minimum(nearest, apart[:, index])).sum()))
        nearest, room = np.minimum(nearest, apart[:, kept[-1]]), room - sizes[kept[-1]]
    return sorted(kept)
