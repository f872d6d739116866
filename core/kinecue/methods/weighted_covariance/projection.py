"""The projection of Eq. 2, which draws neighbours of one class together and pushes those of other classes away.

It follows Harandi, Salzmann and Hartley, "From manifold to manifold", ECCV 2014.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pymanopt
from scipy.sparse import csr_array

from kinecue.arrays import Floats, Integers
from kinecue.geometry import spd
from kinecue.methods.weighted_covariance.search import Templates
from kinecue.methods.weighted_covariance.settings import CovarianceSettings, Metric

_METRICS = {
    "stein": (spd.stein, spd.stein_gradients),
    "affine-invariant": (spd.affine_invariant, spd.affine_invariant_gradients),
}


class Objective(NamedTuple):
    """Σ Aᵢⱼ δ²(PᵀXᵢP, PᵀXⱼP), for covariances X (count × features × features) and a symmetric affinity A."""

    covariances: Floats
    affinity: Integers
    metric: Metric

    def cost(self, projection: Floats) -> float:
        small = projection.T @ self.covariances @ projection
        first, second = np.triu(self.affinity).nonzero()
        return float(2 * self.affinity[first, second] @ _METRICS[self.metric][0](small, first, second))

    def gradient(self, projection: Floats) -> Floats:
        """Features × dimensions. With Gᵢ the gradient in PᵀXᵢP, it is Σ 2 XᵢP Gᵢ."""
        halves = self.covariances @ projection
        small = projection.T @ halves
        pairs = np.triu(self.affinity).nonzero()
        signs, columns = 2.0 * self.affinity[pairs], np.arange(len(pairs[0]))
        totals = sum(
            csr_array((signs, (owners, columns)), (len(small), len(signs))) @ pulls.reshape(len(signs), -1)
            for owners, pulls in zip(pairs, _METRICS[self.metric][1](small, *pairs), strict=True)
        )
        gradient: Floats = 2 * (halves @ np.reshape(totals, small.shape)).sum(axis=0)
        return gradient


def principal_axes(covariances: Floats, dimensions: int) -> Floats:
    """Features × dimensions."""
    return np.linalg.eigh(covariances.mean(axis=0)).eigenvectors[:, : -dimensions - 1 : -1].copy()


def affinity_of(small: Floats, labels: Integers, performers: Integers, neighbours: int) -> Integers:
    """+1 between a covariance and its nearest of the same class, and −1 for as many of other classes.

    Other performers come first, since one person's repetitions are alike under any projection.
    """
    templates = Templates(small, labels, int(labels.max()) + 1, "stein")
    affinity = np.zeros((len(labels), len(labels)), np.int8)
    for index, covariance in enumerate(templates.matrices):
        order = np.lexsort((templates.distances(covariance), performers == performers[index]))
        order = order[order != index]
        alike = labels[order] == labels[index]
        for sign, chosen in ((1, order[alike][:neighbours]), (-1, order[~alike][:neighbours])):
            affinity[index, chosen] = affinity[chosen, index] = sign
    return affinity


def learn_projection(
    covariances: Floats,
    labels: Integers,
    performers: Integers,
    settings: CovarianceSettings,
    progress: Callable[[float], None],
) -> Floats:
    """Features × dimensions, by conjugate gradient on the Grassmannian, from the principal axes."""
    start = principal_axes(covariances, settings.dimensions)
    if settings.projection == "pca":
        return start
    affinity = affinity_of(start.T @ covariances @ start, labels, performers, settings.neighbours)
    objective = Objective(covariances, affinity, settings.metric)
    manifold = pymanopt.manifolds.Grassmann(*start.shape)
    steps = iter(np.linspace(0, 1, settings.iterations))

    def gradient(projection: Floats) -> Floats:
        progress(next(steps, 1.0))
        return objective.gradient(projection)

    as_function = pymanopt.function.numpy(manifold)
    problem = pymanopt.Problem(manifold, as_function(objective.cost), euclidean_gradient=as_function(gradient))
    optimizer = pymanopt.optimizers.ConjugateGradient(
        "PolakRibiere", max_iterations=settings.iterations, max_time=np.inf, verbosity=0
    )
    learned: Floats = optimizer.run(problem, initial_point=start).point
    return learned
