"""Ids for a tracker that gives none, and lists its people in any order."""

from itertools import count

import numpy as np

from kinecue.arrays import Floats

_REMEMBERED_S = 1.0
_FARTHEST = 0.3  # Of the image, from one sighting of a person to the next.


class Identities:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._known: dict[str, tuple[float, Floats]] = {}

    def assign(self, t: float, places: Floats) -> list[str]:
        """An id for each place in the image (people × 2). The nearest pairs of old and new are matched first."""
        self._known = {body: seen for body, seen in self._known.items() if t - seen[0] <= _REMEMBERED_S}
        pairs = sorted(
            (float(np.linalg.norm(place - last)), index, body)
            for index, place in enumerate(places)
            for body, (_, last) in self._known.items()
        )
        matched: dict[int, str] = {}
        for distance, index, body in pairs:
            if distance <= _FARTHEST and index not in matched and body not in matched.values():
                matched[index] = body
        ids = [matched.get(index) or str(next(self._numbers)) for index in range(len(places))]
        self._known |= {body: (t, place) for body, place in zip(ids, places, strict=True)}
        return ids
