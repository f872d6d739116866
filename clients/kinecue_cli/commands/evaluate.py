import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import EvaluationError
from kinecue.recipes import DEFAULT_METHOD
from kinecue_cli.options import Assignments, Jsonl, Paths, settings_from, with_reading
from kinecue_cli.output import print_table, progress_bar, say

if TYPE_CHECKING:
    from kinecue.evaluation.plan import Candidate, Plan
    from kinecue.evaluation.study import Result
    from kinecue.formats import ReadOptions
    from kinecue.model import Model
    from kinecue.recording import Recording

_VARIANT = "Settings to compare, as 'KEY=VALUE KEY=VALUE' or 'default'. Repeatable."
_ON = "Of clips, recorded, stitched, idle and disturbed. By default, all but the last. Clips alone are quickest."
_EXAMPLES = "Each subject teaches with their first N examples per class, and is tested on the rest."
_LESSONS = "With --examples: N times, one subject teaches a few classes, and everyone else is tested too."
_TEST = "Test on these recordings, and train on all of PATH. Repeatable."
_EVERYDAY = "Footage in which every trigger is false, for a rate per hour. Repeatable."


@with_reading
def command(
    paths: Paths,
    reading: "ReadOptions",
    models: Annotated[
        list[Path] | None, typer.Option("--model", metavar="MODEL", help="Test a model file on everyone. Repeatable.")
    ] = None,
    methods: Annotated[
        list[str] | None, typer.Option("--method", metavar="NAME", help="Train and test a method. Repeatable.")
    ] = None,
    assignments: Assignments = None,
    variants: Annotated[list[str] | None, typer.Option("--variant", metavar="SETTINGS", help=_VARIANT)] = None,
    on: Annotated[list[str] | None, typer.Option(metavar="A,B", help=_ON)] = None,
    subjects: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Only these, or odd, or even.")] = None,
    test: Annotated[list[Path] | None, typer.Option(metavar="PATH", help=_TEST)] = None,
    test_subjects: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Test these subjects, and train on the others.")
    ] = None,
    folds: Annotated[int | None, typer.Option(metavar="N", help="Cross-validate over N groups of subjects.")] = None,
    leave_one_out: Annotated[bool, typer.Option("--leave-one-out", help="Test each subject in turn.")] = False,
    examples: Annotated[int | None, typer.Option(metavar="N", help=_EXAMPLES)] = None,
    lessons: Annotated[int | None, typer.Option(metavar="N", help=_LESSONS)] = None,
    lesson_size: Annotated[int | None, typer.Option(metavar="N", help="Classes in a lesson. By default 4.")] = None,
    teachers: Annotated[int | None, typer.Option(metavar="N", help="Teachers in a lesson. By default 1.")] = None,
    everyday: Annotated[list[Path] | None, typer.Option(metavar="PATH", help=_EVERYDAY)] = None,
    classes: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Only these classes.")] = None,
    untaught: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Do not teach these classes, and count their triggers.")
    ] = None,
    observed: Annotated[
        list[str] | None, typer.Option(metavar="0.25,0.5", help="Also judge these leading shares of each clip.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For stitching and disturbing.")] = 0,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a report, as one HTML file.")] = None,
    jsonl: Jsonl = False,
) -> None:
    """Measure how good a model or a method is.

    By default, the odd subjects teach and the even ones are tested.
    """
    from kinecue.evaluation.plan import Plan
    from kinecue.evaluation.report import CLIP_SHARES, html_report
    from kinecue.evaluation.study import evaluate
    from kinecue.files import write_atomically
    from kinecue.formats import read_recordings

    if html and (html.suffix.lower() not in (".html", ".htm") or html.is_dir() or not html.parent.is_dir()):
        raise EvaluationError(f"The report cannot be written to {html}. Name an .html file in a folder that exists.")
    if models and methods:
        raise EvaluationError("Give either --model, to test model files, or --method, to train and test methods.")
    plan = Plan.parse(
        on=_listed(on),
        subjects=_listed(subjects),
        test_subjects=_listed(test_subjects),
        folds=folds,
        leave_one_out=leave_one_out,
        examples=examples,
        lessons=lessons,
        lesson_size=lesson_size,
        teachers=teachers,
        classes=_listed(classes),
        untaught=_listed(untaught),
        observed=_listed(observed) or (CLIP_SHARES if html else None),
        tradeoff=html is not None,
        seed=seed,
    )
    shared = settings_from(assignments)
    settings = {text: shared | settings_from(_words(text)) for text in variants or ["default"]}
    candidates = _models(models, settings) if models else _methods(methods or [DEFAULT_METHOD], settings)
    recordings = read_recordings(*paths, options=reading)
    tested = read_recordings(*test, options=reading) if test else None
    if tested:
        _warn_of_shared_subjects(recordings, tested)
    elif not models and not all(recording.subject for recording in recordings):
        warning = "Recordings without a subject count as a person each, so new people may do worse than this shows."
        print(warning, file=sys.stderr)
    names = [path.resolve().name for path in everyday or ()]
    footage = {
        name if names.count(name) == 1 else str(path): read_recordings(path, options=reading)
        for name, path in zip(names, everyday or (), strict=True)
    }
    with progress_bar() as progress:
        results = evaluate(recordings, candidates, plan, progress, footage, tested)
    caption = f"{_names(paths)}: {_describe(plan, bool(models), test)}"
    if jsonl:
        sys.stdout.buffer.writelines(f"{result.model_dump_json()}\n".encode() for result in results)
    else:
        _print(results, caption)
    if html:
        write_atomically(html, html_report(results, caption).encode(errors="replace"))


def _warn_of_shared_subjects(training: list["Recording"], test: list["Recording"]) -> None:
    """No error, since a split by camera or by day shares its subjects on purpose."""
    shared = {recording.subject for recording in training} & {recording.subject for recording in test} - {None}
    if shared:
        warning = f"The two sets share {len(shared)} of their subjects, so new people may do worse than this shows."
        print(warning, file=sys.stderr)


def _names(paths: list[Path]) -> str:
    return ", ".join(path.resolve().name for path in paths[:8])


def _listed(values: list[str] | None) -> list[str] | None:
    return [item.strip() for value in values for item in value.split(",")] if values else None


def _words(variant: str) -> list[str]:
    try:
        return [word for word in shlex.split(variant) if word != "default"]
    except ValueError as error:
        raise EvaluationError(f"--variant {variant!r} cannot be split into settings: {str(error).lower()}.") from None


def _name(source: object, variant: str, sources: int, variants: int) -> str:
    """Only what tells the candidates apart."""
    if variants > 1 and sources == 1:
        return variant
    return str(source) if variant == "default" else f"{source} {variant}"


def _models(paths: list[Path], settings: dict[str, dict[str, str]]) -> dict[str, "Model"]:
    from kinecue.model import Model

    return {
        _name(path, variant, len(paths), len(settings)): model.adjusted(own) if own else model
        for path, model in zip(paths, map(Model.load, paths), strict=True)
        for variant, own in settings.items()
    }


def _methods(methods: list[str], settings: dict[str, dict[str, str]]) -> dict[str, "Candidate"]:
    from kinecue.evaluation.plan import Candidate

    return {
        _name(method, variant, len(methods), len(settings)): Candidate(method, own)
        for method in methods
        for variant, own in settings.items()
    }


def _describe(plan: "Plan", finished: bool, test: list[Path] | None) -> str:
    if finished:
        split = "every recording is tested"
    elif test:
        split = f"all of it teaches, and the test set is {_names(test)}"
    elif plan.test_subjects:
        split = f"the subjects {', '.join(plan.test_subjects)} are tested, and the others teach"
    elif plan.lessons:
        split = (
            f"{plan.lessons} lessons, each of {plan.lesson_size} classes, "
            f"with {plan.examples} examples from each of {plan.teachers} teachers"
        )
    elif plan.examples:
        split = f"each subject teaches with {plan.examples} of their own examples per class"
    elif plan.splits:
        split = f"{plan.folds} folds of subjects" if plan.folds else "each subject is left out in turn"
    else:
        split = "the odd subjects teach and the even ones are tested"
    limits = {"subjects": plan.subjects, "classes": plan.classes, "untaught": plan.untaught}
    return "; ".join([split, *(f"{kind}: {', '.join(names)}" for kind, names in limits.items() if names)]) + "."


def _print(results: list["Result"], caption: str) -> None:
    from kinecue.evaluation.tables import by_class, main_tests, summary

    tables = list(summary(results))
    if len(results) == 1:
        tables += [by_class(f"{title}, by class", figures) for title, figures in main_tests(results[0]).items()]
    say(caption)
    for title, headings, rows in tables:
        say()
        say(title)
        print_table(headings, rows)
