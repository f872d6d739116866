"""Training: first without some takes, on which the forecast is made, and then on all of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats
from kinecue.method import Progress, Trained
from kinecue.methods.multiscale.live import moments
from kinecue.methods.multiscale.live.detector import Detector
from kinecue.methods.multiscale.live.sketch import READINGS
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.methods.multiscale.training.footage import Footage, gather
from kinecue.methods.multiscale.training.forecast import forecast, hold_back, sureness
from kinecue.methods.multiscale.training.learning import Targets, gradients, initial_weights
from kinecue.methods.multiscale.training.negatives import negatives
from kinecue.methods.multiscale.training.optimiser import Optimiser
from kinecue.methods.multiscale.training.rehearsal import Rehearsal
from kinecue.model_file import Section
from kinecue.motion import TrainingSet

_LANES, _TICKS, _STEPS_PER_STREAM = 48, 32, 16
_MEMORY, _RATE = 64, 0.03
_STRANGERS_PER_STEP, _MOST_STRANGERS = 3, 12000
_HOLDING_SHARE = 0.5


class _Plan(NamedTuple):
    steps: int
    """A count rather than a time, so that the same seed gives the same model on a slower machine."""
    width: int
    dropout: float


def _plan(examples: int, effort: float) -> _Plan:
    """More examples get more steps, and more steps can fill a larger network."""
    steps = max(round(effort * min(max(10 * examples, 240), 3600)), 2)
    return _Plan(steps, 128, 0.15) if steps < 600 else _Plan(steps, 256, 0.3)


def train(data: TrainingSet, settings: MultiscaleSettings, progress: Progress) -> Trained:
    progress("Preparing the examples", 0)
    rng = np.random.default_rng(settings.seed)
    plan = _plan(len(data.examples), settings.effort)
    classes, steps = len(data.classes), plan.steps
    footage = gather(data, READINGS[settings.body], settings.mirrored(data.classes))
    seen, held = hold_back(footage)
    others = negatives(footage, min(_STRANGERS_PER_STEP * steps, _MOST_STRANGERS), rng)
    trainer = _Trainer(Rehearsal(seen, others, classes, rng), classes, plan, rng)

    def learn(part: Footage, until: int) -> None:
        for step in trainer.run(Rehearsal(part, others, classes, rng), until):
            progress("Learning the actions", step / steps)

    learn(seen, round(steps * _HOLDING_SHARE))
    sure = sureness(Detector(trainer.section(1), settings, data.classes), held, footage.rests)
    outlook = forecast(Detector(trainer.section(sure), settings, data.classes), held, footage.rests, data.classes)
    learn(footage, steps)
    return Trained({"detector": trainer.section(sure)}, tuple(outlook))


class _Trainer:
    def __init__(self, sample: Rehearsal, classes: int, plan: _Plan, rng: np.random.Generator) -> None:
        self._rng, self._steps, self._step = rng, plan.steps, 0
        self._optimiser = Optimiser(initial_weights(classes, plan.width, _MEMORY, rng), averaged_steps=plan.steps / 25)
        sketches, _ = sample.lanes(_LANES, 8 * _TICKS)
        self._basis = np.zeros((moments.COMPONENTS, moments.VALUES), np.float32)
        values = self._features(sketches, self._fresh_moments())[..., : moments.VALUES].reshape(-1, moments.VALUES)
        self._basis[:] = np.linalg.eigh(np.cov(values.T))[1].T[-moments.COMPONENTS :]
        features = self._features(sketches, self._fresh_moments()).reshape(-1, moments.FEATURES)
        spread = features.std(axis=0)
        self._centre, self._scale = features.mean(axis=0), 1 / (spread + 0.5 * np.median(spread) + np.float32(1e-3))
        self._kept = (rng.random((4 * _LANES * _TICKS, plan.width)) > plan.dropout) / np.float32(1 - plan.dropout)

    def run(self, rehearsal: Rehearsal, until: int) -> Iterator[int]:
        while self._step < until:
            sketches, targets = rehearsal.lanes(_LANES, _TICKS * min(_STEPS_PER_STREAM, until - self._step))
            states, memory = (
                self._fresh_moments(),
                np.zeros((_LANES, _MEMORY), np.float32),
            )
            for start in range(0, len(sketches), _TICKS):
                chunk = slice(start, start + _TICKS)
                features = self._features(sketches[chunk], states)
                features -= self._centre
                features *= self._scale
                kept = self._kept[self._rng.integers(3 * _LANES * _TICKS) :]
                wanted = Targets(targets.label[chunk], targets.age[chunk], targets.progress[chunk])
                slopes = gradients(self._optimiser.weights, features, memory, wanted, kept)
                self._optimiser.step(slopes, _RATE * min(1.0, 1.5 * (1 - self._step / self._steps)))
                self._step += 1
            yield self._step

    def section(self, sure: float) -> Section:
        """The averaged weights, with the scaling of the features folded into the first layer."""
        weights = self._optimiser.average
        scaled = weights.dense[:-1] * self._scale[:, None]
        dense = np.vstack([scaled, weights.dense[-1] - self._centre @ scaled])
        return Section({**weights._replace(dense=dense)._asdict(), "basis": self._basis}, {"sureness": sure})

    @staticmethod
    def _fresh_moments() -> Floats:
        return np.zeros((_LANES, moments.STATE_SIZE), np.float32)

    def _features(self, sketches: Floats, states: Floats) -> Floats:
        features = np.empty((*sketches.shape[:2], moments.FEATURES), np.float32)
        moments.advance_lanes(states, sketches, self._basis, features)
        return features
