"""The three judges on their own, in each of their variants."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.svm import SVC

from kinecue.geometry.body import Body
from kinecue.geometry.softmax import fit_sharpness, softmax
from kinecue.methods import elastic, ensemble, informative_joints
from kinecue.methods.elastic.judge import class_scores
from kinecue.methods.examples import at_most, folds
from kinecue.methods.informative_joints.descriptor import descriptors, pairs_of, poses_of, windows
from kinecue.methods.informative_joints.selection import informative_joints as select
from kinecue.model_file import Section
from kinecue.motion import TrainingSet
from kinecue.skeleton import JOINTS, STANDING
from kinecue.synthetic import Person
from kinecue.training import training_set


def quiet(stage, done):
    pass


def elastic_judge(data, **values):
    settings = elastic.ElasticSettings(**values)
    return elastic.ElasticJudge(elastic.train_judge(data, settings, quiet), settings, data.classes)


def joints_judge(data, **values):
    settings = informative_joints.JointsSettings(**values)
    return informative_joints.JointsJudge(informative_joints.train_judge(data, settings, quiet), settings, data.classes)


def ensemble_judge(data, joints=JOINTS, mirrored=frozenset()):
    return ensemble.build_judge(ensemble.train_judge(data, joints, mirrored, 0, quiet), data.classes)


def mirrored(motion):
    return replace(motion, poses=Body().mirrored(motion.poses))


JUDGES = [elastic_judge, joints_judge, ensemble_judge]
VARIANTS = [
    *((judge, {}) for judge in JUDGES),
    (elastic_judge, {"registration": False, "smoothing": 0, "alignment": "none", "either_side": False}),
    (
        elastic_judge,
        {
            "alignment": "hips",
            "travel": 1,
            "feet": True,
            "posture": 0,
            "steady": False,
            "crowding": 0,
            "vote": "majority",
            "neighbours": 4,
        },
    ),
    (elastic_judge, {"templates": "class_means", "parts": "limbs"}),
    (elastic_judge, {"templates": "person_means", "parts": "moving_limbs", "points": 20}),
    (joints_judge, {"features": "position", "selection": "all", "descriptor": "plain", "svm": "linear", "levels": 3}),
    (joints_judge, {"features": "velocity", "selection": "fixed", "overlap": False}),
    (joints_judge, {"features": "both", "levels": 1}),
]


@pytest.mark.parametrize(("make", "values"), VARIANTS)
def test_every_variant_knows_the_gestures_of_other_people(make, values, taught, unseen):
    judge = make(taught, **values)
    for motion, label in unseen:
        scores = judge.judge(motion).scores
        assert scores.argmax() == label
        assert scores.sum() == pytest.approx(1)


@pytest.mark.parametrize("alignment", ["facing", "hips"])
def test_elastic_distance_ignores_speed_position_facing_and_size(alignment, taught):
    judge, (motion, _) = elastic_judge(taught, alignment=alignment), taught.examples[4]
    turn = Rotation.from_euler("y", 70, degrees=True).as_matrix()
    elsewhere = replace(motion, poses=(0.7 * motion.poses @ turn + [2, 0.5, 1]).astype(np.float32))
    share = (motion.t - motion.t[0]) / motion.seconds
    uneven = replace(elsewhere, t=1.3 * motion.seconds * (share + 0.15 * np.sin(np.pi * share)))
    assert judge.judge(elsewhere).distance < 0.01
    assert judge.judge(uneven).nearest == motion.name
    assert judge.judge(uneven).distance < elastic_judge(taught, registration=False).judge(uneven).distance / 2


def test_posture_tells_apart_one_movement_made_in_two_places():
    def clip(height):
        poses = np.tile(STANDING, (20, 1, 1))
        poses[:, 9:12] += np.linspace([0, height, 0], [0, height, -0.3], 20)[:, None]
        return poses

    def distance(posture):
        settings = elastic.ElasticSettings(posture=posture)
        low, high = elastic.shapes.shapes_from(np.array([clip(0), clip(0.6)]), settings).curves
        return np.linalg.norm(low - high)

    assert distance(0) < 0.01
    assert distance(0.6) > 0.4


def test_two_close_neighbours_outvote_the_nearest_and_two_far_ones_only_by_majority():
    def winner(distances, **values):
        return class_scores(np.array(distances), np.array([0, 1, 1]), 2, elastic.ElasticSettings(**values)).argmax()

    close, far = [0.5, 0.51, 0.51], [0.5, 0.7, 0.7]
    assert [winner(close), winner(close, neighbours=1), winner(far), winner(far, vote="majority")] == [1, 0, 0, 1]


def test_a_template_in_a_crowd_is_handicapped_against_a_lonely_one(unseen):
    data = training_set([*Person(0).examples(["clap"], 6), *Person(0).examples(["kick"], 1)], JOINTS)
    settings = elastic.ElasticSettings(either_side=False)
    section = elastic.train_judge(data, settings, quiet)
    *claps, kick = section.arrays["handicaps"]
    assert min(claps) > kick == 0
    even = Section(section.arrays | {"handicaps": np.zeros(7, np.float32)}, section.raw_facts)
    fair, plain = (
        elastic.ElasticJudge(kept, settings, data.classes).judge(unseen[0].motion) for kept in (section, even)
    )
    assert fair.scores[1] > plain.scores[1]


def test_karcher_means_leave_one_template_for_each_class_or_person(taught):
    counts = [
        elastic_judge(taught, templates=kind, either_side=False).describe()["templates"]
        for kind in ("examples", "person_means", "class_means")
    ]
    assert counts == [30, 15, 5]


def test_learned_thresholds_leave_still_limbs_out_of_the_distance(taught, unseen):
    kick = next(motion for motion, label in unseen if taught.classes[label] == "kick")
    every, moving = (elastic_judge(taught, parts=parts).judge(kick).distance for parts in ("limbs", "moving_limbs"))
    assert moving < every / 2


@pytest.mark.parametrize("make", JUDGES)
def test_left_and_right_can_be_different_classes(make):
    def both_sides(seed):
        (right,) = training_set([Person(seed).perform(["wave", "punch"] * 2)], JOINTS).motions
        spans = tuple(span._replace(label=f"{span.label}_left") for span in right.spans)
        motions = right, replace(mirrored(right), spans=spans)
        return TrainingSet(("punch", "punch_left", "wave", "wave_left"), motions, depth=True)

    judge = make(both_sides(0))
    for motion, label in both_sides(1).examples:
        assert judge.judge(motion).scores[label] > 0.6


def test_a_gesture_is_known_with_the_other_hand_where_that_is_allowed(taught, unseen):
    wave = taught.classes.index("wave")
    left_handed = next(mirrored(motion) for motion, label in unseen if label == wave)
    for judge in (elastic_judge(taught), ensemble_judge(taught, mirrored=frozenset([wave]))):
        verdict = judge.judge(left_handed)
        assert verdict.scores[wave] > 0.9
        assert verdict.distance < 0.3


@pytest.mark.parametrize("make", JUDGES)
def test_one_example_of_each_class_is_enough(make):
    data, tried = (training_set(Person(seed).examples(["clap", "kick"], 1), JOINTS) for seed in (0, 1))
    judge = make(data)
    assert [judge.judge(motion).scores.argmax() for motion, _ in tried.examples] == [0, 1]


def test_a_lone_class_of_the_upper_body_is_scored_by_its_fit(unseen, taught):
    upper = JOINTS[2:12]
    judge = ensemble_judge(training_set(Person(0).examples(["wave"]), upper), upper)
    scores = {taught.classes[label]: judge.judge(motion).scores[0] for motion, label in unseen}
    assert scores.pop("wave") > 0.7 > max(scores.values())


def test_each_view_of_the_ensemble_knows_the_gestures_alone(taught, unseen):
    body = ensemble.views.body_of(JOINTS)
    theirs, ours = (
        ensemble.views.views_of(np.array([ensemble.views.poses_of(motion, body) for motion, _ in examples]), body)
        for examples in (taught.examples, unseen)
    )
    for distances in ensemble.views.Similarity(theirs).distances(ours):
        assert [taught.examples[row].label for row in distances.argmin(axis=1)] == [label for _, label in unseen]


def test_confidence_is_sharper_where_held_out_scores_are_right_more_often():
    scores, labels = np.tile([0.1, 0], (200, 1)), np.arange(200)
    for share in (0.7, 0.9):
        sharpness = fit_sharpness(scores, (labels >= 200 * share).astype(int), usual=15)
        assert softmax(sharpness * scores[0])[0] == pytest.approx(share, abs=0.03)


def test_windows_halve_at_each_level_and_overlap_by_half():
    assert [(span.start, span.stop) for span in windows(32, 2, True)] == [(0, 32), (0, 16), (8, 24), (16, 32)]
    assert len(windows(32, 3, True)) == 1 + 3 + 7
    assert [span.start for span in windows(32, 3, False)] == [0, 0, 16, 0, 8, 16, 24]


def test_plain_descriptor_of_chosen_joints_is_their_cov3dj(taught):
    settings = informative_joints.JointsSettings(features="position", descriptor="plain", levels=3, spacing="time")
    poses = np.array([poses_of(motion, settings) for motion, _ in taught.examples[:6]])
    chosen = [3, 6, 7, 10, 17]
    scaled = (poses / np.ptp(poses, axis=(1, 2), keepdims=True))[:, 1:, chosen].reshape(6, 32, -1)
    textbook = np.array(
        [
            np.ravel([np.cov(clip[span].T) * (1 - 1 / len(clip[span])) for span in windows(32, 3, True)])
            for clip in scaled
        ]
    )
    ours = descriptors(poses, settings)[pairs_of(chosen)].swapaxes(0, 1).reshape(6, -1)
    np.testing.assert_allclose(_cosines(ours), _cosines(textbook), atol=1e-4)


def _cosines(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit @ unit.T


def test_stored_machine_scores_as_scikit_learn_does(unseen):
    data = training_set(Person(0).examples(["clap", "wave"], 1), JOINTS)  # Too few to move the calibration.
    settings = informative_joints.JointsSettings(selection="all")
    motions = [motion for motion, _ in data.examples + unseen]
    vectors = descriptors(np.array([poses_of(motion, settings) for motion in motions]), settings).swapaxes(0, 1)
    vectors = vectors.reshape(len(motions), -1)
    margins = SVC(C=settings.penalty, gamma=0.5).fit(vectors[:2], [0, 1]).decision_function(vectors)
    judge = joints_judge(data, selection="all")
    odds = np.array([np.diff(np.log(judge.judge(motion).scores))[0] for motion in motions])
    np.testing.assert_allclose(odds / odds[1], margins, atol=0.01)


def test_each_class_keeps_the_joints_that_move_in_it(taught):
    chosen = joints_judge(taught, selection="fixed", count=3).describe()["informative_joints"]
    assert set(chosen["wave"]) == {"right_hand", "right_wrist", "right_elbow"}
    assert set(chosen["kick"]) == {"right_foot", "right_ankle", "right_knee"}


def test_adaptive_selection_keeps_the_fewest_joints_that_hold_the_share():
    poses = np.zeros((1, 2, len(JOINTS), 3))
    poses[0, 1, [5, 2, 9, 0], 0] = 50, 30, 15, 5
    kept = [select(poses, informative_joints.JointsSettings(share=share)).tolist() for share in (0.4, 0.7, 0.9)]
    assert kept == [[5], [5, 2], [5, 2, 9]]


def test_kept_examples_come_from_every_person_and_folds_hold_people_out(taught):
    kept = at_most(taught.examples, 3, seed=0)
    assert len({(label, motion.subject) for motion, label in kept}) == len(kept) == 15
    people = np.array([motion.subject for motion, _ in kept])
    assert [(len(set(people[rows])), len(set(people[tried]) - set(people[rows]))) for rows, tried in folds(kept)] == [
        (2, 1)
    ] * 3
