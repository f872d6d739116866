"""The figures as tables of text, for the terminal and the report alike."""

from collections.abc import Iterator, Sequence

from kinecue.evaluation.figures import Figures, StreamFigures
from kinecue.evaluation.study import EVERYDAY, WHOLE, Result
from kinecue.markup import Table

NO_LABEL = "(none)"

_APART = ("idle", "others", "untaught")
_TITLES = {"recorded": "Streams as recorded", "stitched": "Stitched streams"}
_LABEL_HEADINGS = ["latency", "miss", "error"]
_TRIGGER_HEADINGS = ["F1", "precision", "recall", "delay", "false/min"]


def number(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


def summary(results: Sequence[Result]) -> Iterator[Table]:
    """The candidates side by side, a table for each kind of test that they had."""
    first = results[0]
    if first.clips:
        yield Table(
            f"Clips: {first.clips[1].actions:,} actions, accuracy in % by the share observed",
            ["", *(f"{share * 100:g}%" for share in first.clips)],
            [[result.name, *(number(own.accuracy) for own in result.clips.values())] for result in results],
        )
    for kind in WHOLE:
        figures = first.streams.get(kind)
        if figures:
            size = f"{figures.actions:,} actions in {figures.minutes:.1f} minutes"
            rows = [[result.name, *_trigger_cells(result.streams[kind])] for result in results]
            yield Table(f"{_TITLES[kind]}, triggers: {size}", ["", *_TRIGGER_HEADINGS], rows)
            rows = [[result.name, *_label_cells(result.streams[kind])] for result in results]
            yield Table(f"{_TITLES[kind]}, labels", ["", *_LABEL_HEADINGS], rows)
    figures = first.streams.get("others")
    if figures:
        rows = [[result.name, *_trigger_cells(result.streams["others"])] for result in results]
        yield Table(f"People who taught nothing: {figures.actions:,} actions", ["", *_TRIGGER_HEADINGS], rows)
    for kind, figures in first.streams.items():
        if kind.startswith(EVERYDAY):
            rows = [[result.name, *_false_cells(result.streams[kind])] for result in results]
            title = f"Everyday movement, {kind.removeprefix(EVERYDAY)}: {figures.minutes:.1f} minutes"
            yield Table(title, ["", "false/hour", "fired most"], rows)
    figures = first.streams.get("idle")
    if figures:
        rows = [[result.name, number(result.streams["idle"].false_per_min, 2)] for result in results]
        yield Table(f"Idle: {figures.minutes:.1f} minutes", ["", "false/min"], rows)
    figures = first.streams.get("untaught")
    if figures:
        rows = [[result.name, *_untaught_cells(result.streams["untaught"])] for result in results]
        title = f"Untaught classes: {figures.actions:,} actions in {figures.minutes:.1f} minutes"
        yield Table(title, ["", "triggers per action", "false/hour", "fired most"], rows)
    kinds = [kind for kind in first.streams if kind not in WHOLE + _APART and not kind.startswith(EVERYDAY)]
    if kinds:
        rows = [[kind, *(number(result.streams[kind].f1, 3) for result in results)] for kind in kinds]
        yield Table("Disturbed copies: F1", ["", *(result.name for result in results)], rows)
    rows = [[f"{r.name}, {dial}", *_trigger_cells(own)] for r in results for dial, own in r.tradeoff.items()]
    if rows:
        yield Table("By sensitivity", ["", *_TRIGGER_HEADINGS], rows)
    rows = [[result.name, number(result.train_s)] for result in results if result.train_s is not None]
    if rows:
        yield Table("Longest training", ["", "seconds"], rows)


def main_tests(result: Result) -> dict[str, Figures]:
    """By title, the tests that are worth a look class by class."""
    tests: dict[str, Figures] = {_TITLES[kind]: result.streams[kind] for kind in WHOLE if kind in result.streams}
    return tests | ({"Clips": result.clips[1]} if result.clips else {})


def by_class(title: str, figures: Figures) -> Table:
    """The worst class first. One that was answered but never performed counts as the worst."""
    ranked = sorted(figures.classes.items(), key=lambda item: item[1].f1 or 0)
    rows = [
        [label, str(own.actions), *(number(value, 3) for value in (own.precision, own.recall, own.f1))]
        for label, own in ranked
    ]
    return Table(title, ["class", "actions", "precision", "recall", "F1"], rows)


def mistakes(figures: Figures) -> Table:
    rows = [
        [
            mistake.recording,
            number(mistake.t),
            mistake.truth or NO_LABEL,
            mistake.answer or NO_LABEL,
            number(mistake.confidence if mistake.answer else None, 2),
        ]
        for mistake in figures.worst
    ]
    return Table("Worst mistakes", ["recording", "t", "truth", "answer", "confidence"], rows)


def _false_cells(figures: StreamFigures) -> list[str]:
    fired = sorted(figures.classes.items(), key=lambda item: -item[1].answers)[:3]
    per_hour = None if figures.false_per_min is None else 60 * figures.false_per_min
    return [number(per_hour), ", ".join(f"{label} ({own.answers})" for label, own in fired if own.answers)]


def _untaught_cells(figures: StreamFigures) -> list[str]:
    return [number(figures.triggers_per_action, 2), *_false_cells(figures)]


def _label_cells(figures: StreamFigures) -> list[str]:
    return [number(value) for value in (figures.latency, figures.miss, figures.error)]


def _trigger_cells(figures: StreamFigures) -> list[str]:
    return [
        *(number(value, 3) for value in (figures.f1, figures.precision, figures.recall)),
        number(figures.delay),
        number(figures.false_per_min, 2),
    ]
