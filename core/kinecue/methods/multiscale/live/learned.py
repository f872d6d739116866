"""A model's section, checked and laid out as the kernels take it."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field

from kinecue.arrays import Array, Floats
from kinecue.errors import ModelError
from kinecue.methods.multiscale.live import alignment, decision, description, moments, network, sketch, swing
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.model_file import Section, broken
from kinecue.sensitivity import MARKS, rule_at

MOST_POINTS = 240
"""Per class. It bounds a body's state, and the time of a frame."""

CONSTANTS = {
    "rate": [sketch.RATE],
    "scales_s": list(moments.SCALES_S),
    "values": [moments.VALUES],
    "components": [moments.COMPONENTS],
    "age_edges_s": network.AGE_EDGES_S.tolist(),
    "sketch_lags_s": list(sketch.LAGS_S),
    "bone_lengths": sketch.LENGTHS.astype(float).round(4).tolist(),
    "description_rates": [*description.RATES, description.VELOCITY_SCALE],
}
"""All that the weights depend on. A model states them, so that it is refused, and not misread, if they ever change."""

# In place of the dial, for a class that is no single swing. A count has no need to be early, so it can wait longer and
# then accept far more. Tuned on the odd subjects of UI-PRMD.
_COUNTING = 0.5, 0.3, 0.3, 8.0

_Bar = Annotated[float, Field(gt=0, lt=1)]
_Positive = Annotated[float, Field(gt=0, le=1e3)]


class Facts(BaseModel):
    constants: dict[str, list[float]]
    dial: list[tuple[_Bar, _Bar, _Positive, _Positive]] = Field(min_length=len(MARKS), max_length=len(MARKS))
    """At each mark of the sensitivity: the early bar, the late bar, the dwell, and the allowed cost in tolerances."""


class Learned(NamedTuple):
    basis: Floats
    dense: Array
    gates: Array
    recurrent: Array
    readout: Array
    units: Floats
    classes: Floats
    """A row for each: its rules for `decision`, its guide for `alignment`, and what `swing` has learned."""
    points: Floats
    """Of all the takes that are kept. A model of format 1 has none."""

    @classmethod
    def of(cls, section: Section, settings: MultiscaleSettings, classes: tuple[str, ...]) -> Self:
        facts = section.facts(Facts)
        for name, value in facts.constants.items():
            if CONSTANTS.get(name) != value:
                raise ModelError(f"The model was trained with another {name[:40]} than this Kinecue's. Train it again.")
        guides, costs, points = _takes(section, len(classes))
        rules = np.array([rule_at(settings.sensitivity_of(label), facts.dial) for label in classes])
        swings = np.zeros((len(classes), swing.SIZE))
        if settings.counting and len(points):
            rules[:] = _COUNTING
            swings[:] = [swing.learn(_points_of(guide, points), guide) for guide in guides]
        rules[:, -1] *= costs[:, 0]
        cooldowns = [settings.cooldown_of(label) for label in classes]
        table = np.column_stack([rules, costs[:, 1], cooldowns, guides, swings]).astype(np.float32, order="C")
        basis = section.array("basis", np.float32, moments.COMPONENTS, moments.VALUES)
        return cls(basis, *network.Weights.of(section, len(classes)).quantised(), table, points)

    def points_of(self, label: int) -> Floats:
        return _points_of(self.classes[label, decision.RULES_SIZE :], self.points)

    @property
    def most_points(self) -> int:
        return max(len(self.points_of(label)) for label in range(len(self.classes)))


def _points_of(guide: Floats, points: Floats) -> Floats:
    return points[int(guide[alignment.FIRST_POINT]) : int(guide[alignment.END_POINT])]


def _takes(section: Section, classes: int) -> tuple[Floats, Floats, Floats]:
    """Each class's guide, its tolerance and its cost of standing still, and all the points."""
    if "points" not in section.arrays:
        nothing = np.zeros((0, alignment.POINT_SIZE), np.float32)
        return np.zeros((classes, alignment.GUIDE_SIZE)), np.ones((classes, 2)), nothing
    points = section.array("points", np.float32, None, alignment.POINT_SIZE)
    counts = section.array("point_counts", np.int64, classes, below=MOST_POINTS + 1)
    weights = section.array("feature_weights", np.float32, classes, description.FEATURES)
    needed = section.array("needed_bones", np.int64, classes, below=1 << sketch.VELOCITY)
    costs = section.array("costs", np.float32, classes, 4)
    held = section.array("held", np.int64, classes, below=2)
    if counts.sum() != len(points) or costs.min() <= 0 or weights.min() < 0 or points[:, alignment.PASSED].min() < 1:
        raise broken("its takes do not fit together")
    return (
        np.column_stack([weights, counts.cumsum() - counts, counts.cumsum(), needed, costs[:, 2:], held]),
        costs,
        points,
    )
