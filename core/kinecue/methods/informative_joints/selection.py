"""Which joints tell most about a class (Nguyen, section 3.2)."""

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.methods.informative_joints.settings import JointsSettings


def informative_joints(poses: Floats, settings: JointsSettings) -> Integers:
    """The joints of one class, the most informative first, from its clips × points × joints × 3.

    A joint's score in a clip is its mean distance from its mean position. Under fixed selection each clip votes for
    its highest scores. Adaptive selection keeps the fewest joints that hold a set share of the scores.
    """
    scores = np.linalg.norm(poses - poses.mean(axis=1, keepdims=True), axis=-1).mean(axis=1) + 1e-9
    shares = (scores / scores.sum(axis=1, keepdims=True)).mean(axis=0)
    if settings.selection == "fixed":
        votes = np.bincount((-scores).argsort(axis=1)[:, : settings.count].ravel(), minlength=len(shares))
        return np.lexsort((-shares, -votes))[: settings.count]
    order: Integers = (-shares).argsort(kind="stable")
    return order if settings.selection == "all" else order[: shares[order].cumsum().searchsorted(settings.share) + 1]
