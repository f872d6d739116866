"""Fits one SVM for each class against the rest, and calibrates their scores on examples that were held out."""

import numpy as np
from scipy.optimize import minimize
from sklearn.svm import SVC

from kinecue.arrays import Array, Floats, Integers
from kinecue.geometry.softmax import fit_sharpness, softmax
from kinecue.method import Progress
from kinecue.methods.examples import at_most, folds
from kinecue.methods.informative_joints.descriptor import descriptors, pairs_of, poses_of, similarity
from kinecue.methods.informative_joints.judge import Facts
from kinecue.methods.informative_joints.selection import informative_joints
from kinecue.methods.informative_joints.settings import JointsSettings
from kinecue.model_file import Section
from kinecue.motion import TrainingSet

_USUAL_SHARPNESS = 5.0
_DOUBT = 4.0  # How firmly each class's calibration is held to the common one.


def train(data: TrainingSet, settings: JointsSettings, progress: Progress) -> Section:
    examples = at_most(data.examples, settings.examples, settings.seed)
    labels = np.array([example.label for example in examples])
    poses = np.array([poses_of(example.motion, settings) for example in examples])
    values = descriptors(poses, settings)
    classes, splits = len(data.classes), list(folds(examples))
    joints = [informative_joints(poses[labels == label], settings).tolist() for label in range(classes)]
    weights, offsets = np.zeros((classes, len(labels))), np.zeros(classes)
    margins, tried = np.full((len(labels), classes), -1.0), np.zeros(len(labels), bool)
    for label in range(classes):
        progress("Learning to judge clips", label / classes)
        products = np.zeros((len(labels), len(labels)), np.float32)
        for pair in np.flatnonzero(pairs_of(joints[label])):
            products += values[pair] @ values[pair].T
        alike = similarity(products, np.diag(products)[:, None], np.diag(products), settings)
        positive = labels == label
        weights[label], offsets[label] = _svm(alike, positive, settings.penalty)
        for taught, held_out in splits:
            tried[held_out] = True
            if 0 < positive[taught].sum() < len(taught):
                fitted, offset = _svm(alike[np.ix_(taught, taught)], positive[taught], settings.penalty)
                margins[held_out, label] = alike[np.ix_(held_out, taught)] @ fitted + offset
    slopes, shifts = _calibration(margins[tried], labels[tried])
    arrays = {"poses": poses, "weights": slopes[:, None] * weights, "offsets": slopes * offsets + shifts}
    facts = Facts(names=[example.motion.name for example in examples], joints=joints)
    return Section({name: array.astype(np.float32) for name, array in arrays.items()}, facts.model_dump(mode="json"))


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
