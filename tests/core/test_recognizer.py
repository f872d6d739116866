from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support import CLASSES, transitions, triggers

from kinecue import Model
from kinecue.errors import FrameError
from kinecue.skeleton import JOINTS
from kinecue.snapshot import Snapshot
from kinecue.synthetic import Person

WAVE = Person(20).perform(["wave"])
MID_WAVE = WAVE.spans[0].end - 15


@pytest.fixture(scope="module")
def model(model_path):
    return Model.load(model_path())


def play(recognizer, recording, start=0, end=None, body="0"):
    frames = zip(recording.joints[start:end], recording.t[start:end], strict=True)
    return [recognizer.step({body: joints}, t) for joints, t in frames]


def events(answers):
    return [(each.body, each.from_, each.to, each.reason) for answer in answers for each in answer.transitions]


@pytest.fixture
def waving(model):
    """A recogniser whose body is in the middle of a wave."""
    recognizer = model.recognizer("kinect_v1")
    assert events(play(recognizer, WAVE, end=MID_WAVE)) == [("0", None, "wave", None)]
    return recognizer


def test_transitions_form_a_chain_from_nothing_to_nothing(model):
    chain = transitions(model, Person(21).perform(["wave", "wave", *CLASSES], rest=0))
    assert [link.from_ for link in chain] + [None] == [None] + [link.to for link in chain]
    assert all((link.reason is None) == (link.to is not None) for link in chain)
    assert ("wave", "wave") in [(link.from_, link.to) for link in chain]


def test_a_transition_says_where_the_hips_are(model):
    start = transitions(model, WAVE)[0]
    assert start.position == pytest.approx(WAVE.joints[start.seq, 0], abs=1e-3)


def test_an_open_action_ends_with_the_recording(model):
    end = transitions(model, WAVE.cut(0, MID_WAVE))[-1]
    assert (end.from_, end.to, end.reason, end.seq) == ("wave", None, "stream_ended", MID_WAVE - 1)


@given(st.integers(0, len(WAVE.t)))
def test_a_restored_recognizer_continues_as_if_never_stopped(model, cut):
    first, second = model.recognizer("kinect_v1"), model.recognizer("kinect_v1")
    before = play(first, WAVE, end=cut)
    second.restore(Snapshot.from_bytes(first.snapshot().to_bytes()))
    assert before + play(second, WAVE, cut) == play(model.recognizer("kinect_v1"), WAVE)


def test_another_models_snapshot_keeps_its_chain(model, waving):
    other = model.adjusted({"sensitivity": "strict"}).recognizer("kinect_v1")
    other.restore(waving.snapshot())
    assert events(play(other, WAVE, WAVE.spans[0].end)) == [("0", "wave", None, "finished")]


def test_a_bodys_state_is_small(waving):
    assert len(waving.snapshot().to_bytes()) < 8 * 2**10


def test_bodies_do_not_disturb_each_other(model):
    people = {"a": Person(22).perform(["wave", "kick", "bow"]), "b": Person(23).perform(["clap", "bow", "wave"])}
    t = min((person.t for person in people.values()), key=len)
    together = model.recognizer("kinect_v1")
    answers = [together.step({name: one.joints[i] for name, one in people.items()}, t[i]) for i in range(len(t))]
    for name, person in people.items():
        alone = play(model.recognizer("kinect_v1"), person, end=len(t), body=name)
        assert [label for answer in answers for label in answer.labels if label.body == name] == [
            answer.labels[0] for answer in alone
        ]


def test_time_that_goes_back_resets_the_body(waving):
    assert events([waving.step(WAVE.joints[0], 0.0)]) == [("0", "wave", None, "reset")]


def test_a_body_is_lost_after_two_seconds_and_no_sooner(waving):
    last = WAVE.t[MID_WAVE - 1]
    assert events([waving.step({}, last + 1.99)]) == []
    assert events([waving.step({}, last + 2.01)]) == [("0", "wave", None, "body_lost")]


def test_a_body_with_too_few_joints_counts_as_absent(waving):
    joints = WAVE.joints[MID_WAVE].copy()
    joints[5:] = np.nan
    answer = waving.step(joints, WAVE.t[MID_WAVE])
    assert (answer.labels[0].label, answer.transitions) == (None, [])
    assert events([waving.step(joints, WAVE.t[MID_WAVE] + 2)]) == [("0", "wave", None, "body_lost")]


def test_a_body_whose_id_changes_in_place_keeps_its_action(waving):
    assert events(play(waving, WAVE, MID_WAVE, body="new")) == [("0", "wave", None, "finished")]


def test_a_new_id_elsewhere_is_someone_else(waving):
    bystander = Person(24).perform([], rest=3)
    later = replace(bystander, joints=bystander.joints + np.array([2, 0, 0]), t=bystander.t + WAVE.t[MID_WAVE])
    assert events(play(waving, later, body="new")) == [("0", "wave", None, "body_lost")]


def test_bodies_over_the_limit_are_skipped_and_the_rest_count(model):
    answer = model.recognizer("kinect_v1", max_bodies=2).step(dict.fromkeys("abc", WAVE.joints[0]), 0)
    assert ([label.body for label in answer.labels], answer.skipped) == (["a", "b"], ["c"])


@pytest.mark.parametrize(
    ("joints", "t", "cause"),
    [
        (np.zeros((25, 3)), 9, "shape"),
        ([["x"] * 3] * 20, 9, "numbers"),
        (np.full((20, 3), np.inf), 9, "beyond"),
        (np.full((20, 3), 2e6), 9, "beyond"),
        (WAVE.joints[0], np.nan, "finite"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(waving, joints, t, cause):
    before = waving.snapshot().to_bytes()
    with pytest.raises(FrameError, match=cause):
        waving.step({"0": WAVE.joints[0], "1": joints}, t)
    assert waving.snapshot().to_bytes() == before


@pytest.mark.parametrize("scale", [0, 1e-9, 1e-3, 1e3, 3e5])
def test_wild_frames_give_sound_answers_and_are_soon_forgotten(model, scale):
    recognizer, rng = model.recognizer("kinect_v1"), np.random.default_rng(0)
    for t in np.cumsum(rng.choice([0, 1e-9, 0.03, 1.9], 50)):
        (label,) = recognizer.step(rng.uniform(-scale, scale, (20, 3)), t - 200).labels
        assert 0 <= label.confidence <= 1
        assert 0 <= (label.progress or 0) <= 1
    later = Person(20).perform(["wave"], rest=4)
    assert ("0", None, "wave", None) in events(play(recognizer, replace(later, t=later.t + t - 200))[100:])


def test_joints_that_return_cause_no_trigger(model):
    recording = Person(25).perform(["raise_arms"], hold=3)
    start, end, _ = recording.spans[0]
    arms = [index for index, joint in enumerate(JOINTS) if joint.endswith(("elbow", "wrist", "hand"))]
    joints = recording.joints.copy()
    joints[start - 5 : (start + end) // 2, arms] = np.nan
    assert triggers(model, replace(recording, joints=joints).cut(0, (start + end) // 2 + 30)) == []
