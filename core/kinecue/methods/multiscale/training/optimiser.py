"""Momentum whose steps are made orthogonal (Muon: Jordan et al. 2024), with a running average of the weights."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.methods.multiscale.live.network import Weights

_MOMENTUM = np.float32(0.9)
_DECAY = 0.1
_READOUT_SHARE = 0.5


class Optimiser:
    def __init__(self, weights: Weights, averaged_steps: float) -> None:
        self.weights = weights
        self.average = Weights(*(matrix.copy() for matrix in weights))
        self._momenta = Weights(*map(np.zeros_like, weights))
        self._averaging = 1 / max(averaged_steps, 1)

    def step(self, name: str, first: Floats, second: Floats, rate: float) -> None:
        """Move one matrix by the sum of two gradients, whose size is ignored. Threads may move others meanwhile."""
        matrix, momentum, average = (getattr(each, name) for each in (self.weights, self._momenta, self.average))
        distance = rate * _READOUT_SHARE if name == "readout" else rate
        _step(matrix, first, second, momentum, average, distance, 1 - rate * _DECAY, self._averaging)


@kernel()
def _newton_schulz(gram: Floats) -> Floats:
    factor: Floats = np.dot(gram, gram)
    for i in range(len(gram)):
        for j in range(len(gram)):
            factor[i, j] = np.float32(2.0315) * factor[i, j] - np.float32(4.775) * gram[i, j]
        factor[i, i] += 3.4445
    return factor


@kernel()
def _scale(matrix: Floats, factor: float) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] *= np.float32(factor)


@kernel()
def orthogonalised(matrix: Floats) -> Floats:
    """Nearly U Vᵀ of the matrix U S Vᵀ, by Newton-Schulz steps whose coefficients lift small values quickly."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    gram = np.dot(matrix, matrix.T) if is_wide else np.dot(matrix.T, matrix)
    squares = 1e-60
    for value in gram.ravel():
        squares += np.float64(value) ** 2
    _scale(gram, squares**-0.5)
    product = factor = _newton_schulz(gram)
    for _ in range(2):
        gram = np.dot(np.dot(factor, gram), factor)
        factor = _newton_schulz(gram)
        product = np.dot(product, factor)
    _scale(product, squares**-0.25)
    result: Floats = np.dot(product, matrix) if is_wide else np.dot(matrix, product)
    return result


@kernel()
def _step(
    matrix: Floats,
    first: Floats,
    second: Floats,
    momentum: Floats,
    average: Floats,
    distance: float,
    kept: float,
    averaging: float,
) -> None:
    """Nesterov's momentum. It overwrites `first`."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            momentum[i, j] = _MOMENTUM * momentum[i, j] + first[i, j] + second[i, j]
            first[i, j] += second[i, j] + _MOMENTUM * momentum[i, j]
    direction = orthogonalised(first)
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = np.float32(kept) * matrix[i, j] - np.float32(distance) * direction[i, j]
            average[i, j] += np.float32(averaging) * (matrix[i, j] - average[i, j])
