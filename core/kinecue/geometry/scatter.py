"""Matrix functions of the scatter of a few frames in many dimensions, such as the covariance of a clip."""

from collections.abc import Callable

import numpy as np

from kinecue.arrays import Floats


def centred(frames: Floats) -> Floats:
    """Frames (... × frames × dimensions) whose scatter is the covariance of these."""
    deviations: Floats = (frames - frames.mean(axis=-2, keepdims=True)) / frames.shape[-2] ** 0.5
    return deviations


def unit(matrices: Floats) -> Floats:
    """Each scaled to a Frobenius norm of 1, unless it is 0."""
    scaled: Floats = matrices / np.linalg.norm(matrices, axis=(-2, -1), keepdims=True).clip(1e-6)
    return scaled


def scatter_function(frames: Floats, function: Callable[[Floats], Floats]) -> Floats:
    """f(XᵀX) for X of ... × frames × dimensions, where f acts on the eigenvalues and f(0) = 0.

    XXᵀ has the same eigenvalues and is the smaller matrix, so it is the one that is decomposed.
    """
    values, vectors = np.linalg.eigh(frames @ frames.mT)
    values = values.clip(1e-9)
    factor = (vectors * np.sqrt(function(values) / values)[..., None, :]).mT @ frames
    matrices: Floats = factor.mT @ factor
    return matrices


def unit_root(values: Floats) -> Floats:
    """The eigenvalues of a matrix's square root, scaled to a Frobenius norm of 1."""
    roots: Floats = np.sqrt(values / values.sum(axis=-1, keepdims=True))
    return roots
