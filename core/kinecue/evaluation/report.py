"""The results as one HTML page that needs no other file, no network and no script."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from kinecue.evaluation import charts, tables
from kinecue.evaluation.answers import Run
from kinecue.evaluation.charts import Point
from kinecue.evaluation.figures import SHARES
from kinecue.evaluation.study import WHOLE, Result
from kinecue.markup import page, table, tag

CLIP_SHARES = (0.2, 0.4, 0.6, 0.8)
"""What a plan should observe, beside whole clips, for the curve of accuracy."""

_TITLE = "Kinecue evaluation"
_SHOWN = 8  # timelines; the others are folded away
_GLOSSARY = (
    "Latency, miss and error judge each frame's label, in percent: the share of an action that passes before its label "
    "appears, the actions whose label never does, and the frames of the others that carry another label or none. "
    "F1, precision and recall judge the triggers. Delay is the percentage of an action that has passed at its trigger."
)


def html_report(results: Sequence[Result], caption: str = "") -> str:
    palette = charts.colours([result.name for result in results])
    every_run = (run for result in results for runs in result.runs.values() for run in runs)
    class_colours = charts.colours(sorted(_classes_in(every_run)))
    body = (
        tag("p", caption),
        tag("div", *map(table, tables.summary(results)), class_="row"),
        tag("p", _GLOSSARY if results[0].streams else "", class_="note"),
        tag("div", *_curves(results, palette), class_="row curves"),
        charts.legend(palette),
        *(section for result in results for section in _sections(result, class_colours, unfolded=result is results[0])),
    )
    return page(_TITLE, body)


def _curves(results: Sequence[Result], palette: Mapping[str, str]) -> Iterator[Element]:
    seen = "share of the action seen, %"
    if results[0].clips:
        lines = {r.name: [Point(100 * share, own.accuracy or 0) for share, own in r.clips.items()] for r in results}
        yield charts.curves("Accuracy on unfinished clips", seen, "right answers, %", lines, palette)
    kind = next((kind for kind in WHOLE if kind in results[0].streams), None)
    if kind:
        lines = {
            r.name: [Point(100 * x, y or 0) for x, y in zip(SHARES, r.streams[kind].accuracy_by_share, strict=True)]
            for r in results
        }
        yield charts.curves(f"Accuracy of the live label, {kind}", seen, "right labels, %", lines, palette)
    lines = {
        result.name: [
            Point(own.delay, 100 * own.precision, sensitivity)
            for sensitivity, own in result.tradeoff.items()
            if own.delay is not None and own.precision is not None
        ]
        for result in results
    }
    if any(lines.values()):
        yield charts.curves("Early against sure", "delay of the trigger, %", "right triggers, %", lines, palette)


def _classes_in(runs: Iterable[Run]) -> set[str]:
    """Those that were performed, or were given as a label or a trigger."""
    shown: set[str | None] = set()
    for run in runs:
        shown.update(run.labels.tolist())
        shown.update(each.label for each in run.spans)
        shown.update(each.label for each in run.triggers)
    return {label for label in shown if label is not None}


def _sections(result: Result, palette: Mapping[str, str], unfolded: bool) -> Iterator[Element]:
    runs = [result.runs[kind] for kind in WHOLE if kind in result.runs]
    for index, (title, figures) in enumerate(tables.main_tests(result).items()):
        parts = [charts.confusion(figures), table(tables.by_class("By class", figures))]
        parts += [table(tables.mistakes(figures))] if figures.worst else []
        section = tag("details", tag("summary", tag("h2", f"{result.name}: {title.lower()}")))
        section.append(tag("div", *parts, class_="row"))
        if index < len(runs):
            section.extend(_timelines(runs[index], palette))
        if unfolded:
            section.set("open", "")
        yield section


def _timelines(runs: list[Run], palette: Mapping[str, str]) -> Iterator[Element]:
    rows = []
    for run in runs:
        right = sum(trigger.claim is not None for trigger in run.triggers)
        false = len(run.triggers) - right
        caption = (
            f"{run.name}: {run.t[0]:.0f} to {run.t[-1]:.0f} s, {right} of {len(run.spans)} triggered, {false} false"
        )
        picture = tag("div", tag("p", caption), tag("figure", charts.timeline(run, palette)), class_="timeline")
        rows.append((right - len(run.spans) - false, picture))
    pictures = [picture for _, picture in sorted(rows, key=lambda row: row[0])]
    yield tag("h3", "Timelines, the most mistakes first: ▲ is a right trigger and ✕ a false one")
    shown = _classes_in(runs)
    yield charts.legend({label: colour for label, colour in palette.items() if label in shown})
    yield from pictures[:_SHOWN]
    others = pictures[_SHOWN:]
    if others:
        yield tag("details", tag("summary", f"{len(others)} more"), *others)
