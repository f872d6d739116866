import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kinecue.methods.weighted_covariance.descriptor import (
    FEATURES,
    features_of,
    frame_weight,
    observe,
    read,
    update,
)
from kinecue.skeleton import HIPS, NECK, SPINE, STANDING


def textbook(values, weights, eta):
    """Eq. 8 and 9, with Σψ and the sum of the squared shares."""
    psi = weights * eta ** np.arange(len(values))[::-1]
    shares = psi / psi.sum()
    mean = shares @ values
    covariance = (values - mean).T * shares @ (values - mean) / (1 - shares @ shares)
    return covariance, mean, psi.sum(), shares @ shares


def incremental(values, weights, eta):
    size = values.shape[1]
    moments, covariance = np.zeros((size + 2, size)), np.empty((size, size))
    for value, weight in zip(values, weights.tolist(), strict=True):
        update(moments, value, weight, eta)
    read(moments, 0.0, covariance)
    return covariance


def observed(poses, dt, axes, eta=0.95, window=0):
    size, neutral = len(axes), features_of(STANDING[None].copy())[0]
    state = np.empty(FEATURES), np.zeros((size + 2, size)), np.zeros((window, size)), np.empty((size, size))
    for frame, pose in enumerate(poses):
        observe(pose, frame * dt, dt if frame else 0.0, neutral, axes, eta, True, 0.01, *state)
    return state[-1] - 0.01 * np.eye(size)


@pytest.fixture
def poses():
    return (STANDING + np.random.default_rng(0).normal(0, 0.03, (60, 20, 3))).astype(np.float32)


@pytest.fixture
def axes():
    return np.linalg.qr(np.random.default_rng(1).normal(size=(FEATURES, 5))).Q.T.copy()


@given(st.integers(0, 999), st.integers(3, 80), st.floats(0.5, 1))
def test_incremental_equals_batch_also_across_frames_of_no_weight(seed, frames, eta):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(3, 1, (frames, 4)), rng.uniform(0.1, 2, frames)
    weights[:-2][rng.random(frames - 2) < 0.3] = 0
    assert_allclose(incremental(values, weights, eta), textbook(values, weights, eta)[0], atol=1e-10)


def test_one_update_is_equation_10():
    rng, eta = np.random.default_rng(0), 0.9
    values, weights = rng.normal(size=(20, 3)), rng.uniform(0.1, 2, 20)
    covariance, mean, total, squares = textbook(values[:-1], weights[:-1], eta)
    old, new, change = eta * total, weights[-1], values[-1] - mean
    kept = old * (1 - squares) * covariance * (new + old)
    added = old * (new**2 + old * new) / (old + new) * np.outer(change, change)
    assert_allclose(incremental(values, weights, eta), (kept + added) / (2 * old * new + old**2 * (1 - squares)))


@pytest.mark.parametrize("weights", [[1.0], [0.0], [0.0, 0.0], [0.0, 1.0]])
def test_fewer_than_two_weighted_frames_have_no_covariance(weights):
    values = np.arange(2.0 * len(weights)).reshape(-1, 2)
    assert not incremental(values, np.array(weights), 0.95).any()


def test_a_million_frames_far_from_the_origin_leave_no_error():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(1e3, 0.01, (10**6, 3)), rng.random(10**6)
    expected = textbook(values[-2000:], weights[-2000:], 0.95)[0]
    assert_allclose(incremental(values, weights, 0.95), expected, rtol=0, atol=1e-12)


def test_features_are_offsets_from_the_hips_in_trunk_units_whatever_the_place_and_size(poses):
    units = np.linalg.norm(poses[:, NECK] - poses[:, SPINE], axis=1)[:, None, None]
    expected = ((poses[:, 1:] - poses[:, [HIPS]]) / units).reshape(len(poses), -1)
    assert_allclose(features_of(poses * np.float32(0.6) + np.float32(2)), expected, atol=1e-4)


def test_a_frame_weighs_as_much_as_its_joints_are_far_from_the_neutral_pose(poses):
    feature, neutral = features_of(poses)[:2]
    assert frame_weight(feature, neutral) == pytest.approx(
        np.linalg.norm((feature - neutral).reshape(-1, 3), axis=1).mean()
    )


def test_projecting_each_frame_equals_projecting_the_covariance(poses, axes):
    features, neutral = features_of(poses), features_of(STANDING[None].copy())[0]
    whole = textbook(features, np.array([frame_weight(feature, neutral) for feature in features]), 0.95)[0]
    assert_allclose(observed(poses, 1 / 30, axes), axes @ whole @ axes.T, atol=1e-10)


def test_the_sliding_window_is_the_plain_covariance_of_its_frames(poses, axes):
    assert_allclose(observed(poses, 1 / 30, axes, window=40), np.cov(axes @ features_of(poses[-40:]).T), atol=1e-10)


@pytest.mark.parametrize("window", [0, 40])
def test_the_covariance_is_much_the_same_at_another_frame_rate(axes, window):
    def swing(rate):
        t = np.arange(3 * rate + 1)[:, None, None] / rate
        return (STANDING + np.sin(3 * t + np.arange(60).reshape(20, 3)) * 0.03).astype(np.float32)

    usual, fast = (observed(swing(rate), 1 / rate, axes, window=window) for rate in (30, 120))
    assert np.linalg.norm(fast - usual) < 0.05 * np.linalg.norm(usual)
