"""Pictures in, bodies out: MediaPipe's pose landmarker, with ids, places and smoothing."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import mediapipe as mp
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

from kinecue.arrays import Array, Floats
from kinecue.downloads import POSE_MODEL, tracker_file
from kinecue.layouts import Layout
from kinecue.messages import Place
from kinecue.vision import VisionError
from kinecue.vision.hush import hushed
from kinecue.vision.identities import Identities, Look
from kinecue.vision.smoothing import Smoother

_SHOULDERS, _HIPS = [11, 12], [23, 24]
_TRUNK = _SHOULDERS + _HIPS
_TRUNK_M = 0.5
_SHORTEST_TRUNK = 0.08  # Of the picture's height. Anyone smaller is hardly ever found.
_SMOOTHED_WITHIN_S = 0.5  # After a longer absence, the old landmarks say nothing of the new.
_DOUBLE_WITHIN = 0.15  # Trunk lengths. Two sightings whose trunks are this close are one person, found twice.
# Nine points on the chest and belly, as weights of the trunk's four corners.
_CLOTHES = np.array([np.outer((1 - y, y), (1 - x, x)).ravel() for y in (0.25, 0.5, 0.75) for x in (0.3, 0.5, 0.7)])


class Sighting(NamedTuple):
    bodies: dict[str, Floats]
    """Joints × 3 by id, in the tracker's layout, with NaN where unseen."""
    places: dict[str, Place]


class PoseTracker:
    """Follows up to `people`, in the layout `mediapipe` or `mediapipe_image`. The model is fetched if none is given."""

    def __init__(self, layout: Layout, people: int = 1, pose_model: Path | None = None) -> None:
        self._layout, self._people = layout, people
        self._landmarker = _landmarker(pose_model or tracker_file(POSE_MODEL), people)
        self._identities = Identities()
        self._smoothers: dict[str, Smoother] = {}
        self._stamp = -1
        self._warm = False

    def track(self, t: float, picture: Array) -> Sighting:
        """The people in the next picture, which is BGR as OpenCV gives it."""
        result = self._detect(t, picture)
        height, width, _ = picture.shape
        in_picture = _values(result.pose_landmarks)
        in_heights = in_picture * (width / height, 1, 1, 1)
        found = _distinct(in_heights)
        looks = [_look(in_heights[index], picture) for index in found]
        if self._layout.depth:
            values = _values(result.pose_world_landmarks)
        else:  # As shares of a picture with the layout's shape, so that no camera stretches the body.
            values = in_heights * (abs(self._layout.scale[1] / self._layout.scale[0]), 1, 1, 1)

        sighting = Sighting({}, {})
        for body, index, look in zip(self._identities.assign(t, looks), found, looks, strict=True):
            metres = 1.0 if self._layout.depth else _TRUNK_M / look.trunk
            steady = self._smoothed(body, t, values[index], metres) if self._people > 1 else values[index]
            x, y = in_picture[index, _HIPS, :2].mean(axis=0).clip(-1, 2).tolist()
            sighting.bodies[body] = self._layout.seen(steady)
            sighting.places[body] = round(x, 3), round(y, 3)
        return sighting

    def close(self) -> None:
        with hushed():
            self._landmarker.close()

    def _detect(self, t: float, picture: Array) -> vision.PoseLandmarkerResult:
        self._stamp = max(round(t * 1000), self._stamp + 1)  # MediaPipe refuses a millisecond that it has had.
        image = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        if self._warm:
            return self._landmarker.detect_for_video(image, self._stamp)
        self._warm = True
        with hushed():
            return self._landmarker.detect_for_video(image, self._stamp)

    def _smoothed(self, body: str, t: float, values: Floats, metres: float) -> Floats:
        self._smoothers = {name: kept for name, kept in self._smoothers.items() if t - kept.t <= _SMOOTHED_WITHIN_S}
        if body in self._smoothers and t > self._smoothers[body].t:
            self._smoothers[body].update(t, values, metres)
        else:
            self._smoothers[body] = Smoother(t, values)
        return self._smoothers[body].values


def _landmarker(pose_model: Path, people: int) -> vision.PoseLandmarker:
    advice = "Leave --pose-model out, and MediaPipe's own is fetched."
    if not pose_model.is_file():
        raise VisionError(f"The pose model {pose_model} is missing. {advice}")
    model = BaseOptions(model_asset_buffer=pose_model.read_bytes())
    try:
        with hushed():
            return vision.PoseLandmarker.create_from_options(
                vision.PoseLandmarkerOptions(model, vision.RunningMode.VIDEO, num_poses=people)
            )
    except (ValueError, RuntimeError, FileNotFoundError) as error:  # The last is for a part that the model lacks.
        raise VisionError(f"MediaPipe cannot use {pose_model} ({error}). Delete it. {advice}") from None
    except OSError as error:
        raise VisionError(f"MediaPipe cannot start ({error}). On Linux, install libegl1 and libgles2.") from None


def _values(poses: list[list[mp.tasks.components.containers.Landmark]]) -> Floats:
    """People × 33 × x, y, z and visibility."""
    values = [[(mark.x, mark.y, mark.z, mark.visibility) for mark in pose] for pose in poses]
    return np.array(values, np.float64).reshape(-1, 33, 4)


def _trunk_length(marks: Floats) -> float:
    """Or the shoulders' width, which is the longer one for someone who bows towards the camera."""
    length = math.dist(marks[_SHOULDERS, :2].mean(axis=0), marks[_HIPS, :2].mean(axis=0))
    return max(length, math.dist(*marks[_SHOULDERS, :2]), _SHORTEST_TRUNK)


def _distinct(people: Floats) -> list[int]:
    """The indices of the sightings that are usable, and no double of an earlier one."""
    kept: list[int] = []
    for index, marks in enumerate(people):
        apart = (np.linalg.norm((marks - people[other])[_TRUNK, :2], axis=1).mean() for other in kept)
        if np.isfinite(marks).all() and all(distance > _DOUBLE_WITHIN * _trunk_length(marks) for distance in apart):
            kept.append(index)
    return kept


def _look(marks: Floats, picture: Array) -> Look:
    height, width, _ = picture.shape
    corners = marks[_TRUNK, :2]
    x, y = (_CLOTHES @ corners * height).clip(0, (width - 1, height - 1)).astype(int).T
    return Look(corners.mean(axis=0), _trunk_length(marks), np.median(picture[y, x, ::-1], axis=0) / 255)
