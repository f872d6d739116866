"""Fitting the network by truncated back-propagation through time, on several streams side by side."""

from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.compiled import copy_matrix, kernel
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
    label, age, progress = targets.label.ravel(), targets.age.ravel(), targets.progress.ravel()
    return Weights(*_gradients(*weights, features, memory, label, age, progress, kept))


@kernel()
def _cross_entropy(logits: Floats, truth: int, weight: float) -> None:
    """Turn logits into the weighted gradient of their smoothed cross-entropy."""
    highest, total = logits[0], np.float32(0)
    for logit in logits:
        highest = max(highest, logit)
    for i in range(len(logits)):
        logits[i] = np.exp(max(logits[i] - highest, np.float32(-30)))
        total += logits[i]
    for i in range(len(logits)):
        wanted = _SMOOTHING / len(logits) + (1 - _SMOOTHING) * (i == truth)
        logits[i] = 0 if truth == UNSCORED else weight * (logits[i] / total - wanted)


@kernel()
def _errors(logits: Floats, label: Integers, age: Integers, progress: Floats) -> None:
    """Turn the logits into the gradient there, of cross-entropies for the label, the age and the progress."""
    share = 1 / len(logits)
    for row in range(len(logits)):
        _cross_entropy(logits[row, : -AGES - 1], label[row], share)
        _cross_entropy(logits[row, -AGES - 1 : -1], age[row], _AGE_WEIGHT * share)
        error = 1 / (1 + np.exp(-logits[row, -1])) - progress[row]
        logits[row, -1] = 0 if age[row] == UNSCORED else _PROGRESS_WEIGHT * share * error


@kernel()
def _add_biases(outputs: Floats, biases: Floats) -> None:
    for i in range(outputs.shape[0]):
        for j in range(outputs.shape[1]):
            outputs[i, j] += biases[j]


@kernel()
def _layer_gradient(inputs: Floats, errors: Floats) -> Floats:
    """Of a layer's matrix with its last row of biases, from the gradient at its outputs."""
    gradient = np.zeros((inputs.shape[1] + 1, errors.shape[1]), np.float32)
    np.dot(inputs.T, errors, gradient[:-1])
    biases = gradient[-1]
    for i in range(errors.shape[0]):
        for j in range(errors.shape[1]):
            biases[j] += errors[i, j]
    return gradient


@kernel()
def _side_by_side(left: Floats, right: Floats) -> Floats:
    joined = np.empty((len(left), left.shape[1] + right.shape[1]), np.float32)
    for i in range(len(left)):
        for j in range(left.shape[1]):
            joined[i, j] = left[i, j]
        for j in range(right.shape[1]):
            joined[i, left.shape[1] + j] = right[i, j]
    return joined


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
def _gradients(
    dense: Floats,
    gates: Floats,
    recurrent: Floats,
    readout: Floats,
    features: Floats,
    memory: Floats,
    label: Integers,
    age: Integers,
    progress: Floats,
    kept: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """One kernel, because threads that share the interpreter's lock would otherwise wait for it at every product."""
    ticks, lanes, _ = features.shape
    rows, width, size = ticks * lanes, dense.shape[1], len(recurrent)
    inputs = features.reshape(rows, -1)
    hidden = np.dot(inputs, dense[:-1])
    _rectify(hidden, dense[-1], kept)
    gate_inputs = np.dot(hidden, gates[:-1])
    _add_biases(gate_inputs, gates[-1])
    recurrences, memories = np.empty((rows, 3 * size), np.float32), np.zeros((lanes + rows, size), np.float32)
    copy_matrix(memory, memories[:lanes])
    for row in range(0, rows, lanes):
        now, after = slice(row, row + lanes), slice(row + lanes, row + 2 * lanes)
        np.dot(memories[now], recurrent, recurrences[now])
        remember_lanes(gate_inputs[now], recurrences[now], memories[now], memories[after])
    copy_matrix(memories[rows:], memory)
    read = _side_by_side(hidden, memories[lanes:])
    errors = np.dot(read, readout[:-1])
    _add_biases(errors, readout[-1])
    _errors(errors, label, age, progress)

    memory_gradients = np.dot(errors, readout[width:-1].T)
    direct, recurred = np.zeros((lanes, size), np.float32), np.zeros((lanes, size), np.float32)
    for row in range(rows - lanes, -1, -lanes):  # From here on, gate_inputs and recurrences hold their own gradients.
        now = slice(row, row + lanes)
        _step_back(gate_inputs[now], recurrences[now], memories[now], memory_gradients[now], direct, recurred)
        np.dot(recurrences[now], recurrent.T, recurred)
    hidden_gradient = np.dot(gate_inputs, gates[:-1].T)
    _unrectify(hidden_gradient, np.dot(errors, readout[:width].T), hidden, kept)
    return (
        _layer_gradient(inputs, hidden_gradient),
        _layer_gradient(hidden, gate_inputs),
        _layer_gradient(memories[:rows], recurrences)[:-1],
        _layer_gradient(read, errors),
    )
