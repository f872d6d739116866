"""The live detector: each stage's kernel in turn, on its own part of one flat state."""

from itertools import accumulate, pairwise

import numpy as np
from pydantic import BaseModel, Field

from kinecue.arrays import Floats
from kinecue.method import Estimate
from kinecue.methods.multiscale import decision, moments, sketch
from kinecue.methods.multiscale.network import Weights, output_count, respond
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.model_file import Section


class Calibration(BaseModel):
    sureness: float = Field(ge=0.1, le=1)
    """Lowers the late bar of a network that was unsure of the takes held back from it, but never the early one."""


class Detector:
    slow = False

    def __init__(self, section: Section, settings: MultiscaleSettings, classes: tuple[str, ...]) -> None:
        count = len(classes)
        self._reading = sketch.READINGS[settings.body]
        self._basis = section.array("basis", np.float32, moments.COMPONENTS, moments.VALUES)
        self._weights = Weights.of(section, count)
        self._rules = np.array([decision.RULES[settings.sensitivity_of(label)] for label in classes], np.float32)
        self._rules[:, 1] *= section.facts(Calibration).sureness
        self._outputs = output_count(count)
        sizes = sketch.STATE_SIZE, moments.STATE_SIZE, len(self._weights.recurrent), decision.state_size(count)
        self._moments, self._memory, self._decision = (slice(*edges) for edges in pairwise(accumulate(sizes)))

    def start(self) -> Floats:
        return np.zeros(self._decision.stop, np.float32)

    def step(self, state: Floats, pose: Floats, dt: float) -> Estimate:
        fired = False
        ticks = sketch.observe(state, pose, dt, self._reading)
        while ticks:
            ticks -= 1
            now = np.empty(sketch.SIZE, np.float32)
            sketch.at_tick(state, dt, ticks, now)
            fired |= self.tick(state, now)
        return self.estimate(state, fired)

    def tick(self, state: Floats, now: Floats) -> bool:
        """Take the flat sketch at the clock's next tick. Returns whether that is a trigger."""
        features, logits = np.empty(moments.FEATURES, np.float32), np.empty(self._outputs, np.float32)
        moments.advance(state[self._moments], now, self._basis, features)
        respond(state[self._memory], features, *self._weights, logits)
        return decision.decide(state[self._decision], logits, self._rules)

    def estimate(self, state: Floats, fired: bool) -> Estimate:
        return decision.estimate(state[self._decision], fired)

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        return decision.scores(state[self._decision], self._rules)
