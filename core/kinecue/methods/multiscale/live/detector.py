"""The live detector: each stage in turn, on its own part of one flat state."""

import numpy as np
from pydantic import BaseModel, Field

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.method import Estimate
from kinecue.methods.multiscale.live import decision, moments, network, sketch
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.model_file import Section

# The state: the sketch's, the moments', the network's memory, and the decision's.
_MOMENTS, _MEMORY = sketch.STATE_SIZE, sketch.STATE_SIZE + moments.STATE_SIZE
_STAGES = sketch, moments, network, decision


class Calibration(BaseModel):
    sureness: float = Field(ge=0.1, le=1)
    """Lowers the late bar of a network that was unsure of the takes held back from it, but never the early one."""


class Detector:
    slow = False

    def __init__(self, section: Section, settings: MultiscaleSettings, classes: tuple[str, ...]) -> None:
        self._reading = sketch.READINGS[settings.body]
        self._rules = np.array([decision.RULES[settings.sensitivity_of(label)] for label in classes], np.float32)
        self._rules[:, 1] *= section.facts(Calibration).sureness
        basis = section.array("basis", np.float32, moments.COMPONENTS, moments.VALUES)
        weights = network.Weights.of(section, len(classes))
        self._learned = basis, self._rules, *weights
        self._decision = _MEMORY + len(weights.recurrent)

    def start(self) -> Floats:
        return np.zeros(self._decision + decision.state_size(len(self._rules)), np.float32)

    def step(self, state: Floats, pose: Floats, dt: float) -> Estimate:
        return _step(state, pose, dt, self._reading, *self._learned)

    def tick(self, state: Floats, now: Floats) -> Estimate:
        """`step` for a flat sketch at the clock's next tick."""
        return decision.estimate(state[self._decision :], _tick(state, now, *self._learned))

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        return decision.scores(state[self._decision :], self._rules)


@kernel(calls=_STAGES)
def _tick(
    state: Floats,
    now: Floats,
    basis: Floats,
    rules: Floats,
    dense: Floats,
    gates: Floats,
    recurrent: Floats,
    readout: Floats,
) -> bool:
    """Returns whether this tick is a trigger."""
    features, logits = np.empty(moments.FEATURES, np.float32), np.empty(readout.shape[1], np.float32)
    end = _MEMORY + len(recurrent)
    moments.advance(state[_MOMENTS:_MEMORY], now, basis, features)
    network.respond(state[_MEMORY:end], features, dense, gates, recurrent, readout, logits)
    return decision.decide(state[end:], logits, rules, moments.speed(features))


@kernel("Tuple((i8, f8, f8, i8, b1))(f4[::1], f4[:, ::1], f8" + ", f4[:, ::1]" * 7 + ")", calls=_STAGES)
def _step(
    state: Floats,
    pose: Floats,
    dt: float,
    reading: Floats,
    basis: Floats,
    rules: Floats,
    dense: Floats,
    gates: Floats,
    recurrent: Floats,
    readout: Floats,
) -> Estimate:
    fired = False
    for later_ticks in range(sketch.observe(state, pose, dt, reading) - 1, -1, -1):
        now = np.empty(sketch.SIZE, np.float32)
        sketch.at_tick(state, dt, later_ticks, now)
        fired |= _tick(state, now, basis, rules, dense, gates, recurrent, readout)
    return decision.estimate(state[_MEMORY + len(recurrent) :], fired)
