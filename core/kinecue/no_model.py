"""What runs where there is no model, so that bodies are still followed and can be measured, watched and recorded."""

from typing import Self

import numpy as np

from kinecue.arrays import Floats
from kinecue.layouts import Layout, as_layout
from kinecue.method import NO_CLASS, Estimate
from kinecue.model import Model
from kinecue.motion import Motion
from kinecue.recognizer import Recognizer
from kinecue.skeleton import JOINTS, UPPER_BODY
from kinecue.tracking import Tracker


class _Nothing:
    slow = False

    def start(self) -> Floats:
        return np.zeros(0)

    def step(self, state: Floats, pose: Floats, unseen: int, dt: float) -> Estimate:
        return NO_CLASS, 0.0, -1.0, NO_CLASS, False

    def performance(self, state: Floats, previous: bool) -> None:
        return None

    def compare(self, label: int, motion: Motion) -> None:
        return None

    def upgraded(self, state: Floats) -> Floats:
        return state

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        return state, state


class _NoModel(Model):
    def __init__(self) -> None:
        self.classes, self.detector, self.digest, self.lineage = (), _Nothing(), "", ""

    def for_counting(self) -> Self:
        return self

    def tracker(self, layout: str | Layout) -> Tracker:
        layout = as_layout(layout)
        joints = tuple(joint for joint in JOINTS if joint in layout.joints or joint in layout.derived)
        return Tracker(layout, joints or JOINTS, layout.depth, any_view=set(UPPER_BODY) <= set(joints))


NO_MODEL: Model = _NoModel()


def without_model(layout: str | Layout, session: str = "") -> Recognizer:
    """A recogniser that never fires, for its `measures`."""
    return NO_MODEL.recognizer(layout, session)
