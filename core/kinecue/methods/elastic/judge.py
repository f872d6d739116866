"""The vote of the nearest templates (Devanne et al., section IV-A)."""

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from kinecue.arrays import Floats, Integers
from kinecue.geometry.softmax import softmax
from kinecue.method import Verdict
from kinecue.methods.elastic.settings import ElasticSettings
from kinecue.methods.elastic.shapes import Shapes, Templates, parts_of, poses_of, shapes_from
from kinecue.methods.examples import MOST_EXAMPLES
from kinecue.model_file import Section
from kinecue.motion import Motion
from kinecue.skeleton import LIMBS

_HALF_VOTE = 0.035  # A template that is this much farther than another, in radians, has half its weight.
_VOTE = 0.1  # What a whole vote is worth in a majority, so that both kinds of score have about the same range.


class Facts(BaseModel):
    names: list[str] = Field(max_length=2 * MOST_EXAMPLES)
    """Of the templates."""
    sharpness: float = Field(gt=0, le=1e3)


def class_scores(distances: Floats, labels: Integers, classes: int, settings: ElasticSettings) -> Floats:
    """From one clip's distance to each template. Ties, and classes without a vote, go by their nearest template."""
    nearest = np.full(classes, np.pi)
    np.minimum.at(nearest, labels, distances)
    voters = distances.argsort(kind="stable")[: settings.neighbours]
    if settings.vote == "majority":
        votes: Floats = _VOTE * (np.bincount(labels[voters], minlength=classes) - nearest / np.pi)
        return votes
    weights = np.exp2((nearest[labels[voters]] - distances[voters]) / _HALF_VOTE)
    scores: Floats = _HALF_VOTE * np.log2(np.bincount(labels[voters], weights, classes).clip(1)) - nearest
    return scores


class ElasticJudge:
    def __init__(self, section: Section, settings: ElasticSettings, classes: tuple[str, ...]) -> None:
        self._facts, self._settings, self._classes = section.facts(Facts), settings, len(classes)
        count, (parts, joints) = len(self._facts.names), parts_of(settings).shape
        dimensions = joints * (6 if settings.posture else 3)
        curves = section.array("curves", np.float32, count, parts, settings.points - 1, dimensions)
        shapes = Shapes(curves, section.array("motion", np.float32, count, parts))
        self._labels = section.array("labels", np.int64, count, below=len(classes))
        self._handicaps = section.array("handicaps", np.float32, count).clip(0, np.pi)
        self._thresholds = section.array("thresholds", np.float32, parts)
        self._templates = Templates(shapes, self._thresholds, settings.registration)

    def judge(self, clip: Motion) -> Verdict:
        settings = self._settings
        (distances,) = self._templates.distances(shapes_from(poses_of(clip, settings)[None], settings))
        scores = class_scores(distances + self._handicaps, self._labels, self._classes, settings)
        nearest = distances.argmin()
        return Verdict(softmax(self._facts.sharpness * scores), self._facts.names[nearest], float(distances[nearest]))

    def describe(self) -> dict[str, JsonValue]:
        details: dict[str, JsonValue] = {"templates": len(self._labels)}
        if self._settings.parts == "moving_limbs":
            details["motion_thresholds"] = {
                limb: round(metres, 2) for limb, metres in zip(LIMBS, self._thresholds.tolist(), strict=True)
            }
        return details
