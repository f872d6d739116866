"""Endless labelled streams, stitched from takes, rest and negatives."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live.network import AGE_EDGES_S, OTHER, REST
from kinecue.methods.multiscale.live.sketch import RATE, SHAPE, SIZE, VELOCITY
from kinecue.methods.multiscale.training.footage import APART, Footage, Take, distance, glide
from kinecue.methods.multiscale.training.learning import UNSCORED, Targets
from kinecue.methods.multiscale.training.sensing import Sensing
from kinecue.methods.multiscale.training.variation import Variation

# Shares of the pieces. The rest are performances. That of the negatives is given with few takes, and with plenty.
_NEGATIVE, _WAITING, _IDLE, _MORE_IF_BUSY = (0.45, 0.25), 0.03, 0.06, 0.15
# How often a take is followed by another of its class, and by the next in its recording: of its class, or of another.
_REPEATED, _REPEATED_AS_RECORDED, _CONTINUED_AS_RECORDED = 0.15, 0.35, 0.65
_CUT, _PAUSED = 0.3, 0.4


class Piece(NamedTuple):
    sketches: Floats
    """Ticks × SIZE."""
    label: int
    progress: Floats | None = None
    """Given for a performance."""


class Rehearsal:
    def __init__(self, footage: Footage, negatives: list[Floats], classes: int, rng: np.random.Generator) -> None:
        self._footage, self._negatives, self._rest, self._other = footage, negatives, classes + REST, classes + OTHER
        self._random, self._vary = random.Random(int(rng.integers(2**62))), Variation(footage, rng)
        self._sensing = Sensing(footage, rng)
        self._idle, self._negative_share = footage.idle, footage.tapered(*_NEGATIVE)
        self._by_person: dict[str | None, dict[int, list[Take]]] = defaultdict(lambda: defaultdict(list))
        for take in footage.takes:
            self._by_person[take.person][take.label].append(take)
        # Real footage of no action matters as much as it moves.
        moves = [0.05 + float(distance(stretch, stretch[0]).max()) for stretch in self._idle]
        self._idle_weights = np.cumsum(moves).tolist()
        busy = sum(len(stretch) for stretch, move in zip(self._idle, moves, strict=True) if move > APART)
        self._idle_share = _IDLE + _MORE_IF_BUSY * busy / (busy + sum(len(take.sketches) for take in footage.takes))

    def lanes(self, count: int, ticks: int) -> tuple[Floats, Targets]:
        """Sketches (ticks × count × SIZE) and their targets (ticks × count)."""
        sketches = np.empty((ticks, count, SIZE), np.float32)
        labels, ages = np.empty((ticks, count), np.int64), np.full((ticks, count), UNSCORED)
        progress = np.zeros((ticks, count), np.float32)
        bins = AGE_EDGES_S.searchsorted(np.arange(ticks) / RATE)
        for lane in range(count):
            tick = 0
            while tick < ticks:
                pieces = self._scene(ticks - tick)
                view = self._sensing.view()
                scene = self._sensing.seen(np.concatenate([piece.sketches for piece in pieces])[: ticks - tick], view)
                sketches[tick : tick + len(scene), lane] = scene
                for piece in pieces:
                    end = min(tick + len(piece.sketches), ticks)
                    labels[tick:end, lane] = piece.label
                    roles = self._vary.roles.get(piece.label)
                    if roles and view.hides(roles):
                        labels[tick:end, lane] = UNSCORED
                    elif piece.progress is not None:
                        ages[tick:end, lane] = bins[: end - tick]
                        progress[tick:end, lane] = piece.progress[: end - tick]
                    tick = end
        return sketches, Targets(labels, ages, progress)

    def _scene(self, most_ticks: int) -> list[Piece]:
        """One person for half a minute or so."""
        chance = self._random
        self._vary.next_person()
        take = chance.choice(self._footage.takes)
        repertoire = list(self._by_person[take.person].values())
        pieces: list[Piece] = []
        ticks = min(most_ticks, chance.uniform(10, 40) * RATE)
        released = True
        while sum(len(piece.sketches) for piece in pieces) < ticks:
            piece = self._interlude()
            if piece:
                self._join(pieces, piece, released)
                released = True
            else:
                own = self._by_person[take.person][take.label]
                take = chance.choice(own if chance.random() < _REPEATED else chance.choice(repertoire))
                self._join(pieces, self._performed(take, may_hold=True), released)
                take = self._continue_as_recorded(pieces, take)
                released = not take.held
            if released and chance.random() < _PAUSED:
                pieces.append(self._waiting(pieces[-1].sketches[-1], 0.8))
        return pieces

    def _interlude(self) -> Piece | None:
        """Now and then, something that is no performance."""
        chance, footage = self._random, self._footage
        draw = chance.random()
        if draw < self._negative_share and self._negatives:
            return Piece(self._vary.made_up(chance.choice(self._negatives)), self._other)
        if draw < self._negative_share + self._idle_share and self._idle:
            (stretch,) = chance.choices(self._idle, cum_weights=self._idle_weights)
            return Piece(self._vary.recorded(stretch), self._rest)
        if draw < self._negative_share + self._idle_share + _WAITING:
            return self._waiting(footage.rests[chance.randrange(len(footage.rests))].ravel(), 3.0)
        return None

    def _continue_as_recorded(self, pieces: list[Piece], take: Take) -> Take:
        """Append some of what really followed a take. Returns the last take."""
        while take.following:
            following = take.following
            share = _REPEATED_AS_RECORDED if following.label == take.label else _CONTINUED_AS_RECORDED
            if self._random.random() > share:
                break
            if take.gap is not None and len(take.gap):
                pieces.append(Piece(self._vary.recorded(take.gap), self._rest))
            pieces.append(self._performed(following, may_hold=False))
            take = following
        return take

    def _performed(self, take: Take, may_hold: bool) -> Piece:
        sketches, progress = self._vary.performed(take, may_hold)
        return Piece(sketches, take.label, progress)

    def _join(self, pieces: list[Piece], piece: Piece, released: bool) -> None:
        """Append a piece after a cut, a blend, or a movement from the last pose to its first."""
        chance = self._random
        if pieces and chance.random() > _CUT:
            last, first = pieces[-1].sketches[-1], piece.sketches[0]
            if distance(last.reshape(SHAPE), first.reshape(SHAPE)) > APART:
                way = glide(last.reshape(SHAPE), first.reshape(SHAPE), chance.randint(6, 14)).reshape(-1, SIZE)
                pieces.append(Piece(way, UNSCORED if released else self._rest))
            else:
                head = piece.sketches[: chance.randint(3, 10)]
                head += (last - first) * (1 - np.arange(1, len(head) + 1, dtype=np.float32) / len(head))[:, None]
        pieces.append(piece)

    def _waiting(self, sketch: Floats, usual_seconds: float) -> Piece:
        sketches = np.repeat(sketch[None], self._vary.ticks(usual_seconds), axis=0)
        sketches[:, 3 * VELOCITY :] = 0
        return Piece(sketches, self._rest)
