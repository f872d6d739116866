"""Keeps the last seconds of poses, and asks the judge about them a few times during each spotted action."""

import numpy as np
from pydantic import BaseModel, Field

from kinecue.arrays import Floats
from kinecue.method import NO_CLASS, Detector, Estimate, Judge
from kinecue.methods.spotted.settings import SpottedSettings
from kinecue.model_file import Section
from kinecue.motion import Motion, TrainingSet
from kinecue.skeleton import STANDING

_SLOTS = 96
_LEAD_S = 0.3  # An action begins about this long before the spotter notices.
_LOOK_EVERY = 0.2  # of the action's progress
_WINDOW_EVERY_S = 0.16

# The state: these scalars, each class's probability, each slot's age in seconds and its pose, and the spotter's state.
_PHASE, _ONSET_AGE, _LOWEST, _LOOKED_AT, _LOOK_AGE, _ACTION, _SHARES = range(7)
_WAITING, _WATCHING, _COMMITTED = range(3)


class _Facts(BaseModel):
    seconds: float = Field(gt=0, le=1e6)


def history_section(data: TrainingSet) -> Section:
    """How far back a body's poses must reach to hold a slow performance."""
    seconds = 1.5 * np.percentile([example.motion.seconds for example in data.examples], 95) + _LEAD_S
    return Section({}, _Facts(seconds=min(seconds, 1e6)).model_dump())


class SpottedDetector:
    slow = True

    def __init__(self, history: Section, settings: SpottedSettings, classes: int, spotter: Detector, judge: Judge):
        self._settings, self._spotter, self._judge = settings, spotter, judge
        self._interval = (settings.window or history.facts(_Facts).seconds) / (_SLOTS - 2)
        self._shares = slice(_SHARES, _SHARES + classes)
        self._ages = slice(self._shares.stop, self._shares.stop + _SLOTS)
        self._poses = slice(self._ages.stop, self._ages.stop + _SLOTS * STANDING.size)

    def start(self) -> Floats:
        state = np.concatenate([np.zeros(self._poses.stop, np.float32), self._spotter.start()])
        state[self._ages], state[_LOWEST], state[_ACTION] = np.inf, 1, NO_CLASS
        return state

    def step(self, state: Floats, pose: Floats, unseen: int, dt: float) -> Estimate:
        self._remember(state, pose, dt)
        seen, sureness, progress, spotted, began = self._spotter.step(state[self._poses.stop :], pose, unseen, dt)
        if state[_PHASE] != _WATCHING and progress <= state[_LOWEST]:
            # The next action starts where progress was last at its lowest: at rest, or between two performances.
            state[_LOWEST], state[_ONSET_AGE] = progress, 0
        over = began or spotted == NO_CLASS
        fired = bool(state[_PHASE] == _WATCHING and (over or progress >= self._settings.commit_at))
        if fired:
            self._look(state, progress)
            state[_PHASE], state[_ACTION] = _COMMITTED, state[self._shares].argmax()
            state[_LOWEST], state[_ONSET_AGE] = 1, 0
        elif over or state[_PHASE] != _COMMITTED:
            state[_ACTION] = NO_CLASS
        if began:
            state[_PHASE] = _WATCHING
        elif over and not fired:
            state[_PHASE] = _WAITING
        if self._settings.window:
            acting, due = fired or seen != NO_CLASS, state[_LOOK_AGE] >= _WINDOW_EVERY_S
        else:
            acting = state[_PHASE] != _WAITING
            due = began or (state[_PHASE] == _WATCHING and progress >= state[_LOOKED_AT] + _LOOK_EVERY)
        if not acting:
            state[self._shares] = 0
            return NO_CLASS, sureness if seen == NO_CLASS else 1 - sureness, -1.0, NO_CLASS, False
        if not fired and (due or not state[self._shares].any()):
            self._look(state, progress)
        best = int(state[self._shares].argmax())
        return best, float(state[_SHARES + best]), progress, int(state[_ACTION]), fired

    def performance(self, state: Floats, previous: bool) -> None:
        return None

    def compare(self, label: int, motion: Motion) -> None:
        return None

    def upgraded(self, state: Floats) -> Floats:
        own = self._poses.stop
        return np.concatenate([state[:own], self._spotter.upgraded(state[own:])]) if len(state) > own else self.start()

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        """No score triggers by itself, but one above a half is sure to win."""
        shares = state[self._shares].copy()
        return shares, np.full_like(shares, 0.5)

    def _remember(self, state: Floats, pose: Floats, dt: float) -> None:
        """The last slot is always the newest pose. It moves up once it lies an interval after the one before."""
        ages, poses = state[self._ages], state[self._poses].reshape(_SLOTS, -1)
        if ages[-2] >= ages[-1] + self._interval:
            ages[:-1], poses[:-1] = ages[1:], poses[1:]
        ages += dt
        ages[-1], poses[-1] = 0, pose.ravel()
        state[_ONSET_AGE] += dt
        state[_LOOK_AGE] += dt

    def _look(self, state: Floats, progress: float) -> None:
        ages, poses = state[self._ages], state[self._poses].reshape(_SLOTS, -1, 3)
        filled = np.isfinite(ages)
        history = Motion(poses[filled], -ages[filled].astype(np.float64))
        seconds = min(self._settings.window or float(state[_ONSET_AGE]) + _LEAD_S, history.seconds)
        t = np.linspace(-max(seconds, 1e-3), 0, _SLOTS)  # Even a body's first pose makes a clip that lasts some time.
        state[self._shares] = self._judge.judge(Motion(history.at(t), t - t[0])).scores
        state[_LOOKED_AT], state[_LOOK_AGE] = progress, 0
