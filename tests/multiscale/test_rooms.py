"""One model in a real room: narrow views, noisy trackers, their faults, and people who do not pose."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from tests.support import transitions, triggers

import kinecue
from kinecue import Span
from kinecue.errors import TrainingError
from kinecue.recognizer import recognize
from kinecue.skeleton import HIPS, LEFT_HIP, LIMBS, MIRRORED, NECK
from kinecue.synthetic import Person, at_a_desk, hands_from_below, jittery

ARMS = ["wave", "punch", "clap"]
TAUGHT = [*ARMS, "kick", "bow"]


@pytest.fixture(scope="module")
def model():
    return kinecue.train(Person(1).examples(TAUGHT))


def hurried(recording, factor=1.5):
    return replace(recording, t=recording.t / factor)


@pytest.mark.parametrize("view", [hands_from_below, at_a_desk, jittery, lambda seen: jittery(seen, 0.03)])
def test_quick_gestures_are_found_whatever_is_in_view(model, view):
    for seed in 2, 3:
        assert triggers(model, view(hurried(Person(seed).perform(ARMS * 2)))) == ARMS * 2


def test_hands_are_found_where_the_elbows_are_below_the_picture(model):
    recording = at_a_desk(Person(2).perform(["wave", "punch"]))
    recording.joints[:, [LIMBS["left_arm"][1], LIMBS["right_arm"][1]]] = np.nan
    assert triggers(model, recording) == ["wave", "punch"]


def test_a_class_that_needs_unseen_joints_is_silent_and_the_others_work(model):
    recording = Person(2).perform(["kick", "wave", "bow", "clap"])
    assert triggers(model, at_a_desk(recording)) == ["wave", "clap"]
    recording.joints[:, [*LIMBS["left_leg"][1:], *LIMBS["right_leg"][1:]]] = np.nan
    assert triggers(model, recording) == ["wave", "bow", "clap"]


def test_someone_who_sits_or_rests_a_hand_on_the_hip_is_found(model):
    recording = Person(2).perform(["wave", "punch"])
    sitting, other = Person(2).perform(["sit"], hold=2), Person(2).perform(["clap"])
    for source, limbs in (sitting, ["left_leg", "right_leg"]), (other, ["left_arm"]):
        pose, joints = source.joints[len(source.t) // 2], recording.joints.copy()
        for limb in (LIMBS[name] for name in limbs):
            joints[:, limb] = joints[:, limb[:1]] + pose[limb] - pose[limb[0]]
        assert triggers(model, replace(recording, joints=joints)) == ["wave", "punch"]


def test_takes_of_an_upper_body_train_and_serve_any_view():
    model = kinecue.train(map(at_a_desk, Person(1).examples(ARMS)))
    recording = Person(2).perform(ARMS)
    assert triggers(model, recording) == triggers(model, at_a_desk(recording)) == ARMS


def test_a_take_with_too_little_in_view_is_refused_with_the_joints_that_it_lacks():
    (take,) = Person(1).examples(["wave"], 1)
    take.joints[:, NECK + 2 :] = np.nan
    with pytest.raises(TrainingError, match="mostly unseen: left_shoulder, right_shoulder"):
        kinecue.train([take])


@pytest.mark.parametrize("frames", [3, 15, 30, 60])
@pytest.mark.parametrize("flip", ["turned", "exchanged"])
def test_a_body_that_the_tracker_turns_round_is_turned_back(model, flip, frames):
    recording = Person(3).perform(TAUGHT, rest=2)
    joints = recording.joints.copy()
    for start, _, _ in recording.spans:
        part = joints[start + 5 : start + 5 + frames]
        hips = part[:, [HIPS]]
        part[:] = part[:, MIRRORED] if flip == "exchanged" else hips + (part - hips) * [-1, 1, -1]
    assert triggers(model, replace(recording, joints=joints)) == TAUGHT


@pytest.mark.parametrize("after", [-6, 4, 15])
def test_a_performance_fires_once_when_its_id_is_exchanged_with_a_bystanders(model, after):
    performer, bystander = Person(4).perform(["bow", "wave"]), Person(5).perform([], rest=10)
    other = bystander.joints[: len(performer.t)] - bystander.joints[0, HIPS] + performer.joints[0, HIPS] + [1.2, 0, 0]
    swapped = (np.arange(len(other)) >= transitions(model, performer)[0].seq + after)[:, None, None]
    people = [
        replace(performer, joints=np.where(swapped, other, performer.joints), body="a"),
        replace(performer, joints=np.where(swapped, performer.joints, other), body="b"),
    ]
    found = [(each.body, each.to) for each in recognize(model, people) if each.type == "transition"]
    first = "a" if after > 0 else "b"
    assert found == [(first, "bow"), (first, None), ("b", "wave"), ("b", None)]


@pytest.mark.parametrize("share", [0.35, 0.5, 0.65])
def test_a_gesture_that_is_frozen_and_then_finished_fires_once(model, share):
    for gesture in TAUGHT:
        recording = Person(6).perform([gesture])
        start, end, _ = recording.spans[0]
        rows = np.sort(np.r_[: len(recording.t), np.full(600, int(start + share * (end - start)))])
        frozen = replace(recording, joints=recording.joints[rows], t=np.arange(len(rows)) / 30, spans=None)
        assert triggers(model, jittery(frozen, 0.001)) == [gesture]


def leaning(person, degrees):
    """Bent sideways at the hips, by an angle for each frame."""
    recording = person.perform([], rest=len(degrees) / 30 + 1).cut(0, len(degrees))
    joints, turns = recording.joints.copy(), Rotation.from_euler("z", np.c_[degrees], degrees=True).as_matrix()
    joints[:, :LEFT_HIP] = joints[:, [HIPS]] + (joints[:, :LEFT_HIP] - joints[:, [HIPS]]) @ turns
    return replace(recording, joints=joints)


@pytest.mark.parametrize("legs", ["seen", "hidden"])
def test_a_lean_that_is_held_fires_once_and_ends_on_release(legs):
    def take(label, angle):
        recording = leaning(Person(1), np.interp(np.arange(50), [4, 22], [0, angle]))
        return replace(recording, spans=(Span(0, 50, label),))

    model = kinecue.train(
        take(label, side * angle) for label, side in (("left", 1), ("right", -1)) for angle in (18, 20, 23)
    )
    recording = leaning(Person(2), np.interp(np.arange(900) / 30, [3, 3.6, 23, 23.6], [0, 20, 20, 0]))
    if legs == "hidden":
        recording.joints[:, [*LIMBS["left_leg"][1:], *LIMBS["right_leg"][1:]]] = np.nan
    start, end = transitions(model, recording)
    assert (start.to, end.to) == ("left", None)
    assert 3 < start.t < 4.2
    assert 23 < end.t < 24.2


@pytest.mark.parametrize("pause", [0.3, 0.5, 1.0])
def test_quick_repeats_of_a_small_gesture_each_fire(pause):
    """A tracker that pins the hips sees a jump as two dips."""

    def jumps(person, count, pause):
        squat = person.perform(["squat"])
        rest, low = squat.joints[0] - squat.joints[0, HIPS], squat.joints[60] - squat.joints[60, HIPS]
        one = np.interp(np.arange(0, 0.8 + pause, 1 / 30), [0, 0.12, 0.27, 0.5, 0.62, 0.8], [0, 0.4, 0, 0, 0.3, 0])
        depths = np.r_[np.zeros(6), np.tile(one, count)]
        joints = rest + depths[:, None, None] * (low - rest)
        recording = replace(squat, joints=joints, t=np.arange(len(depths)) / 30, spans=(Span(0, len(depths), "jump"),))
        return jittery(recording, 0.002, seed=count)

    teacher = Person(1)
    model = kinecue.train([jumps(teacher, 1, 0.15) for _ in range(3)])
    assert triggers(model, jumps(Person(2), 10, pause)) == ["jump"] * 10
