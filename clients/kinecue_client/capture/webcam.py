"""A webcam or a video file, through OpenCV and MediaPipe's pose landmarker."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

from kinecue.arrays import Array, Floats
from kinecue.layouts import Layout
from kinecue_client.capture.identities import Identities
from kinecue_client.capture.sensor import Frame, Frames, SensorError

_MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/pose_landmarker/pose_landmarker_full/float16/1/"
    "pose_landmarker_full.task"
)
_TRUNK = [11, 12, 23, 24]


def frames(source: int | Path, layout: Layout, pose_model: Path, people: int) -> Frames:
    identities, stamp = Identities(), -1
    with closing(_landmarker(pose_model, people)) as landmarker, closing(_images(source)) as images:
        for t, image in images:
            stamp = max(round(t * 1000), stamp + 1)  # MediaPipe refuses a millisecond that it has had.
            picture = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
            result = landmarker.detect_for_video(picture, stamp)
            in_image = _values(result.pose_landmarks)
            values = _values(result.pose_world_landmarks) if layout.depth else _reshaped(in_image, image, layout)
            ids = identities.assign(t, in_image[:, _TRUNK, :2].mean(axis=1))
            yield Frame(t, dict(zip(ids, layout.seen(values), strict=True)))


def _landmarker(pose_model: Path, people: int) -> vision.PoseLandmarker:
    advice = f"Download {_MODEL_URL} to this folder, or give its path with --pose-model."
    if not pose_model.is_file():
        raise SensorError(f"MediaPipe's model {pose_model} is missing. {advice}")
    model = BaseOptions(model_asset_buffer=pose_model.read_bytes())
    try:
        return vision.PoseLandmarker.create_from_options(
            vision.PoseLandmarkerOptions(model, vision.RunningMode.VIDEO, num_poses=people)
        )
    except (ValueError, RuntimeError, FileNotFoundError) as error:  # The last is for a part that the model lacks.
        raise SensorError(f"MediaPipe cannot use {pose_model} ({error}). {advice}") from None
    except OSError as error:
        raise SensorError(f"MediaPipe cannot start ({error}). On Linux, install libegl1 and libgles2.") from None


def _images(source: int | Path) -> Generator[tuple[float, Array], None, None]:
    """Seconds and BGR pixels. A camera has no clock that every driver passes on, so it gets the time of arrival."""
    live = isinstance(source, int)
    video, count = cv2.VideoCapture(source if isinstance(source, int) else str(source.resolve())), 0
    try:
        video.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # Where tracking is slower than the camera, skip images rather than lag.
        while video.grab():
            t = time.perf_counter() if live else video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            decoded, image = video.retrieve()
            if decoded:
                count += 1
                yield t, image
    finally:
        video.release()
    if live:
        raise SensorError(f"The webcam {source} gives no image. Plug it in, allow its use, or try webcam:1.")
    if not count:
        raise SensorError(f"{source} holds no video that OpenCV can decode. Convert it to MP4.")


def _values(poses: list[list[mp.tasks.components.containers.Landmark]]) -> Floats:
    """People × 33 × x, y, z and visibility."""
    values = [[(mark.x, mark.y, mark.z, mark.visibility) for mark in pose] for pose in poses]
    return np.array(values, np.float64).reshape(-1, 33, 4)


def _reshaped(values: Floats, image: Array, layout: Layout) -> Floats:
    """Shares of this image as shares of one with the layout's shape, so that no camera stretches the body."""
    height, width, _ = image.shape
    reshaped: Floats = values * (width / height * abs(layout.scale[1] / layout.scale[0]), 1, 1, 1)
    return reshaped
