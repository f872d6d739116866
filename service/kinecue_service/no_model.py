"""What a session runs before it has a model, so that its bodies are followed and can be watched and recorded."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.layouts import Layout, as_layout
from kinecue.method import NO_ACTION, Estimate
from kinecue.model import Model
from kinecue.skeleton import JOINTS
from kinecue.tracking import Tracker
from kinecue_service.models import Version


class _Nothing:
    slow = False

    def start(self) -> Floats:
        return np.zeros(0)

    def step(self, state: Floats, pose: Floats, dt: float) -> Estimate:
        return NO_ACTION, 0.0, -1.0, NO_ACTION, False

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        return state, state


class _NoModel(Model):
    def __init__(self) -> None:
        self.classes, self.detector, self.digest = (), _Nothing(), ""

    def tracker(self, layout: str | Layout) -> Tracker:
        layout = as_layout(layout)
        joints = tuple(joint for joint in JOINTS if joint in layout.joints or joint in layout.derived)
        return Tracker(layout, joints or JOINTS, layout.depth)


NO_MODEL = Version(_NoModel(), b"")
