"""The three judges on their own, in each of their variants."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.svm import SVC

from kinecue.geometry.body import Body
from kinecue.geometry.softmax import softmax
from kinecue.methods import elastic, ensemble, informative_joints
from kinecue.methods.informative_joints.descriptor import descriptors, pairs_of, poses_of
from kinecue.model_file import Section
from kinecue.motion import TrainingSet
from kinecue.skeleton import JOINTS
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
    thresholds = elastic.train_judge(taught, elastic.ElasticSettings(parts="moving_limbs"), quiet).arrays["thresholds"]
    settings = elastic.ElasticSettings(parts="limbs")
    (motion,) = elastic.shapes.shapes_from(elastic.shapes.poses_of(kick, settings)[None], settings).motion
    assert (motion >= thresholds).tolist() == [False, False, False, True]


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
    for judge in (elastic_judge(taught), joints_judge(taught), ensemble_judge(taught, mirrored=frozenset([wave]))):
        verdict = judge.judge(left_handed)
        assert verdict.scores[wave] > 0.9
        assert verdict.distance < 0.3


@pytest.mark.parametrize("make", JUDGES)
def test_order_of_the_recordings_changes_nothing(make, taught, unseen):
    first, second = (make(replace(taught, motions=taught.motions[::step])) for step in (1, -1))
    np.testing.assert_array_equal(first.judge(unseen[0].motion).scores, second.judge(unseen[0].motion).scores)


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


def test_stored_machine_scores_as_scikit_learn_does(unseen):
    data = training_set(Person(0).examples(["clap", "wave"], 1), JOINTS)  # Too few to move the calibration.
    settings = informative_joints.JointsSettings(selection="all", either_side=False)
    section = informative_joints.train_judge(data, settings, quiet)
    motions = [motion for motion, _ in data.examples + unseen]
    poses = np.array([poses_of(motion, settings) for motion in motions])
    vectors = descriptors(poses, settings, section.raw_facts["whole_weight"]).swapaxes(0, 1)
    vectors = vectors.reshape(len(motions), -1)
    margins = SVC(C=settings.penalty, gamma=0.5).fit(vectors[:2], [0, 1]).decision_function(vectors)
    judge = informative_joints.JointsJudge(section, settings, data.classes)
    odds = np.array([np.diff(np.log(judge.judge(motion).scores))[0] for motion in motions])
    np.testing.assert_allclose(odds / odds[1], margins, atol=0.01)


def test_stored_machine_with_mirror_images_scores_as_one_on_their_explicit_sum(unseen):
    data = training_set(Person(0).examples(["kick", "wave"], 1), JOINTS)
    settings = informative_joints.JointsSettings(selection="fixed", count=5)
    section = informative_joints.train_judge(data, settings, quiet)
    facts = section.raw_facts
    assert facts["mirrored"] == [0, 1]

    def kernel(first, second, joints):
        ours, theirs = (
            descriptors(p[None], settings, facts["whole_weight"])[pairs_of(joints)] for p in (first, second)
        )
        return np.exp(np.vdot(ours, theirs) / np.linalg.norm(ours) / np.linalg.norm(theirs) - 1)

    def mixed(poses):
        return [(1, poses), (facts["mirror_share"], Body().mirrored(poses))]

    clip = unseen[0].motion
    alike = [
        [
            sum(a * b * kernel(x, y, joints) for a, x in mixed(poses_of(clip, settings)) for b, y in mixed(example))
            for example in section.arrays["poses"]
        ]
        for joints in facts["joints"]
    ]
    expected = softmax(np.vecdot(alike, section.arrays["weights"]) + section.arrays["offsets"])
    scores = informative_joints.JointsJudge(section, settings, data.classes).judge(clip).scores
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_each_class_keeps_the_joints_that_move_in_it(taught):
    chosen = joints_judge(taught, selection="fixed", count=3).describe()["informative_joints"]
    assert set(chosen["wave"]) == {"right_hand", "right_wrist", "right_elbow"}
    assert set(chosen["kick"]) == {"right_foot", "right_ankle", "right_knee"}
