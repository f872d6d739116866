"""Fitting the network by truncated back-propagation through time, on several streams side by side."""

from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.moments import FEATURES
from kinecue.methods.multiscale.live.network import AGES, Weights, output_count, remember_lanes

UNSCORED = -1

_AGE_WEIGHT, _PROGRESS_WEIGHT = 0.5, 1.0
_SMOOTHING = 0.01
_ONE, _TWO = np.float32(1), np.float32(2)


class Targets(NamedTuple):
    """Per tick. `age` is a bin. Where it is UNSCORED, so is `progress`."""

    label: Integers
    age: Integers
    progress: Floats


def initial_weights(classes: int, width: int, memory: int, rng: np.random.Generator) -> Weights:
    def matrix(inputs: int, outputs: int, gain: float) -> Floats:
        return np.vstack([rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs)), np.zeros(outputs)], dtype="f4")

    gates = matrix(width, 3 * memory, 0.7)
    gates[-1, memory : 2 * memory] = np.linspace(-2, 0.5, memory)  # Memories of many lengths, from the start.
    recurrent = matrix(memory, 3 * memory, 0.5)[:-1]
    return Weights(matrix(FEATURES, width, 1), gates, recurrent, matrix(width + memory, output_count(classes), 0.1))


def gradients(weights: Weights, features: Floats, memory: Floats, targets: Targets, kept: Floats) -> Weights:
    """Of the mean loss over features (ticks × lanes × FEATURES). `memory` (lanes × size) moves on to the last tick.

    `kept` (ticks · lanes × width) scales the rectified layer's outputs, for dropout.
    """
    dense, gates, recurrent, readout = weights
    (ticks, lanes, _), width, size = features.shape, dense.shape[1], len(recurrent)
    inputs = features.reshape(ticks * lanes, -1)
    hidden = inputs @ dense[:-1]
    _rectify(hidden, dense[-1], kept)
    flat_gate_inputs = hidden @ gates[:-1]
    flat_gate_inputs += gates[-1]
    gate_inputs = flat_gate_inputs.reshape(ticks, lanes, -1)
    recurrences, memories = np.empty_like(gate_inputs), np.empty((ticks + 1, lanes, size), np.float32)
    memories[0] = memory
    _forwards(gate_inputs, recurrent, recurrences, memories)
    memory[:] = memories[-1]
    before, after = memories[:-1].reshape(-1, size), memories[1:].reshape(-1, size)

    errors = _errors(hidden @ readout[:width] + after @ readout[width:-1] + readout[-1], targets)
    memory_gradients = (errors @ readout[width:-1].T).reshape(ticks, lanes, size)
    # From here on, gate_inputs and recurrences hold their own gradients.
    _backwards(gate_inputs, recurrent.T.copy(), recurrences, memories, memory_gradients)
    hidden_gradient = flat_gate_inputs @ gates[:-1].T
    _unrectify(hidden_gradient, errors @ readout[:width].T, hidden, kept)
    ones = np.ones(len(inputs), np.float32)
    return Weights(
        np.vstack([inputs.T @ hidden_gradient, ones @ hidden_gradient]),
        np.vstack([hidden.T @ flat_gate_inputs, ones @ flat_gate_inputs]),
        before.T @ recurrences.reshape(len(inputs), -1),
        np.vstack([hidden.T @ errors, after.T @ errors, ones @ errors]),
    )


def _errors(logits: Floats, targets: Targets) -> Floats:
    """The gradient at the logits, of cross-entropies for the label, the age and the progress."""
    label, age, progress = targets.label.ravel(), targets.age.ravel(), targets.progress.ravel()
    errors, ticks = logits.T.copy(), np.arange(len(logits))
    for part, truth, weight in ((errors[: -AGES - 1], label, 1), (errors[-AGES - 1 : -1], age, _AGE_WEIGHT)):
        part -= part.max(axis=0)
        np.exp(part.clip(-30), out=part)
        part /= part.sum(axis=0)
        part -= _SMOOTHING / len(part)
        part[truth, ticks] -= 1 - _SMOOTHING
        part *= (truth != UNSCORED) * np.float32(weight / len(ticks))
    errors[-1] = (0.5 + 0.5 * np.tanh(errors[-1] / 2) - progress) * (age != UNSCORED) * (_PROGRESS_WEIGHT / len(ticks))
    return errors.T


@kernel()
def _rectify(hidden: Floats, biases: Floats, kept: Floats) -> None:
    for i in range(hidden.shape[0]):
        for j in range(hidden.shape[1]):
            hidden[i, j] = max(hidden[i, j] + biases[j], np.float32(0)) * kept[i, j]


@kernel()
def _unrectify(gradient: Floats, more_gradient: Floats, hidden: Floats, kept: Floats) -> None:
    for i in range(hidden.shape[0]):
        for j in range(hidden.shape[1]):
            gradient[i, j] = (gradient[i, j] + more_gradient[i, j]) * kept[i, j] * np.float32(hidden[i, j] > 0)


@kernel()
def _slope(squashed: Floats) -> Floats:
    """Of x / √(1 + x²), from its value."""
    rest = np.abs(_ONE - squashed * squashed)
    slope: Floats = rest * np.sqrt(rest)
    return slope


@kernel()
def _step_back(
    gate_inputs: Floats,
    recurrences: Floats,
    memories: Floats,
    memory_gradients: Floats,
    direct: Floats,
    recurred: Floats,
) -> None:
    """One recurrent step backwards. The later tick's gradient arrives in `direct` and `recurred`."""
    size = memories.shape[1]
    for lane in range(len(gate_inputs)):
        reset, update, candidate = gate_inputs[lane], gate_inputs[lane, size:], gate_inputs[lane, 2 * size :]
        memory, gradient, carried, last = (
            memories[lane],
            memory_gradients[lane],
            direct[lane],
            recurrences[lane, 2 * size :],
        )
        for i in range(size):
            gradient[i] += carried[i] + recurred[lane, i]
            carried[i] = gradient[i] * (_ONE - update[i])
        for i in range(size):
            gate, value = update[i], candidate[i]
            update[i] = gradient[i] * (value - memory[i]) * _slope(_TWO * gate - _ONE) / _TWO
            candidate[i] = gradient[i] * gate * _slope(value)
        for i in range(size):
            gate = reset[i]
            reset[i] = candidate[i] * last[i] * _slope(_TWO * gate - _ONE) / _TWO
            last[i] = candidate[i] * gate
        for i in range(2 * size):
            recurrences[lane, i] = reset[i]


@kernel()
def _forwards(gate_inputs: Floats, recurrent: Floats, recurrences: Floats, memories: Floats) -> None:
    """The recurrent layer through all ticks. As one kernel, it leaves the interpreter to other threads meanwhile."""
    for tick in range(len(gate_inputs)):
        np.dot(memories[tick], recurrent, recurrences[tick])
        remember_lanes(gate_inputs[tick], recurrences[tick], memories[tick], memories[tick + 1])


@kernel()
def _backwards(
    gate_inputs: Floats, transposed: Floats, recurrences: Floats, memories: Floats, memory_gradients: Floats
) -> None:
    direct, recurred = np.zeros_like(memories[0]), np.zeros_like(memories[0])
    for tick in range(len(gate_inputs) - 1, -1, -1):
        _step_back(gate_inputs[tick], recurrences[tick], memories[tick], memory_gradients[tick], direct, recurred)
        np.dot(recurrences[tick], transposed, recurred)
