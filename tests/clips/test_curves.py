"""The laws of elastic shapes, and their agreement with the textbook search and with fdasrsf."""

import itertools
import warnings

import numpy as np
import pytest

from kinecue.geometry.curves import Gallery, along, angles, karcher_mean, shapes_of

STEPS = [(1, 0), (0, 1), (1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 3), (3, 2)]


def curve(seed, t):
    """A smooth curve in six dimensions."""
    rng = np.random.default_rng(seed)
    waves = np.arange(1, 4)[:, None]
    return (np.sin(np.pi * waves * t[:, None, None] + rng.uniform(0, 7, (3, 6))) * rng.normal(size=(3, 6))).sum(axis=1)


def distance(first, second):
    return angles(Gallery(shapes_of(second[None])).cosines(shapes_of(first)))[0]


def textbook_cosine(first, second):
    """The best ∫ ⟨q₁, √γ′ q₂∘γ⟩ over piecewise linear γ, each piece integrated on a grid that is exact for it."""
    best = np.full((len(first) + 1,) * 2, -np.inf)
    best[0, 0] = 0
    for i, j in itertools.product(range(len(best)), repeat=2):
        for rows, columns in STEPS:
            if rows <= i and columns <= j:
                ours, theirs = first[i - rows : i].repeat(columns, 0), second[j - columns : j].repeat(rows, 0)
                gain = (ours * theirs).sum() / np.sqrt(max(rows * columns, 1))
                best[i, j] = max(best[i, j], best[i - rows, j - columns] + gain)
    return best[-1, -1]


def test_search_finds_the_warp_of_the_textbook_programme():
    shapes = shapes_of(np.array([curve(seed, np.linspace(0, 1, 16)) for seed in range(20)]))
    expected = [textbook_cosine(shapes[0], other) for other in shapes]
    # Ours may also begin in the middle of a step, which can only gain, and gains little.
    gain = Gallery(shapes).cosines(shapes[0]) - expected
    assert gain.min() > -1e-5
    assert gain.max() < 0.01
    assert np.median(gain) < 1e-5


@pytest.mark.parametrize("seed", range(5))
def test_distance_agrees_with_fdasrsf_within_the_error_of_the_grid(seed):
    t = np.linspace(0, 1, 100)
    first, second = curve(seed, t), curve(seed, t**1.4) + 0.5 * curve(seed + 10, t)
    with warnings.catch_warnings(action="ignore"):
        fdasrsf = pytest.importorskip("fdasrsf.curve_functions")
        expected, _ = fdasrsf.elastic_distance_curve(first.T.copy(), second.T.copy(), rotation=False)
    unregistered = angles(np.sum(shapes_of(first) * shapes_of(second)))
    assert distance(first, second) == pytest.approx(expected, abs=0.02)
    assert unregistered > expected + 0.1


@pytest.mark.parametrize("seed", range(5))
def test_distance_ignores_speed_position_and_size(seed):
    t = np.linspace(0, 1, 64)
    warped = 3 * curve(seed, t + 0.15 * np.sin(np.pi * t)) + 5
    assert distance(curve(seed, t), warped) < 0.12
    assert distance(curve(seed, t), curve(seed + 1, t)) > 0.7


def test_values_along_a_curve_ignore_speed_too():
    t = np.linspace(0, 1, 100)
    even, uneven = (along(shapes_of(points), points) for points in (curve(0, t), curve(0, t**2)))
    np.testing.assert_allclose(even.T @ even, uneven.T @ uneven, atol=0.01)


def test_distance_is_symmetric():
    shapes = shapes_of(np.array([curve(seed, np.linspace(0, 1, 32)) for seed in range(18)]))
    cosines = np.array([Gallery(shapes).cosines(shape) for shape in shapes])
    np.testing.assert_allclose(cosines, cosines.T, atol=1e-5)
    np.testing.assert_allclose(np.diag(cosines), 1, atol=1e-5)


def test_registered_shapes_have_the_inner_product_that_the_search_found():
    shapes = shapes_of(np.array([curve(seed, np.linspace(0, 1, 32)) for seed in range(18)]))
    gallery = Gallery(shapes)
    products = np.tensordot(gallery.registered(shapes[0]), shapes[0], 2)
    np.testing.assert_allclose(products, gallery.cosines(shapes[0]), atol=1e-5)


@pytest.mark.parametrize("register", [True, False])
def test_karcher_mean_costs_less_than_any_of_its_shapes(register):
    t = np.linspace(0, 1, 32)
    shapes = shapes_of(np.array([curve(0, t ** (0.6 + 0.2 * n)) + 0.4 * curve(n, t) for n in range(1, 7)]))

    def cost(shape):
        return (angles(Gallery(shapes).cosines(shape) if register else np.tensordot(shapes, shape, 2)) ** 2).sum()

    mean = karcher_mean(shapes, register)
    assert np.linalg.norm(mean) == pytest.approx(1, abs=1e-5)
    assert cost(mean) < 0.95 * min(map(cost, shapes))


def test_karcher_mean_of_one_curve_at_several_speeds_is_that_curve():
    t = np.linspace(0, 1, 64)
    shapes = shapes_of(np.array([curve(0, t**power) for power in (0.6, 1, 1.6)]))
    registered, plain = (angles(Gallery(shapes).cosines(karcher_mean(shapes, flag))).max() for flag in (True, False))
    assert registered < plain / 2


def test_karcher_mean_on_one_great_circle_lies_at_the_mean_angle():
    turns = np.array([0, 0, 0, 1.5])
    x, y = karcher_mean(np.stack([np.cos(turns), np.sin(turns)], axis=1)[:, None], register=False)[0]
    assert np.arctan2(y, x) == pytest.approx(turns.mean(), abs=0.005)
