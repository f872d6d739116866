"""The clip methods in scikit-learn."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, cross_val_score
from sklearn.utils import estimator_checks

from kinecue.errors import RecordingError, SettingError
from kinecue.estimators import (
    ClipClassifier,
    ElasticClassifier,
    EnsembleClassifier,
    InformativeJointsClassifier,
    labelled_clips,
)
from kinecue.methods.elastic import ElasticSettings
from kinecue.methods.informative_joints import JointsSettings
from kinecue.recipes import METHODS, method_named
from kinecue.synthetic import Person

CLASSES = ["bow", "kick", "wave"]
PEOPLE = [Person(seed).perform(CLASSES * 2) for seed in range(3)]
X, Y, GROUPS = labelled_clips(PEOPLE)
every_classifier = pytest.mark.parametrize("kind", ClipClassifier.__subclasses__())


def test_every_method_has_a_classifier():
    assert {kind.method for kind in ClipClassifier.__subclasses__()} == set(METHODS)


def test_labelled_clips_are_each_action_with_its_class_and_person():
    assert Y.tolist() == CLASSES * 6
    assert GROUPS.tolist() == [person.subject for person in PEOPLE for _ in range(6)]
    assert [len(clip.t) for clip in X[:6]] == [end - start for start, end, _ in PEOPLE[0].spans]
    assert set(labelled_clips([replace(PEOPLE[0], subject=None)])[2]) == {PEOPLE[0].name}
    with pytest.raises(RecordingError, match="has no labels"):
        labelled_clips([replace(PEOPLE[0], spans=None)])


@every_classifier
def test_parameters_are_the_methods_settings_with_their_defaults(kind):
    parameters = kind().get_params()
    del parameters["layout"], parameters["fps"]
    defaults = method_named(kind.method).settings()
    assert parameters == {name: getattr(defaults, name) for name in parameters}


@pytest.mark.parametrize(
    ("kind", "settings"), [(ElasticClassifier, ElasticSettings), (InformativeJointsClassifier, JointsSettings)]
)
def test_no_setting_of_a_judge_is_missing(kind, settings):
    assert settings.model_fields.keys() - kind().get_params().keys() == {"clips_only"}


@every_classifier
def test_keeps_scikit_learns_conventions(kind):
    assert is_classifier(kind())
    for check in ("no_attributes_set_in_init", "parameters_default_constructible", "get_params_invariance"):
        getattr(estimator_checks, f"check_{check}")(kind.__name__, kind())
    assert repr(clone(kind(seed=3))) == f"{kind.__name__}(seed=3)"
    with pytest.raises(NotFittedError):
        kind().predict(X)


@every_classifier
def test_cross_validates_by_subject(kind):
    scores = cross_val_score(kind(), X, Y, groups=GROUPS, cv=LeaveOneGroupOut(), error_score="raise")
    assert scores.tolist() == [1, 1, 1]


@every_classifier
def test_answers_as_its_model_does_also_once_pickled(kind):
    fitted = kind().fit(X[:12], Y[:12])
    shares = pickle.loads(pickle.dumps(fitted)).predict_proba(X[12:])
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-7)
    for row, clip in zip(shares, X[12:], strict=True):
        ranking = {rank.label: rank.confidence for rank in fitted.model_.classify(clip).ranking}
        assert dict(zip(fitted.classes_, row, strict=True)) == pytest.approx(ranking, abs=1e-4)


def test_grid_search_takes_numpys_values_and_finds_the_setting_that_works():
    grid = {"count": np.array([1, 12]), "selection": np.array(["fixed"]), "penalty": np.logspace(1, 1, 1)}
    search = GridSearchCV(InformativeJointsClassifier(), grid, cv=GroupKFold(3), scoring="neg_log_loss")
    search.fit(X, Y, groups=GROUPS)
    assert search.best_estimator_.model_.settings.count == 12
    assert search.predict(Person(9).examples(["kick"], 1)).tolist() == ["kick"]


def test_numbers_as_labels_come_back_as_numbers_in_their_order():
    numbers = [{"bow": 10, "kick": 2, "wave": -1}[label] for label in Y]
    fitted = ElasticClassifier().fit(X[:12], numbers[:12])
    assert fitted.classes_.tolist() == [-1, 2, 10]
    assert fitted.predict(X[12:]).tolist() == numbers[12:]


def test_arrays_are_clips_once_their_layout_is_named():
    arrays = [clip.joints for clip in X]
    assert ElasticClassifier(layout="kinect_v1").fit(arrays[:12], Y[:12]).score(arrays[12:], Y[12:]) == 1
    block = np.array([joints[np.linspace(0, len(joints) - 1, 20).astype(int)] for joints in arrays])
    assert cross_val_score(ElasticClassifier(layout="kinect_v1", fps=15), block, Y, cv=2).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("parameters", "clips", "error", "cause"),
    [
        ({}, [clip.joints for clip in X[:3]], SettingError, "need the parameter `layout`"),
        ({"layout": "kinect_v2"}, [clip.joints for clip in X[:3]], RecordingError, "Clip 0 has joints of shape"),
        ({"layout": "kinect_v1", "fps": 0}, [clip.joints for clip in X[:3]], SettingError, "fps must be"),
        ({"body": "lower"}, X[:3], SettingError, "body"),
        ({}, PEOPLE, RecordingError, "several actions"),
        ({}, X[:4], ValueError, "inconsistent numbers"),
    ],
)
def test_bad_input_is_refused_with_its_cause(parameters, clips, error, cause):
    with pytest.raises(error, match=cause):
        EnsembleClassifier(**parameters).fit(clips, CLASSES)


def test_clip_without_an_action_gets_a_warning_and_even_shares():
    fitted = ElasticClassifier().fit(X, Y)
    with pytest.warns(UserWarning, match="Nobody moves"):
        assert fitted.predict_proba([Person(9).perform([], rest=2)]).tolist() == [[1 / 3] * 3]
