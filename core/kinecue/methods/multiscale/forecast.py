"""How well each class should do, from takes that the network has not seen."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from kinecue.arrays import Floats
from kinecue.evaluation.triggers import match_triggers
from kinecue.methods.multiscale.detector import Detector
from kinecue.methods.multiscale.footage import FOOTAGE_RATE, Footage, Take, distance, glide
from kinecue.methods.multiscale.sketch import RATE, SIZE
from kinecue.model_file import ClassForecast
from kinecue.recording import Span

_SHARE = 5
_MOST_PER_CLASS = 60


def hold_back(footage: Footage) -> tuple[Footage, list[Take]]:
    """Sets aside every fifth person or, where that would leave a class untaught or untried, every fifth take of it."""
    people = list(dict.fromkeys(take.person for take in footage.takes))
    absent = set(people[::-_SHARE])
    by_class = defaultdict(list)
    for take in footage.takes:
        if take.original is None:
            by_class[take.label].append(take)
    held: list[Take] = []
    for takes in by_class.values():
        theirs = [take for take in takes if take.person in absent]
        held += theirs if 0 < 2 * len(theirs) <= len(takes) else takes[:0:-_SHARE]
    unseen = set(held)
    copies = {take: replace(take) for take in footage.takes if (take.original or take) not in unseen}
    for copy in copies.values():
        copy.following = copies.get(copy.following) if copy.following else None
    return replace(footage, takes=list(copies.values())), held


def forecast(detector: Detector, held: list[Take], rests: Floats, classes: tuple[str, ...]) -> list[ClassForecast]:
    tried, found, false = Counter[str](), Counter[str](), Counter[str]()
    confused: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for index, label in enumerate(classes):
        own = [take for take in held if take.label == index]
        for take in own[:: len(own) // _MOST_PER_CLASS + 1]:
            tried[label] += 1
            for fired, right in _try(detector, take, rests, classes):
                (found if right else false)[fired] += 1
                confused[label][fired] += fired != label
    return [
        ClassForecast(
            label=label,
            tried=tried[label],
            found=found[label],
            false_triggers=false[label],
            confused_with=dict((+confused[label]).most_common()),
        )
        for label in classes
    ]


def _try(detector: Detector, take: Take, rests: Floats, classes: tuple[str, ...]) -> list[tuple[str, bool]]:
    """The triggers of a take between two spells of rest, and whether each was right."""
    first, last = take.sketches[0], take.sketches[-1]
    second, stride = int(RATE), int(FOOTAGE_RATE / RATE)
    end = rests[distance(rests, last).argmin()] if take.held else last
    sketches = np.concatenate([glide(first, first, second), take.sketches[::stride], glide(last, end, second)])
    state, triggers = detector.start(), []
    for tick, now in enumerate(sketches.reshape(-1, SIZE)):
        if detector.tick(state, now):
            triggers.append((tick, classes[detector.estimate(state, True)[3]]))
    span = Span(second, len(sketches) - second, classes[take.label])
    claims = match_triggers(np.arange(len(sketches)) / RATE, [span], triggers)
    return [(label, claim is not None) for (_, label), claim in zip(triggers, claims, strict=True)]
