from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyriemann.geometry.distance import distance_logdet, distance_riemann

from kinecue.geometry import spd
from kinecue.methods.weighted_covariance import search
from kinecue.methods.weighted_covariance.decision import EVIDENCE, choose
from kinecue.methods.weighted_covariance.projection import Objective, affinity_of, learn_projection, principal_axes
from kinecue.methods.weighted_covariance.search import Templates
from kinecue.methods.weighted_covariance.settings import CovarianceSettings

METRICS = ["stein", "affine-invariant"]


def covariances(count, size, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(count, size, 2 * size)) * rng.lognormal(-1, 0.7, (count, size, 1))
    return (values @ values.mT / size + 0.003 * np.eye(size)).astype(np.float32).astype(np.float64)


def wandering(matrices, steps):
    """Covariances that drift from each of the matrices to the next, and then leap back to the first."""
    for start, end in pairwise(matrices):
        yield from (start + share * (end - start) for share in np.linspace(0, 1, steps))
    yield matrices[0]


@pytest.mark.parametrize(("ours", "theirs"), [(spd.stein, distance_logdet), (spd.affine_invariant, distance_riemann)])
def test_divergences_equal_pyriemanns(ours, theirs):
    matrices, first, second = covariances(9, 6), np.array([0, 0, 3, 8]), np.array([1, 5, 2, 4])
    assert_allclose(ours(matrices, first, second), theirs(matrices[first], matrices[second], squared=True))


@pytest.mark.parametrize("size", [2, 7, 14, 24])
def test_the_search_measures_what_pyriemann_does(size):
    *matrices, query = covariances(54, size)
    matrices, labels = np.array(matrices), np.arange(53) % 3
    assert_allclose(
        Templates(matrices, labels, 3, "stein").distances(query), distance_logdet(matrices, query), atol=1e-4
    )
    affine = Templates(matrices, labels, 3, "affine-invariant").distances(query)
    assert_allclose(affine * 8**0.5, distance_riemann(matrices, query))


@pytest.mark.parametrize("horizon", [0.3, np.inf])
@pytest.mark.parametrize("metric", METRICS)
def test_pruning_changes_no_answer(metric, horizon):
    matrices, labels = covariances(300, 5), np.arange(300) % 4
    templates = Templates(matrices, labels, 4, metric)
    memory, pruned = np.zeros(templates.memory_size), np.empty(4)
    for covariance in wandering(matrices[:5], 25):
        templates.by_class(covariance, memory, horizon, pruned)
        everything = templates.distances(covariance).reshape(-1, 4).min(axis=0)
        assert_allclose(pruned, everything.clip(max=everything.min() + horizon), rtol=0, atol=1e-7)


def test_pruning_skips_templates_that_are_far(monkeypatch):
    matrices = covariances(320, 5) * np.repeat(10.0 ** np.arange(4), 80)[:, None, None]
    templates, measured, measure = Templates(matrices, np.arange(320) // 80, 4, "stein"), [], search._ratios
    monkeypatch.setattr(search, "_search", search._search.py_func)
    monkeypatch.setattr(search, "_ratios", lambda *given: measured.append(len(given[-1])) or measure(*given))
    memory = np.zeros(templates.memory_size)
    for covariance in wandering(matrices[:2], 50):
        templates.by_class(covariance, memory, 0.3, np.empty(4))
    assert measured[0] == 20
    assert np.mean(measured) < 10


def test_the_boundary_rule_changes_the_label_only_after_a_minimum_of_the_deviation():
    frames = np.array([[1, 3], [1.5, 2.5], [2.2, 1.8], [2.1, 1.9], [2.5, 1.5], [0, 4], [5, 0]], float)
    for boundary, labels in ((False, [0, 0, 1, 1, 1, 0, 1]), (True, [0, 0, 0, 0, 1, 1, 1])):
        state = np.zeros(EVIDENCE + 2)
        assert [choose(state, distances, boundary) for distances in frames] == labels


def test_affinity_links_the_nearest_of_the_same_class_and_of_another():
    small = np.array([1, 2, 8, 3, 9, 30.0])[:, None, None] * np.eye(2)
    affinity = affinity_of(small, np.array([0, 0, 0, 1, 1, 1]), np.zeros(6, int), 1)
    assert_array_equal(affinity, affinity.T)
    assert_array_equal(affinity[0], [0, 1, 0, -1, 0, 0])
    assert_array_equal(affinity[5], [0, 0, -1, 0, 1, 0])


@pytest.mark.parametrize("metric", METRICS)
def test_the_gradient_agrees_with_finite_differences(metric):
    matrices, rng = covariances(12, 7), np.random.default_rng(1)
    objective = Objective(matrices, affinity_of(matrices, np.arange(12) % 3, np.arange(12) % 2, 2), metric)
    point = np.linalg.qr(rng.normal(size=(7, 3))).Q
    steps = 1e-6 * np.eye(21).reshape(-1, 7, 3)
    slopes = [(objective.cost(point + step) - objective.cost(point - step)) / 2e-6 for step in steps]
    assert_allclose(objective.gradient(point).ravel(), slopes, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("metric", METRICS)
def test_the_learned_projection_finds_the_quiet_axis_that_pca_drops(metric):
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    values = rng.normal(size=(40, 4, 60)) * np.array([3, 2, 1.5, 0.1])[:, None]
    values[labels == 1, 3] *= 5
    matrices, settings = values @ values.mT / 60, CovarianceSettings(dimensions=2, metric=metric)
    learned = learn_projection(matrices, labels, np.arange(40), settings, lambda done: None)
    assert_allclose(learned.T @ learned, np.eye(2), atol=1e-12)
    assert np.linalg.norm(principal_axes(matrices, 2)[3]) < 0.1
    assert np.linalg.norm(learned[3]) > 0.9
