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

    def step(self, name: str, gradient: Floats, rate: float) -> None:
        """Move one matrix, and overwrite its gradient. Threads may move different ones at once."""
        matrix, momentum, average = (getattr(each, name) for each in (self.weights, self._momenta, self.average))
        _accelerate(gradient, momentum)
        distance = rate * _READOUT_SHARE if name == "readout" else rate
        _move(matrix, orthogonalised(gradient), distance, 1 - rate * _DECAY, average, self._averaging)


@kernel()
def _accelerate(gradient: Floats, momentum: Floats) -> None:
    """Nesterov's momentum, in place."""
    for i in range(gradient.shape[0]):
        for j in range(gradient.shape[1]):
            momentum[i, j] = _MOMENTUM * momentum[i, j] + gradient[i, j]
            gradient[i, j] += _MOMENTUM * momentum[i, j]


@kernel()
def _move(matrix: Floats, direction: Floats, distance: float, kept: float, average: Floats, averaging: float) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = np.float32(kept) * matrix[i, j] - np.float32(distance) * direction[i, j]
            average[i, j] += np.float32(averaging) * (matrix[i, j] - average[i, j])


def orthogonalised(matrix: Floats) -> Floats:
    """Nearly U Vᵀ of the matrix U S Vᵀ, by Newton-Schulz steps whose coefficients lift small values quickly."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    gram = matrix @ matrix.T if is_wide else matrix.T @ matrix
    scale = np.linalg.norm(gram) + np.float32(1e-30)
    gram /= scale
    # All of these are symmetric and commute. numpy computes Aᵀ A in half the time of another product.
    product = factor = _newton_schulz(gram)
    for _ in range(2):
        gram = (factor.T @ factor) @ gram
        factor = _newton_schulz(gram)
        product = product @ factor
    product /= np.sqrt(scale)
    return product @ matrix if is_wide else matrix @ product


def _newton_schulz(gram: Floats) -> Floats:
    factor: Floats = gram.T @ gram
    factor *= 2.0315
    factor -= 4.775 * gram
    factor.flat[:: len(gram) + 1] += 3.4445
    return factor
