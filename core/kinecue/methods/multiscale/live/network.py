"""The network: a rectified layer, a gated recurrent layer (Cho et al. 2014), and a linear read-out of both.

Its outputs are logits: for each class, for rest and for other movement; for the age of the action, in bins; and for
the progress through it. x / √(1 + x²) replaces tanh, because it vectorises.
"""

from typing import NamedTuple, Self

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.moments import FEATURES
from kinecue.model_file import Section

AGE_EDGES_S = np.array([0.2, 0.4, 0.65, 0.95, 1.3, 1.7, 2.2, 2.8, 3.6, 4.6, 6.0])
AGES = len(AGE_EDGES_S) + 1
REST, OTHER = range(2)
"""Their outputs follow the classes'."""

_ONE, _HALF = np.float32(1), np.float32(0.5)
_MOST_UNITS = np.iinfo(np.int16).max


def output_count(classes: int) -> int:
    return classes + 2 + AGES + 1


class Weights(NamedTuple):
    """Each matrix is inputs × outputs. Except in `recurrent`, a last row holds the biases."""

    dense: Floats
    gates: Floats
    recurrent: Floats
    readout: Floats

    @classmethod
    def of(cls, section: Section, classes: int) -> Self:
        dense = section.array("dense", np.float32, FEATURES + 1, None)
        width, memory = dense.shape[1], len(section.array("recurrent", np.float32, None, None))
        gates = section.array("gates", np.float32, width + 1, 3 * memory)
        recurrent = section.array("recurrent", np.float32, memory, 3 * memory)
        readout = section.array("readout", np.float32, width + memory + 1, output_count(classes))
        return cls(dense, gates, recurrent, readout)

    def quantised(self) -> tuple[Array, Array, Array, Array, Floats]:
        """As `respond` takes them: each matrix in 16-bit multiples of its own unit, and then the four units.

        Fetching the weights is most of a tick's work, and this halves it.
        """
        units = np.array([max(np.abs(matrix).max(), 1e-20) / _MOST_UNITS for matrix in self], np.float32)
        dense, gates, recurrent, readout = (
            _aligned(np.rint(matrix / unit).astype(np.int16)) for matrix, unit in zip(self, units, strict=True)
        )
        return dense, gates, recurrent, readout, units


def _aligned(matrix: Array) -> Array:
    """A copy that starts on a cache line, so that no vector load straddles two. numpy aligns to 16 bytes only."""
    room = np.empty(matrix.nbytes + 64, np.uint8)
    copy: Array = np.ndarray(matrix.shape, matrix.dtype, room, -room.ctypes.data % 64)
    copy[:] = matrix
    return copy


@kernel()
def _squash(x: Floats) -> Floats:
    squashed: Floats = x / np.sqrt(_ONE + x * x)
    return squashed


@kernel()
def _remember(gates: Floats, recurrence: Floats, memory: Floats, updated: Floats) -> None:
    """One recurrent step. `gates` comes as the input's share of the reset, update and candidate, and leaves as them."""
    size = len(memory)
    for i in range(2 * size):
        gates[i] = _HALF + _HALF * _squash(gates[i] + recurrence[i])
    update, candidate, last = gates[size:], gates[2 * size :], recurrence[2 * size :]
    for i in range(size):
        candidate[i] = _squash(candidate[i] + gates[i] * last[i])
    for i in range(size):
        updated[i] = memory[i] + update[i] * (candidate[i] - memory[i])


@kernel()
def remember_lanes(gates: Floats, recurrence: Floats, memory: Floats, updated: Floats) -> None:
    for lane in range(len(gates)):
        _remember(gates[lane], recurrence[lane], memory[lane], updated[lane])


@kernel()
def _apply(inputs: Floats, matrix: Array, unit: float, outputs: Floats) -> None:
    """outputs = (inputs @ matrix, plus the biases if it has them) × unit.

    The rows of inputs that were rectified to zero are never fetched. Four rows at a time spare most of the stores.
    """
    rows, count, size = np.empty(len(inputs), np.int64), 0, len(outputs)
    for i in range(len(inputs)):
        rows[count] = i
        count += inputs[i] != 0
    for j in range(size):
        outputs[j] = matrix[len(inputs), j] if len(matrix) > len(inputs) else 0
    for i in range(0, count - 3, 4):
        a, b, c, d = inputs[rows[i]], inputs[rows[i + 1]], inputs[rows[i + 2]], inputs[rows[i + 3]]
        first, second, third, fourth = matrix[rows[i]], matrix[rows[i + 1]], matrix[rows[i + 2]], matrix[rows[i + 3]]
        for j in range(size):  # Without the casts, numba would multiply in 64 bits.
            pair = a * np.float32(first[j]) + b * np.float32(second[j])
            outputs[j] += pair + c * np.float32(third[j]) + d * np.float32(fourth[j])
    for row in rows[count - count % 4 : count]:
        a, first = inputs[row], matrix[row]
        for j in range(size):
            outputs[j] += a * np.float32(first[j])
    for j in range(size):
        outputs[j] *= unit


@kernel()
def respond(
    memory: Floats,
    features: Floats,
    dense: Array,
    gates: Array,
    recurrent: Array,
    readout: Array,
    units: Floats,
    logits: Floats,
) -> None:
    """Take one tick's features, update `memory` and fill `logits`. The weights are those of `Weights.quantised`."""
    width, size = dense.shape[1], len(memory)
    scratch = np.empty(width + 7 * size, np.float32)
    hidden, updated = scratch[:width], scratch[width : width + size]
    gate_inputs, recurrence = scratch[width + size : width + 4 * size], scratch[width + 4 * size :]
    _apply(features, dense, units[0], hidden)
    for i in range(width):
        hidden[i] = max(hidden[i], np.float32(0))
    _apply(hidden, gates, units[1], gate_inputs)
    _apply(memory, recurrent, units[2], recurrence)
    _remember(gate_inputs, recurrence, memory, updated)
    for i in range(size):
        memory[i] = updated[i]
    _apply(scratch[: width + size], readout, units[3], logits)
