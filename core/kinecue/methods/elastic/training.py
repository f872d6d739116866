"""Chooses the templates and the motion thresholds, and fits the confidence on examples that were held out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinecue.arrays import Array, Floats, Integers
from kinecue.geometry.curves import karcher_mean
from kinecue.geometry.softmax import fit_sharpness
from kinecue.method import Progress
from kinecue.methods.elastic.judge import Facts, class_scores
from kinecue.methods.elastic.settings import ElasticSettings
from kinecue.methods.elastic.shapes import BODY, Shapes, Templates, poses_of, shapes_from
from kinecue.methods.examples import at_most, folds, is_sided
from kinecue.model_file import Section
from kinecue.motion import LabelledMotion, TrainingSet

_USUAL_SHARPNESS = 20.0
_TRIED_PER_FOLD = 40
_TRIED_PER_CLASS = 8
_PROBES = 128
# A class has a side if mirroring brings its examples this much nearer to other classes, as with "left" and "right".


def train_judge(data: TrainingSet, settings: ElasticSettings, progress: Progress) -> Section:
    progress("Learning to judge clips", 0.0)
    examples = at_most(data.examples, settings.examples, settings.seed)
    poses = np.array([poses_of(example.motion, settings) for example in examples])
    labels = np.array([example.label for example in examples], np.int64)
    count = len(examples)
    # The examples, then their mirror images.
    shapes = shapes_from(np.concatenate([poses, BODY.mirrored(poses)]), settings)
    examples += [LabelledMotion(replace(motion, name=f"{motion.name} (mirrored)"), label) for motion, label in examples]
    thresholds = np.zeros(shapes.motion.shape[1], np.float32)
    if settings.parts == "moving_limbs":
        arms, legs = np.split(shapes.motion[:count], 2, axis=1)
        thresholds[:] = np.repeat([_threshold(arms.ravel()), _threshold(legs.ravel())], 2)
    either_side = np.zeros(count, bool)
    if settings.either_side:
        plain = Templates(shapes.at(np.arange(count)), thresholds, settings.registration)
        either_side = ~_sided(plain, shapes, labels)[labels]

    def learn(rows: Integers) -> tuple[Shapes, Integers, list[str]]:
        groups = _groups(examples, np.r_[rows, count + rows[either_side[rows]]], data.classes, settings)
        means = [_mean(shapes.at(members), settings.registration) for _, members in groups]
        taught = np.array([examples[members[0]].label for _, members in groups], np.int64)
        return Shapes(*map(np.array, zip(*means, strict=True))), taught, [name for name, _ in groups]

    scores, truth = [], []
    for rows, held_out in folds(examples[:count]):
        kept, taught, _ = learn(rows)
        tried = held_out[:: -(-len(held_out) // _TRIED_PER_FOLD)]
        distances = Templates(kept, thresholds, settings.registration).distances(shapes.at(tried))
        scores += [class_scores(row, taught, len(data.classes), settings) for row in distances]
        truth += labels[tried].tolist()
    sharpness = fit_sharpness(np.reshape(scores, (-1, len(data.classes))), np.array(truth, int), _USUAL_SHARPNESS)
    kept, taught, names = learn(np.arange(count))
    handicaps = settings.crowding * _crowding(Templates(kept, thresholds, settings.registration), kept)
    arrays = {**kept._asdict(), "labels": taught, "thresholds": thresholds, "handicaps": handicaps}
    return Section(arrays, Facts(names=names, sharpness=sharpness).model_dump(mode="json"))


def _groups(
    examples: Sequence[LabelledMotion], rows: Integers, classes: tuple[str, ...], settings: ElasticSettings
) -> list[tuple[str, Integers]]:
    """The name of each template, and the rows that it is the mean of. The later half of `examples` is mirrored."""
    if settings.templates == "examples":
        return [(examples[row].motion.name, np.array([row])) for row in rows]
    groups = defaultdict(list)
    for row in rows:
        motion, label = examples[row]
        person = f" by {motion.subject}" if settings.templates == "person_means" and motion.subject else ""
        side = " (mirrored)" if row >= len(examples) // 2 else ""
        groups[label, f"mean of {classes[label]}{person}{side}"].append(row)
    return [(name, np.array(members)) for (_, name), members in groups.items()]


def _mean(shapes: Shapes, registration: bool) -> tuple[Floats, Floats]:
    if len(shapes.curves) == 1:
        return shapes.curves[0], shapes.motion[0]
    parts = [karcher_mean(part, registration) for part in shapes.curves.swapaxes(0, 1)]
    return np.array(parts), shapes.motion.mean(axis=0)


def _threshold(motion: Floats) -> float:
    """The motion that best splits these limbs into still and moving ones: Otsu's rule, on its logarithm."""
    values = np.sort(np.log(motion + 1e-3))
    below = np.arange(1, len(values))
    between = (values - values.mean()).cumsum()[:-1] ** 2 / (below * below[::-1])
    return float(np.exp(values[between.argmax() :][:2].mean()))


def _crowding(templates: Templates, shapes: Shapes) -> Floats:
    """How much nearer each template is to its neighbours, the nearest fifth, than the loneliest is to its own.

    In many dimensions, a bland example is near to every clip, and would win votes for that alone.
    """
    count = len(shapes.curves)
    distances = np.sort(templates.distances(shapes.at(np.arange(0, count, -(-count // _PROBES)))), axis=0)
    room = distances[1 : 2 + len(distances) // 5].mean(axis=0)
    crowding: Floats = (room.max() - room).astype(np.float32)
    return crowding


def _sided(templates: Templates, shapes: Shapes, labels: Integers) -> Array:
    """For each class, whether its mirror image looks like another class."""
    sided = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        rows = rows[:: -(-len(rows) // _TRIED_PER_CLASS)]
        plain, mirrored = (
            templates.distances(shapes.at(side))[:, labels != label] for side in (rows, rows + len(labels))
        )
        sided.append(is_sided(plain, mirrored))
    return np.array(sided)
