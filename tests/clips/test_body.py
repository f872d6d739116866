"""What is taken out of a clip before any judge reads it, and what must stay."""

from dataclasses import replace

import numpy as np
import pytest

from kinecue.geometry.body import Body
from kinecue.geometry.scatter import centred, scatter_function, unit_root
from kinecue.methods.informative_joints import JointsSettings
from kinecue.methods.informative_joints.descriptor import POINTS, descriptors, poses_of
from kinecue.motion import Motion
from kinecue.skeleton import JOINTS, STANDING

BODY = Body()
HAND, KNEE = JOINTS.index("right_hand"), JOINTS.index("left_knee")


@pytest.fixture
def wave(taught):
    return next(motion for motion, label in taught.examples if taught.classes[label] == "wave")


def test_mirror_image_raises_the_other_hand():
    right, left = STANDING.copy(), STANDING.copy()
    right[HAND, 1] = left[JOINTS.index("left_hand"), 1] = 1
    np.testing.assert_array_equal(BODY.mirrored(right), left)


def test_smoothing_averages_out_jitter():
    t = np.arange(90) / 30
    poses = np.tile(STANDING, (90, 1, 1))
    poses[::2, HAND, 0] += 0.04
    raw, smooth = (BODY.aligned(Motion(poses, t), 90, seconds)[5:-5, HAND].std(axis=0)[0] for seconds in (0, 0.2))
    assert smooth < raw / 5


def test_steadied_clip_is_the_same_for_long_arms(wave):
    poses = BODY.aligned(wave, 32, 0.2)
    long_armed = poses.copy()
    long_armed[:, 9:12] += 0.4 * (poses[:, 9:12] - poses[:, 8:9])
    np.testing.assert_allclose(BODY.steadied(long_armed), BODY.steadied(poses), atol=1e-4)


def test_steadying_damps_a_fidgeting_knee_and_leaves_the_waving_hand(wave):
    poses = BODY.aligned(wave, 32, 0.2)
    poses[::2, KNEE, 2] += 0.03
    kept = np.linalg.norm(BODY.steadied(poses).std(axis=0), axis=1) / np.linalg.norm(poses.std(axis=0), axis=1)
    assert kept[KNEE] < 0.2
    assert kept[HAND] > 0.85


def test_spacing_by_distance_hardly_notices_a_wait_before_the_action(wave):
    late = replace(wave, poses=np.r_[wave.poses[:1], wave.poses], t=np.r_[wave.t[0] - 1, wave.t])
    by_distance, by_time = (
        np.abs(poses_of(late, settings) - poses_of(wave, settings))[:, HAND].mean()
        for settings in (JointsSettings(), JointsSettings(spacing="time"))
    )
    assert by_distance < by_time / 4


@pytest.mark.parametrize(("features", "differs"), [("position", False), ("crossed", True)])
def test_only_position_with_velocity_tells_a_circle_from_its_reverse(features, differs):
    turn = np.linspace(0, 2 * np.pi, POINTS)
    poses = np.tile(STANDING, (POINTS, 1, 1))
    poses[:, HAND, :2] += 0.2 * np.c_[np.cos(turn), np.sin(turn)]
    values = descriptors(np.array([poses, poses[::-1]]), JointsSettings(features=features, levels=1))
    assert (np.linalg.norm(values[:, 0] - values[:, 1]) > 0.1) == differs


def test_scatter_function_takes_the_root_of_the_covariance_by_way_of_the_smaller_matrix():
    frames = np.random.default_rng(0).normal(size=(8, 20))
    root, covariance = scatter_function(centred(frames), unit_root), np.cov(frames.T, bias=True)
    np.testing.assert_allclose(root @ root, covariance / np.trace(covariance), atol=1e-6)
