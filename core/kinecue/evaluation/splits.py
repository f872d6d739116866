"""Who teaches and who is tested."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from kinecue.errors import EvaluationError
from kinecue.evaluation.plan import Plan
from kinecue.evaluation.streams import clips_of, is_continuous, only
from kinecue.recording import Recording

People = dict[str, list[Recording]]


class Fold(NamedTuple):
    teaching: list[Recording]
    tested: list[Recording]


def classes_of(recordings: Iterable[Recording]) -> set[str]:
    return {span.label for recording in recordings for span in recording.spans or ()}


def selected(recordings: list[Recording], plan: Plan) -> People:
    """The plan's subjects in order, with their recordings of its classes. One without a subject stands for itself."""
    people: People = {}
    for recording in recordings:
        if recording.spans is None:
            raise EvaluationError(
                f"{recording.name} has no labels. Give it spans and labels, or put it in a folder of its class."
            )
        subject = recording.subject or recording.name
        people.setdefault(subject, []).append(replace(recording, subject=subject))
    order = sorted(
        people, key=lambda name: (len(name.lstrip("0")), name.lstrip("0")) if name.isdecimal() else (1e9, name)
    )
    if plan.subjects in (("odd",), ("even",)):
        order = _halves(order)[plan.subjects == ("even",)]
    elif plan.subjects:
        _check_known("subject", plan.subjects, order)
        order = [subject for subject in order if subject in plan.subjects]
    classes = classes_of(recording for subject in order for recording in people[subject])
    if not classes:
        raise EvaluationError("The chosen recordings hold no labelled action, so there is nothing to evaluate.")
    _check_known("class", plan.classes + plan.untaught, sorted(classes))
    wanted = {*(plan.classes or classes), *plan.untaught}
    return {subject: kept for subject in order if (kept := only(people[subject], wanted))}


def folds_of(people: People, plan: Plan) -> list[Fold]:
    if plan.examples:
        folds = [_own_examples(recordings, plan.examples) for recordings in people.values()]
        if not (folds := [fold for fold in folds if fold.teaching and fold.tested]):
            raise EvaluationError(f"No subject has more than {plan.examples} examples of a class. Lower --examples.")
        return folds
    subjects = list(people)
    if len(subjects) < (plan.folds or 2):
        raise EvaluationError(
            f"This split needs {plan.folds or 2} subjects, and the recordings show {len(subjects)}. "
            "Add some, or test people on their own later performances with --examples 3."
        )
    if plan.splits:
        count = plan.folds or len(subjects)
        groups = [set(subjects[start::count]) for start in range(count)]
    else:
        odd, even = _halves(subjects)
        if not (odd and even):
            raise EvaluationError("The subjects are all odd or all even. Split them with --folds or --leave-one-out.")
        groups = [set(even)]
    return [
        Fold(*([r for name in subjects if (name in group) == tested for r in people[name]] for tested in (False, True)))
        for group in groups
    ]


def _halves(subjects: list[str]) -> tuple[list[str], list[str]]:
    """The odd and the even ones: by their numbers, or unless all are numbers, by their places in the order."""
    if all(subject.isdecimal() for subject in subjects):
        return [s for s in subjects if int(s[-1]) % 2], [s for s in subjects if not int(s[-1]) % 2]
    return subjects[::2], subjects[1::2]


def _own_examples(recordings: list[Recording], count: int) -> Fold:
    """The first examples teach, as cut clips. What follows a recording's last example is tested."""
    fold, taken = Fold([], []), Counter[str]()
    tested: set[str] = set()
    for recording in recordings:
        if recording.spans and is_continuous(recording) and classes_of([recording]) <= tested:
            continue  # A later take may follow other instructions, and would no longer be the gesture that was taught.
        start = 0
        for span, clip in zip(sorted(recording.spans or ()), clips_of([recording]), strict=True):
            if taken[span.label] < count:
                taken[span.label] += 1
                fold.teaching.append(clip)
                start = max(start, span.end)
        if not start or any(span.start >= start for span in recording.spans or ()):
            fold.tested.append(recording.cut(start, len(recording.t)))
            tested |= classes_of(fold.tested[-1:])
    return fold


def _check_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            some = ", ".join(list(known)[:40]) + (", ..." if len(known) > 40 else "")
            raise EvaluationError(f"The recordings have no {kind} {name!r}. They have {some}.")
