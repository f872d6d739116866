"""Who is the left player, and who the right one, as they see it while they face the sensor."""

from collections.abc import Mapping

from kinecue.messages import Place, Position
from kinecue_client.keys.bindings import SIDES

_KEPT_S = 2.0  # A player who is hidden for this long, as behind the other, keeps their side.


def rightwards(position: Position | None, place: Place | None, mirrored: bool) -> float:
    """How far a body stands to its own right of the middle, in any unit. 0 if the tracker does not say."""
    if place:
        return place[0] - 0.5 if mirrored else 0.5 - place[0]
    return position[0] if position else 0.0


class Players:
    """The first two in view play. Their sides follow where they stand until they `settle`, and then stay theirs."""

    def __init__(self) -> None:
        self._sides: dict[str, str] = {}
        self._seen: dict[str, tuple[float, float]] = {}
        """For each player, when and where."""
        self._onlookers: set[str] = set()
        self._settled = False

    def side(self, body: str) -> str | None:
        """None for an onlooker."""
        return self._sides.get(body)

    def see(self, t: float, bodies: Mapping[str, float]) -> None:
        """Take the bodies in view, each with its `rightwards`."""
        self._seen |= {body: (t, x) for body, x in bodies.items() if body in self._seen}
        self._seen = {body: seen for body, seen in self._seen.items() if abs(t - seen[0]) <= _KEPT_S}
        self._onlookers &= bodies.keys()
        for body in [body for body in bodies if body not in self._seen]:
            self._admit(t, body, bodies)
        self._sides = {body: side for body, side in self._sides.items() if body in self._seen}
        self._settled &= bool(self._sides)
        ordered = sorted(self._seen, key=lambda body: self._seen[body][1])
        if self._settled:
            free = [side for side in SIDES if side not in self._sides.values()]
            self._sides |= zip([body for body in ordered if body not in self._sides], free, strict=False)
        elif len(ordered) == 1:
            self._sides = {ordered[0]: "right" if self._seen[ordered[0]][1] > 0 else "left"}
        else:
            self._sides = dict(zip(ordered, SIDES, strict=False))

    def settle(self) -> None:
        """The game has begun, if both players are there."""
        self._settled |= len(self._sides) == len(SIDES)

    def unsettle(self) -> None:
        self._settled = False

    def _admit(self, t: float, body: str, bodies: Mapping[str, float]) -> None:
        """A new id takes a free side, or else that of the nearest player who has vanished: trackers do change ids."""
        if len(self._seen) == len(SIDES):
            vanished = [other for other in self._seen if other not in bodies]
            former = min(vanished, key=lambda other: abs(self._seen[other][1] - bodies[body]), default=None)
            if former is None or body in self._onlookers:
                self._onlookers.add(body)
                return
            del self._seen[former]
            if former in self._sides:
                self._sides[body] = self._sides.pop(former)
        self._seen[body] = t, bodies[body]
