"""The default method: a frame beside pyRiemann's tangent space, then counting, training, loading and snapshots."""

import io
from functools import partial
from time import perf_counter

import numpy as np
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import kinecue
from benchmarks.harness import Row, options, peak_bytes, report, seconds
from kinecue.snapshot import Snapshot
from kinecue.splitting import split
from kinecue.synthetic import GESTURES, Person

FRAMES, PEER_FRAMES, WINDOW, STREAMS, TURNS = 2000, 100, 30, 24, 5


def windows(recording, ends):
    """Ends × coordinates × WINDOW, of the joints relative to the hips."""
    flat = (recording.joints[:, 1:] - recording.joints[:, :1]).reshape(len(recording.t), -1)
    return np.array([flat[end - WINDOW : end].T for end in ends])


def peer_from(recordings):
    clips = [clip for recording in recordings for clip in recording.clips() if len(clip.t) > WINDOW]
    clips = clips[:: len(clips) // 100 + 1]
    middles = np.concatenate([windows(clip, [(len(clip.t) + WINDOW) // 2]) for clip in clips])
    peer = make_pipeline(Covariances("oas"), TangentSpace("logeuclid"), LogisticRegression(max_iter=1000))
    return peer.fit(middles, [clip.spans[0].label for clip in clips])


def bare_peer(peer):
    """The same sums without scikit-learn's checks of its input, which a user in a hurry would skip."""
    tangent, classifier = peer[1], peer[2]

    def predict(window):
        covariance = np.cov(window[0]) + 1e-4 * np.eye(len(window[0]))
        return (tangent.transform(covariance[None]) @ classifier.coef_.T + classifier.intercept_).argmax()

    return predict


def play(model, stream, bodies=1):
    recognizer, names = model.recognizer(stream.layout), [str(body) for body in range(bodies)]
    for frame in range(FRAMES):
        joints = stream.joints[frame % len(stream.t)]
        recognizer.step(joints if bodies == 1 else dict.fromkeys(names, joints), frame / 30)
    return recognizer


def frame_times(model, streams, measured=False):
    """The seconds of each `step` through whole recordings: the least of three runs, which leaves out interruptions."""
    runs = []
    for _ in range(3):
        runs.append(times := [])
        for stream in streams:
            recognizer = model.recognizer(stream.layout)
            for joints, t in zip(stream.joints, stream.t.tolist(), strict=True):
                started = perf_counter()
                recognizer.step(joints, t)
                if measured:
                    recognizer.measures()
                times.append(perf_counter() - started)
    return np.min(runs, axis=0)


def serving(model, name, streams, peer):
    queries = windows(streams[0], range(WINDOW, WINDOW + PEER_FRAMES))[:, None]
    peers = {"as a pipeline": peer.predict, "without input checks": bare_peer(peer)}
    runs, least = [], dict.fromkeys(peers, np.inf)
    for _ in range(TURNS):  # In turns, because a shared machine changes its speed within seconds.
        runs.append(frame_times(model, streams))
        for what, predict in peers.items():
            took = seconds(lambda predict=predict: [predict(query) for query in queries])
            least[what] = min(least[what], took / PEER_FRAMES)
    times = np.min(runs, axis=0)
    ours = min(run.mean() for run in runs)
    for what, theirs in least.items():
        yield Row(f"`step`, {name}", ours, f"pyRiemann's tangent space and logistic regression, {what}", theirs)
    yield Row(f"The slowest of {len(times):,} steps, {name}", times.max())
    ten = seconds(partial(play, model, streams[0], 10)) / FRAMES
    yield Row(f"`step` of 10 bodies, {name}", ten, "10 steps", 10 * ours)


def counting(model, streams):
    model = model.for_counting()
    plain = frame_times(model, streams).mean()
    yield Row("`step` and `measures`", frame_times(model, streams, True).mean(), "`step` alone", plain)
    for some in streams[:1], streams:
        frames = sum(len(stream.t) for stream in some)
        took = seconds(lambda some=some: [kinecue.count_repetitions(model, stream) for stream in some])
        yield Row(f"`count_repetitions` in {frames:,} frames", took, "their steps alone", plain * frames)
        yield Row(f"Splitting {frames:,} frames", seconds(lambda some=some: list(map(split, some))))


def storing(model, stream):
    data = model.to_bytes()
    floor = seconds(lambda: dict(np.load(io.BytesIO(data))))
    load = partial(kinecue.Model.from_bytes, data)
    yield Row(f"Loading {len(data) / 2**20:.1f} MiB of model", seconds(load), "`np.load`", floor, peak_bytes(load))
    for bodies in (1, 10):
        recognizer = play(model, stream, bodies)
        saved = recognizer.snapshot().to_bytes()
        what = f"a snapshot of {bodies} ({len(saved) / 2**10:.1f} KiB)"
        yield Row(f"Making {what}", seconds(lambda own=recognizer: own.snapshot().to_bytes(), 200))
        yield Row(
            f"Restoring {what}", seconds(lambda own=recognizer, b=saved: own.restore(Snapshot.from_bytes(b)), 200)
        )


def rows(recordings):
    streams = recordings[:: -max(len(recordings) // STREAMS, 5)]
    teaching = [recording for recording in recordings if recording not in streams]
    clips = [clip for recording in teaching for clip in recording.clips()]
    labels = sorted({clip.spans[0].label for clip in clips})
    few = [clip for label in labels for clip in [each for each in clips if each.spans[0].label == label][:3]]
    peer, models = peer_from(teaching), []
    for examples in (few[:3], few, teaching):
        count = sum(len(recording.spans) for recording in examples)
        took = seconds(lambda examples=examples: models.append(kinecue.train(examples)), 1)
        yield Row(f"Training on {count:,} examples of {len(models[-1].classes)} classes", took)
    yield from serving(models[1], "three examples a class", streams, peer)
    yield from serving(models[2], "all examples", streams, peer)
    yield from counting(models[1], streams)
    yield from storing(models[2], streams[0])


def main():
    data = options(__doc__).parse_args().data
    recordings = kinecue.read_recordings(data) if data else [Person(seed).perform([*GESTURES] * 3) for seed in range(5)]
    kinecue.train(recordings[0].clips()[:2], settings={"effort": 0.01})  # Loads the kernels.
    with threadpool_limits(1):
        report("multiscale", rows(recordings))


if __name__ == "__main__":
    main()
