"""The clip methods: an elastic comparison beside fdasrsf's, then each method's training, clip answer and live step.

The odd subjects teach, and the even ones' clips are timed.
"""

import time
from collections.abc import Iterator

import numpy as np
from fdasrsf.curve_functions import elastic_distance_curve
from sklearn.model_selection import GroupKFold, cross_val_score
from threadpoolctl import threadpool_limits

import kinecue
from benchmarks.harness import Row, options, peak_bytes, report, seconds
from kinecue.estimators import EnsembleClassifier, labelled_clips
from kinecue.geometry.body import Body
from kinecue.geometry.curves import Gallery, shapes_of
from kinecue.recording import Recording
from kinecue.skeleton import JOINTS
from kinecue.synthetic import GESTURES, Person
from kinecue.training import training_set

POINTS = 50
METHODS = ("multiscale", "elastic", "informative-joints")


def comparisons(clips: list[Recording]) -> Iterator[Row]:
    examples = training_set(clips[:288], JOINTS).examples
    curves = np.array([Body().aligned(motion, POINTS, 0.2).reshape(POINTS, -1) for motion, _ in examples], np.float64)
    gallery = Gallery(shapes_of(curves))
    theirs = np.median(
        [
            seconds(lambda other=other: elastic_distance_curve(curves[0].T.copy(), other.T.copy(), rotation=False), 2)
            for other in curves[1:6]
        ]
    )
    peer = "fdasrsf, rotation off"
    each = seconds(lambda: gallery.cosines(shapes_of(curves[0])), 20) / len(curves)
    yield Row(f"One comparison among {len(curves)} templates", each, peer, theirs)
    alone = seconds(lambda: Gallery(shapes_of(curves[1:2])).cosines(shapes_of(curves[0])), 20)
    yield Row("One comparison alone, with its set-up", alone, peer, theirs)


def stretched(clip: Recording, frames: int) -> Recording:
    return Recording(clip.joints[np.arange(frames) % len(clip.t)], np.arange(frames) / 30, clip.layout)


def costs(method: str, taught: list[Recording], tried: list[Recording]) -> Iterator[Row]:
    settings = {"clips_only": True}
    kinecue.train(taught[:: len(taught) // 8], method, settings)  # Loads the libraries.
    started = time.perf_counter()
    model = kinecue.train(taught, method, settings)
    yield Row(f"{method}: train on {len(taught)} clips, for clips only", time.perf_counter() - started)
    yield Row(f"{method}: classify a clip", seconds(lambda: list(map(model.classify, tried))) / len(tried))
    for frames in (3_000, 30_000):
        long = stretched(tried[0], frames)
        took, peak = (gauge(lambda long=long: model.classify(long)) for gauge in (seconds, peak_bytes))
        yield Row(f"{method}: classify {frames:,} frames", took, peak=peak)


def cross_validation(clips: list[Recording]) -> Iterator[Row]:
    """What scikit-learn's interface adds to `evaluate`, on the same number of folds."""
    _, labels, subjects = labelled_clips(clips)
    ours = seconds(lambda: cross_val_score(EnsembleClassifier(), clips, labels, groups=subjects, cv=GroupKFold(3)), 1)
    plan = kinecue.Plan(on=("clips",), folds=3)
    floor = seconds(lambda: kinecue.evaluate(clips, {"default": kinecue.Candidate()}, plan), 1)
    yield Row(f"cross_val_score on {len(clips)} clips, 3 folds", ours, "evaluate", floor)


def live(method: str, taught: list[Recording], tried: list[Recording]) -> Iterator[Row]:
    started = time.perf_counter()
    model = kinecue.train(taught, method)
    yield Row(f"{method}: train with the spotter", time.perf_counter() - started)
    steps = []
    for clip in tried:
        recognizer = model.recognizer(clip.layout)
        for joints, t in zip(clip.joints, clip.t, strict=True):
            started = time.perf_counter()
            recognizer.step(joints, t)
            steps.append(time.perf_counter() - started)
    yield Row(f"{method}: live step during actions, mean", float(np.mean(steps)))
    yield Row(f"{method}: live step, 99th percentile", float(np.percentile(steps, 99)))


def main() -> None:
    folder = options(__doc__).parse_args().data
    people = kinecue.read_recordings(folder) if folder else [Person(n).perform([*GESTURES] * 3) for n in range(10)]
    subjects = sorted({person.subject or "" for person in people}, key=lambda name: (len(name), name))
    taught, tried = (
        [clip for person in people if (person.subject or "") in half for clip in person.clips()]
        for half in (subjects[::2], subjects[1::2])
    )
    tried = tried[:: -(-len(tried) // 40)]
    with threadpool_limits(1):
        report(f"Elastic comparison of curves of {POINTS} points in 60 dimensions", comparisons(taught))
        report("Finished clips", (row for method in METHODS for row in costs(method, taught, tried)))
        report("In scikit-learn", cross_validation(taught))
        report("Behind the spotter", (row for method in METHODS[1:] for row in live(method, taught, tried)))


if __name__ == "__main__":
    main()
