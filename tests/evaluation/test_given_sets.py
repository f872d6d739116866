"""Explicit training and test sets, and evaluating without a live detector."""

import json
from dataclasses import replace

import pytest

from kinecue import Candidate, Plan, evaluate, train
from kinecue.errors import EvaluationError
from kinecue.evaluation import plan as plans
from kinecue.formats import write_recordings
from kinecue.synthetic import Person

CLASSES = ["bow", "kick", "wave"]
PEOPLE = [Person(seed).perform(CLASSES, rest=1.6) for seed in (11, 12, 13, 14)]
QUICK = {"quick": Candidate("weighted-covariance", {"projection": "pca"})}
CLIPS = Plan(on=("clips",))


@pytest.fixture
def trainings(monkeypatch):
    """For each training, its subjects and whether it was for clips only."""
    seen = []

    def noted(recordings, *arguments):
        model = train(recordings, *arguments)
        seen.append(([recording.subject for recording in recordings], model.settings.clips_only))
        return model

    monkeypatch.setattr(plans, "train", noted)
    return seen


def test_all_of_the_training_set_teaches_and_only_the_test_set_is_tested(trainings):
    (result,) = evaluate(PEOPLE[:3], QUICK, test=PEOPLE[3:])
    assert trainings == [(["11", "12", "13"], False)]
    assert result.clips[1.0].actions == result.streams["recorded"].actions == 3
    assert [run.name for run in result.runs["recorded"]] == [PEOPLE[3].name]


def test_named_subjects_are_tested_and_the_others_teach(trainings):
    (result,) = evaluate(PEOPLE, QUICK, Plan(on=("clips",), test_subjects=("11",)))
    assert trainings == [(["12", "13", "14"], True)]
    assert result.clips[1.0].actions == 3


def test_subjects_and_classes_apply_to_both_sets(trainings):
    plan = Plan(on=("clips",), subjects=("odd",), classes=("bow", "kick"))
    (result,) = evaluate(PEOPLE[:2], QUICK, plan, test=PEOPLE[2:])
    assert trainings == [(["11"], True)]
    assert result.clips[1.0].actions == 2


def test_class_that_only_the_test_set_holds_counts_as_wrong():
    (result,) = evaluate(PEOPLE[:3], QUICK, CLIPS, test=[Person(14).perform([*CLASSES, "clap"])])
    assert result.clips[1.0].accuracy == 75


@pytest.mark.parametrize(
    ("plan", "test", "cause"),
    [
        (Plan(folds=2), PEOPLE[3:], "cannot go with"),
        (
            CLIPS,
            [replace(PEOPLE[0], name="copy", subject="99")],
            f"copy is also in the training set, as {PEOPLE[0].name}",
        ),
        (CLIPS, [], "test set holds nothing"),
        (Plan(subjects=("14",)), PEOPLE[3:], "training set holds nothing"),
        (CLIPS, [replace(PEOPLE[3], spans=None)], "has no labels"),
        (Plan(test_subjects=("15",)), None, "no subject '15'"),
        (Plan(test_subjects=("11", "12", "13")), None, "nobody is left to teach"),
    ],
)
def test_split_that_cannot_work_is_refused_before_training(plan, test, cause, trainings):
    with pytest.raises(EvaluationError, match=cause):
        evaluate(PEOPLE[:3], QUICK, plan, test=test)
    assert trainings == []


def test_detector_is_trained_only_if_something_is_streamed(trainings):
    evaluate(PEOPLE, {"budgeted": Candidate(settings={"false_per_hour": 1})}, Plan(on=("clips",), tradeoff=True))
    evaluate(PEOPLE, QUICK, Plan(on=("clips",), untaught=("wave",)))
    evaluate(PEOPLE, QUICK, CLIPS, everyday={"rest": [Person(1).perform([], rest=2)]})
    assert [clips_only for _, clips_only in trainings] == [True, False, False]


def test_model_for_clips_is_tested_on_clips_and_refuses_streams():
    models = {"mine": train([Person(1).perform(CLASSES[:2])], settings={"clips_only": True})}
    (result,) = evaluate(PEOPLE, models)
    assert (result.clips[1.0].actions, result.streams) == (8, {})
    with pytest.raises(EvaluationError, match="mine is for clips only"):
        evaluate(PEOPLE, models, Plan(on=("clips", "recorded")))
    with pytest.raises(EvaluationError, match="not trained again"):
        evaluate(PEOPLE[:3], models, test=PEOPLE[3:])


def test_command_takes_a_test_set_and_says_if_it_shares_subjects(run, tmp_path):
    training, test = tmp_path / "training.npz", tmp_path / "test.npz"
    write_recordings(training, PEOPLE[:1])
    write_recordings(test, [replace(PEOPLE[1], subject="11")])
    finished = run("evaluate", training, "--test", test, "--on", "clips", "--jsonl")
    result = json.loads(finished.stdout)
    assert (result["clips"]["1.0"]["right"], result["settings"]["clips_only"]) == (3, True)
    assert "share 1 of their subjects" in finished.stderr
