"""Each kernel against its textbook form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.special import expit, log_softmax

from kinecue.methods.multiscale.live import alignment, description, moments, sketch
from kinecue.methods.multiscale.live.network import AGES, Weights, output_count, respond
from kinecue.methods.multiscale.training.learning import (
    _AGE_WEIGHT,
    _PROGRESS_WEIGHT,
    _SMOOTHING,
    UNSCORED,
    Targets,
    gradients,
    initial_weights,
)
from kinecue.methods.multiscale.training.optimiser import orthogonalised
from kinecue.skeleton import MIRRORED
from kinecue.synthetic import Person

CLASSES, WIDTH, MEMORY, TICKS, LANES = 3, 10, 6, 5, 2
PUNCH = Person(3).perform(["punch"])


def sketches_of(joints):
    return sketch.sketch_all(
        np.ascontiguousarray(joints, np.float32), np.zeros(len(PUNCH.t), int), PUNCH.t, sketch.READINGS["whole"]
    )


@given(st.floats(-180, 180), st.floats(0.5, 1.3), st.floats(-3, 3))
def test_a_sketch_ignores_facing_size_and_place(degrees, size, shift):
    moved = PUNCH.joints @ Rotation.from_euler("y", degrees, degrees=True).as_matrix() * size + shift
    assert sketches_of(moved) == pytest.approx(sketches_of(PUNCH.joints), abs=2e-3)


def test_a_sketch_of_a_standing_body_ignores_the_sensors_tilt():
    tilted = PUNCH.joints @ Rotation.from_euler("x", 25, degrees=True).as_matrix()
    assert sketches_of(tilted)[10:] == pytest.approx(sketches_of(PUNCH.joints)[10:], abs=0.01)


def test_a_mirrored_sketch_is_the_sketch_of_the_mirror_image():
    image = PUNCH.joints[:, MIRRORED] * [-1, 1, 1]
    assert sketch.mirrored(sketches_of(PUNCH.joints)) == pytest.approx(sketches_of(image), abs=1e-4)


@pytest.mark.parametrize("rate", [4, 15, 24, 30, 120])
def test_the_clock_keeps_its_rate_at_any_frame_rate(rate):
    state, pose = np.zeros(sketch.STATE_SIZE, np.float32), PUNCH.joints[0].astype(np.float32)
    ticks = sum(sketch.observe(state, pose, 0, 1 / rate, sketch.READINGS["whole"]) for _ in range(20 * rate + 1))
    assert ticks == 20 * sketch.RATE + 1


def test_incremental_moments_equal_the_batch_weighted_mean_and_covariance():
    rng = np.random.default_rng(0)
    basis = rng.normal(0, 0.2, (moments.COMPONENTS, moments.VALUES)).astype(np.float32)
    state, features = np.zeros(moments.STATE_SIZE, np.float32), np.empty((60, moments.FEATURES), np.float32)
    for now, out in zip(sketches_of(PUNCH.joints), features, strict=False):
        moments.advance(state, now.ravel(), basis, out)
    values = features[:, : moments.VALUES].astype(float)
    scales = state[: moments.FEATURES - moments.VALUES].reshape(len(moments.RATES), -1)
    for rate, kept in zip(moments.RATES, scales, strict=True):
        weights = np.r_[1, np.full(59, rate)] * (1 - rate) ** np.arange(59, -1, -1)
        covariance = np.cov(values @ basis.T, rowvar=False, aweights=weights, ddof=0)
        assert kept[: moments.VALUES] == pytest.approx(np.average(values, 0, weights), abs=1e-5)
        assert kept[moments.VALUES :] == pytest.approx(covariance[np.triu_indices(moments.COMPONENTS)], abs=1e-5)


def textbook_logits(weights, features, kept=1):
    def squash(x):
        return x / np.sqrt(1 + x * x)

    def affine(inputs, matrix):
        return inputs @ matrix[:-1] + matrix[-1]

    memory, logits = np.zeros((LANES, MEMORY)), []
    for hidden in affine(features.astype(float), weights.dense).clip(0) * kept:
        drive, echo = np.split(affine(hidden, weights.gates), 3, 1), np.split(memory @ weights.recurrent, 3, 1)
        reset, update = ((1 + squash(drive[i] + echo[i])) / 2 for i in range(2))
        memory = (1 - update) * memory + update * squash(drive[2] + reset * echo[2])
        logits.append(affine(np.hstack([hidden, memory]), weights.readout))
    return np.array(logits)


def textbook_loss(logits, targets):
    def cross_entropy(part, truth):
        wanted = np.eye(part.shape[-1])[truth] * (1 - _SMOOTHING) + _SMOOTHING / part.shape[-1]
        return -(wanted * log_softmax(part, -1)).sum(-1) * (truth != UNSCORED)

    said = expit(logits[..., -1])
    progress = -targets.progress * np.log(said) - (1 - targets.progress) * np.log(1 - said)
    return np.mean(
        cross_entropy(logits[..., : -AGES - 1], targets.label)
        + _AGE_WEIGHT * cross_entropy(logits[..., -AGES - 1 : -1], targets.age)
        + _PROGRESS_WEIGHT * progress * (targets.age != UNSCORED)
    )


@pytest.fixture
def network():
    rng = np.random.default_rng(1)
    start = initial_weights(CLASSES, WIDTH, MEMORY, rng)
    weights = Weights(*(matrix + rng.normal(0, 0.1, matrix.shape).astype("f4") for matrix in start))
    return weights, rng.standard_normal((TICKS, LANES, moments.FEATURES), np.float32), rng


def test_the_live_network_equals_the_textbook_one(network):
    weights, features, _ = network
    memory, logits = np.zeros(MEMORY, np.float32), np.empty((TICKS, output_count(CLASSES)), np.float32)
    *matrices, units = weights.quantised()
    for tick in range(TICKS):
        respond(memory, features[tick, 0], *matrices, units, logits[tick])
    rounded = Weights(*(matrix * unit for matrix, unit in zip(matrices, units, strict=True)))
    assert logits == pytest.approx(textbook_logits(rounded, features)[:, 0], abs=1e-4)
    for near, exact in zip(rounded, weights, strict=True):
        assert abs(near - exact).max() <= abs(exact).max() / 65000


@pytest.mark.parametrize("name", Weights._fields)
def test_the_gradient_equals_finite_differences(network, name):
    weights, features, rng = network
    shape = TICKS, LANES
    targets = Targets(rng.integers(-1, CLASSES + 2, shape), rng.integers(-1, 3, shape), rng.random(shape, np.float32))
    kept = rng.choice(np.array([0, 1.5, 1.5], np.float32), (TICKS * LANES, WIDTH))
    slope = getattr(gradients(weights, features, np.zeros((LANES, MEMORY), np.float32), targets, kept), name)
    for direction in rng.normal(0, 1e-6, (5, *slope.shape)):
        moved = (weights._replace(**{name: getattr(weights, name) + sign * direction}) for sign in (1, -1))
        high, low = (
            textbook_loss(textbook_logits(each, features, kept.reshape(*shape, -1)), targets) for each in moved
        )
        assert (slope * direction).sum() == pytest.approx((high - low) / 2, rel=2e-3)


@pytest.mark.parametrize("shape", [(40, 8), (8, 40)])
def test_an_orthogonalised_step_keeps_its_directions_and_evens_their_sizes(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(2).normal(size=shape), full_matrices=False)
    step = left.T @ orthogonalised((left * np.geomspace(50, 2, 8) @ right).astype(np.float32)) @ right.T
    assert step == pytest.approx(np.diag(np.diag(step)), abs=1e-2)
    assert np.diag(step) == pytest.approx(1, abs=0.35)


def textbook_costs(movement, weights, take):
    """For each tick and point, the least cost of arriving there, by trying every tick for the point before."""
    distances = ((movement[:, None] - take[None]) ** 2) @ weights
    detours = np.array([alignment._DETOUR * min(description.arm_speed(now) / alignment._MOVING, 1) for now in movement])
    costs = np.empty_like(distances)
    costs[:, 0] = alignment._START * distances[:, 0]
    for point in range(1, len(take)):
        wasted = detours * distances[:, point - 1]
        for tick in range(len(movement)):
            ways = [costs[earlier, point - 1] + wasted[earlier + 1 : tick].sum() for earlier in range(tick)]
            costs[tick, point] = distances[tick, point] + min([costs[tick, point - 1] + alignment._HURRY, *ways])
    return costs


@given(st.integers(0, 2**32))
def test_the_incremental_alignment_equals_the_textbook_one(seed):
    rng = np.random.default_rng(seed)
    movement, take = (rng.normal(0, 0.03, (rows, description.FEATURES)).astype("f4") for rows in (12, 5))
    weights, passed = rng.random(description.FEATURES, np.float32), np.arange(1, 6)
    points = np.column_stack([take, passed, passed > 2, passed == 5]).astype("f4")
    state = np.full(5, alignment.NO_MATCH, np.float32)
    found = [alignment.extend(state, now, weights, points, alignment.RIPE) for now in movement]
    assert found == pytest.approx((textbook_costs(movement, weights, take) / passed)[:, 2:].min(axis=1), rel=1e-4)
