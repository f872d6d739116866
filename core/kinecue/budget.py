"""Setting each class's sensitivity so that footage of no action keeps to a wanted rate of false triggers."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.special import gammaincinv

from kinecue.errors import SettingError
from kinecue.forecast import Budget, ClassBudget
from kinecue.messages import Transition
from kinecue.method import BUDGET
from kinecue.model import Model
from kinecue.recognizer import recognize
from kinecue.recording import Recording, watched_seconds
from kinecue.sensitivity import MARKS, as_number

SHORTEST_S = 10.0

_STEP = 0.05


def within_budget(model: Model, footage: Iterable[Recording], per_hour: float) -> Model:
    """A copy of the model that fires at most `per_hour` times an hour on the footage, as far as the dial allows.

    The class that fires most is turned down first, and none is ever turned up. The footage should be new to the model.
    `manifest.budget` says what was done, what it costs and how far it can be trusted.
    """
    footage = list(footage)
    seconds = _checked_length(model, footage, per_hour)
    settings = model.settings.model_dump()
    before = {
        label: as_number(settings.get(f"sensitivity.{label}", settings["sensitivity"])) for label in model.classes
    }
    after, fired_before = dict(before), _fired(model, footage)
    adjusted, fired = model, fired_before
    while (excess := fired.total() - math.floor(per_hour * seconds / 3600)) > 0:
        loud = [(label, count) for label, count in fired.most_common() if after[label] > 0]
        if not loud:
            break
        for label, count in loud:  # As many of the loudest as it takes to account for the excess.
            if excess > 0:
                after[label], excess = max(round(after[label] - _STEP, 3), 0.0), excess - count
        adjusted = model.adjusted(
            {f"sensitivity.{label}": after[label] for label in after if after[label] < before[label]}
        )
        fired = _fired(adjusted, footage)
    recalls = {row.label: row.recall for row in model.manifest.forecast}
    classes = tuple(
        ClassBudget(
            label=label,
            sensitivity=(before[label], after[label]),
            false_triggers=(fired_before[label], fired[label]),
            recall=_recall(recalls, label, before[label], after[label]),
        )
        for label in model.classes
    )
    # The exact upper bound on the mean of a Poisson count.
    at_most = gammaincinv(fired.total() + 1, 0.95) / seconds * 3600
    return adjusted.with_budget(Budget(per_hour=per_hour, seconds=seconds, at_most_per_hour=at_most, classes=classes))


def split_footage(recordings: Sequence[Recording]) -> tuple[list[Recording], list[Recording]]:
    """What to train on, and the second half of each recording of no action, on which to set the budget."""
    taught, kept_back = [], []
    for recording in recordings:
        middle = len(recording.t) // 2
        if recording.spans == () and middle:
            kept_back.append(recording.cut(middle, len(recording.t)))
            recording = recording.cut(0, middle)
        taught.append(recording)
    if _seconds(kept_back) < SHORTEST_S:
        raise SettingError(f"{BUDGET} needs some minutes of the class `none`, and {2 * SHORTEST_S:g} s at the least.")
    return taught, kept_back


def _checked_length(model: Model, footage: list[Recording], per_hour: float) -> float:
    if BUDGET not in type(model.settings).model_fields:
        raise SettingError(f"A {model.manifest.method} model has no sensitivity for each class, so it takes no budget.")
    if not 0 <= per_hour <= 3600:
        raise SettingError(f"{BUDGET} must be a number from 0 to 3600.")
    for recording in footage:
        for span in recording.spans or ():
            if span.label in model.classes:
                raise SettingError(
                    f"{recording.name} shows {span.label!r}. Give only footage in which nothing should fire."
                )
    seconds = _seconds(footage)
    if seconds < SHORTEST_S:
        raise SettingError(f"A budget needs some minutes of footage of no action, and {SHORTEST_S:g} s at the least.")
    return seconds


def _seconds(footage: Iterable[Recording]) -> float:
    """While someone is in view."""
    times = (recording.t[~np.isnan(recording.joints).all(axis=(1, 2))] for recording in footage)
    return sum(map(watched_seconds, times))


def _fired(model: Model, footage: list[Recording]) -> Counter[str]:
    messages = (message for recording in footage for message in recognize(model, [recording]))
    return Counter(message.to for message in messages if isinstance(message, Transition) and message.to)


def _recall(
    recalls: Mapping[str, tuple[float, ...]], label: str, before: float, after: float
) -> tuple[float, float] | None:
    if len(recalls.get(label, ())) != len(MARKS):
        return None
    return float(np.interp(before, MARKS, recalls[label])), float(np.interp(after, MARKS, recalls[label]))
