"""A finished clip takes the class of the example whose covariance is nearest to its own."""

import numpy as np
from pydantic import BaseModel, JsonValue

from kinecue.arrays import Floats
from kinecue.method import Verdict
from kinecue.methods.weighted_covariance.decision import confidences
from kinecue.methods.weighted_covariance.descriptor import covariance_of, features_of
from kinecue.methods.weighted_covariance.settings import CovarianceSettings
from kinecue.methods.weighted_covariance.space import Space
from kinecue.model_file import Section, broken
from kinecue.motion import Motion


class _Facts(BaseModel):
    names: list[str]


def whole_covariance(clip: Motion, neutral: Floats, settings: CovarianceSettings) -> Floats:
    """Features × features. Nothing is forgotten: the start of a finished action counts as much as its end."""
    features = features_of(np.array(clip.poses, np.float32, order="C"))
    weighted = settings.frame_weights and not settings.window_s
    return covariance_of(features, np.array(clip.t, np.float64), neutral, 1.0, weighted, settings.ridge)


class CovarianceJudge:
    def __init__(self, section: Section, settings: CovarianceSettings, classes: int) -> None:
        self._settings = settings
        self._space = Space.read(section, settings, classes)
        self._names = section.facts(_Facts).names
        if len(self._names) != len(self._space.templates.labels):
            raise broken("its templates and their names differ in number")

    def judge(self, clip: Motion) -> Verdict:
        neutral, axes, templates = self._space
        distances = templates.distances(axes @ whole_covariance(clip, neutral, self._settings) @ axes.T)
        by_class = np.full(templates.classes, np.inf)
        np.minimum.at(by_class, templates.labels, distances)
        return Verdict(confidences(by_class), self._names[distances.argmin()], float(distances.min()))

    def describe(self) -> dict[str, JsonValue]:
        return {"examples_kept": len(self._names)}
