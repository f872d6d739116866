"""Squared distances between symmetric positive definite matrices, and their gradients.

Each function takes two stacks of matrices (... × n × n) that broadcast against each other.
"""

import numpy as np

from kinecue.arrays import Floats


def log_determinant(matrices: Floats) -> Floats:
    """Raises LinAlgError unless every matrix is positive definite."""
    logarithms: Floats = 2 * np.log(np.linalg.cholesky(matrices).diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
    return logarithms


def stein(first: Floats, second: Floats) -> Floats:
    """ln det((X + Y) / 2) − ½ ln det(XY) (Tang et al., Eq. 3). Its root is a metric."""
    return log_determinant((first + second) / 2) - (log_determinant(first) + log_determinant(second)) / 2


def stein_gradient(first: Floats, second: Floats) -> Floats:
    """(X + Y)⁻¹ − ½ X⁻¹, the gradient of `stein` in its first argument."""
    gradient: Floats = np.linalg.inv(first + second) - np.linalg.inv(first) / 2
    return gradient


def affine_invariant(first: Floats, second: Floats) -> Floats:
    """Σ ln² λ over the eigenvalues of X⁻¹Y. It is never less than eight times `stein`."""
    whitening = np.linalg.inv(np.linalg.cholesky(first))
    values = np.linalg.eigvalsh(whitening @ second @ whitening.mT)
    squares: Floats = (np.log(values.clip(np.finfo(float).tiny)) ** 2).sum(axis=-1)
    return squares


def affine_invariant_gradient(first: Floats, second: Floats) -> Floats:
    """−2 X^-½ ln(X^-½ Y X^-½) X^-½, the gradient of `affine_invariant` in its first argument."""
    whitening = np.linalg.inv(np.linalg.cholesky(first))
    values, vectors = np.linalg.eigh(whitening @ second @ whitening.mT)
    vectors = whitening.mT @ vectors
    gradient: Floats = -2 * (vectors * np.log(values)[..., None, :]) @ vectors.mT
    return gradient
