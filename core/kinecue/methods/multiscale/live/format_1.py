"""A body's state as sessions saved it while models had format 1."""

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live import moments, sketch

# It was the sketch's state, the moments', the network's memory, and the decision's.
_SKETCHES, _SKETCH_STATE = 2 * sketch.SIZE, 2 * sketch.SIZE + 12
_DECISION_SCALARS = 7


def state_size(memory: int, classes: int) -> int:
    return _SKETCH_STATE + moments.STATE_SIZE + memory + _DECISION_SCALARS + 2 * classes + 2


def fill(state: Floats, old: Floats, memory: int) -> None:
    """Copy an old state into a new one of zeros. Evidence for a trigger that was still to come starts afresh."""
    state[:_SKETCHES] = old[:_SKETCHES]
    up, across, root, scalars = old[_SKETCHES:_SKETCH_STATE].reshape(4, 3)
    sketch.set_averages(state, up, across, root, scalars)
    unchanged = moments.STATE_SIZE + memory + _DECISION_SCALARS
    state[sketch.STATE_SIZE :][:unchanged] = old[_SKETCH_STATE:][:unchanged]
