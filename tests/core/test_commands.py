import json
import shutil
from dataclasses import replace

import pytest
from tests.support import transitions

from kinecue import Model, read_recordings
from kinecue.formats import write_recordings
from kinecue.synthetic import Person


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    (folder / "taught").mkdir()
    write_recordings(folder / "taught" / "all.npz", [Person(1).perform(["wave", "kick"] * 3 + ["bow"])])
    write_recordings(folder / "waves.npz", [Person(1).perform(["wave"] * 3)])
    write_recordings(folder / "unlabelled.npz", [replace(Person(2).perform(["kick", "wave"]), spans=None)])
    (folder / "broken.kinecue").write_bytes(b"PK not a model")
    return folder


def test_train_ends_with_a_forecast_and_warns_of_what_it_could_not_try(run, folder, tmp_path):
    done = run("train", folder / "taught", "-o", tmp_path / "model", "--set", "effort=0.5")
    assert done.returncode == 0, done.stderr
    assert ["kick", "3", "1", "of", "1", "not", "tried"] in [line.split() for line in done.stdout.splitlines()]
    assert "bow has one example" in done.stdout
    assert Model.load(tmp_path / "model").classes == ("bow", "kick", "wave")


def test_recognize_prints_a_label_per_frame_and_the_librarys_transitions(run, folder, model_path):
    path = folder / "unlabelled.npz"
    (recording,) = read_recordings(path)
    lines = [json.loads(line) for line in run("recognize", model_path(), path, "--jsonl").stdout.splitlines()]
    assert [line["seq"] for line in lines if line["type"] == "label"] == list(range(len(recording.t)))
    assert {line["session"] for line in lines} == {"unlabelled"}
    expected = [json.loads(each.to_json()) for each in transitions(Model.load(model_path()), recording)]
    assert [line for line in lines if line["type"] == "transition"] == expected
    assert "kick starts" in run("recognize", model_path(), path).stdout


def test_adjust_changes_a_model_in_place_or_in_a_copy(run, model_path, tmp_path):
    path, copy = shutil.copy(model_path(), tmp_path / "model"), tmp_path / "copy"
    run("adjust", path, "--set", "sensitivity=eager", "-o", copy)
    run("adjust", path, "--set", "sensitivity.wave=strict")
    assert [Model.load(copy).settings.sensitivity_of(label) for label in ("wave", "kick")] == ["eager", "eager"]
    assert [Model.load(path).settings.sensitivity_of(label) for label in ("wave", "kick")] == ["strict", "balanced"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train unlabelled.npz", "no labels"),
        ("train nowhere", "nowhere"),
        ("train taught --method magic", "magic"),
        ("train taught --set speed=2", "no setting 'speed'"),
        ("train taught --set sensitivity", "KEY=VALUE"),
        ("train taught --set mirror=jump", "jump"),
        ("train waves.npz --method weighted-covariance", "at least 2 classes"),
        ("adjust broken.kinecue --set sensitivity=strict", "not a Kinecue model"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_earlier_model_whole(run, folder, tmp_path, arguments, cause):
    earlier = tmp_path / "model"
    earlier.write_bytes(b"earlier")
    done = run(*arguments.split(), "-o", earlier, cwd=folder)
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert (done.returncode, earlier.read_bytes()) == (1, b"earlier")
