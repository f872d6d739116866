"""The training loop, on two cores.

A step's lanes are cut into two halves, whose gradients are found side by side, and so are the matrices' moves. Another
thread makes the next streams meanwhile. The cuts and the order of all sums are fixed, and no two threads share random
state, so the weights are the same on any number of cores.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import NamedTuple, Self

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.methods.multiscale.live import moments
from kinecue.methods.multiscale.live.learned import CONSTANTS, Facts
from kinecue.methods.multiscale.live.network import Weights
from kinecue.methods.multiscale.training.learning import Targets, gradients, initial_weights
from kinecue.methods.multiscale.training.optimiser import Optimiser
from kinecue.methods.multiscale.training.rehearsal import Rehearsal
from kinecue.model_file import Section

_LANES, _TICKS, _STEPS_PER_STREAM = 48, 32, 16
_HALF = _LANES // 2
_MEMORY, _RATE = 64, 0.03
# Steps by the number of examples. For 144 and for 230, half as many again gained nothing on the odd subjects of
# MSRC-12 and MSR Action3D.
_EXAMPLES, _STEPS = (24, 72, 400, 2000), (240, 720, 2000, 3600)
# The wider network costs twice as much to train and to run. Among the odd subjects, it gained nothing from the 80 and
# 144 examples of UTKinect and of MSRC-12's arm gestures, and 0.01 of F1 from MSRC-12's 2,000.
_WIDE_FROM = 2400


class Plan(NamedTuple):
    steps: int
    """A count rather than a time, so that the same seed gives the same model on a slower machine."""
    width: int
    dropout: float

    @classmethod
    def of(cls, examples: int, effort: float) -> Self:
        """More examples get more steps, and more steps can fill a larger network."""
        steps = max(round(effort * float(np.interp(examples, _EXAMPLES, _STEPS))), 2)
        return cls(steps, 128, 0.15) if steps < _WIDE_FROM else cls(steps, 256, 0.3)


class _Half(NamedTuple):
    """Half of the lanes, with the states that go on from step to step."""

    sketches: Floats
    targets: Targets
    moments: Floats
    memory: Floats

    @classmethod
    def of(cls, rehearsal: Rehearsal, steps: int) -> Self:
        sketches, targets = rehearsal.lanes(_HALF, steps * _TICKS)
        return cls(sketches, targets, _fresh_moments(_HALF), np.zeros((_HALF, _MEMORY), np.float32))


class Trainer:
    def __init__(self, sample: Rehearsal, classes: int, plan: Plan, rng: np.random.Generator) -> None:
        self._rng, self._steps, self._step = rng, plan.steps, 0
        self._optimiser = Optimiser(initial_weights(classes, plan.width, _MEMORY, rng), averaged_steps=plan.steps / 25)
        sketches, _ = sample.lanes(_LANES, 8 * _TICKS)
        self._basis = np.zeros((moments.COMPONENTS, moments.VALUES), np.float32)
        values = self._features(sketches, _fresh_moments(_LANES))[..., : moments.VALUES].reshape(-1, moments.VALUES)
        self._basis[:] = np.linalg.eigh(np.cov(values.T))[1].T[-moments.COMPONENTS :]
        features = self._features(sketches, _fresh_moments(_LANES)).reshape(-1, moments.FEATURES)
        spread = features.std(axis=0)
        self._centre, self._scale = features.mean(axis=0), 1 / (spread + 0.5 * np.median(spread) + np.float32(1e-3))
        self._kept = (rng.random((4 * _LANES * _TICKS, plan.width)) > plan.dropout) / np.float32(1 - plan.dropout)

    def run(self, rehearsal: Rehearsal, until: int) -> Iterator[int]:
        """Learn until so many steps are done in all. Gives their count now and then."""
        with ThreadPoolExecutor(2) as helpers:
            lengths = [min(_STEPS_PER_STREAM, until - step) for step in range(self._step, until, _STEPS_PER_STREAM)]
            for halves in _made_ahead(rehearsal, lengths, helpers):
                for start in range(0, len(halves[0].sketches), _TICKS):
                    self._learn(halves, slice(start, start + _TICKS), helpers)
                yield self._step

    def section(self, takes: Mapping[str, Array], dial: Floats) -> Section:
        """The averaged weights, with the scaling of the features folded into the first layer."""
        weights = self._optimiser.average
        scaled = weights.dense[:-1] * self._scale[:, None]
        dense = np.vstack([scaled, weights.dense[-1] - self._centre @ scaled])
        arrays = {name: matrix.copy() for name, matrix in weights._replace(dense=dense)._asdict().items()}
        facts = Facts.model_validate({"constants": CONSTANTS, "dial": dial.tolist()})
        return Section({**arrays, "basis": self._basis, **takes}, facts.model_dump(mode="json"))

    def _learn(self, halves: list[_Half], ticks: slice, helpers: Executor) -> None:
        offsets = self._rng.integers(3 * _LANES * _TICKS, size=2)
        helped = helpers.submit(self._gradients, halves[1], ticks, offsets[1])
        first, second = self._gradients(halves[0], ticks, offsets[0])._asdict(), helped.result()._asdict()
        rate = _RATE * min(1.0, 1.5 * (1 - self._step / self._steps))

        def move(*names: str) -> None:
            for name in names:
                self._optimiser.step(name, first[name], second[name], rate)

        moved = helpers.submit(move, "gates", "recurrent", "readout")
        move("dense")
        moved.result()
        self._step += 1

    def _gradients(self, half: _Half, ticks: slice, dropout_offset: int) -> Weights:
        features = self._features(half.sketches[ticks], half.moments)
        features -= self._centre
        features *= self._scale
        targets = Targets._make(values[ticks] for values in half.targets)
        return gradients(self._optimiser.weights, features, half.memory, targets, self._kept[dropout_offset:])

    def _features(self, sketches: Floats, states: Floats) -> Floats:
        features = np.empty((*sketches.shape[:2], moments.FEATURES), np.float32)
        moments.advance_lanes(states, sketches, self._basis, features)
        return features


def _fresh_moments(lanes: int) -> Floats:
    return np.zeros((lanes, moments.STATE_SIZE), np.float32)


def _made_ahead(rehearsal: Rehearsal, lengths: list[int], helpers: Executor) -> Iterator[list[_Half]]:
    """Streams of so many steps, each made while the one before is in use."""
    ready = None
    for steps in lengths:
        coming = helpers.submit(lambda steps: [_Half.of(rehearsal, steps), _Half.of(rehearsal, steps)], steps)
        if ready:
            yield ready
        ready = coming.result()
    if ready:
        yield ready
