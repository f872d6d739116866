import sys
from dataclasses import replace
from itertools import cycle

import pytest
from tests.support import triggers
from typer.testing import CliRunner

import kinecue
from kinecue.formats import write_recordings
from kinecue.synthetic import Person
from kinecue_cli.commands import record
from kinecue_cli.main import app
from kinecue_client.capture import Frame, Sensor, SensorError, find_sensor


def test_prompted_takes_of_a_recording_teach_a_model(run, tmp_path):
    write_recordings(tmp_path / "session.jsonl", [Person(0).perform(["wave"] * 3 + ["kick"] * 3, rest=1.5)])
    result = run("record", "session.jsonl", "--subject", "ana", input="wave\n../kick\n\n", cwd=tmp_path)
    assert "3...\n2...\n1...\nGo!" in result.stdout
    takes = kinecue.read_recordings(tmp_path / "takes")
    assert [(take.name, take.subject) for take in takes] == [
        (f"{folder}/00{number}", "ana") for folder in ("kick", "wave") for number in (1, 2, 3)
    ]
    assert triggers(kinecue.train(takes), Person(0).perform(["kick", "wave"])) == ["../kick", "wave"]


def test_ctrl_c_loses_no_finished_take_and_a_second_run_overwrites_none(tmp_path, monkeypatch):
    performance = Person(0).perform(["wave"], rest=1.5)

    def frames():
        for seq, joints in zip(range(len(performance.t) * 3 // 2), cycle(performance.joints)):
            yield Frame(seq / 30, {"1": joints})
        raise KeyboardInterrupt

    monkeypatch.setattr(record, "sensor_of", lambda *options: Sensor(performance.layout, frames))
    for _ in range(2):
        result = CliRunner().invoke(app, ["record", "webcam", "--label=wave", "--countdown=1", "-o", str(tmp_path)])
        assert "Saved 1 take." in result.stdout
    assert [take.name for take in kinecue.read_recordings(tmp_path)] == ["wave/001", "wave/002"]


def test_a_source_without_movement_saves_nothing_and_says_so(run, tmp_path):
    write_recordings(tmp_path / "still.npz", [Person(0).perform([], rest=3)])
    result = run("record", "still.npz", "--label", "wave", "--seconds", 2, cwd=tmp_path)
    assert "shows no movement" in result.stdout
    assert (result.returncode, list(tmp_path.glob("takes/*"))) == (1, [])


@pytest.mark.parametrize(
    ("source", "package"), [("kinect-v2", "kinect_next"), ("azure-kinect", "pykinect_azure"), ("webcam", "cv2")]
)
def test_a_missing_extra_is_named(monkeypatch, source, package):
    adapter = source.replace("-", "_")
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"kinecue_client.capture.{adapter}", raising=False)
    monkeypatch.delattr(f"kinecue_client.capture.{adapter}", raising=False)
    with pytest.raises(SensorError, match=rf'pip install "\.\[{source}\]"'):
        find_sensor(source)


def test_repetitions_without_a_pause_are_recorded_as_takes_and_the_cuts_are_shown(run, tmp_path):
    write_recordings(tmp_path / "set.npz", [Person(0).perform(["squat"] * 8, rest=0)])
    result = run("record", "set.npz", "--label", "squat", "--countdown", 0, cwd=tmp_path)
    assert result.stdout.count("Go!") == result.stdout.count("Cut at") == 1
    assert [take.t[-1] for take in kinecue.read_recordings(tmp_path / "takes")] == pytest.approx([1.9] * 3, abs=0.5)


def test_training_cuts_a_file_of_repetitions_unless_it_is_labelled_or_told_not_to(run, tmp_path):
    for label, count, labelled in ("squat", 4, False), ("double", 2, False), ("set", 4, True):
        (tmp_path / "takes" / label).mkdir(parents=True)
        recording = Person(0).perform(["squat"] * count, rest=0.2)
        spans = (kinecue.Span(0, len(recording.t), label),) if labelled else None
        write_recordings(tmp_path / "takes" / label / "a.npz", [replace(recording, spans=spans)])
    for options, squats in ([], 4), (["--no-split"], 1):
        result = run("train", "takes", "-o", "model", "--set", "effort=0.01", *options, cwd=tmp_path)
        assert kinecue.Model.load(tmp_path / "model").manifest.examples == {"double": 1, "set": 1, "squat": squats}
        assert ("squat/a: 4 takes, at " in result.stdout) == (squats == 4)
