"""Choosing among examples, for the judges that keep them or hold some back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.motion import LabelledMotion

MOST_EXAMPLES = 1000
"""No judge learns from more, which bounds its memory and its time per clip."""

_FOLDS = 5
# Below 1, because by chance alone a mirror image is as often nearer to the other classes as farther from them.
_SIDED_BELOW = 0.85


def at_most(examples: Sequence[LabelledMotion], per_class: int, seed: int) -> list[LabelledMotion]:
    """Up to `per_class` examples of each class, drawn from each person in turn.

    They are sorted by their content, so that no judge depends on the names or the order of the files.
    """
    examples = sorted(examples, key=lambda one: (one.label, one.motion.subject or "", one.motion.poses[0].tolist()))
    turns: Counter[tuple[int, str | None]] = Counter()
    queues = defaultdict(list)
    for draw, index in enumerate(np.random.default_rng(seed).permutation(len(examples)).tolist()):
        motion, label = examples[index]
        turns[label, motion.subject] += 1
        queues[label].append((turns[label, motion.subject], draw, index))
    per_class = min(per_class, MOST_EXAMPLES // len(queues))
    kept = [index for queue in queues.values() for *_, index in sorted(queue)[:per_class]]
    return [examples[index] for index in sorted(kept)]


def folds(examples: Sequence[LabelledMotion]) -> Iterator[tuple[Integers, Integers]]:
    """The indices to learn from and to try, for up to five folds.

    Whole people are held out, if there are several. An example is tried only if its class is left to learn from.
    """
    labels = np.array([example.label for example in examples])
    people, fold = np.unique([example.motion.subject or "" for example in examples], return_inverse=True)
    if len(people) == 1:
        fold = labels.argsort(kind="stable").argsort()
    for number in range(_FOLDS):
        out = fold % _FOLDS == number
        tried = out & np.isin(labels, labels[~out])
        if tried.any():
            yield np.flatnonzero(~out), np.flatnonzero(tried)


def is_sided(plain: Floats, mirrored: Floats) -> bool:
    """Whether a class's mirror image looks like another class, as a left punch does beside a right one.

    Both are distances, of its examples × the other classes' examples: as they were performed, and mirrored.
    """
    return bool(np.median(mirrored.min(axis=1) - _SIDED_BELOW * plain.min(axis=1)) < 0)
