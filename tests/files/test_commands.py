import json
import os
from dataclasses import replace

import numpy as np
import pytest
from benchmarks.conventions import converted
from tests.support import CLASSES
from tests.trackers import real_video, tracker_folder

from kinecue.downloads import FOLDER_VARIABLE
from kinecue.formats import read_recordings, write_recordings
from kinecue.layouts import builtin_layouts
from kinecue.summary import summarize
from kinecue.synthetic import Person

TAKE = Person(0).perform(["wave", "bow"], rest=0.3)


def test_convert_keeps_folders_and_goes_on_after_a_broken_file(run, tmp_path):
    (tmp_path / "in/wave").mkdir(parents=True)
    (tmp_path / "in/wave/a.csv").write_text("nothing here")
    np.savetxt(tmp_path / "in/wave/b.csv", TAKE.joints.reshape(-1, 60), delimiter=",")
    result = run("convert", "in", "-o", "out", "--format", "jsonl", "--layout", "kinect_v1", "--fps", 30, cwd=tmp_path)
    assert result.returncode == 1
    assert "a.csv" in result.stderr
    (copy,) = read_recordings(tmp_path / "out")
    assert (copy.name, copy.spans[0].label) == ("wave/b", "wave")
    np.testing.assert_allclose(copy.joints, TAKE.joints, atol=1e-6)


def test_convert_overwrites_only_when_forced(run, tmp_path):
    write_recordings(tmp_path / "take.npz", [TAKE])
    (tmp_path / "take.csv").write_text("precious")
    assert "--force" in run("convert", "take.npz", "-o", "take.csv", cwd=tmp_path).stderr
    assert (tmp_path / "take.csv").read_text() == "precious"
    assert run("convert", "take.npz", "-o", "take.csv", "--force", cwd=tmp_path).returncode == 0
    assert read_recordings(tmp_path / "take.csv")[0].spans == TAKE.spans


def test_convert_gives_each_body_an_archive(run, tmp_path):
    people = [replace(converted(TAKE, "kinect_v2"), body=body) for body in "12"]
    write_recordings(tmp_path / "S001C002P003R002A013.skeleton", people)
    assert run("convert", ".", "-o", "out", "--label", "tear", cwd=tmp_path).returncode == 0
    copies = read_recordings(tmp_path / "out")
    assert [(copy.name[-6:], copy.subject, copy.spans[0].label) for copy in copies] == [
        ("A013-1", "3", "tear"),
        ("A013-2", "3", "tear"),
    ]


def test_inspect_describes_and_draws_a_recording(run, tmp_path):
    odd = replace(TAKE, spans=(TAKE.spans[0]._replace(label="$\\oops$\x1b[2J"),))
    write_recordings(tmp_path / "take.npz", [odd])
    result = run("inspect", "take.npz", "--draw", "take.svg", cwd=tmp_path)
    assert "rate: 30.0" in result.stdout
    assert "\x1b" not in result.stdout
    assert "right wrist" in (tmp_path / "take.svg").read_text()


def test_a_name_that_the_terminal_cannot_show_is_escaped(run, tmp_path):
    write_recordings(tmp_path / "take.npz", [replace(TAKE, subject="Łucja")])
    result = run("inspect", "take.npz", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "subject: \\u0141ucja" in result.stdout


def test_inspect_lists_a_models_classes_and_the_layouts_that_serve_it(run, model_path):
    facts = json.loads(run("inspect", model_path(), "--jsonl").stdout)
    assert facts["classes"] == CLASSES
    assert facts["layouts"] == [name for name, layout in builtin_layouts().items() if layout.depth]


def test_a_summary_doubts_a_body_that_is_upside_down():
    assert summarize(TAKE)["doubts"] == []
    (doubt,) = summarize(replace(TAKE, joints=TAKE.joints * (1, -1, 1)))["doubts"]
    assert "upside down" in doubt


def test_a_summary_accepts_a_view_of_head_and_shoulders_and_doubts_one_without_them():
    joints = TAKE.joints.copy()
    joints[:, [0, 1, 5, 6, 7, *range(9, 20)]] = float("nan")
    assert summarize(replace(TAKE, joints=joints))["doubts"] == []
    joints[:, 4] = float("nan")
    (doubt,) = summarize(replace(TAKE, joints=joints))["doubts"]
    assert "unseen" in doubt


def test_inspect_knows_the_built_in_model_and_calls_no_other_file_a_damaged_one(run, tmp_path):
    (tmp_path / "take.c3d").write_bytes(b"\x02\x50")
    result = run("inspect", "starter", "take.c3d", cwd=tmp_path)
    assert "starter: a model" in result.stdout
    assert "take.c3d is in no format that can be read" in result.stderr


def test_a_column_is_named_once_for_a_folder_and_the_option_reaches_the_reader(run, tmp_path):
    for name in ("a.csv", "b.csv"):
        write_recordings(tmp_path / name, [TAKE])
        (tmp_path / name).write_text((tmp_path / name).read_text().replace("label", "move", 1))
    assert run("inspect", ".", cwd=tmp_path).stderr.count("'move'") == 1
    result = run("inspect", "a.csv", "--column", "label=move", "--jsonl", cwd=tmp_path)
    assert (json.loads(result.stdout)["actions"], result.stderr) == ({"bow": 1, "wave": 1}, "")


@pytest.mark.slow
def test_convert_tracks_a_folder_of_videos_and_keeps_their_labels(run, tmp_path):
    cv2 = pytest.importorskip("cv2")
    (tmp_path / "in/jump").mkdir(parents=True)
    demo = cv2.VideoCapture(str(real_video()))
    clip = cv2.VideoWriter(str(tmp_path / "in/jump/a.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (480, 540))
    for _ in range(15):
        clip.write(demo.read()[1][:540, 400:880].copy())
    demo.release()
    clip.release()
    (tmp_path / "in/jump/a.labels.csv").write_text("start,end,label\n0.1,0.4,jack\n")
    result = run("convert", "in", "-o", "out", cwd=tmp_path, env=os.environ | {FOLDER_VARIABLE: str(tracker_folder())})
    assert "Tracking" in result.stderr
    (take,) = read_recordings(tmp_path / "out")
    assert (take.name, take.layout.name, take.spans) == ("jump/a", "mediapipe", ((3, 12, "jack"),))
