"""How well each class should do, from takes that the network has not seen."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinecue.arrays import Floats
from kinecue.evaluation.triggers import match_triggers
from kinecue.method import Estimate
from kinecue.methods.multiscale.live.detector import Detector
from kinecue.methods.multiscale.live.sketch import RATE, SIZE
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, Footage, Take, distance, glide
from kinecue.model_file import ClassForecast
from kinecue.recording import Span

_SHARE = 5
_MOST_PER_CLASS = 60
_MARGIN = int(RATE)
_SURE, _LEAST_SURENESS = 0.92, 0.5


def hold_back(footage: Footage) -> tuple[Footage, list[Take]]:
    """Sets aside every fifth person or, where they hold none or a third of a class, every fifth take of it."""
    people = list(dict.fromkeys(take.person for take in footage.takes))
    absent = set(people[::-_SHARE])
    by_class = defaultdict(list)
    for take in footage.takes:
        if take.original is None:
            by_class[take.label].append(take)
    held: list[Take] = []
    tried: list[Take] = []
    for takes in by_class.values():
        theirs = [take for take in takes if take.person in absent]
        own = theirs if 0 < 3 * len(theirs) < len(takes) else takes[:0:-_SHARE]
        held += own
        tried += own[:: len(own) // _MOST_PER_CLASS + 1]
    unseen = set(held)
    copies = {take: replace(take) for take in footage.takes if (take.original or take) not in unseen}
    for copy in copies.values():
        copy.following = copies.get(copy.following) if copy.following else None
    return replace(footage, takes=list(copies.values())), tried


def sureness(detector: Detector, held: list[Take], rests: Floats) -> float:
    """From the probability that three in four takes reach for their own class: 1 if that is high, and less if not."""
    peaks = [max(detector.scores(state)[0][take.label] for state, _ in _replay(detector, take, rests)) for take in held]
    return float(np.clip(np.quantile(peaks, 0.25) / _SURE, _LEAST_SURENESS, 1)) if peaks else 1.0


def forecast(detector: Detector, held: list[Take], rests: Floats, classes: tuple[str, ...]) -> list[ClassForecast]:
    tried, found, false = Counter[str](), Counter[str](), Counter[str]()
    confused: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for take in held:
        label = classes[take.label]
        tried[label] += 1
        ticks = [estimate for _, estimate in _replay(detector, take, rests)]
        triggers = [(tick, classes[action]) for tick, (*_, action, fired) in enumerate(ticks) if fired]
        span = Span(_MARGIN, len(ticks) - _MARGIN, label)
        claims = match_triggers(np.arange(len(ticks)) / RATE, [span], triggers)
        for (_, fired_as), claim in zip(triggers, claims, strict=True):
            (found if claim else false)[fired_as] += 1
            confused[label][fired_as] += fired_as != label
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


def _replay(detector: Detector, take: Take, rests: Floats) -> Iterator[tuple[Floats, Estimate]]:
    """The state and the estimate at each tick of a take between two spells of rest."""
    first, last = take.sketches[0], take.sketches[-1]
    end = rests[distance(rests, last).argmin()] if take.held else last
    played = take.sketches[:: int(FOOTAGE_RATE / RATE)]
    state = detector.start()
    for now in np.concatenate([glide(first, first, _MARGIN), played, glide(last, end, _MARGIN)]).reshape(-1, SIZE):
        yield state, detector.tick(state, now)
