"""Ids for a tracker that gives none, and lists its people in any order.

People who cross share a place, and one hides the other for a while. So a person is also known by where they were
heading, by their size, and by the colour of their clothes.
"""

import math
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats

_REMEMBERED_S = 2.0  # Long enough to walk behind someone.
_COASTING_S = 1.0  # A hidden person is taken to walk on for this long, and then to stand.
_VELOCITY_S = 0.25  # Averages the tracker's jitter away, and still follows a turn.
_LOOKS_S = 1.5  # Slow, so that the frames in which two people overlap do not mix their colours.
_REACH, _REACH_PER_S = 1.5, 2.0  # Trunk lengths from the expected place, beyond which it is someone else.
_OVERLAP = 2.0  # Trunk lengths. MediaPipe finds only one of two who are this close, and may leap between them.
# What counts as much as being one trunk length away: a size that differs by this share, and a colour this far off.
_SIZE_UNIT, _COLOUR_UNIT = 0.5, 0.15
_DOUBT_S = 0.3  # Being hidden for this long counts the same, so that the one in front keeps their own id.


class Look(NamedTuple):
    """One person in one picture. Lengths are in heights of the picture."""

    centre: Floats
    trunk: float
    colour: Floats
    """Red, green and blue, from 0 to 1."""


class _Known:
    def __init__(self, t: float, look: Look) -> None:
        self.seen, self._last = t, look.centre
        # The rest is as of the last clear sighting: one in which nobody else may have been mistaken for them.
        self._clear, self._centre, self._velocity = t, look.centre, np.zeros(2)
        self._trunk, self._colour = look.trunk, look.colour

    def distance(self, t: float, look: Look) -> float:
        """In trunk lengths, from where they are expected."""
        expected = self._centre + self._velocity * min(t - self._clear, _COASTING_S)
        return math.dist(look.centre, expected) / max(self._trunk, look.trunk)

    def cost(self, t: float, look: Look) -> float:
        hidden, distance = t - self.seen, self.distance(t, look)
        if min(distance, math.dist(look.centre, self._last) / look.trunk) > _REACH + _REACH_PER_S * hidden:
            return math.inf
        size = abs(math.log(look.trunk / self._trunk)) / _SIZE_UNIT
        colour = math.dist(look.colour, self._colour) / _COLOUR_UNIT
        return distance + size + colour + min(hidden / _DOUBT_S, 1.0)

    def update(self, t: float, look: Look, clear: bool) -> None:
        self.seen, self._last = t, look.centre
        if not clear:
            return
        dt = t - self._clear
        self._velocity = self._velocity + (look.centre - self._centre - self._velocity * dt) / (dt + _VELOCITY_S)
        share = min(dt, 0.2) / _LOOKS_S
        self._trunk += share * (look.trunk - self._trunk)
        self._colour = self._colour + share * (look.colour - self._colour)
        self._clear, self._centre = t, look.centre


class Identities:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._known: dict[str, _Known] = {}

    def assign(self, t: float, looks: list[Look]) -> list[str]:
        """An id for each person in the picture at `t`."""
        self._known = {body: known for body, known in self._known.items() if 0 <= t - known.seen <= _REMEMBERED_S}
        ids = _matched(
            {
                (index, body): known.cost(t, look)
                for index, look in enumerate(looks)
                for body, known in self._known.items()
            }
        )
        hidden = [known for body, known in self._known.items() if body not in ids.values()]
        for index, look in enumerate(looks):
            if index in ids:
                clear = all(known.distance(t, look) > _OVERLAP for known in hidden)
                self._known[ids[index]].update(t, look, clear)
            else:
                ids[index] = str(next(self._numbers))
                self._known[ids[index]] = _Known(t, look)
        return [ids[index] for index in range(len(looks))]


def _matched(costs: dict[tuple[int, str], float]) -> dict[int, str]:
    """The cheapest pairs first. Then any two exchange their ids if that lowers the sum, which for two is optimal."""
    ids: dict[int, str] = {}
    for index, body in sorted(costs, key=costs.__getitem__):
        if costs[index, body] < math.inf and index not in ids and body not in ids.values():
            ids[index] = body
    for one, other in combinations(ids, 2):
        if costs[one, ids[other]] + costs[other, ids[one]] < costs[one, ids[one]] + costs[other, ids[other]]:
            ids[one], ids[other] = ids[other], ids[one]
    return ids
