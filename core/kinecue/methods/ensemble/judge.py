"""Scores each class by a weighted sum of the clip's similarities to the examples and to their mirror images."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from kinecue.geometry.body import REACH
from kinecue.geometry.softmax import softmax
from kinecue.method import Judge, Verdict
from kinecue.methods.ensemble.views import POINTS, UNRELATED, Similarity, body_of, poses_of, views_of
from kinecue.methods.examples import MOST_EXAMPLES
from kinecue.model_file import MAX_CLASSES, Section, broken
from kinecue.motion import Motion


class Facts(BaseModel):
    joints: tuple[str, ...]
    names: list[str] = Field(max_length=MOST_EXAMPLES)
    """Of the examples."""
    mirrored: list[Annotated[int, Field(ge=0, lt=MAX_CLASSES)]]
    sharpness: float = Field(gt=0, le=1e3)


class EnsembleJudge:
    def __init__(self, section: Section, classes: tuple[str, ...]) -> None:
        self._facts = facts = section.facts(Facts)
        self._body = body_of(facts.joints)
        if not self._body.rows:
            raise broken("its judge reads no joint")
        count = len(facts.names)
        self._clips = section.array("clips", np.float32, count, POINTS, len(self._body.rows), 3).clip(-REACH, REACH)
        self._labels = section.array("labels", np.int64, count, below=len(classes))
        self._weights = section.array("weights", np.float32, 2 * count, len(classes))
        self._either_side = np.isin(self._labels, facts.mirrored)

    @cached_property
    def _similarity(self) -> Similarity:
        """Made on first use, because a model that only serves live streams never needs it."""
        return Similarity(views_of(self._clips, self._body))

    def judge(self, clip: Motion) -> Verdict:
        poses = poses_of(clip, self._body)
        plain, mirror = similarity = self._similarity(
            views_of(np.array([poses, self._body.mirrored(poses)]), self._body)
        )
        scores = similarity.ravel() @ self._weights
        closeness = np.maximum(plain, mirror * self._either_side)
        nearest = closeness.argmax()
        if len(scores) > 1:
            shares = softmax(self._facts.sharpness * scores)
        else:  # A lone class has no rival, so its confidence says how much better the clip fits than any other would.
            shares = ((scores - UNRELATED) / (1 - UNRELATED)).clip(0, 1)
        return Verdict(shares, self._facts.names[nearest], float(1 - closeness[nearest]))

    def describe(self) -> dict[str, JsonValue]:
        return {"examples_kept": len(self._clips)}


def build_judge(section: Section, classes: tuple[str, ...]) -> Judge:
    return EnsembleJudge(section, classes)
