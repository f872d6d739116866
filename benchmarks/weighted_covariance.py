"""A frame of `weighted-covariance` beside pyRiemann's search of the same templates, early and late in a stream."""

from functools import partial

import numpy as np
from pyriemann.geometry.distance import distance_logdet

import kinecue
from benchmarks.harness import Row, options, report, seconds
from kinecue.evaluation.plan import Plan
from kinecue.evaluation.splits import folds_of, selected
from kinecue.evaluation.streams import stitched
from kinecue.synthetic import GESTURES, Person

METHOD = "weighted-covariance"
FRAMES = 2000
QUERIES = 20


def play(recognizer, stream, start, end):
    """Frames of the stream, which is looped."""
    joints = stream.joints
    for frame in range(start, end):
        recognizer.step(joints[frame % len(joints)], frame / 30)


def frames_from(model, stream, start):
    """The work of FRAMES frames, in a body that has lived through all those before `start`."""
    recognizer = model.recognizer(stream.layout)
    play(recognizer, stream, 0, start)
    snapshot = recognizer.snapshot()

    def again():
        recognizer.restore(snapshot)
        play(recognizer, stream, start, start + FRAMES)

    return again


def in_turns(*works):
    """The shortest time of each. Taking turns, they suffer alike from whatever else the machine does."""
    return np.min([[seconds(work, 1) for work in works] for _ in range(9)], axis=0)


def pyriemann_search(templates):
    for query in templates.matrices[:QUERIES] * 1.1:
        templates.labels[distance_logdet(templates.matrices, query).argmin()]


def rows(full, teaching, stream):
    others = (kinecue.train(teaching, METHOD, {"templates": count, "projection": "pca"}) for count in (100, 3000))
    for model in (full, *others):
        templates = model.detector.space.templates
        ours, theirs = in_turns(frames_from(model, stream, 0), partial(pyriemann_search, templates))
        what = f"A whole `step` in constant action, {len(templates.labels):,} templates"
        yield Row(what, ours / FRAMES, "pyRiemann's batched search alone", theirs / QUERIES)
    early, late = in_turns(*(frames_from(full, stream, start) for start in (100, 100_100))) / FRAMES
    yield Row("A `step` from frame 100,100 on", late, "the same motion from frame 100 on", early)
    yield Row("A `step` at rest", seconds(frames_from(full, stream.cut(0, 1), 0)) / FRAMES)
    clips = stream.clips()
    yield Row("Classifying a clip", seconds(lambda: [full.classify(clip) for clip in clips]) / len(clips))


def main():
    data = options(__doc__).parse_args().data
    if data:
        recordings = kinecue.read_recordings(data)
    else:
        recordings = [Person(seed).perform([*GESTURES] * 6) for seed in range(12)]
    ((teaching, tested),) = folds_of(selected(recordings, Plan()), Plan())
    # With no rest between its actions, this is the costliest kind of stream.
    stream = stitched(tested, np.random.default_rng(0))[0].cut(0, FRAMES)
    model = kinecue.train(teaching, METHOD)
    report(METHOD, rows(model, teaching, stream))
    print(f"\nA live body's state takes {model.detector.start().nbytes / 2**10:.1f} KiB.")


if __name__ == "__main__":
    main()
