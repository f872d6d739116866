"""How well each class should do, from takes and footage that the network has not seen."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats
from kinecue.forecast import ClassForecast
from kinecue.methods.multiscale.live.detector import Detector
from kinecue.methods.multiscale.live.sketch import RATE, SHAPE, SIZE
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.methods.multiscale.training.footage import FOOTAGE_RATE, Footage, Take, distance, glide
from kinecue.methods.multiscale.training.variation import Variation
from kinecue.model_file import Section
from kinecue.sensitivity import MARKS, as_number

_SHARE = 5
_MOST_PER_CLASS = 60
_VARIED_PER_CLASS = 12
_LONGEST_NONE = int(600 * FOOTAGE_RATE)
_MARGIN = int(RATE)
_LATE = int(RATE / 3)  # The ticks after a take in which its trigger still counts.
_STRIDE = int(FOOTAGE_RATE / RATE)


class Held(NamedTuple):
    takes: list[Take]
    none: list[Floats]
    """Unbroken runs of footage of no action."""


def hold_back(footage: Footage) -> tuple[Footage, Held]:
    """Sets aside every fifth person or, where they hold none or a third of a class, every fifth take of it.

    Of each recording of no action, it sets aside the last fifth.
    """
    people = list(dict.fromkeys(take.person for take in footage.takes))
    absent = set(people[::-_SHARE])
    by_class = defaultdict(list)
    for take in footage.takes:
        if take.original is None:
            by_class[take.label].append(take)
    unseen: set[Take] = set()
    tried: list[Take] = []
    for takes in by_class.values():
        theirs = [take for take in takes if take.person in absent]
        own = theirs if 0 < 3 * len(theirs) < len(takes) else takes[:0:-_SHARE]
        unseen.update(own)
        tried += own[:: len(own) // _MOST_PER_CLASS + 1]
    copies = {take: replace(take) for take in footage.takes if (take.original or take) not in unseen}
    for copy in copies.values():
        copy.following = copies.get(copy.following) if copy.following else None
    cuts = [(run, len(run) - min(len(run) // _SHARE, _LONGEST_NONE)) for run in footage.none]
    seen = replace(footage, takes=list(copies.values()), none=[run[:cut] for run, cut in cuts])
    return seen, Held(tried, [run[cut:] for run, cut in cuts if len(run) - cut >= FOOTAGE_RATE])


def forecast(
    section: Section,
    settings: MultiscaleSettings,
    classes: tuple[str, ...],
    footage: Footage,
    held: Held,
    odd: Sequence[Take],
) -> tuple[ClassForecast, ...]:
    """`section` is a network that has learned nothing of `held`."""
    detector = Detector(section, settings, classes)
    on_none = Counter(label for run in held.none for _, label in _triggers(detector, run[::_STRIDE]))
    none_s = sum(map(len, held.none)) / FOOTAGE_RATE
    marks = [Detector(section, MultiscaleSettings(body=settings.body, sensitivity=mark), classes) for mark in MARKS]
    variation = Variation(footage, np.random.default_rng(settings.seed))
    rows = []
    for label, name in enumerate(classes):
        takes = [take for take in held.takes if take.label == label]
        fired = [_answers(detector, take.sketches[::_STRIDE], take, footage.rests) for take in takes]
        confused = Counter(classes[other] for own in fired for other in own if other != label)
        rows.append(
            ClassForecast(
                label=name,
                tried=len(takes),
                found=sum(label in own for own in fired),
                confused_with=dict(confused.most_common()),
                false_triggers=on_none[label] if none_s else None,
                none_s=round(none_s, 1),
                people=len({take.person for take in footage.takes if take.label == label}),
                odd_examples=tuple(take.name for take in odd if take.label == label),
                sensitivity=as_number(settings.sensitivity_of(name)),
                recall=_recall(marks, takes, variation, footage.rests) if takes else (),
            )
        )
    return tuple(rows)


def _recall(detectors: list[Detector], takes: list[Take], variation: Variation, rests: Floats) -> tuple[float, ...]:
    """One take that is found says little about a bar. Copies at other paces and reaches show how near it was."""
    found = np.zeros(len(detectors))
    for index in range(_VARIED_PER_CLASS):
        take = takes[index * len(takes) // _VARIED_PER_CLASS]
        played = variation.performed(take, may_hold=False)[0].reshape(-1, *SHAPE)
        found += [take.label in _answers(detector, played, take, rests) for detector in detectors]
    return tuple((found / _VARIED_PER_CLASS).round(2).tolist())


def _answers(detector: Detector, played: Floats, take: Take, rests: Floats) -> list[int]:
    """The classes that fire for a take between two spells of rest."""
    first, last = played[0], played[-1]
    end = rests[distance(rests, last).argmin()] if take.held else last
    ticks = np.concatenate([glide(first, first, _MARGIN), played, glide(last, end, _MARGIN)])
    late = _MARGIN + len(played) + _LATE
    return [label for tick, label in _triggers(detector, ticks) if tick < late or label != take.label]


def _triggers(detector: Detector, sketches: Floats) -> list[tuple[int, int]]:
    """The tick and the class of each."""
    state = detector.start()
    estimates = (detector.tick(state, now, 0) for now in np.ascontiguousarray(sketches, np.float32).reshape(-1, SIZE))
    return [(tick, action) for tick, (*_, action, fired) in enumerate(estimates) if fired]
