"""`evaluate` on few, some and many recordings, beside the model's own work on the same frames, and its report."""

from collections import deque
from functools import partial

import kinecue
from benchmarks.harness import Row, options, peak_bytes, report, seconds
from kinecue.evaluation.plan import Plan
from kinecue.evaluation.report import html_report
from kinecue.evaluation.study import evaluate
from kinecue.recognizer import recognize
from kinecue.synthetic import GESTURES, Person


def bare(model, recordings):
    for recording in recordings:
        deque(recognize(model, [recording]), maxlen=0)
        for clip in recording.clips():
            model.classify(clip)


def rows(model, recordings):
    for count in (1, 10, 100):
        some = recordings[:count]
        size = f"{sum(len(recording.t) for recording in some):,} frames"
        work = partial(evaluate, some, {"model": model}, Plan(on=("recorded", "clips")))
        floor = seconds(partial(bare, model, some), 2)
        yield Row(f"Streams and clips, {size}", seconds(work, 2), "`recognize` and `classify` alone", floor)
        write = partial(html_report, work())
        yield Row(f"The report, {len(write()) / 2**10:,.0f} KiB", seconds(write), peak=peak_bytes(write))


def main():
    data = options(__doc__).parse_args().data
    recordings = kinecue.read_recordings(data) if data else [Person(seed).perform([*GESTURES]) for seed in range(100)]
    model = kinecue.train(recordings[:: max(len(recordings) // 60, 1)], "weighted-covariance", {"projection": "pca"})
    report("evaluate", rows(model, recordings))


if __name__ == "__main__":
    main()
