"""Training: first without some takes and footage, on which the forecast is made, and then on all of it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.method import Progress, Trained
from kinecue.methods.multiscale.live import moments
from kinecue.methods.multiscale.live.learned import CONSTANTS, Facts
from kinecue.methods.multiscale.live.sketch import READINGS
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.methods.multiscale.training.footage import Footage, gather
from kinecue.methods.multiscale.training.forecast import forecast, hold_back
from kinecue.methods.multiscale.training.learning import Targets, gradients, initial_weights
from kinecue.methods.multiscale.training.negatives import clear_of, make_negatives
from kinecue.methods.multiscale.training.optimiser import Optimiser
from kinecue.methods.multiscale.training.rehearsal import Rehearsal
from kinecue.methods.multiscale.training.templates import templates
from kinecue.model_file import Section
from kinecue.motion import TrainingSet

# As `Facts.dial`, from a sensitivity of 0 to 1. Tuned on the odd subjects of MSRC-12, with one teacher: strict for the
# fewest false triggers that keep 97 % of the teacher's performances, balanced for the fewest that keep 78 % of others'.
_DIAL = [
    (0.9, 0.7, 0.15, 0.55),
    (0.8, 0.5, 0.07, 1.0),
    (0.68, 0.35, 0.07, 2.1),
    (0.55, 0.3, 0.05, 4.0),
    (0.45, 0.25, 0.04, 8.0),
]
# With plenty of takes a network is surer of itself, and so has higher bars.
_DIAL_WITH_PLENTY = [
    (0.97, 0.9, 0.15, 0.7),
    (0.94, 0.75, 0.07, 1.3),
    (0.88, 0.6, 0.04, 3.5),
    (0.65, 0.4, 0.04, 5.0),
    (0.5, 0.3, 0.03, 8.0),
]
_UNCHECKED_DIAL = [(0.85, 0.55, 0.05, 1.0)] * len(_DIAL)

_LANES, _TICKS, _STEPS_PER_STREAM = 48, 32, 16
_MEMORY, _RATE = 64, 0.03
_NEGATIVES_PER_STEP, _MOST_NEGATIVES = 3.5, 12000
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


def train(data: TrainingSet, settings: MultiscaleSettings, progress: Progress, checked: bool) -> Trained:
    progress("Preparing the examples", 0)
    rng = np.random.default_rng(settings.seed)
    plan = _plan(len(data.examples), settings.effort)
    classes, steps = len(data.classes), plan.steps
    footage = gather(data, READINGS[settings.body], settings.mirrored(data.classes))
    dial = np.array(_DIAL) + footage.plenty * np.subtract(_DIAL_WITH_PLENTY, _DIAL)
    seen, held = hold_back(footage)
    count = int(min(_NEGATIVES_PER_STEP * steps, _MOST_NEGATIVES) / 2)
    negatives = make_negatives(seen, count, rng)

    def rehearsal(part: Footage) -> Rehearsal:
        return Rehearsal(part, clear_of(part, negatives), classes, rng)

    def learn(streams: Rehearsal, until: int) -> None:
        for step in trainer.run(streams, until):
            progress("Learning the actions", step / steps)

    first = rehearsal(seen)
    trainer = _Trainer(first, classes, plan, rng)
    learn(first, round(steps * _HOLDING_SHARE))
    halfway = trainer.section(templates(seen, classes).arrays, dial) if checked else None
    negatives += make_negatives(footage, count, rng)
    learn(rehearsal(footage), steps)
    if halfway is None:
        return Trained({"detector": trainer.section({}, np.array(_UNCHECKED_DIAL))})
    progress("Trying what was held back", 0)
    takes, odd = templates(footage, classes)
    outlook = forecast(halfway, settings, data.classes, footage, held, odd)
    return Trained({"detector": trainer.section(takes, dial)}, outlook)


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
            states, memory = self._fresh_moments(), np.zeros((_LANES, _MEMORY), np.float32)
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

    def section(self, takes: Mapping[str, Array], dial: Floats) -> Section:
        """The averaged weights, with the scaling of the features folded into the first layer."""
        weights = self._optimiser.average
        scaled = weights.dense[:-1] * self._scale[:, None]
        dense = np.vstack([scaled, weights.dense[-1] - self._centre @ scaled])
        arrays = {name: matrix.copy() for name, matrix in weights._replace(dense=dense)._asdict().items()}
        facts = Facts.model_validate({"constants": CONSTANTS, "dial": dial.tolist()})
        return Section({**arrays, "basis": self._basis, **takes}, facts.model_dump(mode="json"))

    @staticmethod
    def _fresh_moments() -> Floats:
        return np.zeros((_LANES, moments.STATE_SIZE), np.float32)

    def _features(self, sketches: Floats, states: Floats) -> Floats:
        features = np.empty((*sketches.shape[:2], moments.FEATURES), np.float32)
        moments.advance_lanes(states, sketches, self._basis, features)
        return features
