"""Repetitions as one HTML page, with each one's curve over the takes'."""

from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

import numpy as np

from kinecue.markup import page, table, tag
from kinecue.method import Comparison
from kinecue.repetitions import Repetition, totals
from kinecue.repetitions.tables import ranges, share, totals_table

_WIDTH, _HEIGHT, _LEFT, _TOP = 200, 96, 34, 8
_STEP_DEGREES = 30
_NOTE = (
    "Each curve is the angle that moves most in the takes, from the start of a repetition to its end. "
    "The takes are grey. A similarity of 1 is just like the takes. Kinecue is no medical device."
)


def html_page(repetitions: Sequence[Repetition], caption: str = "") -> str:
    body = [tag("p", caption), table(totals_table(totals(repetitions))), tag("p", _NOTE, class_="note")]
    ordered = sorted(repetitions, key=lambda each: (each.person, each.recording, each.label))
    for (person, recording, label), group in groupby(ordered, lambda each: (each.person, each.recording, each.label)):
        own = list(group)
        comparisons = [each.comparison for each in own if each.comparison]
        highest = max(
            (value for each in comparisons for curve in (each.curve, *each.takes) for value in curve), default=0
        )
        scale = _STEP_DEGREES * (int(highest // _STEP_DEGREES) + 1)
        title = " · ".join(dict.fromkeys([label, person, recording]))
        angle = f": {comparisons[0].angle.replace('_', ' ')}" if comparisons else ""
        body += [tag("h3", title + angle), tag("div", *(_card(each, scale) for each in own), class_="cards")]
    return page("Kinecue repetitions", body)


def _card(repetition: Repetition, scale: int) -> Element:
    heading = tag("b", f"{repetition.number}. Similarity {share(repetition.similarity)}")
    limb = f" Differs most: {repetition.limb.replace('_', ' ')}." if repetition.limb else ""
    facts = tag("p", f"{repetition.began:.1f} to {repetition.ended:.1f} s.{limb}"), tag("p", ranges(repetition))
    curves = [_curves(repetition.comparison, scale)] if repetition.comparison else []
    return tag("figure", heading, *curves, *facts)


def _curves(comparison: Comparison, scale: int) -> Element:
    label = f"{comparison.angle.replace('_', ' ')} over the repetition, and over the takes"
    svg = tag("svg", viewBox=f"0 0 {_LEFT + _WIDTH + 4} {2 * _TOP + _HEIGHT}", role="img", aria_label=label)
    for degrees in (0, scale // 2, scale):
        y = _TOP + _HEIGHT * (1 - degrees / scale)
        svg.append(tag("path", d=f"M{_LEFT} {y:g}h{_WIDTH}", class_="grid"))
        svg.append(tag("text", f"{degrees}°", x=_LEFT - 4, y=y + 4, text_anchor="end"))
    for curve in (*comparison.takes, comparison.curve):
        places = zip(np.linspace(_LEFT, _LEFT + _WIDTH, len(curve)), curve, strict=True)
        points = " ".join(f"{x:.0f},{_TOP + _HEIGHT * (1 - degrees / scale):.1f}" for x, degrees in places)
        svg.append(tag("polyline", points=points, class_="own" if curve is comparison.curve else "take"))
    return svg
