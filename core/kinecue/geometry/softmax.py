"""From a judge's scores to probabilities that mean what they say."""

import numpy as np

from kinecue.arrays import Floats, Integers

_FACTORS = np.linspace(-2, 2, 41)  # The logarithms of the multiples of the usual sharpness that are tried.
_DOUBT = 4.0


def softmax(logits: Floats) -> Floats:
    """Along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares


def fit_sharpness(scores: Floats, labels: Integers, usual: float) -> float:
    """The factor on held-out scores (examples × classes) under which their softmax best predicts the labels.

    A few examples that are all right would push it without limit, so a log-normal prior holds it near `usual`.
    """
    rows = np.arange(len(labels))
    losses = [-np.log(softmax(usual * np.exp(factor) * scores)[rows, labels] + 1e-4).sum() for factor in _FACTORS]
    return usual * float(np.exp(_FACTORS[np.argmin(losses + _DOUBT * _FACTORS**2)]))
