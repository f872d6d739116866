"""Whole models: their answers about clips, their files, and the clip methods live."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from tests.support import CLASSES, transitions, triggers

from kinecue import model_file
from kinecue.classification import classify
from kinecue.errors import ModelError
from kinecue.formats import write_recordings
from kinecue.model import Model
from kinecue.recipes import METHODS
from kinecue.synthetic import Person
from kinecue.training import train

CLIP_METHODS = ["elastic", "informative-joints"]
KICK = Person(30).examples(["kick"], 1)[0]


@pytest.fixture
def model(method, model_path):
    return Model.load(model_path(method))


@pytest.mark.parametrize("method", ["multiscale", *CLIP_METHODS])
def test_answer_ranks_every_class_and_names_the_nearest_example(model):
    answer = model.classify(KICK)
    confidences = [rank.confidence for rank in answer.ranking]
    assert (answer.label, answer.confidence, answer.reason) == ("kick", confidences[0], None)
    assert sorted(rank.label for rank in answer.ranking) == CLASSES
    assert confidences == sorted(confidences, reverse=True)
    assert answer.nearest.endswith(("#3", "#8"))
    assert 0 < answer.distance < 0.5


@pytest.mark.parametrize("method", ["multiscale", *CLIP_METHODS])
def test_effort_changes_no_answer_about_a_clip(method, model):
    hasty = train([Person(seed).perform(CLASSES * 2) for seed in range(3)], method, {"effort": 0.01})
    assert hasty.classify(KICK) == model.classify(KICK)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("clip", "reason"),
    [
        (KICK.cut(10, 12), "too short"),
        (replace(KICK, t=np.zeros_like(KICK.t)), "too short"),
        (Person(30).perform([], rest=3), "Nobody moves"),
        (replace(KICK, joints=np.full_like(KICK.joints, np.nan)), "No frame shows"),
        (replace(KICK, joints=np.zeros_like(KICK.joints)), "No frame shows"),
    ],
)
def test_clip_without_an_action_gets_a_reason_and_no_guess(model, clip, reason):
    answer = model.classify(clip)
    assert (answer.label, answer.confidence, answer.ranking) == (None, 0, [])
    assert reason in answer.reason


@pytest.mark.parametrize("method", ["multiscale", *CLIP_METHODS])
def test_odd_clips_get_finite_answers(model):
    rng = np.random.default_rng(0)
    hidden = np.where(rng.random((*KICK.joints.shape[:2], 1)) < 0.2, np.nan, KICK.joints)
    assert model.classify(replace(KICK, joints=hidden)).label == "kick"
    long = Person(30, rate=20_000).examples(["kick"], 1)[0]
    assert model.classify(long).label == "kick"
    for joints in (rng.uniform(-1e6, 1e6, KICK.joints.shape), KICK.joints * 1e-4):
        assert sum(rank.confidence for rank in model.classify(replace(KICK, joints=joints)).ranking) == pytest.approx(
            1, abs=0.01
        )


@pytest.mark.parametrize("method", ["elastic"])
def test_of_several_people_the_one_who_moves_is_judged(model):
    onlooker = replace(KICK, joints=KICK.joints[:1].repeat(len(KICK.t), axis=0), body="onlooker")
    answer = classify(model, [onlooker, replace(KICK, body="player")])
    assert (answer.body, answer.label) == ("player", "kick")


def test_command_prints_one_line_for_each_file(model_path, run, tmp_path):
    write_recordings(tmp_path / "a.npz", [KICK])
    write_recordings(tmp_path / "b.npz", [Person(30).perform([], rest=2)])
    lines = map(json.loads, run("classify", model_path("elastic"), tmp_path, "--jsonl").stdout.splitlines())
    assert [(line["session"], line["label"]) for line in lines] == [("a", "kick"), ("b", None)]
    first, second = run("classify", model_path("elastic"), tmp_path).stdout.splitlines()
    assert first.startswith("a: kick ")
    assert "nearest: person" in first
    assert second.startswith("b: no answer. Nobody moves")


@pytest.mark.parametrize("method", ["multiscale", *CLIP_METHODS])
def test_arrays_that_do_not_fit_together_are_refused_on_load(model):
    manifest, sections = model_file.unpack(model.to_bytes())
    judge = sections["judge"]
    for name, array in judge.arrays.items():
        for wrong in (np.concatenate([array, array]), array.astype(np.float64), np.full_like(array, 2**50)):
            section = model_file.Section(judge.arrays | {name: wrong}, judge.raw_facts)
            with pytest.raises(ModelError, match="broken"):
                Model(manifest, sections | {"judge": section})
    for name in judge.raw_facts.keys() - {"mirrored"}:
        with pytest.raises(ModelError, match="broken"):
            Model(manifest, sections | {"judge": model_file.Section(judge.arrays, judge.raw_facts | {name: []})})


def test_serving_loads_no_scikit_learn(model_path):
    code = "import sys, kinecue; kinecue.Model.load(sys.argv[1]); sys.exit('sklearn' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code, model_path("informative-joints")]) == 0


@pytest.mark.parametrize("method", CLIP_METHODS)
@pytest.mark.parametrize("rate", [15, 30, 60])
def test_live_each_performance_triggers_once_and_rest_never(model, rate):
    performed = [*CLASSES, "wave", "kick"]
    said = transitions(model, Person(31, rate).perform(performed))
    assert [transition.to for transition in said] == [label for name in performed for label in (name, None)]
    assert triggers(model, Person(31, rate).perform([], rest=20)) == []


@pytest.mark.parametrize("method", ["elastic"])
def test_live_settings_change_on_a_trained_model(model):
    stream = Person(32).perform(["bow"])
    early, late = (transitions(model.adjusted({"commit_at": share}), stream)[0] for share in (0.4, 0.8))
    assert early.to == late.to == "bow"
    assert early.t < late.t
    assert triggers(model.adjusted({"window": 1.5}), stream) == ["bow"]


@pytest.mark.parametrize("method", CLIP_METHODS)
def test_restored_recognizer_continues_as_if_never_stopped(model):
    stream = Person(33).perform(["clap", "kick"], rest=0.5)
    whole, resumed = model.recognizer("kinect_v1"), model.recognizer("kinect_v1")
    for seq, (joints, t) in enumerate(zip(stream.joints, stream.t, strict=True)):
        if seq % 7 == 0:
            snapshot, resumed = resumed.snapshot(), model.recognizer("kinect_v1")
            resumed.restore(snapshot)
        assert resumed.step(joints, t) == whole.step(joints, t)
