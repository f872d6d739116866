"""The command line from start to exit, beside the same work in a library that is already loaded."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import kinecue
from benchmarks.harness import Row, options, report, seconds
from kinecue.classification import classify
from kinecue.formats import read_files, write_recordings
from kinecue.recognizer import recognize
from kinecue.synthetic import Person

GESTURES = ["wave", "clap", "kick", "bow", "raise_arms"]

# A child's peak memory starts from its parent's, so a small process stands between.
_GAUGE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*arguments, repeat=3):
    """The least seconds and bytes that a new interpreter takes."""
    command = [sys.executable, "-c", _GAUGE, sys.executable, *map(str, arguments)]
    runs = [subprocess.run(command, capture_output=True, check=True).stdout.split() for _ in range(repeat)]
    return min((float(time), int(peak) * (1 if sys.platform == "darwin" else 1024)) for time, peak in runs)


def beside(what, arguments, peer, theirs, repeat=3):
    ours, peak = python("-m", "kinecue_cli", *arguments, repeat=repeat)
    return Row(what, ours, peer, theirs, peak)


def written(folder, recordings, count):
    folder.mkdir()
    for number, recording in enumerate(islice(cycle(recordings), count)):
        write_recordings(folder / f"{number}.npz", [recording])
    return folder


def train_files(path, output):
    kinecue.train(kinecue.read_recordings(path)).save(output)


def recognize_files(model_path, path):
    model = kinecue.Model.load(model_path)
    return [sum(1 for _ in recognize(model, people)) for people in read_files(path)]


def classify_files(model_path, path):
    model = kinecue.Model.load(model_path)
    return [classify(model, people) for people in read_files(path)]


def rows(folder, recordings):
    clips, model = [clip for recording in recordings for clip in recording.clips()], folder / "model"
    yield beside("`--help`", ["--help"], "`import typer`", python("-c", "import typer")[0])
    one, floor = written(folder / "one", clips, 1), python("-c", "import numpy, typer; from pydantic import BaseModel")
    yield beside("`inspect`, 1 clip", ["inspect", one], "importing numpy, pydantic and typer", floor[0])

    kinecue.train(recordings[:1], settings={"effort": 0.1})  # Loads the kernels.
    for count in (5, 15, 150):
        path = written(folder / f"train-{count}", clips, count)
        theirs = seconds(partial(train_files, path, model), repeat=1)
        yield beside(f"`train`, {count} clips", ["train", path, "-o", model], "the library", theirs, repeat=1)

    for name, work, inputs, kind in (
        ("recognize", recognize_files, recordings, "recordings"),
        ("classify", classify_files, clips, "clips"),
    ):
        for count in (1, 30, 300):
            path = written(folder / f"{name}-{count}", inputs, count)
            frames = sum(len(recording.t) for recording in islice(cycle(inputs), count))
            what = f"`{name} --jsonl`, {count} {kind if count > 1 else kind[:-1]}, {frames:,} frames"
            yield beside(what, [name, model, path, "--jsonl"], "the library", seconds(partial(work, model, path), 2), 2)


if __name__ == "__main__":
    data = options(__doc__).parse_args().data
    given = kinecue.read_recordings(data) if data else [Person(seed).perform(GESTURES) for seed in range(30)]
    with tempfile.TemporaryDirectory() as scratch:
        report("Commands", rows(Path(scratch), given))
