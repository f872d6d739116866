"""Fits the ensemble's weights in closed form, and its confidence on people that were held out."""

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.geometry.softmax import fit_sharpness
from kinecue.method import Progress
from kinecue.methods.ensemble.judge import Facts
from kinecue.methods.ensemble.views import Similarity, body_of, poses_of, views_of
from kinecue.methods.examples import at_most, folds
from kinecue.model_file import Section
from kinecue.motion import TrainingSet

_PER_CLASS = 40
_RIDGE = 0.02
_USUAL_SHARPNESS = 10.0
# What an example teaches about its mirror image. Below 1, left and right can still be different classes.
_MIRROR_SHARE = 0.7


def train_judge(
    data: TrainingSet, joints: tuple[str, ...], mirrored: frozenset[int], seed: int, progress: Progress
) -> Section:
    """The classes in `mirrored` are accepted on either side of the body."""
    progress("Learning to judge clips", 0.0)
    body = body_of(joints)
    examples = at_most(data.examples, _PER_CLASS, seed)
    labels = np.array([example.label for example in examples], np.int64)
    clips = np.array([poses_of(example.motion, body) for example in examples])
    views = views_of(clips, body)
    similarity = Similarity(views)
    plain = similarity(views)
    progress("Learning to judge clips", 0.5)
    mirror = similarity(views_of(body.mirrored(clips), body))
    # Rows and columns are the examples, then their mirror images.
    alike = np.block([[plain, mirror], [mirror, plain]])
    targets = np.eye(len(data.classes))[np.tile(labels, 2)]
    either_side = np.isin(labels, list(mirrored))

    def weights_from(taught: Integers) -> Floats:
        return _ridge(alike, targets, np.r_[taught, len(labels) + taught[either_side[taught]]])

    scores, tried = np.zeros_like(targets), np.zeros(len(targets), bool)
    for taught, held_out in folds(examples):
        scores[held_out], tried[held_out] = alike[held_out] @ weights_from(taught), True
    sharpness = fit_sharpness(scores[tried], targets[tried].argmax(axis=1), _USUAL_SHARPNESS)
    facts = Facts(
        joints=joints,
        names=[example.motion.name for example in examples],
        mirrored=sorted(mirrored),
        sharpness=sharpness,
    )
    weights = weights_from(np.arange(len(labels))).astype(np.float32)
    return Section({"clips": clips, "labels": labels, "weights": weights}, facts.model_dump(mode="json"))


def _ridge(alike: Floats, targets: Floats, rows: Integers) -> Floats:
    """The weights on every row of `alike` that fit the targets of these rows."""
    twins = (rows + len(alike) // 2) % len(alike)
    # Similarity after warping is not quite a kernel: an eigenvalue just below zero would cancel a plain ridge.
    values, vectors = np.linalg.eigh(alike[np.ix_(rows, rows)] + _MIRROR_SHARE * alike[np.ix_(rows, twins)])
    fitted = vectors / (np.abs(values) + _RIDGE) @ (vectors.T @ targets[rows])
    weights = np.zeros_like(targets)
    weights[rows] = fitted
    weights[twins] += _MIRROR_SHARE * fitted
    return weights
