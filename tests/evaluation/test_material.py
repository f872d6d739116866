from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kinecue.errors import EvaluationError
from kinecue.evaluation.disturbances import disturbances
from kinecue.evaluation.plan import Plan
from kinecue.evaluation.splits import folds_of, selected
from kinecue.evaluation.streams import idle, only, stitched
from kinecue.layouts import as_layout
from kinecue.synthetic import Person

TAKE = Person(1).perform(["wave", "kick", "bow", "wave", "kick", "wave"], rest=2)


def labels(recordings):
    return [[span.label for span in recording.spans] for recording in recordings]


def split(subjects, /, **options):
    plan = Plan.parse(**options)
    folds = folds_of(selected([replace(TAKE, subject=str(name)) for name in subjects], plan), plan)
    return [tuple(" ".join(recording.subject for recording in side) for side in fold[:2]) for fold in folds]


def test_odd_numbers_teach_and_names_alternate():
    assert split([10, 3, 2, 5]) == [("3 5", "2 10")]
    assert split(["cy", "al", "bo"]) == [("al cy", "bo")]


def test_folds_test_each_chosen_subject_once_and_never_teach_with_them():
    assert split(range(1, 9), subjects=["odd"], folds=2) == [("3 7", "1 5"), ("1 5", "3 7")]
    assert split([1, 2, 3], leave_one_out=True) == [("2 3", "1"), ("1 3", "2"), ("1 2", "3")]


@pytest.mark.parametrize(
    ("subjects", "options", "sentence"),
    [
        ([1], {}, "needs 2 subjects"),
        ([1, 3], {}, "all odd or all even"),
        ([1, 2], {"folds": 3}, "needs 3 subjects"),
        ([1, 2], {"folds": 2, "examples": 1}, "only one of"),
        ([1, 2], {"subjects": ["7"]}, "no subject '7'"),
        ([1, 2], {"untaught": ["jump"]}, "no class 'jump'. They have bow, kick, wave"),
        ([1, 2], {"examples": 3}, "more than 3 examples"),
        ([1, 2], {"observed": ["50"]}, "observed"),
        ([1, 2], {"on": ["streams"]}, "'recorded', 'stitched'"),
    ],
)
def test_a_plan_that_cannot_be_run_says_why(subjects, options, sentence):
    with pytest.raises(EvaluationError, match=sentence):
        split(subjects, **options)


def test_own_examples_teach_as_clips_and_only_later_frames_are_tested():
    ((teaching, tested, _),) = folds_of({"1": [TAKE]}, Plan(examples=1))
    assert (labels(teaching), labels(tested)) == ([["wave"], ["kick"], ["bow"]], [["wave", "kick", "wave"]])
    assert max(clip.t[-1] for clip in teaching) < tested[0].t[0]


def test_other_classes_are_cut_out_rather_than_left_as_no_action():
    pieces = only([TAKE], {"wave", "bow"})
    assert labels(pieces) == [["wave"], ["bow", "wave"], ["wave"]]
    kicks = np.concatenate([TAKE.t[start:end] for start, end, label in TAKE.spans if label == "kick"])
    assert_array_equal(np.concatenate([piece.t for piece in pieces]), np.setdiff1d(TAKE.t, kicks))
    assert_array_equal(pieces[1].clips()[0].joints, TAKE.clips()[2].joints)


def test_stitching_joins_a_subjects_actions_without_rest_leap_or_repetition():
    elsewhere = replace(TAKE, joints=TAKE.joints + np.array([1, 0, 2]))
    elsewhere.joints[:, 5] = np.nan
    own, other = stitched([TAKE, elsewhere, replace(TAKE, subject="2")], np.random.default_rng(0))
    assert (own.subject, other.subject) == ("1", "2")
    assert len(own.spans) > 8
    assert all(first.end == second.start and first.label != second.label for first, second in pairwise(own.spans))
    assert np.abs(np.diff(own.joints[:, 0], axis=0)).max() < 0.05
    assert_allclose(np.diff(own.t), 1 / 30)


def test_idle_footage_is_real_stillness_and_never_movement():
    none = Person(2).perform([], rest=3)
    busy = Person(3).perform(["wave", "kick"], rest=0.2)
    busy = replace(busy, spans=busy.spans[1:])
    looped, kept = idle([TAKE, busy, none, *TAKE.clips()])
    assert kept is none
    assert (looped.spans, len(looped.t)) == ((), 600)
    assert np.isin(looped.joints, TAKE.joints[: TAKE.spans[0].start]).all()


def test_disturbances_do_what_their_names_say_and_keep_the_labels_in_place():
    copies = {name: disturb(TAKE, np.random.default_rng(0)) for name, disturb in disturbances(depth=True).items()}
    for copy in copies.values():
        assert_allclose([copy.t[span.start] for span in copy.spans], [TAKE.t[s.start] for s in TAKE.spans], atol=0.11)
    rates = [len(copies[name].t) / len(TAKE.t) for name in ("half_rate", "double_rate", "dropped_frames")]
    assert rates == pytest.approx([0.5, 2, 0.8], abs=0.04)
    assert np.isnan(copies["hidden_joints"].joints).mean() == pytest.approx(0.05, abs=0.015)
    assert_allclose(copies["child"].joints, TAKE.joints * 0.65)
    for name, fixed, degrees in (("turned_40", 1, 40), ("tilted_25", 0, 25)):
        matrix = np.linalg.lstsq(TAKE.joints.reshape(-1, 3), copies[name].joints.reshape(-1, 3))[0]
        assert (matrix[fixed, fixed], matrix[2, 2]) == pytest.approx((1, np.cos(np.radians(degrees))))
        assert_allclose(matrix @ matrix.T, np.eye(3), atol=1e-9)


@pytest.mark.parametrize("name", ["turned_40", "tilted_25"])
def test_a_sensor_is_turned_the_same_way_whatever_the_order_of_its_axes(name):
    layout = as_layout("kinect_v1+yzx")

    def in_other_axes(joints):
        return (joints * TAKE.layout.scale / layout.scale)[..., np.argsort(layout.order)]

    other = replace(TAKE, joints=in_other_axes(TAKE.joints), layout=layout)
    usual, turned = (disturbances(depth=True)[name](take, np.random.default_rng(0)) for take in (TAKE, other))
    assert_allclose(turned.joints, in_other_axes(usual.joints), atol=1e-9)
