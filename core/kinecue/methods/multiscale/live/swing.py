"""Counting by how far the body has gone along the takes' first principal component.

Most exercises are one swing: away from rest and back. A repetition in poor form, or at half of the extent, differs so
much from the takes that the network and the check refuse it, yet it still swings the same way. So with the setting
`counting`, such a class fires at each clear swing, and the network only says which class to look at.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.method import NO_CLASS
from kinecue.methods.multiscale.live.alignment import GUIDE_SIZE, NEEDED_BONES, PASSED
from kinecue.methods.multiscale.live.description import PLACES, RECALLED_TICKS, in_view, recall
from kinecue.methods.multiscale.live.sketch import RATE

LENGTH, _REST, _STROKE = GUIDE_SIZE, GUIDE_SIZE + 1, GUIDE_SIZE + 1 + PLACES
"""After a class's guide: the stroke's length, or 0 if the class is not counted in this way; its pose of rest; and the
stroke, which is the way from there to the turn."""
SIZE = 1 + 2 * PLACES

# Reach is a share of the stroke. These were tuned on the odd subjects of UI-PRMD and MSRC-12.
_LEAST_RISE = 0.3  # Half of the taught extent must count, also when the body has not come all the way back.
_LATER_RISE = 0.2  # Within a set, a repetition in poor form may go only partly along the stroke.
_LEAST_REACH = 0.8  # As a share of that rise. Coming back to rest from the other side is no swing.
_FULL_REACH = 0.8  # Short of this, a swing counts only once it turns.
_RETURNED = 0.5  # The share of its rise by which a swing must fall before another can begin.
# The least cosine between a movement and the stroke. Form decays within a set, but a fidget must not begin one.
_FIRST_COSINE, _LATER_COSINE, _SET_S = 0.8, 0.45, 12.0
_NOISE = 0.06  # Weighted metres. A smaller rise may be a tracker's noise, so a stroke must be twice as long.
_SURE = 0.5  # With this probability from the network, a first swing needs no better cosine than a later one.

# The state: the class of the last swing, counted from 1; whether that swing is over; its cosine; where it began, how
# far it came and where it is; and the ticks since its turn.
_LABEL, _OVER, _COSINE, _TROUGH, _PEAK, _REACH, _SINCE_PEAK, STATE_SIZE = range(8)


def learn(points: Floats, feature_weights: Floats) -> Floats:
    """A class's SIZE numbers, from its takes' points. They are zeros unless the takes are each one straight swing."""
    scale = np.sqrt(feature_weights[:PLACES])
    takes = np.split(points[:, :PLACES], np.flatnonzero(points[:, PASSED] == 1)[1:])
    moves = [(take - take[0]) * scale for take in takes]
    together = np.concatenate(moves)
    direction = np.linalg.svd(together, full_matrices=False)[2][0]
    direction *= np.sign((together @ direction).sum())
    length = float(np.median([(move @ direction).max() for move in moves]))
    if length < 2 * _NOISE:
        return np.zeros(SIZE)
    if np.mean([_is_one_swing(move / length, direction) for move in moves]) < 0.8:
        return np.zeros(SIZE)
    stroke = np.divide(direction * length, scale, out=np.zeros(PLACES), where=scale > 0)
    numbers: Floats = np.r_[length, np.mean([take[0] for take in takes], axis=0), stroke]
    return numbers


def _is_one_swing(move: Floats, direction: Floats) -> bool:
    """Whether a take goes along the direction, and has no dip deep enough to part two swings."""
    reach = move @ direction
    turn = int(reach.argmax())
    humps = np.minimum(np.maximum.accumulate(reach), np.maximum.accumulate(reach[::-1])[::-1])
    straight = reach[turn] > _FIRST_COSINE * np.linalg.norm(move[turn])
    return bool(straight and reach[turn] > 0.5 and (humps - reach).max() < _LEAST_RISE and reach.min() > -_LEAST_RISE)


@kernel()
def _reach(description: Floats, guide: Floats, weights: Floats) -> float:
    along = length = np.float32(0)
    for i in range(PLACES):
        along += weights[i] * guide[_STROKE + i] * (description[i] - guide[_REST + i])
        length += weights[i] * guide[_STROKE + i] * guide[_STROKE + i]
    return float(along / (length + 1e-9))


@kernel()
def _cosine(start: Floats, end: Floats, guide: Floats, weights: Floats) -> float:
    along = moved = length = np.float32(0)
    for i in range(PLACES):
        along += weights[i] * guide[_STROKE + i] * (end[i] - start[i])
        moved += weights[i] * (end[i] - start[i]) * (end[i] - start[i])
        length += weights[i] * guide[_STROKE + i] * guide[_STROKE + i]
    return float(along / np.sqrt(moved * length + 1e-9))


@kernel()
def current(state: Floats) -> tuple[int, float]:
    """The class of the swing that is under way, or NO_CLASS, and its cosine."""
    return NO_CLASS if state[_OVER] else int(state[_LABEL]) - 1, float(state[_COSINE])


@kernel()
def advance(state: Floats, described: Floats, guide: Floats, hidden: int) -> None:
    """Take a tick. `guide` is that of the swing that is under way, if one is."""
    state[_SINCE_PEAK] = min(state[_SINCE_PEAK] + 1, _SET_S * RATE)
    if state[_OVER] or not state[_LABEL]:
        return
    before, state[_REACH] = state[_REACH], _reach(described, guide, in_view(guide, hidden))
    if state[_REACH] > state[_PEAK]:
        state[_PEAK], state[_SINCE_PEAK] = state[_REACH], 0
    returned = state[_PEAK] - state[_REACH] > _RETURNED * (state[_PEAK] - state[_TROUGH])
    state[_OVER] = returned and state[_REACH] > before - 0.01


@kernel()
def begins(state: Floats, described: Floats, label: int, share: float, guide: Floats, hidden: int) -> bool:
    """Whether this tick completes the way out of a new swing of the class, whose probability is `share`."""
    if hidden & int(guide[NEEDED_BONES]) or label == current(state)[0]:
        return False
    weights = in_view(guide, hidden)
    reach = _reach(described, guide, weights)
    in_set = state[_LABEL] == label + 1 and state[_SINCE_PEAK] < _SET_S * RATE
    least_rise = max(_LATER_RISE if in_set else _LEAST_RISE, _NOISE / guide[LENGTH])
    rest = min(state[_TROUGH], 0.0) if in_set else 0.0  # People come to rest elsewhere than they did in the takes.
    if reach - rest < _LEAST_REACH * least_rise:
        return False
    earlier = recall(described, state[_SINCE_PEAK] if state[_LABEL] else RECALLED_TICKS)
    if len(earlier) < 2 or (reach < _FULL_REACH and reach > _reach(earlier[-1], guide, weights)):
        return False
    lowest, trough = 0, np.inf
    for row in range(len(earlier)):
        if _reach(earlier[row], guide, weights) < trough:
            lowest, trough = row, _reach(earlier[row], guide, weights)
    cosine = _cosine(earlier[lowest], described, guide, weights)
    if reach - trough < least_rise or cosine < (_LATER_COSINE if in_set or share > _SURE else _FIRST_COSINE):
        return False
    state[_LABEL], state[_OVER], state[_COSINE], state[_TROUGH] = label + 1, 0, cosine, trough
    state[_PEAK], state[_REACH], state[_SINCE_PEAK] = reach, reach, 0
    return True
