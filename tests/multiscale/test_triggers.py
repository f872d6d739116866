"""What a game can rely on, with a model that one person taught with three clips of each gesture."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from tests.support import transitions, triggers

import kinecue
from kinecue.messages import Label
from kinecue.recognizer import recognize
from kinecue.skeleton import MIRRORED
from kinecue.synthetic import Person

TAUGHT = ["wave", "punch", "kick", "bow", "clap"]


@pytest.fixture(scope="module")
def model():
    return kinecue.train(Person(1).examples(TAUGHT))


def labels(model, recording):
    return [message for message in recognize(model, [recording]) if isinstance(message, Label)]


@pytest.mark.parametrize("rest", [0, 0.3, 3])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_performance_triggers_once_repetitions_included(model, seed, rest):
    script = [gesture for gesture in TAUGHT for _ in range(2)]
    assert triggers(model, Person(seed).perform(script, rest)) == script


def test_triggers_come_in_the_first_half(model):
    recording = Person(4).perform(TAUGHT)
    starts = [each.seq for each in transitions(model, recording) if each.to]
    shares = [(seq - start) / (end - start) for seq, (start, end, _) in zip(starts, recording.spans, strict=True)]
    assert 0 < min(shares) < max(shares) < 0.5


def test_progress_rises_through_an_action(model):
    recording = Person(5).perform(["wave"])
    start, end, _ = recording.spans[0]
    progress = [label.progress for label in labels(model, recording)[start + 10 : end - 5]]
    assert progress == pytest.approx(np.arange(10, end - start - 5) / (end - start), abs=0.2)


def test_rest_has_no_label_however_long_it_lasts(model):
    recording = Person(6).perform([], rest=120)
    assert {label.label for label in labels(model, recording)} == {None}


@pytest.mark.parametrize("untaught", ["walk", "scratch_head", "arms_out", "squat"])
def test_untaught_movements_trigger_nothing(model, untaught):
    assert triggers(model, Person(7).perform([untaught] * 2)) == []


def test_left_and_right_differ(model):
    recording = Person(8).perform(["wave", "punch", "kick"])
    assert triggers(model, replace(recording, joints=recording.joints[:, MIRRORED] * [-1, 1, 1])) == []


@pytest.mark.parametrize("rate", [10, 15, 60])
def test_the_frame_rate_does_not_matter(model, rate):
    assert triggers(model, Person(9, rate).perform(TAUGHT)) == TAUGHT


@pytest.mark.parametrize("change", ["dropped", "turned", "tilted", "child", "hidden"])
def test_the_answer_survives(model, change):
    recording, rng = Person(10).perform(TAUGHT), np.random.default_rng(0)
    joints, kept = recording.joints, rng.random(len(recording.t)) > (0.3 if change == "dropped" else 0)
    changed = {
        "turned": joints @ Rotation.from_euler("y", 40, degrees=True).as_matrix(),
        "tilted": joints @ Rotation.from_euler("x", 25, degrees=True).as_matrix(),
        "child": joints * 0.6,
        "hidden": np.where(rng.random((*joints.shape[:2], 1)) < 0.1, np.nan, joints),
    }.get(change, joints)
    assert triggers(model, replace(recording, joints=changed[kept], t=recording.t[kept], spans=None)) == TAUGHT


def test_the_dial_trades_early_against_sure_for_all_classes_or_one(model):
    def starts(changes):
        found = transitions(model.adjusted(changes), Person(1).perform(TAUGHT))
        return np.array([each.seq for each in found if each.to])

    eager, balanced, strict = (starts({"sensitivity": value}) for value in ("eager", "balanced", "strict"))
    assert eager.sum() < balanced.sum() < strict.sum()
    assert list(starts({"sensitivity.kick": "strict"})) == [*balanced[:2], strict[2], *balanced[3:]]
