"""Real video through MediaPipe's real networks. It shows a man who does two jumping jacks, and then stands."""

import json
import os
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from tests.servers import Server
from tests.trackers import real_video, tracker_folder

import kinecue
from kinecue.downloads import FOLDER_VARIABLE
from kinecue.errors import RecordingError
from kinecue.formats import ReadOptions, video
from kinecue.formats.source import Source
from kinecue.layouts import as_layout

cv2 = pytest.importorskip("cv2")
tracker = pytest.importorskip("kinecue.vision.tracker")
Video = pytest.importorskip("kinecue.vision.pictures").Video

WRISTS = [15, 16]


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tracker_folder()))


@pytest.fixture(scope="module")
def pictures():
    with closing(Video(real_video(), "demo")) as demo:
        return [picture[:540, 400:880].copy() for _, picture in islice(demo, 96)]


def filmed(path, pictures):
    with_size = pictures[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, with_size)
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path


def uploaded(data, **options):
    return Source(data, Path("jack.mp4"), "jack", ReadOptions(**options))


@pytest.mark.slow
def test_one_jack_teaches_and_capture_finds_the_other_in_a_changed_copy(pictures, tmp_path, run):
    first, takes = pictures[:42], []
    for copy in first, [cv2.flip(picture, 1) for picture in first], [cv2.pyrDown(picture) for picture in first]:
        (take,) = video.read_video(Source.of_file(filmed(tmp_path / "first.mp4", copy), "first", ReadOptions()))
        takes.append(replace(take, spans=(kinecue.Span(5, 41, "jack"),)))
    kinecue.train(takes).save(tmp_path / "jacks.kinecue")
    standing = pictures[76:] + pictures[:76:-1]
    smaller_and_darker = [cv2.resize(picture, (400, 450)) // 4 * 3 for picture in standing + pictures[42:]]
    second = filmed(tmp_path / "second.mp4", smaller_and_darker)
    with Server() as server:
        server.upload("jacks", tmp_path / "jacks.kinecue")
        result = run("capture", second, "--model=jacks", "--server", server.url, "--jsonl")
    start, end = (json.loads(line) for line in result.stdout.splitlines())
    assert (start["to"], end["from"], end["to"]) == ("jack", "jack", None)
    assert len(standing) / 30 < start["t"] < len(standing) / 30 + 1.2
    assert start["place"] == pytest.approx((0.45, 0.47), abs=0.1)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_video_reads_from_bytes_with_progress_and_no_noise(pictures, tmp_path, capfd):
    data, told = filmed(tmp_path / "jack.mp4", pictures[:24:3]).read_bytes(), []
    (jack,) = video.read_video(uploaded(data, layout="kinect_v2"), progress=lambda stage, done: told.append(done))
    assert (jack.layout.name, jack.name) == ("mediapipe", "jack")
    assert jack.t == pytest.approx(np.arange(8) / 30, abs=1e-3)
    assert told == [frame / 8 for frame in range(8)]
    heights = -jack.joints[:, WRISTS, 1].mean(axis=1)
    assert heights[-1] > heights[0] + 0.5
    assert capfd.readouterr().err == ""


def test_of_two_people_each_has_a_place_and_wrists_twice_as_steady_as_mediapipe_leaves_them(pictures, monkeypatch):
    rng, pair = np.random.default_rng(0), np.hstack([pictures[0][:400, 100:380], pictures[84][:400, 100:380]])
    noisy = [(pair + rng.normal(0, 4, pair.shape)).clip(0, 255).astype(np.uint8) for _ in range(20)]

    def jitter():
        with closing(tracker.PoseTracker(as_layout("mediapipe"), people=2)) as two:
            sightings = [two.track(frame / 30, picture) for frame, picture in enumerate(noisy)][6:]
        assert {tuple(sorted(sighting.bodies)) for sighting in sightings} == {("1", "2")}
        assert sorted(x for x, _ in sightings[-1].places.values()) == pytest.approx([0.25, 0.75], abs=0.1)
        wrists = np.array([[sighting.bodies[body][WRISTS] for body in "12"] for sighting in sightings])
        return np.nanmean(np.linalg.norm(np.diff(wrists, axis=0), axis=-1))

    ours = jitter()
    monkeypatch.setattr(tracker, "_SMOOTHED_WITHIN_S", 0)
    assert ours < jitter() / 2


@pytest.mark.slow
def test_a_walker_and_her_mirror_image_keep_their_ids_as_they_cross():
    with closing(Video(real_video(), "demo")) as demo:
        lawn = [picture[500:990, 330:1430].copy() for _, picture in demo]
    empty, orders = np.median(lawn[::16], axis=0).astype(np.uint8), []
    with closing(tracker.PoseTracker(as_layout("mediapipe"), people=2)) as two:
        for frame in range(88, 140, 2):
            twin = lawn[frame + 7]
            outline = cv2.blur(cv2.absdiff(twin, empty).max(axis=2), (5, 5)) > 28
            places = two.track(frame / 30, np.where(outline[:, ::-1, None], twin[:, ::-1], lawn[frame])).places
            orders.append(sorted(places, key=places.get))
    assert 1 in map(len, orders)
    pairs = [order for order in orders if len(order) == 2]
    assert pairs[-1] == pairs[0][::-1]


def test_what_is_no_video_of_people_gets_a_sentence(pictures, tmp_path, monkeypatch, capfd):
    jack = filmed(tmp_path / "jack.mp4", pictures[:3]).read_bytes()
    wall = filmed(tmp_path / "wall.mp4", [np.zeros((64, 64, 3), np.uint8)] * 2).read_bytes()
    playlist = f"ffconcat version 1.0\nfile '{tmp_path / 'jack.mp4'}'\n".encode()
    for data, problem in (b"", "no video"), (jack[:2000], "no video"), (playlist, "no video"), (wall, "shows nobody"):
        with pytest.raises(RecordingError, match=rf"^jack\.mp4 .*{problem}"):
            video.read_video(uploaded(data), progress=lambda *_: None)
    monkeypatch.setattr(video, "MAX_FRAMES", 2)
    with pytest.raises(RecordingError, match="limit of 2 frames"):
        video.read_video(uploaded(jack))
    assert capfd.readouterr().err == ""


def test_only_the_notes_of_mediapipe_are_hushed(capfd):
    with tracker.hushed():
        os.write(
            2, b"INFO: [cpu_registry.cc:75] Registered.\nW0000 00:00 A note.\nINFO:     Started.\nERROR: Broken.\n"
        )
    assert capfd.readouterr().err == "INFO:     Started.\nERROR: Broken.\n"
