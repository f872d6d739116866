"""The live detector: each stage in turn, on its own part of one flat state."""

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.compiled import kernel
from kinecue.method import NO_CLASS, Comparison, Estimate, Measured
from kinecue.methods.multiscale.live import (
    alignment,
    comparison,
    decision,
    description,
    format_1,
    moments,
    network,
    performance,
    sketch,
    swing,
)
from kinecue.methods.multiscale.live.learned import Learned
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.model_file import Section
from kinecue.motion import Motion

# The state: the sketch's, the moments', the network's memory, the decision's and, if the model keeps takes, the
# description's, the swing's, the performance's and the alignment's. The last two have a number for each point.
_SCALARS = performance.SCALARS + alignment.SCALARS
_MOMENTS, _MEMORY = sketch.STATE_SIZE, sketch.STATE_SIZE + moments.STATE_SIZE
_MATRIX = "f4[:, ::1]"
_LEARNED = ", ".join([_MATRIX, *["i2[:, ::1]"] * 4, "f4[::1]", _MATRIX, _MATRIX])


class Detector:
    slow = False

    def __init__(self, section: Section, settings: MultiscaleSettings, classes: tuple[str, ...]) -> None:
        self._reading = sketch.READINGS[settings.body]
        self._learned = learned = Learned.of(section, settings, classes)
        self._decision = _MEMORY + len(learned.recurrent)
        self._size = self._decision + decision.state_size(len(classes))
        self._performance = self._size + description.STATE_SIZE + swing.STATE_SIZE
        if learned.most_points:
            self._size = self._performance + _SCALARS + 2 * learned.most_points
        self._arguments = self._reading, *learned

    def start(self) -> Floats:
        return np.zeros(self._size, np.float32)

    def step(self, state: Floats, pose: Floats, unseen: int, dt: float) -> Estimate:
        return _step(state, pose, unseen, dt, *self._arguments)

    def tick(self, state: Floats, now: Floats, hidden: int) -> Estimate:
        """`step` for a flat sketch at the clock's next tick."""
        return decision.estimate(state[self._decision :], _tick(state, now, hidden, *self._learned))

    def performance(self, state: Floats, previous: bool) -> Measured | None:
        if not len(self._learned.points):
            return None
        # A performance that began in a cooldown did not fire, but it has taken the place of the one that did.
        return performance.measured(state[self._performance :], previous or decision.is_muted(state[self._decision :]))

    def compare(self, label: int, motion: Motion) -> Comparison | None:
        points = self._learned.points_of(label)
        return comparison.compare(motion, self._reading, points) if len(points) else None

    def upgraded(self, state: Floats) -> Floats:
        new, memory = self.start(), len(self._learned.recurrent)
        if len(state) == format_1.state_size(memory, len(self._learned.classes)):
            format_1.fill(new, state, memory)
        return new

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        return decision.scores(state[self._decision :], self._learned.classes)


@kernel(inline=True)
def judge(
    state: Floats, now: Floats, hidden: int, logits: Floats, speed: float, classes: Floats, points: Floats
) -> bool:
    """The stages after the network, on their part of the state. Returns whether this tick is a trigger."""
    candidate, ticks = decision.nominate(state, logits, classes, speed)
    if not len(points):
        return decision.decide(state, logits, classes, decision.UNCHECKED)
    described = state[decision.state_size(len(classes)) :]
    swung = described[description.STATE_SIZE :]
    performed = swung[swing.STATE_SIZE :]
    aligned = performed[performance.SCALARS + (len(performed) - _SCALARS) // 2 :]
    description.describe(described, now)
    action, last_fired = decision.action(state), decision.last_fired(state)
    performance.advance(
        performed, described, classes[action, decision.RULES_SIZE :], points, hidden, action != NO_CLASS
    )
    guide = classes[candidate, decision.RULES_SIZE :]
    swing.advance(swung, described, classes[swing.current(swung)[0], decision.RULES_SIZE :], hidden)
    share = decision.probability(state, len(classes), candidate)
    fired = bool(guide[swing.LENGTH]) and swing.begins(swung, described, candidate, share, guide, hidden)
    swinging, cosine = swing.current(swung)
    if swinging != NO_CLASS:
        decision.impose(state, logits, classes, swinging, cosine, fired)
    elif ticks and not guide[swing.LENGTH]:
        cost = alignment.follow(aligned, described, candidate, guide, points, hidden, ticks)
        fired = decision.decide(state, logits, classes, cost)
        if fired and candidate == last_fired and performance.is_resumed(performed, described, guide, points, hidden):
            decision.retract(state, action)
            fired = False
    else:
        alignment.rest(aligned)
        decision.decide(state, logits, classes, decision.NOT_NOW)
    if fired:
        performance.begin(performed, described, guide, points, hidden)
        alignment.rest(aligned)  # The next performance must fit the takes by itself.
    return fired


@kernel(inline=True)
def _tick(
    state: Floats,
    now: Floats,
    hidden: int,
    basis: Floats,
    dense: Array,
    gates: Array,
    recurrent: Array,
    readout: Array,
    units: Floats,
    classes: Floats,
    points: Floats,
) -> bool:
    """Returns whether this tick is a trigger."""
    features, logits = np.empty(moments.FEATURES, np.float32), np.empty(readout.shape[1], np.float32)
    end = _MEMORY + len(recurrent)
    moments.advance(state[_MOMENTS:_MEMORY], now, basis, features)
    network.respond(state[_MEMORY:end], features, dense, gates, recurrent, readout, units, logits)
    return judge(state[end:], now, hidden, logits, moments.speed(features), classes, points)


@kernel(f"Tuple((i8, f8, f8, i8, b1))(f4[::1], {_MATRIX}, i8, f8, {_MATRIX}, {_LEARNED})")
def _step(
    state: Floats,
    pose: Floats,
    unseen: int,
    dt: float,
    reading: Floats,
    basis: Floats,
    dense: Array,
    gates: Array,
    recurrent: Array,
    readout: Array,
    units: Floats,
    classes: Floats,
    points: Floats,
) -> Estimate:
    fired = False
    for later_ticks in range(sketch.observe(state, pose, unseen, dt, reading) - 1, -1, -1):
        now = np.empty(sketch.SIZE, np.float32)
        sketch.at_tick(state, dt, later_ticks, now)
        hidden = sketch.hidden_bones(state) if unseen else 0
        fired |= _tick(state, now, hidden, basis, dense, gates, recurrent, readout, units, classes, points)
    return decision.estimate(state[_MEMORY + len(recurrent) :], fired)
