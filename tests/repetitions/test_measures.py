from dataclasses import replace

import numpy as np
import pytest
from benchmarks.conventions import converted
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import kinecue
from kinecue.layouts import as_layout
from kinecue.messages import ANGLES
from kinecue.skeleton import HIPS, LEFT_HIP, LIMBS, STANDING
from kinecue.synthetic import Person, at_a_desk, jittery

DOWN = np.array([0, -1, 0])


def turn(axes, degrees):
    return Rotation.from_euler(axes, degrees, degrees=True).as_matrix().T


def posed(elbow=0, shoulder=0, hip=0, knee=0, side=0, forward=0):
    """An adult with exactly these angles in the right limbs, and straight left ones."""
    joints = STANDING.astype(float) * [1, 1, 0]
    bends = {
        "left_arm": (0, 0),
        "left_leg": (0, 0),
        "right_arm": (shoulder, shoulder + elbow),
        "right_leg": (hip, hip - knee),
    }
    for name, (upper, lower) in bends.items():
        root, middle, tip, end = LIMBS[name]
        length = 0.27 if name.endswith("arm") else 0.42
        joints[middle] = joints[root] + length * DOWN @ turn("x", upper)
        joints[[tip, end]] = joints[middle] + np.outer([length, 1.2 * length], DOWN @ turn("x", lower))
    pelvis = np.array([0, STANDING[LEFT_HIP, 1], 0])
    joints[1:LEFT_HIP] = pelvis + (joints[1:LEFT_HIP] - pelvis) @ turn("x", -forward) @ turn("z", -side)
    return joints


def measured(recording):
    follower, found = kinecue.without_model(recording.layout), []
    for joints, t in zip(recording.joints, recording.t, strict=True):
        follower.step(joints, t)
        found += follower.measures()
    return found


def held(joints, frames=30):
    still = kinecue.Recording(
        np.tile(joints + np.array([0, 0, 3]), (frames, 1, 1)), np.arange(frames) / 30, as_layout("kinect_v1")
    )
    return jittery(still, 0.0005)


@given(*[st.integers(0, 140)] * 4, st.integers(-180, 180), st.floats(0.6, 1.2))
def test_angles_are_within_three_degrees_at_any_facing_and_size(elbow, shoulder, hip, knee, facing, size):
    angles = measured(held(posed(elbow, shoulder, hip, knee) @ turn("y", facing) * size))[-1].angles
    assert [angles[name] for name in ANGLES] == pytest.approx([0, elbow, 0, shoulder, 0, hip, 0, knee], abs=3)


@pytest.mark.parametrize("facing", [0, 70, 180, -120])
def test_angles_keep_up_with_a_movement(facing):
    recording = Person(1).perform(["squat", "raise_arms"])
    found = measured(replace(recording, joints=recording.joints @ turn("y", facing)))
    for name, limb in ("left_knee", "left_leg"), ("right_elbow", "right_arm"):
        upper, lower = np.diff(recording.joints[:, LIMBS[limb][:3]], axis=1).swapaxes(0, 1)
        truth = np.degrees(np.arctan2(np.linalg.norm(np.cross(upper, lower), axis=1), (upper * lower).sum(axis=1)))
        assert np.quantile(np.abs([each.angles[name] for each in found] - truth), 0.95) < 3


@pytest.mark.parametrize(("side", "forward"), [(20, 0), (-15, 0), (0, 35), (0, -10)])
@pytest.mark.parametrize(("facing", "tilt"), [(0, 0), (130, 0), (40, 20)])
def test_a_lean_is_the_persons_own_and_lasts_while_it_is_held(side, forward, facing, tilt):
    last = measured(held(posed(side=side, forward=forward) @ turn("y", facing) @ turn("x", tilt), 600))[-1]
    assert (last.lean_side, last.lean_forward, last.crouch) == pytest.approx((side, forward, 0), abs=1.5)


def test_a_hand_is_placed_on_the_bodys_own_axes():
    last = measured(held(posed(shoulder=90) @ turn("y", 100) * 0.7))[-1]
    assert last.right_hand == pytest.approx((0.18, 0, 0.54), abs=0.04)
    assert last.left_hand == pytest.approx((-0.18, -0.54, 0), abs=0.04)


@pytest.mark.parametrize("layout", ["kinect_v2", "mediapipe", "coco17"])
def test_a_squat_is_a_crouch(layout):
    recording = Person(1).perform(["squat"])
    depth = np.ptp(recording.joints[:, HIPS, 1]) / np.ptp(recording.joints[0, LIMBS["left_leg"][:3], 1])
    crouches = [each.crouch for each in measured(converted(recording, layout))]
    assert (crouches[10], max(crouches), crouches[-1]) == pytest.approx((0, depth, 0), abs=0.08)


def test_what_the_tracker_cannot_tell_is_null():
    recording = Person(1).perform(["wave"])
    resting, waving = np.array(measured(at_a_desk(recording)))[[5, 55]]
    assert (resting.lean_side, resting.crouch, resting.right_hand, set(resting.angles.values())) == (
        None,
        None,
        None,
        {None},
    )
    assert [name for name, value in waving.angles.items() if value is not None] == ["right_elbow"]
    flat = measured(converted(recording, "coco17"))[55]
    assert (flat.lean_forward, flat.right_hand[2], set(flat.angles.values())) == (None, None, {None})
    assert flat.right_hand[:2] == pytest.approx(waving.right_hand[:2], abs=0.1)


def test_jitter_is_smoothed():
    noisy = jittery(held(posed(elbow=90), 300), 0.005)
    alone = [measured(noisy.cut(frame, frame + 1))[0].angles["right_elbow"] for frame in range(100)]
    assert np.std([each.angles["right_elbow"] for each in measured(noisy)]) < 0.7 * np.std(alone)


def test_asking_for_measures_changes_no_answer(model_path):
    model, recording = kinecue.Model.load(model_path()), Person(2).perform(["wave"])
    asked, plain = model.recognizer("kinect_v1"), model.recognizer("kinect_v1")
    for joints, t in zip(recording.joints, recording.t, strict=True):
        assert asked.step(joints, t) == plain.step(joints, t)
        assert len(asked.measures()) == 1
    asked.step({}, t + 0.1)
    assert asked.measures() == []
