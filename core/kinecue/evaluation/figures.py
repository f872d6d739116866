"""The measures. Accuracy, latency, miss, error and delay are percentages; precision, recall and F1 run from 0 to 1.

A figure is None where there was nothing to measure it on.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from kinecue.evaluation.answers import Outcome, Run
from kinecue.recording import watched_seconds

SHARES = tuple(tenth / 10 for tenth in range(1, 11))

_WORST = 15


class Counts(BaseModel):
    actions: int
    answers: int
    right: int
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, actions: int, answers: int, right: int) -> Self:
        return cls(
            actions=actions,
            answers=answers,
            right=right,
            precision=right / answers if answers else None,
            recall=right / actions if actions else None,
            f1=2 * right / (actions + answers) if actions else None,
        )


class Mistake(BaseModel):
    recording: str
    t: float
    truth: str | None
    answer: str | None
    confidence: float


class Figures(Counts):
    """On streams, the answers are the triggers."""

    classes: dict[str, Counts]
    confusion: list[list[int]]
    """Truth by answer, in the order of `classes`, with a last row and column for no action."""
    worst: list[Mistake]
    """The wrong answers that were the most confident, and then misses."""


class ClipFigures(Figures):
    accuracy: float | None


class StreamFigures(Figures):
    latency: float | None
    """The share of an action that passes before its label first appears (Tang et al., section 4)."""
    miss: float | None
    """The actions whose label never appears."""
    error: float | None
    """The share of a found action's frames that carry any other label, or none."""
    delay: float | None
    """The share of an action that has passed at its trigger."""
    minutes: float
    false_per_min: float | None
    triggers_per_action: float | None
    accuracy_by_share: list[float | None]
    """How often the label is right when each of SHARES of an action has passed."""


def clip_figures(outcomes: Sequence[Outcome]) -> ClipFigures:
    accuracy = _percent([outcome.truth == outcome.answer for outcome in outcomes])
    return ClipFigures(**dict(_figures(outcomes)), accuracy=accuracy)


def stream_figures(runs: Sequence[Run]) -> StreamFigures:
    figures = _figures([outcome for run in runs for outcome in run.outcomes()])
    hits = [run.labels[start:end] == np.array(label, object) for run in runs for start, end, label in run.spans]
    found = [hit for hit in hits if hit.any()]
    claims = [(trigger.frame, trigger.claim) for run in runs for trigger in run.triggers if trigger.claim]
    minutes = sum(watched_seconds(run.t) for run in runs) / 60
    return StreamFigures(
        **dict(figures),
        latency=_percent([hit.argmax() / len(hit) for hit in found]),
        miss=100 * (1 - len(found) / len(hits)) if hits else None,
        error=_percent([1 - hit.mean() for hit in found]),
        delay=_percent([max(frame - start, 0) / (end - start) for frame, (start, end, _) in claims]),
        minutes=minutes,
        false_per_min=(figures.answers - figures.right) / minutes if minutes else None,
        triggers_per_action=figures.answers / figures.actions if figures.actions else None,
        accuracy_by_share=[_percent([hit[round(share * (len(hit) - 1))] for hit in hits]) for share in SHARES],
    )


def _figures(outcomes: Sequence[Outcome]) -> Figures:
    pairs = Counter((outcome.truth, outcome.answer) for outcome in outcomes)
    classes = sorted({label for pair in pairs for label in pair if label is not None})
    confusion = np.array([[pairs[truth, answer] for answer in (*classes, None)] for truth in (*classes, None)])
    counts = np.column_stack([confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()])[:-1]
    wrong = [outcome for outcome in outcomes if outcome.truth != outcome.answer]
    wrong.sort(key=lambda outcome: (outcome.answer is None, -outcome.confidence))
    return Figures(
        **dict(Counts.of(*counts.sum(axis=0).tolist())),
        classes={label: Counts.of(*row) for label, row in zip(classes, counts.tolist(), strict=True)},
        confusion=confusion.tolist(),
        worst=[Mistake(**outcome._asdict()) for outcome in wrong[:_WORST]],
    )


def _percent(shares: Sequence[float]) -> float | None:
    return 100 * float(np.mean(shares)) if shares else None
