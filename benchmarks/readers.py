"""Reading recordings, beside what NumPy or the standard library takes only to parse the same file."""

import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.conventions import converted
from benchmarks.harness import Row, options, peak_bytes, report, seconds
from kinecue.formats import read_recordings, write_recordings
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
