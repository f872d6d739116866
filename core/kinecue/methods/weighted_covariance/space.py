"""What the detector and the judge read from a model file."""

from typing import NamedTuple, Self

import numpy as np

from kinecue.arrays import Floats
from kinecue.methods.weighted_covariance.descriptor import FEATURES, REACH
from kinecue.methods.weighted_covariance.search import Templates
from kinecue.methods.weighted_covariance.settings import MAX_TEMPLATES, CovarianceSettings
from kinecue.model_file import Section, broken


class Space(NamedTuple):
    neutral: Floats
    axes: Floats
    """The projection's orthonormal columns, as rows: dimensions × features."""
    templates: Templates

    @classmethod
    def read(cls, section: Section, settings: CovarianceSettings, classes: int) -> Self:
        size = settings.dimensions
        neutral = section.array("neutral", np.float64, FEATURES)
        axes = section.array("axes", np.float64, size, FEATURES)
        labels = section.array("labels", np.int64, None, below=classes)
        matrices = section.array("templates", np.float32, len(labels), size, size)
        if np.abs(neutral).max() > REACH or not np.allclose(axes @ axes.T, np.eye(size), atol=1e-6):
            raise broken("its neutral pose or its projection is out of range")
        if len(labels) > MAX_TEMPLATES or len(np.unique(labels)) < classes:
            raise broken("it has too many templates, or a class without any")
        values = np.linalg.eigvalsh(matrices.astype(np.float64))
        if not 1e-6 < values.min() <= values.max() <= 4 * FEATURES * REACH**2:
            raise broken("a template is not a covariance of poses")
        return cls(neutral, axes, Templates(matrices, labels, classes, settings.metric))
