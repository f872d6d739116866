"""Momentum whose steps are made orthogonal (Muon: Jordan et al. 2024), with a running average of the weights."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.methods.multiscale.live.network import Weights

_MOMENTUM = 0.9
_DECAY = 0.1
_READOUT_SHARE = 0.5


class Optimiser:
    def __init__(self, weights: Weights, averaged_steps: float) -> None:
        self.weights = weights
        self.average = Weights(*(matrix.copy() for matrix in weights))
        self._momenta = [np.zeros_like(matrix) for matrix in weights]
        self._averaging = 1 / max(averaged_steps, 1)

    def step(self, gradients: Weights, rate: float) -> None:
        for matrix, gradient, momentum, average in zip(
            self.weights, gradients, self._momenta, self.average, strict=True
        ):
            momentum *= _MOMENTUM
            momentum += gradient
            gradient += _MOMENTUM * momentum
            matrix *= 1 - rate * _DECAY
            matrix -= rate * (_READOUT_SHARE if matrix is self.weights.readout else 1) * orthogonalised(gradient)
            average += self._averaging * (matrix - average)


def orthogonalised(matrix: Floats) -> Floats:
    """Nearly U Vᵀ of the matrix U S Vᵀ, by Newton-Schulz steps whose coefficients lift small values quickly."""
    if matrix.shape[0] < matrix.shape[1]:
        return orthogonalised(matrix.T).T
    gram = matrix.T @ matrix
    scale = np.linalg.norm(gram) + np.float32(1e-30)
    gram /= scale
    identity = np.eye(len(gram), dtype=np.float32)
    product = identity / np.sqrt(scale)
    for remaining in reversed(range(3)):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * (gram @ gram)
        product = product @ factor
        if remaining:
            gram = factor @ gram @ factor
    result: Floats = matrix @ product
    return result
