"""The report's pictures: curves, confusion matrices and timelines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from kinecue.arrays import Floats
from kinecue.evaluation.answers import Run
from kinecue.evaluation.figures import Figures
from kinecue.evaluation.tables import NO_LABEL
from kinecue.markup import tag

_LEFT, _TOP, _WIDTH, _HEIGHT = 52, 14, 400, 230
_ROW_S = 120.0  # A longer timeline goes on in further rows.
_ROW_WIDTH, _ROW_HEIGHT = 1000, 62
_TICKS_S = (0.2, 0.5, 1, 2, 5, 10)  # The first that gives a row at most _MOST_TICKS is used.
_MOST_TICKS = 12
_LONGEST_GAP_S = 2.0


class Point(NamedTuple):
    """Both coordinates run from 0 to 100."""

    x: float
    y: float
    note: str = ""


def colours(names: Sequence[str]) -> dict[str, str]:
    """Evenly spaced in hue, with neighbours apart in lightness."""
    return {
        name: f"oklch({(52, 75)[index % 2]}% 0.15 {(255 + 360 * index / len(names)) % 360:.0f})"
        for index, name in enumerate(names)
    }


def legend(palette: Mapping[str, str]) -> Element:
    keys = (tag("span", tag("i", style=f"background:{colour}"), name) for name, colour in palette.items())
    return tag("p", *keys, class_="legend")


def curves(
    title: str, x_title: str, y_title: str, lines: Mapping[str, list[Point]], palette: Mapping[str, str]
) -> Element:
    svg = tag("svg", viewBox=f"0 0 {_LEFT + _WIDTH + 20} {_TOP + _HEIGHT + 44}", role="img", aria_label=title)
    for tick in range(0, 101, 20):
        x, y = _place(Point(tick, tick))
        svg.append(tag("path", d=f"M{x:g} {_TOP}v{_HEIGHT}M{_LEFT} {y:g}h{_WIDTH}", class_="grid"))
        svg.append(tag("text", str(tick), x=x, y=_TOP + _HEIGHT + 16, text_anchor="middle"))
        svg.append(tag("text", str(tick), x=_LEFT - 6, y=y + 4, text_anchor="end"))
    svg.append(tag("text", x_title, x=_LEFT + _WIDTH / 2, y=_TOP + _HEIGHT + 36, text_anchor="middle"))
    svg.append(tag("text", y_title, transform=f"translate(14 {_TOP + _HEIGHT / 2})rotate(-90)", text_anchor="middle"))
    for order, (name, points) in enumerate(lines.items()):
        places = [_place(point) for point in points]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        svg.append(tag("polyline", points=path, fill="none", stroke=palette[name], stroke_width=2))
        for index, (point, (x, y)) in enumerate(zip(points, places, strict=True)):
            hint = tag("title", f"{name} {point.note}: {point.x:.1f}, {point.y:.1f}")
            svg.append(tag("circle", hint, cx=x, cy=y, r=3.5, fill=palette[name]))
            if point.note and not order:  # The other lines run the same way.
                svg.append(tag("text", point.note, x=x, y=y + (-9 if index % 2 else 17), text_anchor="middle"))
    return tag("figure", tag("h3", title), svg)


def _place(point: Point) -> tuple[float, float]:
    return _LEFT + _WIDTH * min(point.x, 100) / 100, _TOP + _HEIGHT * (1 - point.y / 100)


def confusion(figures: Figures) -> Element:
    """Each cell is shaded by its share of the row."""
    names = [*figures.classes, NO_LABEL]
    table = tag("table", tag("tr", tag("th", "truth ↓ answer →"), *(tag("th", tag("span", name)) for name in names)))
    for row, counts in enumerate(figures.confusion):
        line, total = tag("tr", tag("th", names[row])), sum(counts)
        for column, count in enumerate(counts):
            if not count:
                line.append(tag("td"))
                continue
            shade = f"rgb({'30 150 110' if row == column else '220 60 50'}/{0.1 + 0.6 * count / total:.2f})"
            line.append(tag("td", str(count), style=f"background:{shade}", title=f"{names[row]} → {names[column]}"))
        table.append(line)
    return tag("figure", tag("h3", "Confusion"), table, class_="confusion")


def timeline(run: Run, palette: Mapping[str, str]) -> Element:
    """The truth above the labels, and below them a mark for each trigger and the time."""
    # Gaps are shortened, so that the picture's size follows the number of frames and not the clock.
    clock = np.diff(run.t, prepend=run.t[0]).clip(max=_LONGEST_GAP_S).cumsum()
    row_s = max(min(float(clock[-1]), _ROW_S), 1e-3)
    x = (np.r_[clock, clock[-1]] * (_ROW_WIDTH - 1) / row_s).tolist()
    bars: defaultdict[str, list[str]] = defaultdict(list)

    def bar(start: int, end: int, label: str, top: int) -> None:
        for row in range(int(x[start] // _ROW_WIDTH), int(x[end] // _ROW_WIDTH) + 1):
            left, right = max(x[start] - row * _ROW_WIDTH, 0), min(x[end] - row * _ROW_WIDTH, _ROW_WIDTH)
            bars[label].append(f"M{left:.1f} {row * _ROW_HEIGHT + top}H{right:.1f}v11H{left:.1f}z")

    for start, end, label in run.spans:
        bar(start, max(end - 1, start + 1), label, 0)
    frame = 0
    for label, frames in groupby(run.labels.tolist()):
        start, frame = frame, frame + len(list(frames))
        if label is not None:
            bar(start, frame, label, 13)
    rows = int(x[-1] // _ROW_WIDTH) + 1
    svg = tag("svg", viewBox=f"-44 0 {_ROW_WIDTH + 70} {rows * _ROW_HEIGHT - 6}", role="img", aria_label=run.name)
    svg.extend(tag("text", text, x=-44, y=y) for text, y in (("truth", 9), ("label", 22), ("trigger", 35)))
    svg.extend(_time_axis(run.t, clock, row_s))
    svg.extend(tag("path", tag("title", label), d="".join(parts), fill=palette[label]) for label, parts in bars.items())
    for frame, label, confidence, claim in run.triggers:
        row, left = divmod(x[frame], _ROW_WIDTH)
        shape = f"M{left:.1f} {row * _ROW_HEIGHT + 27:g}" + ("l4 9h-8z" if claim else "m-4 0l8 9m0-9l-8 9")
        hint = tag("title", f"{label} at {run.t[frame]:.1f} s, {confidence:.0%} sure")
        svg.append(
            tag("path", hint, d=shape, fill=palette[label]) if claim else tag("path", hint, d=shape, class_="false")
        )
    return svg


def _time_axis(t: Floats, clock: Floats, row_s: float) -> Iterator[Element]:
    """Ticks that lie evenly on the picture's `clock`, each with the recording's own time `t` at that place."""
    step = next(seconds for seconds in _TICKS_S if row_s / seconds <= _MOST_TICKS)
    for moment in np.arange(-t[0] % step, clock[-1], step).tolist():
        row, left = divmod(moment * (_ROW_WIDTH - 1) / row_s, _ROW_WIDTH)
        top = row * _ROW_HEIGHT
        seconds = f"{np.interp(moment, clock, t):.{1 if step < 1 else 0}f} s"
        yield tag("path", d=f"M{left:.1f} {top:g}v41", class_="grid")
        yield tag("text", seconds, x=left, y=top + 51, text_anchor="middle", class_="time")
