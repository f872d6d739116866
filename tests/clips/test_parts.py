"""The rules and descriptors that the judges are made of."""

import numpy as np
import pytest

from kinecue.geometry.softmax import fit_sharpness, softmax
from kinecue.methods import elastic, ensemble, informative_joints
from kinecue.methods.elastic.judge import class_scores
from kinecue.methods.examples import at_most, folds
from kinecue.methods.informative_joints.descriptor import descriptors, pairs_of, poses_of, windows
from kinecue.methods.informative_joints.selection import informative_joints as select
from kinecue.skeleton import JOINTS, STANDING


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


def test_a_limb_is_compared_if_it_moves_in_either_clip():
    """Of three limbs, the first moves in both clips, the second in one, and the third in neither."""
    right, up = np.eye(2, dtype=np.float32)[:, None]
    clip = elastic.shapes.Shapes(np.array([[right, right, right]]), np.array([[2, 2, 0]]))
    template = elastic.shapes.Shapes(np.array([[right, up, -right]]), np.array([[2, 0, 0]]))
    assert elastic.shapes.Templates(template, np.ones(3), False).distances(clip)[0, 0] == pytest.approx(np.pi / 4)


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
