"""Fits one SVM for each class against the rest, and calibrates their scores on examples that were held out."""

import numpy as np
from scipy.optimize import minimize
from sklearn.svm import SVC

from kinecue.arrays import Array, Floats, Integers
from kinecue.geometry.body import Body
from kinecue.geometry.softmax import fit_sharpness, softmax
from kinecue.method import Progress
from kinecue.methods.examples import at_most, folds, is_sided
from kinecue.methods.informative_joints.descriptor import (
    descriptors,
    pairs_of,
    poses_of,
    similarity,
    with_mirror_images,
)
from kinecue.methods.informative_joints.judge import Facts
from kinecue.methods.informative_joints.selection import informative_joints
from kinecue.methods.informative_joints.settings import JointsSettings
from kinecue.model_file import Section
from kinecue.motion import TrainingSet

_USUAL_SHARPNESS = 5.0
_DOUBT = 4.0  # How firmly each class's calibration is held to the common one.
# The constants below were tuned within the odd subjects of the sets that docs/clips.md names.
_MIRROR_SHARE = 0.5  # More knows left-handed people better, and gives up the side as a clue to the class.
_WHOLE_WEIGHT = 1.7  # About √3: the whole clip counts as much as its three halves, whose bounds vary between people.


def train(data: TrainingSet, settings: JointsSettings, progress: Progress) -> Section:
    examples = at_most(data.examples, settings.examples, settings.seed)
    labels = np.array([example.label for example in examples])
    poses = np.array([poses_of(example.motion, settings) for example in examples])
    whole_weight = _WHOLE_WEIGHT if settings.descriptor == "root" else 1
    values = descriptors(poses, settings, whole_weight)
    mirror_values = descriptors(Body().mirrored(poses), settings, whole_weight) if settings.either_side else values
    mirrored = _either_side(values, mirror_values, labels, settings) if settings.either_side else []
    classes, splits = len(data.classes), list(folds(examples))
    joints = [informative_joints(poses[labels == label], settings).tolist() for label in range(classes)]
    weights, offsets = np.zeros((classes, len(labels))), np.zeros(classes)
    margins, tried = np.full((len(labels), classes), -1.0), np.zeros(len(labels), bool)
    for label in range(classes):
        progress("Learning to judge clips", label / classes)
        pairs, positive = pairs_of(joints[label]), labels == label
        alike = _kernel(values, values, pairs, settings)
        if label in mirrored:
            mirror = _kernel(mirror_values, values, pairs, settings)
            both = _kernel(mirror_values, mirror_values, pairs, settings)
            alike = with_mirror_images(alike, mirror + mirror.T, both, _MIRROR_SHARE)
        weights[label], offsets[label] = _svm(alike, positive, settings.penalty)
        for taught, held_out in splits:
            tried[held_out] = True
            if 0 < positive[taught].sum() < len(taught):
                fitted, offset = _svm(alike[np.ix_(taught, taught)], positive[taught], settings.penalty)
                margins[held_out, label] = alike[np.ix_(held_out, taught)] @ fitted + offset
    slopes, shifts = _calibration(margins[tried], labels[tried])
    arrays = {"poses": poses, "weights": slopes[:, None] * weights, "offsets": slopes * offsets + shifts}
    facts = Facts(
        names=[example.motion.name for example in examples],
        joints=joints,
        mirrored=mirrored,
        mirror_share=_MIRROR_SHARE,
        whole_weight=whole_weight,
    )
    return Section({name: array.astype(np.float32) for name, array in arrays.items()}, facts.model_dump(mode="json"))


def _either_side(values: Floats, mirror_values: Floats, labels: Integers, settings: JointsSettings) -> list[int]:
    """The classes whose mirror image is not another class.

    This reads the whole body: on the right arm's joints alone, any left-handed action looks like a resting arm.
    """
    every_pair = np.ones(len(values), bool)
    plain, mirror = (1 - _kernel(side, values, every_pair, settings) for side in (values, mirror_values))
    accepted = []
    for label in np.unique(labels).tolist():
        against_others = np.ix_(labels == label, labels != label)
        if not is_sided(plain[against_others], mirror[against_others]):
            accepted.append(label)
    return accepted


def _kernel(rows: Floats, columns: Floats, pairs: Array, settings: JointsSettings) -> Floats:
    """Clips × clips, from two sets of descriptors, of which only these pairs of joints are read."""
    products = np.zeros((rows.shape[1], columns.shape[1]), np.float32)
    for pair in np.flatnonzero(pairs):
        products += rows[pair] @ columns[pair].T
    row_squares, column_squares = (np.vecdot(values, values)[pairs].sum(axis=0) for values in (rows, columns))
    return similarity(products, row_squares[:, None], column_squares, settings)


def _svm(alike: Floats, positive: Array, penalty: float) -> tuple[Floats, float]:
    """A weight on each example, and an offset."""
    machine = SVC(C=penalty, kernel="precomputed").fit(alike, positive)
    weights = np.zeros(len(positive))
    weights[machine.support_] = machine.dual_coef_[0]
    return weights, machine.intercept_[0]


def _calibration(margins: Floats, labels: Integers) -> tuple[Floats, Floats]:
    """For each class, the slope and shift under which the softmax of the margins best predicts the labels."""
    sharpness = fit_sharpness(margins, labels, _USUAL_SHARPNESS)
    truth = np.eye(margins.shape[1])[labels]

    def loss(changes: Floats) -> tuple[float, Floats]:
        stretch, shifts = changes.reshape(2, -1)
        scaled = sharpness * np.exp(stretch) * margins
        shares = softmax(scaled + shifts)
        slope = np.r_[((shares - truth) * scaled).sum(axis=0), (shares - truth).sum(axis=0)]
        return _DOUBT * changes @ changes - np.log(shares[truth > 0] + 1e-300).sum(), 2 * _DOUBT * changes + slope

    stretch, shifts = minimize(loss, np.zeros(2 * margins.shape[1]), method="L-BFGS-B", jac=True).x.reshape(2, -1)
    return sharpness * np.exp(stretch), shifts
