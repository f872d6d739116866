"""Each class's SVM reads that class's joints, and the highest calibrated score wins."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from kinecue.geometry.body import REACH
from kinecue.geometry.softmax import softmax
from kinecue.method import Verdict
from kinecue.methods.examples import MOST_EXAMPLES
from kinecue.methods.informative_joints.descriptor import POINTS, descriptors, pairs_of, poses_of, similarity
from kinecue.methods.informative_joints.settings import JointsSettings
from kinecue.model_file import Section, broken
from kinecue.motion import Motion
from kinecue.skeleton import JOINTS


class Facts(BaseModel):
    names: list[str] = Field(max_length=MOST_EXAMPLES)
    """Of the examples."""
    joints: list[list[Annotated[int, Field(ge=0, lt=len(JOINTS))]]]
    """Of each class, the most informative first."""


class JointsJudge:
    def __init__(self, section: Section, settings: JointsSettings, classes: tuple[str, ...]) -> None:
        self._facts, self._settings, self._classes = section.facts(Facts), settings, classes
        if len(self._facts.joints) != len(classes):
            raise broken("its judge does not list the joints of each class")
        count = len(self._facts.names)
        poses = section.array("poses", np.float32, count, POINTS, len(JOINTS), 3).clip(-REACH, REACH)
        self._weights = section.array("weights", np.float32, len(classes), count)
        self._offsets = section.array("offsets", np.float32, len(classes))
        self._pairs = np.array([pairs_of(joints) for joints in self._facts.joints], np.float32)
        self._examples = descriptors(poses, settings)
        self._squares = self._pairs @ np.vecdot(self._examples, self._examples)

    def judge(self, clip: Motion) -> Verdict:
        ours = descriptors(poses_of(clip, self._settings)[None], self._settings)
        products = self._pairs @ (self._examples @ ours.mT)[..., 0]
        alike = similarity(products, self._squares, self._pairs @ np.vecdot(ours, ours), self._settings)
        shares = softmax(np.vecdot(alike, self._weights) + self._offsets)
        closeness = alike[shares.argmax()]
        return Verdict(shares, self._facts.names[closeness.argmax()], max(float(1 - closeness.max()), 0.0))

    def describe(self) -> dict[str, JsonValue]:
        chosen = zip(self._classes, self._facts.joints, strict=True)
        return {"informative_joints": {label: [JOINTS[joint] for joint in joints] for label, joints in chosen}}
