import json
import subprocess
import sys

import pytest
from benchmarks.conventions import converted
from tests.servers import Server
from tests.support import transitions
from typer.testing import CliRunner

import kinecue
from kinecue.errors import KinecueError
from kinecue.formats import write_recordings
from kinecue.synthetic import Person
from kinecue_cli.commands import capture
from kinecue_cli.main import app
from kinecue_client.capture import Frame, Sensor

WAVE = Person(11).perform(["wave"], rest=0.7)


@pytest.fixture(scope="module")
def server(model_path):
    with Server() as server:
        server.upload("moves", model_path())
        yield server


def interrupted(server, monkeypatch, recording):
    """Captures a live sensor, until Ctrl-C after the recording's last frame."""

    def frames():
        yield from (Frame(t, {"4": joints}) for t, joints in zip(recording.t, recording.joints, strict=True))
        raise KeyboardInterrupt

    monkeypatch.setattr(capture, "sensor_of", lambda *options: Sensor(recording.layout, frames))
    return CliRunner().invoke(app, ["capture", "webcam", "--model", "moves", "--server", server.url, "--jsonl"])


def test_capture_waits_for_the_server_and_gives_what_the_library_gives(server, model_path, tmp_path):
    recording = converted(WAVE, "azure_kinect")
    write_recordings(tmp_path / "wave.npz", [recording])
    server.stop()
    arguments = ["capture", tmp_path / "wave.npz", "--model=moves", "--session=hall", "--server", server.url, "--jsonl"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "kinecue_cli", *arguments], text=True, **pipes) as process:
        assert str(server.port) in process.stderr.readline()
        server.start()
        printed = [json.loads(line) for line in process.stdout]
    expected = transitions(kinecue.Model.load(model_path()), recording)
    assert [(one["session"], one["seq"], one["to"]) for one in printed] == [
        ("hall", one.seq, one.to) for one in expected
    ]
    assert (process.returncode, printed[0]["to"]) == (0, "wave")


def test_ctrl_c_ends_the_open_action(server, monkeypatch):
    result = interrupted(server, monkeypatch, WAVE.cut(0, 65))
    printed = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(one["body"], one["to"], one["reason"]) for one in printed] == [
        ("4", "wave", None),
        ("4", None, "stream_ended"),
    ]


def test_a_pairing_that_cannot_work_is_refused_with_the_reason(server, tmp_path):
    write_recordings(tmp_path / "flat.npz", [converted(WAVE, "coco17")])
    result = CliRunner().invoke(app, ["capture", str(tmp_path / "flat.npz"), "--model=moves", "--server", server.url])
    assert isinstance(result.exception, KinecueError)
    assert "needs depth, which the layout coco17 lacks" in str(result.exception)
