"""Each class's SVM reads that class's joints, and the highest calibrated score wins."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from kinecue.arrays import Floats
from kinecue.geometry.body import REACH, Body
from kinecue.geometry.softmax import softmax
from kinecue.method import Verdict
from kinecue.methods.examples import MOST_EXAMPLES
from kinecue.methods.informative_joints.descriptor import (
    POINTS,
    descriptors,
    mirrored_pairs_of,
    pairs_of,
    poses_of,
    similarity,
    with_mirror_images,
)
from kinecue.methods.informative_joints.settings import JointsSettings
from kinecue.model_file import MAX_CLASSES, Section, broken
from kinecue.motion import Motion
from kinecue.skeleton import JOINTS

_BODY = Body()


class Facts(BaseModel):
    names: list[str] = Field(max_length=MOST_EXAMPLES)
    """Of the examples."""
    joints: list[list[Annotated[int, Field(ge=0, lt=len(JOINTS))]]]
    """Of each class, the most informative first."""
    mirrored: list[Annotated[int, Field(ge=0, lt=MAX_CLASSES)]] = []
    """The classes that accept their mirror image. The defaults here are those of the files that do not say."""
    mirror_share: float = Field(0, ge=0, le=1)
    whole_weight: float = Field(1, gt=0, le=100)


class JointsJudge:
    def __init__(self, section: Section, settings: JointsSettings, classes: tuple[str, ...]) -> None:
        self._facts, self._settings, self._classes = section.facts(Facts), settings, classes
        if len(self._facts.joints) != len(classes):
            raise broken("its judge does not list the joints of each class")
        count = len(self._facts.names)
        poses = section.array("poses", np.float32, count, POINTS, len(JOINTS), 3).clip(-REACH, REACH)
        self._weights = section.array("weights", np.float32, len(classes), count)
        self._offsets = section.array("offsets", np.float32, len(classes))
        self._mirror_shares = self._facts.mirror_share * np.isin(np.arange(len(classes)), self._facts.mirrored)[:, None]
        # Comparing with an example's mirror image is comparing our own with the example, on the other side's joints.
        pairs = [[select(joints) for joints in self._facts.joints] for select in (pairs_of, mirrored_pairs_of)]
        self._pairs = np.array(pairs, np.float32)  # Sides × classes × pairs.
        self._examples = descriptors(poses, settings, self._facts.whole_weight)
        self._squares = self._pairs @ np.vecdot(self._examples, self._examples)

    def judge(self, clip: Motion) -> Verdict:
        poses = poses_of(clip, self._settings)
        as_performed, as_mirrored = self._similarities(np.array([poses, _BODY.mirrored(poses)]))
        plain, both_mirrored = as_performed
        we_mirrored, they_mirrored = as_mirrored
        alike = with_mirror_images(plain, we_mirrored + they_mirrored, both_mirrored, self._mirror_shares)
        shares = softmax(np.vecdot(alike, self._weights) + self._offsets)
        best = shares.argmax()
        closeness = np.maximum(plain[best], we_mirrored[best]) if best in self._facts.mirrored else plain[best]
        return Verdict(shares, self._facts.names[closeness.argmax()], max(float(1 - closeness.max()), 0.0))

    def _similarities(self, poses: Floats) -> Floats:
        """Clips × sides × classes × examples."""
        ours = descriptors(poses, self._settings, self._facts.whole_weight)
        products = (self._examples @ ours.mT).transpose(2, 0, 1)[:, None]
        squares = np.vecdot(ours, ours).T[:, None, :, None]
        return similarity(self._pairs @ products, self._squares, self._pairs @ squares, self._settings)

    def describe(self) -> dict[str, JsonValue]:
        chosen = zip(self._classes, self._facts.joints, strict=True)
        return {"informative_joints": {label: [JOINTS[joint] for joint in joints] for label, joints in chosen}}
