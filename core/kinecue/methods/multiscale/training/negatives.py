"""Made-up movements that belong to no class, so that the network learns where each class ends.

They are everyday movement, invented gestures, and near misses of the takes. Any that comes close to a take is dropped.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from kinecue.arrays import Floats
from kinecue.methods.multiscale.training import everyday, near_misses
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, Footage, Take, distance, landmarks
from kinecue.methods.multiscale.training.invention import ARMS, Inventor
from kinecue.methods.multiscale.training.roles import roles_of

_NEAREST_M = 0.22  # A negative's outline keeps at least this far from every take's.
_MARGIN = 0.9  # And this share of how far the takes of that class lie from their near neighbours.
_MOST_COMPARED = 400
# Among the odd subjects, MSRC-12's ducks linger for over a second, and the crouches of real jumps for 0.6 s at most.
_LINGERING_S = 0.8


class Negative(NamedTuple):
    sketches: Floats
    outline: Floats
    retimed: frozenset[int]
    """The classes from which it differs in timing alone, which an outline cannot see."""


def make_negatives(footage: Footage, count: int, rng: np.random.Generator) -> list[Negative]:
    """Up to `count`, not yet checked against the takes."""
    inventor, shown = Inventor(footage, rng), footage.shown
    retimed = near_misses.Retimer(footage, rng)
    crouches = _crouches(footage)
    slow_crouches = _slow(crouches)

    def jumping(take: Take) -> Floats:
        return inventor.textured(everyday.jumping(inventor.rest(), rng))

    def sitting(take: Take) -> Floats:
        return inventor.textured(everyday.sitting(inventor.rest(), rng))

    # The shares were tuned on the odd subjects of MSRC-12. Everyday movement cuts the false triggers an hour to a
    # third, jumps cut those by a quarter, and near misses cut those on untaught gestures by a quarter. Sitting was
    # tried on the odd subjects of UTKinect and Florence 3D, whom it all but stops from firing a duck.
    makers = {
        jumping: 0.15 if slow_crouches else 0,
        sitting: 0.12 if crouches else 0,
        lambda take: inventor.gesture(): 0.18,
        lambda take: inventor.textured(everyday.fidgeting(inventor.rest(), rng)): 0.13,
        lambda take: inventor.textured(everyday.bustling(inventor.rest(), rng)): 0.25,
        lambda take: everyday.walking(inventor.rest(), take.sketches, rng): 0.06,
        lambda take: near_misses.in_passing(take.sketches, rng): 0.1,
        lambda take: near_misses.altered(take.sketches, inventor, rng): 0.14,
        lambda take: near_misses.diverted(take.sketches, inventor, rng): 0.15,
        lambda take: near_misses.bent(take.sketches, rng): 0.08,
        retimed: 0.12,
    }
    kinds, shares = list(makers), np.array(list(makers.values()))
    made = []
    for kind in rng.choice(len(kinds), count, p=shares / shares.sum()):
        take = inventor.take()
        sketches = kinds[kind](take)
        if sketches is not None:
            sketches = (sketches * shown).astype(np.float32)
            labels = {retimed: frozenset([take.label]), jumping: slow_crouches}.get(kinds[kind], frozenset())
            made.append(Negative(sketches, _outline(sketches), labels))
    return made


def clear_of(footage: Footage, negatives: list[Negative]) -> list[Floats]:
    """The sketches of those that are like no take."""
    if not negatives:
        return []
    outlines = np.array([negative.outline for negative in negatives])
    clear = np.ones(len(negatives), bool)
    for label in {take.label for take in footage.takes}:
        own = np.array([_outline(take.sketches) for take in footage.takes if take.label == label])
        some = own[:: len(own) // _MOST_COMPARED + 1]
        neighbours = np.sort(cdist(some, some), axis=1)[:, (len(some) + 9) // 10 % len(some)]
        margin = max(_NEAREST_M, _MARGIN * float(np.median(neighbours)))
        retimed = [label in negative.retimed for negative in negatives]
        clear &= (cdist(outlines, some).min(axis=1) > margin) | retimed
    return [negative.sketches for negative, kept in zip(negatives, clear, strict=True) if kept]


def _crouches(footage: Footage) -> dict[int, float]:
    """The classes in which the whole body goes down, such as a duck, a bow or a jump, and for how long it stays."""
    seconds = {}
    for label in {take.label for take in footage.takes}:
        own = [take for take in footage.takes if take.label == label]
        roles = roles_of(own)
        if roles.body and roles.symmetric:
            seconds[label] = float(np.median([_lingering_s(take) for take in own]))
    return seconds


def _slow(crouches: dict[int, float]) -> frozenset[int]:
    """The crouches that a jump resembles only for a moment. None of them, if one is so quick that it may be a jump."""
    return frozenset(crouches if min(crouches.values(), default=0) >= _LINGERING_S else ())


def _lingering_s(take: Take) -> float:
    """For how long at a stretch the trunk or the legs are more than half-way from their first pose."""
    body = take.sketches.copy()
    body[:, ARMS] = body[0, ARMS]
    away = distance(body, body[0])
    edges = np.flatnonzero(np.r_[True, away < away.max() / 2, True])
    return float(np.diff(edges).max() - 1) / FOOTAGE_RATE


def _outline(sketches: Floats) -> Floats:
    """The box that each landmark sweeps: a summary that ignores timing."""
    points = landmarks(sketches[::2]).reshape(-1, 27)
    box: Floats = np.concatenate([points.min(axis=0), points.max(axis=0)]) / np.float32(np.sqrt(2))
    return box
