"""Who teaches and who is tested."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinecue.errors import EvaluationError
from kinecue.evaluation.plan import Plan
from kinecue.evaluation.streams import clips_of, is_continuous, only
from kinecue.recording import Recording

People = dict[str, list[Recording]]


class Fold(NamedTuple):
    teaching: list[Recording]
    tested: list[Recording]
    others: Sequence[Recording] = ()
    """In a lesson, the taught classes as performed by those who taught nothing."""


def classes_of(recordings: Iterable[Recording]) -> set[str]:
    return {span.label for recording in recordings for span in recording.spans or ()}


def selected(recordings: list[Recording], plan: Plan) -> People:
    """The plan's subjects in order, with their recordings of its classes. One without a subject stands for itself."""
    people = _by_subject(recordings)
    order, classes = _wanted(people, plan)
    return {subject: kept for subject in order if (kept := only(people[subject], classes))}


def given_fold(training: list[Recording], test: list[Recording], plan: Plan) -> Fold:
    """The user's own split. The plan's subjects and classes apply to both sets."""
    if plan.splits:
        raise EvaluationError(
            "--test says what is tested, so it cannot go with --test-subjects, --folds, --leave-one-out or --examples."
        )
    order, classes = _wanted(_by_subject(training + test), plan)

    def chosen(kind: str, recordings: list[Recording]) -> list[Recording]:
        people = _by_subject(recordings)
        kept = [recording for subject in order for recording in only(people.get(subject, ()), classes)]
        if not kept:
            raise EvaluationError(f"The {kind} set holds nothing of the chosen subjects and classes.")
        return kept

    fold = Fold(chosen("training", training), chosen("test", test))
    _check_apart(fold)
    return fold


def _check_apart(fold: Fold) -> None:
    """A folder of tests within the training folder is read with it, and would flatter every figure."""
    teaching = {_fingerprint(recording): recording.name for recording in fold.teaching}
    for recording in fold.tested:
        twin = teaching.get(_fingerprint(recording))
        if twin is not None:
            raise EvaluationError(
                f"The test recording {recording.name} is also in the training set, as {twin}. Take it out of one."
            )


def _fingerprint(recording: Recording) -> bytes:
    return hashlib.sha256(recording.joints.tobytes()).digest()


def _by_subject(recordings: list[Recording]) -> People:
    people: People = {}
    for recording in recordings:
        if recording.spans is None:
            raise EvaluationError(
                f"{recording.name} has no labels. Give it spans and labels, or put it in a folder of its class."
            )
        subject = recording.subject or recording.name
        people.setdefault(subject, []).append(replace(recording, subject=subject))
    return people


def _wanted(people: People, plan: Plan) -> tuple[list[str], set[str]]:
    """The subjects that take part, in order, and the classes."""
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
    return order, {*(plan.classes or classes), *plan.untaught}


def folds_of(people: People, plan: Plan) -> list[Fold]:
    if plan.lessons and plan.examples:
        return _lessons(people, plan, plan.lessons, plan.examples)
    if plan.examples:
        folds = [_own_examples(recordings, plan.examples) for recordings in people.values()]
        folds = [fold for fold in folds if fold.teaching and fold.tested]
        if not folds:
            raise EvaluationError(f"No subject has more than {plan.examples} examples of a class. Lower --examples.")
        return folds
    subjects = list(people)
    if len(subjects) < (plan.folds or 2):
        raise EvaluationError(
            f"This split needs {plan.folds or 2} subjects, and the recordings show {len(subjects)}. "
            "Add some, or test people on their own later performances with --examples 3."
        )
    if plan.test_subjects:
        _check_known("subject", plan.test_subjects, subjects)
        groups = [set(plan.test_subjects)]
        if groups[0] == set(subjects):
            raise EvaluationError("--test-subjects names everyone, so nobody is left to teach. Name fewer.")
    elif plan.splits:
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


def of_subjects(footage: Iterable[Recording], plan: Plan) -> list[Recording]:
    """Footage of no action. Where the plan takes the odd or the even subjects, so does this, of those with numbers."""
    parity = {"odd": 1, "even": 0}.get(",".join(plan.subjects))
    return [
        replace(recording, spans=())
        for recording in footage
        if parity is None or not (recording.subject or "").isdecimal() or int(str(recording.subject)[-1]) % 2 == parity
    ]


def _lessons(people: People, plan: Plan, lessons: int, examples: int) -> list[Fold]:
    """The subjects take turns to teach. The first teacher's other classes are tested too, as untaught ones."""
    rng, size = np.random.default_rng(plan.seed), plan.lesson_size
    able = [subject for subject, own in people.items() if len(classes_of(own)) >= size]
    if len(able) < plan.teachers:
        raise EvaluationError(f"{len(able)} subjects show {size} classes. Lower --lesson-size or --teachers.")
    folds = []
    for lesson in range(lessons):
        teachers = [able[(lesson + turn) % len(able)] for turn in range(plan.teachers)]
        shared = sorted(set.intersection(*(classes_of(people[teacher]) for teacher in teachers)))
        if not shared:
            raise EvaluationError(f"The subjects {', '.join(teachers)} have no class in common. Lower --teachers.")
        taught = set(rng.choice(shared, min(size, len(shared)), replace=False).tolist())
        own = [_own_examples(only(people[teacher], taught), examples) for teacher in teachers]
        untaught = _first_of_each(people[teachers[0]], classes_of(people[teachers[0]]) - taught)
        others = [r for subject in people if subject not in teachers for r in _first_of_each(people[subject], taught)]
        teaching = [recording for fold in own for recording in fold.teaching]
        tested = [recording for fold in own for recording in fold.tested]
        folds.append(Fold(teaching, tested + untaught, others))
    return folds


def _first_of_each(recordings: list[Recording], classes: set[str]) -> list[Recording]:
    """Of one person's recordings of these classes, those that add a class."""
    kept: list[Recording] = []
    for recording in only(recordings, classes):
        if not classes_of([recording]) <= classes_of(kept):
            kept.append(recording)
    return kept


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
