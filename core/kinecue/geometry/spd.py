"""Squared distances between symmetric positive definite matrices, and their gradients.

Each function takes a stack of matrices (count × n × n) and two arrays of indices, which name the pairs X and Y.
What belongs to one matrix is then worked out once, however many pairs it is in.
"""

import numpy as np

from kinecue.arrays import Floats, Integers


def log_determinant(matrices: Floats) -> Floats:
    """Raises LinAlgError unless every matrix is positive definite."""
    logarithms: Floats = 2 * np.log(np.linalg.cholesky(matrices).diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
    return logarithms


def stein(matrices: Floats, first: Integers, second: Integers) -> Floats:
    """ln det((X + Y) / 2) − ½ ln det(XY) (Tang et al., Eq. 3). Its root is a metric."""
    own = log_determinant(matrices)
    squares: Floats = log_determinant((matrices[first] + matrices[second]) / 2) - (own[first] + own[second]) / 2
    return squares


def stein_gradients(matrices: Floats, first: Integers, second: Integers) -> tuple[Floats, Floats]:
    """In X it is (X + Y)⁻¹ − ½ X⁻¹, and in Y likewise."""
    shared, halves = np.linalg.inv(matrices[first] + matrices[second]), np.linalg.inv(matrices) / 2
    return shared - halves[first], shared - halves[second]


def affine_invariant(matrices: Floats, first: Integers, second: Integers) -> Floats:
    """Σ ln² λ over the eigenvalues of X⁻¹Y. It is never less than eight times `stein`."""
    whitening = _whitening(matrices, first)
    values = np.linalg.eigvalsh(whitening @ matrices[second] @ whitening.mT)
    squares: Floats = (np.log(values.clip(np.finfo(float).tiny)) ** 2).sum(axis=-1)
    return squares


def affine_invariant_gradients(matrices: Floats, first: Integers, second: Integers) -> tuple[Floats, Floats]:
    """With YV = XVΛ and VᵀXV = I, it is −2 V ln(Λ) Vᵀ in X, and 2 V ln(Λ) Λ⁻¹ Vᵀ in Y."""
    whitening = _whitening(matrices, first)
    values, vectors = np.linalg.eigh(whitening @ matrices[second] @ whitening.mT)
    vectors = whitening.mT @ vectors
    scaled = 2 * vectors * np.log(values)[:, None]
    return -scaled @ vectors.mT, scaled / values[:, None] @ vectors.mT


def _whitening(matrices: Floats, chosen: Integers) -> Floats:
    distinct, places = np.unique(chosen, return_inverse=True)
    whitening: Floats = np.linalg.inv(np.linalg.cholesky(matrices[distinct]))[places]
    return whitening
