"""A webcam or a video file, through OpenCV and the library's pose tracker."""

import threading
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import cv2

from kinecue.arrays import Array
from kinecue.downloads import DownloadError
from kinecue.layouts import Layout
from kinecue.vision import VisionError
from kinecue.vision.pictures import Video
from kinecue.vision.tracker import PoseTracker
from kinecue_client.capture.sensor import PATIENCE_MS, Frame, Frames, SensorError


def frames(source: int | Path, layout: Layout, pose_model: Path | None, people: int) -> Frames:
    try:
        with closing(PoseTracker(layout, people, pose_model)) as tracker:
            pictures = _newest_pictures(source) if isinstance(source, int) else Video(source, str(source))
            with closing(pictures):
                for t, picture in pictures:
                    yield Frame(t, *tracker.track(t, picture))
    except (VisionError, DownloadError) as error:
        raise SensorError(str(error)) from None


def _newest_pictures(device: int) -> Generator[tuple[float, Array], None, None]:
    """Seconds and BGR pixels. A camera has no clock that every driver passes on, so it gets the time of arrival.

    A thread keeps the driver's queue empty, so that a slow tracker skips pictures rather than lags. Shrinking that
    queue instead is reported to halve the rate of Linux webcams.
    """
    camera = cv2.VideoCapture(device)  # Here, since macOS asks for its permission only from the main thread.
    newest: deque[tuple[float, Array]] = deque(maxlen=1)
    news, ended = threading.Condition(), threading.Event()

    def read() -> None:
        try:
            while not ended.is_set() and camera.grab():
                t = time.perf_counter()
                decoded, picture = camera.retrieve()
                if decoded:
                    with news:
                        newest.append((t, picture))
                        news.notify()
        finally:
            camera.release()
            with news:
                ended.set()
                news.notify()

    reader = threading.Thread(target=read, name="kinecue-camera", daemon=True)
    reader.start()
    try:
        while True:
            with news:
                news.wait_for(lambda: newest or ended.is_set(), PATIENCE_MS / 1000)
                if not newest:
                    break
                taken = newest.pop()
            yield taken
    finally:
        ended.set()
        reader.join(1)
    raise SensorError(
        f"The webcam {device} gives no image. Plug it in, allow its use, close other programs that use it, "
        f"or try webcam:{0 if device else 1}."
    )
