"""The live path: update the covariance, find each class's nearest template, decide."""

from itertools import accumulate, pairwise

import numpy as np

from kinecue.arrays import Floats
from kinecue.method import NO_CLASS, Estimate
from kinecue.methods.weighted_covariance.decision import AGE, EVIDENCE, HORIZON, LINGER_S, attend, decide
from kinecue.methods.weighted_covariance.descriptor import FEATURES, RATE, observe
from kinecue.methods.weighted_covariance.settings import CovarianceSettings
from kinecue.methods.weighted_covariance.space import Space
from kinecue.model_file import Section, broken
from kinecue.motion import Motion
from kinecue.sensitivity import MARKS, as_number

_DWELL_S = 0.8, 0.55, 0.35, 0.2, 0.1  # At each mark of the sensitivity.


class CovarianceDetector:
    def __init__(self, section: Section, settings: CovarianceSettings, classes: int) -> None:
        self.space = Space.read(section, settings, classes)
        self.slow = settings.metric != "stein"
        self._settings = settings
        self._dwell_s = float(np.interp(as_number(settings.sensitivity), MARKS, _DWELL_S))
        self._threshold = float(section.array("threshold", np.float64, 1)[0])
        if self._threshold <= 0:
            raise broken("its threshold of movement is not positive")
        # The deviation needs every class's true distance. The confidence needs only those of the close rivals.
        self._horizon = np.inf if settings.rule == "boundary" else HORIZON
        size = settings.dimensions
        self._window_shape = (max(round(settings.window_s * RATE), 2) if settings.window_s else 0, size)
        lengths = EVIDENCE + classes, (size + 2) * size, self._window_shape[0] * size, self.space.templates.memory_size
        edges = pairwise(accumulate(lengths, initial=0))
        self._decision, self._moments, self._window, self._memory = (slice(*edge) for edge in edges)

    def start(self) -> Floats:
        return np.zeros(self._memory.stop)

    def step(self, state: Floats, pose: Floats, unseen: int, dt: float) -> Estimate:
        settings, (neutral, axes, templates) = self._settings, self.space
        size, decision = len(axes), state[self._decision]
        feature, covariance = np.empty(FEATURES), np.empty((size, size))
        weight = observe(
            pose,
            decision[AGE] + dt,
            dt,
            neutral,
            axes,
            settings.eta,
            settings.frame_weights,
            settings.ridge,
            feature,
            state[self._moments].reshape(size + 2, size),
            state[self._window].reshape(self._window_shape),
            covariance,
        )
        was_active = decision[LINGER_S] > 0
        resting = attend(decision, feature, weight, dt, self._threshold)
        if not decision[LINGER_S]:
            # Frames at rest weigh next to nothing, so the last action would colour the next one however late.
            if was_active and settings.afresh:
                state[self._moments] = 0
            return NO_CLASS, resting, -1.0, NO_CLASS, False
        if decision[AGE] < settings.initial_s - 1e-6:
            return NO_CLASS, 0.0, -1.0, NO_CLASS, False
        distances = np.empty(templates.classes)
        templates.by_class(covariance, state[self._memory], self._horizon, distances)
        return decide(decision, distances, dt, settings.rule == "boundary", self._dwell_s)

    def performance(self, state: Floats, previous: bool) -> None:
        return None

    def compare(self, label: int, motion: Motion) -> None:
        return None

    def upgraded(self, state: Floats) -> Floats:
        return state if len(state) == self._memory.stop else self.start()

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        evidence = state[self._decision][EVIDENCE:].copy()
        return evidence, np.ones_like(evidence)
