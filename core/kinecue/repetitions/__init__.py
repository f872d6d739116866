"""Counting, timing and judging the repetitions in recordings. `tables` and `page` write them out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from kinecue.arrays import Floats
from kinecue.messages import ANGLES, Performance, Transition
from kinecue.method import Comparison
from kinecue.model import Model
from kinecue.motion import Motion
from kinecue.recording import Recording, frames

_MOVING_DEGREES, _MOVING_SHARE = 15.0, 0.3  # An angle moves if it sweeps this much, and this share of the widest sweep.
_MARGIN_S = 0.2


class Repetition(BaseModel):
    type: Literal["repetition"] = "repetition"
    person: str
    """The recording's subject or, if it has none, its name. Of several bodies in one file, with the body's id."""
    recording: str
    body: str
    label: str
    number: int
    """From 1, within its recording, body and class."""
    began: float
    ended: float
    """Capture times. Where the method cannot tell those of the movement, the trigger's and the end's."""
    similarity: float | None
    ranges: dict[str, tuple[float, float]]
    """The least and the most degrees of each angle that moved."""
    limb: str | None
    """The part that differed most from the takes: `trunk`, `left_arm`, `right_arm`, `left_leg` or `right_leg`."""
    comparison: Comparison | None = Field(None, exclude=True, repr=False)


class Total(BaseModel):
    type: Literal["total"] = "total"
    person: str
    label: str
    count: int
    mean_seconds: float
    mean_similarity: float | None


class _Closed(NamedTuple):
    label: str
    began: float
    ended: float
    performance: Performance | None


def count_repetitions(model: Model, people: Recording | Sequence[Recording]) -> list[Repetition]:
    """The repetitions in the recordings of one file, each body's in order.

    The model is used as it is. `model.for_counting()` also counts tired repetitions.
    """
    people = [people] if isinstance(people, Recording) else people
    return [repetition for person in people for repetition in _of_person(model, person, len(people) > 1)]


def totals(repetitions: Iterable[Repetition]) -> list[Total]:
    """For each person and class."""
    groups = defaultdict(list)
    for repetition in repetitions:
        groups[repetition.person, repetition.label].append(repetition)
    rows = []
    for (person, label), own in sorted(groups.items()):
        judged = [each.similarity for each in own if each.similarity is not None]
        seconds = round(float(np.mean([each.ended - each.began for each in own])), 3)
        similarity = round(float(np.mean(judged)), 4) if judged else None
        rows.append(Total(person=person, label=label, count=len(own), mean_seconds=seconds, mean_similarity=similarity))
    return rows


def _of_person(model: Model, person: Recording, among_others: bool) -> Iterator[Repetition]:
    name = (person.subject or person.name) + (f", body {person.body}" if among_others else "")
    model, numbers = model.for_layout(person.layout), Counter[str]()
    restarts = np.flatnonzero(np.diff(person.t) < 0) + 1  # Times are ambiguous across a clock's restart.
    for start, end in zip([0, *restarts], [*restarts, len(person.t)], strict=True):
        run = person.cut(start, end)
        closed, angles = _follow(model, run)
        for label, began, ended, performance in closed:
            first, last = run.t.searchsorted([began - _MARGIN_S, ended + _MARGIN_S]).tolist()
            first = min(first, len(run.t) - 1)
            motion = Motion.of(run.cut(first, max(last, first + 1)), model.tracker(run.layout))
            comparison = model.detector.compare(model.classes.index(label), motion) if len(motion.t) else None
            numbers[label] += 1
            yield Repetition(
                person=name,
                recording=person.name,
                body=person.body,
                label=label,
                number=numbers[label],
                began=began,
                ended=ended,
                similarity=performance.similarity if performance else None,
                ranges=_ranges(angles[first:last]),
                limb=comparison.limb if comparison else None,
                comparison=comparison,
            )


def _follow(model: Model, run: Recording) -> tuple[list[_Closed], Floats]:
    """The performances, and frames × ANGLES with NaN where the tracker cannot tell."""
    recognizer = model.recognizer(run.layout, run.name)
    chain: list[Transition] = []
    angles = np.full((len(run.t), len(ANGLES)), np.nan)
    for seq, t, bodies in frames([run]):
        chain += recognizer.advance(seq, t, bodies).transitions
        for measures in recognizer.measures():
            angles[seq] = list(measures.angles.values())
    chain += recognizer.end()
    closed = []
    for start, end in pairwise(chain):
        if end.from_ is not None:
            times = (end.performance.began, end.performance.ended) if end.performance else (start.t, end.t)
            closed.append(_Closed(end.from_, *times, end.performance))
    return closed, angles


def _ranges(angles: Floats) -> dict[str, tuple[float, float]]:
    least, most = np.fmin.reduce(angles, initial=np.inf), np.fmax.reduce(angles, initial=-np.inf)
    enough = max(_MOVING_DEGREES, _MOVING_SHARE * float((most - least).max()))
    return {
        name: (low, high)
        for name, low, high in zip(ANGLES, least.tolist(), most.tolist(), strict=True)
        if high - low >= enough
    }
