"""Reading recordings, beside what NumPy or the standard library takes only to parse the same file."""

import csv
import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import writers
from benchmarks.conventions import converted
from benchmarks.harness import Row, options, peak_bytes, report, seconds
from kinecue.formats import ReadOptions, read_recordings, write_recordings
from kinecue.synthetic import Person


def load_archive(path):
    with np.load(path) as archive:
        return dict(archive)


def load_table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=[0, *range(5, 80)])


def load_lines(path):
    with path.open() as lines:
        return np.array([message["bodies"][0]["joints"] for message in map(json.loads, lines) if "bodies" in message])


def load_skeleton(path):
    with path.open() as lines:
        return np.loadtxt((line for line in lines if line.count(" ") == 11), usecols=(0, 1, 2, 11))


PEERS = {
    ".npz": ("np.load", load_archive),
    ".csv": ("np.loadtxt", load_table),
    ".jsonl": ("json.loads, np.array", load_lines),
    ".skeleton": ("np.loadtxt", load_skeleton),
}


def load_json(path):
    return msgspec.json.decode(path.read_bytes())


def load_frames(folder):
    return [load_json(file) for file in sorted(folder.iterdir())]


def load_motion(path):
    with path.open() as lines:
        next(line for line in lines if line.startswith("Frame Time"))
        return np.loadtxt(lines)


def load_labels(path):
    with path.with_suffix(".labels.csv").open(newline="") as lines:
        return load_archive(path), list(csv.reader(lines))


def write_frames(folder, take):
    folder.mkdir()
    for number, frame in enumerate(writers.openpose_frames(take)):
        (folder / f"take_{number:012}_keypoints.json").write_text(json.dumps(frame))


def write_labels(path, take):
    write_recordings(path, [take])
    actions = (f"{second},{second + 1},wave\n" for second in range(0, int(take.t[-1]), 3))
    path.with_suffix(".labels.csv").write_text("start,end,label\n" + "".join(actions))


def saved(write):
    return lambda path, take: path.write_bytes(write(take))


def two_people(take):
    return writers.alphapose(take, replace(take, joints=take.joints + np.array([0.8, 0, 0])))


SOURCES = {
    "long.csv": (saved(writers.long_table), "np.loadtxt", partial(np.loadtxt, delimiter=",", skiprows=1)),
    "openpose": (write_frames, "msgspec", load_frames),
    "alphapose.json": (saved(writers.alphapose), "msgspec", load_json),
    "two_people.json": (saved(two_people), "msgspec", load_json),
    "k4abt.json": (saved(writers.k4abt), "msgspec", load_json),
    "take.bvh": (saved(writers.bvh), "np.loadtxt", load_motion),
    "take.trc": (saved(writers.trc), "np.loadtxt", partial(np.loadtxt, skiprows=6)),
    "take.npy": (saved(lambda take: writers.npy(converted(take, "mediapipe").joints)), "np.load", np.load),
    "labelled.npz": (write_labels, "np.load, csv", load_labels),
}
"""By name, how the file of another program is written, and its peer."""


def source_rows(folder):
    take, reading = Person(0).perform(["wave"], rest=0.5), ReadOptions(fps=30, on_note=lambda *_: None)
    for frames in (1800, 18000):
        joints = take.joints.take(range(frames), axis=0, mode="wrap")
        for name, (write, peer, load) in SOURCES.items():
            write(path := folder / f"{frames}{name}", replace(take, joints=joints, t=np.arange(frames) / 30))
            ours, repeat = partial(read_recordings, path, options=reading), 2 if frames > 2000 else 7
            times = seconds(ours, repeat), peer, seconds(partial(load, path), repeat)
            yield Row(f"{name}, {frames:,} frames", *times, peak_bytes(ours))


def rows(folder, data):
    take = converted(Person(0).perform(["wave"], rest=0.5), "kinect_v2")
    for frames in (90, 1800, 18000):
        joints = take.joints.take(range(frames), axis=0, mode="wrap")
        recording = replace(take, joints=joints, t=np.arange(frames) / 30, spans=(take.spans[0]._replace(end=80),))
        for suffix, (peer, load) in PEERS.items():
            write_recordings(path := folder / f"{frames}{suffix}", [recording])
            ours, repeat = partial(read_recordings, path), 2 if frames > 2000 else 7
            peak = peak_bytes(ours) if frames == 1800 else None
            what = f"{suffix}, {frames:,} frames"
            yield Row(what, seconds(ours, repeat), peer, seconds(partial(load, path), repeat), peak)
    if data:
        files = sorted(data.rglob("*.npz"))
        theirs = seconds(lambda: [load_archive(file) for file in files])
        yield Row(f"a folder of {len(files)} .npz", seconds(lambda: read_recordings(data)), "np.load", theirs)


if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report("Reading recordings", rows(Path(scratch), arguments.data))
        report("Reading the files of other programs", source_rows(Path(scratch)))
