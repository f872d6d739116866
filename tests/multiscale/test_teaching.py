"""The ways to teach. Each test trains its own model."""

from dataclasses import replace

import numpy as np
import pytest
from tests.support import transitions, triggers

import kinecue
from kinecue import Span
from kinecue.skeleton import JOINTS, LEFT_HIP, MIRRORED
from kinecue.synthetic import Person


def until_its_middle(clip):
    """A clip that ends in the pose that it would otherwise leave again."""
    end = len(clip.t) // 2
    return replace(clip.cut(0, end), spans=(Span(0, end, clip.spans[0].label),))


def only_its_middle(clip):
    start = len(clip.t) // 2 - 15
    return replace(clip.cut(start, start + 30), spans=(Span(0, 30, clip.spans[0].label),))


def test_a_single_class_is_enough():
    model = kinecue.train(Person(1).examples(["wave"]))
    assert triggers(model, Person(2).perform(["wave", "kick", "walk", "wave", "bow", "clap"])) == ["wave", "wave"]


@pytest.mark.parametrize(
    ("gesture", "shown"), [("arms_out", only_its_middle), ("bow", lambda clip: clip), ("sit", until_its_middle)]
)
def test_a_pose_held_for_a_minute_starts_once_and_ends_on_release(gesture, shown):
    model = kinecue.train(map(shown, Person(1).examples([gesture], hold=1.5)))
    recording = Person(2).perform([gesture], hold=60)
    start, end = transitions(model, recording)
    assert (start.to, end.reason) == (gesture, "finished")
    assert start.t < 3
    assert 62 < end.t < recording.t[recording.spans[0].end] + 0.5


def test_only_the_classes_named_accept_their_mirror_image():
    model = kinecue.train(Person(1).examples(["wave", "kick"]), settings={"mirror": "wave"})
    recording = Person(2).perform(["wave", "kick"])
    assert triggers(model, recording) == ["wave", "kick"]
    assert triggers(model, replace(recording, joints=recording.joints[:, MIRRORED] * [-1, 1, 1])) == ["wave"]


def test_the_upper_body_serves_someone_behind_a_desk():
    model = kinecue.train(Person(1).examples(["wave", "clap"]), settings={"body": "upper"})
    recording = Person(2).perform(["wave", "kick", "clap"])
    joints = recording.joints.copy()
    joints[:, [0, 1, *range(LEFT_HIP, len(JOINTS))]] = np.nan
    assert triggers(model, replace(recording, joints=joints)) == ["wave", "clap"]


def test_footage_of_none_of_these_stops_a_false_trigger():
    def near_miss(person, count):
        recording = person.perform(["raise_arms"] * count)
        joints = recording.joints[0] + (recording.joints - recording.joints[0]) * 0.85
        return replace(recording, joints=joints, t=recording.t * 0.7, spans=())

    examples = Person(1).examples(["raise_arms"])
    assert triggers(kinecue.train(examples), near_miss(Person(1), 2)) != []
    model = kinecue.train([*examples, near_miss(Person(1), 3)])
    assert triggers(model, near_miss(Person(1), 2)) == []
    assert triggers(model, Person(1).perform(["raise_arms"])) == ["raise_arms"]


def test_the_forecast_finds_out_classes_that_cannot_be_told_apart():
    clips = Person(1).examples(["wave", "kick"], count=20)
    twins = [replace(clip, spans=(clip.spans[0]._replace(label="hello"),)) for clip in clips[:10]]
    hello, kick, wave = kinecue.train(twins + clips[10:]).manifest.forecast
    assert (kick.found, kick.false_triggers, kick.confused_with) == (kick.tried, None, {})
    assert hello.confused_with.keys() | wave.confused_with.keys() in ({"hello"}, {"wave"}, {"hello", "wave"})


def test_the_same_seed_gives_the_same_model():
    examples = Person(1).examples(["wave", "kick"])
    first, again, other = (kinecue.train(examples, settings={"effort": 0.05, "seed": seed}) for seed in (0, 0, 1))
    assert first.to_bytes() == again.to_bytes()
    recording = Person(2).perform(["wave"])
    said = [[model.recognizer("kinect_v1").step(recording.joints[40], 0).labels] for model in (first, other)]
    assert said[0] != said[1]
