"""A real video through OpenCV and MediaPipe's own classes, with a script in the place of the pose model."""

import queue
import threading
from itertools import islice
from unittest.mock import Mock, create_autospec

import numpy as np
import pytest

from kinecue.layouts import as_layout
from kinecue_client.capture import SensorError, find_sensor

WORLD = np.arange(99.0).reshape(33, 3) / 100


@pytest.fixture
def mediapipe(binding):
    return binding("mediapipe").tasks


@pytest.fixture
def video(binding, tmp_path, monkeypatch):
    """Three red frames of 128 × 64, at 20 a second."""
    cv2 = binding("cv2")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pose_landmarker_full.task").write_bytes(b"weights")
    writer = cv2.VideoWriter("red.avi", cv2.VideoWriter.fourcc(*"MJPG"), 20, (128, 64))
    for _ in range(3):
        writer.write(np.full((64, 128, 3), (0, 0, 255), np.uint8))
    writer.release()
    return "red.avi"


def play(mediapipe, monkeypatch, *script):
    """Each step lists where in the image's width its people stand."""
    marks, vision = mediapipe.components.containers, mediapipe.vision
    landmarker = create_autospec(vision.PoseLandmarker, instance=True)
    landmarker.detect_for_video.side_effect = [
        vision.PoseLandmarkerResult(
            [[marks.NormalizedLandmark(place, 0.5, 0, 1)] * 33 for place in places],
            [[marks.Landmark(*point, visibility=min(n, 1)) for n, point in enumerate(WORLD + x)] for x in places],
        )
        for places in script
    ]

    def create(options):
        landmarker.options = options
        return landmarker

    monkeypatch.setattr(vision.PoseLandmarker, "create_from_options", create)
    return landmarker


def test_the_layout_has_the_order_of_the_binding(mediapipe):
    ours = [set(joint.split("_")) for joint in as_layout("mediapipe").joints]
    assert ours == [set(joint.name.lower().split("_")) for joint in mediapipe.vision.PoseLandmark]


def test_a_video_gives_its_own_times_steady_ids_and_unseen_joints(mediapipe, video, monkeypatch):
    landmarker = play(mediapipe, monkeypatch, [0.2, 0.8], [], [0.75, 0.25])
    frames = list(find_sensor(video).frames())
    assert [(frame.t, list(frame.bodies)) for frame in frames] == [(0, ["1", "2"]), (0.05, []), (0.1, ["2", "1"])]
    assert frames[2].places == {"2": (0.75, 0.5), "1": (0.25, 0.5)}
    assert np.isnan(frames[2].bodies["1"][0]).all()
    np.testing.assert_array_equal(frames[2].bodies["1"][1:], WORLD[1:] + 0.25)
    images, stamps = zip(*(call.args for call in landmarker.detect_for_video.call_args_list), strict=True)
    assert stamps == (0, 50, 100)
    assert images[0].numpy_view()[0, 0].argmax() == 0
    landmarker.close.assert_called_once()


def test_image_landmarks_keep_their_proportions_on_a_wide_image(mediapipe, video, monkeypatch):
    play(mediapipe, monkeypatch, [0.5])
    sensor = find_sensor(video, "mediapipe_image")
    x, y, _ = next(sensor.frames()).bodies["1"][0] * sensor.layout.scale
    assert x / y == pytest.approx(128 / 64)


def test_a_webcam_that_stops_is_reopened(mediapipe, video, binding, monkeypatch):
    cv2 = binding("cv2")
    real = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: real(video))
    landmarker = play(mediapipe, monkeypatch, *[[0.5]] * 5)
    times = [frame.t for frame in islice(find_sensor("webcam").frames(), 5)]
    assert times == sorted(set(times))
    assert landmarker.close.call_count >= 2


def test_a_slow_tracker_gets_the_newest_picture_and_the_camera_is_released(mediapipe, video, binding, monkeypatch):
    arrivals, taken = queue.Queue(), threading.Semaphore(0)

    def grab():
        taken.release()
        camera.retrieve.return_value = True, np.full((4, 4, 3), shade := arrivals.get(), np.uint8)
        return bool(shade)

    camera = Mock(grab=grab)
    monkeypatch.setattr(binding("cv2"), "VideoCapture", lambda index: camera)
    landmarker = play(mediapipe, monkeypatch, [0.5], [0.5])
    frames = find_sensor("webcam").frames()
    arrivals.put(1)
    next(frames)
    for shade in 2, 3, 4, 0:
        arrivals.put(shade)
    for _ in range(5):
        taken.acquire()
    next(frames)
    frames.close()
    assert [call.args[0].numpy_view().max() for call in landmarker.detect_for_video.call_args_list] == [1, 4]
    camera.release.assert_called_once()
    camera.set.assert_not_called()


def test_one_person_is_the_default_and_someone_found_twice_is_one(mediapipe, video, monkeypatch):
    landmarker = play(mediapipe, monkeypatch, [0.5, 0.502])
    assert list(next(find_sensor(video).frames()).bodies) == ["1"]
    assert landmarker.options.num_poses == 1


def test_a_missing_pose_model_or_a_broken_video_gets_a_sentence(mediapipe, video, monkeypatch, tmp_path):
    play(mediapipe, monkeypatch)
    with pytest.raises(SensorError, match=r"none\.task is missing.*--pose-model"):
        next(find_sensor(video, pose_model=tmp_path / "none.task").frames())
    (tmp_path / video).write_text("not a video")
    with pytest.raises(SensorError, match="holds no video"):
        next(find_sensor(video).frames())
