"""A video file as recordings, tracked by MediaPipe. It needs the extra `webcam`."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from kinecue.arrays import Floats
from kinecue.errors import KinecueError, RecordingError
from kinecue.formats.source import Source
from kinecue.layouts import Layout, as_layout
from kinecue.recording import Recording
from kinecue.vision import INSTALL, VIDEO_SUFFIXES

__all__ = ["MAX_FRAMES", "VIDEO_SUFFIXES", "read_video"]

MAX_FRAMES = 36_000
"""Twenty minutes at 30 frames a second, which take about as long to track."""
MAX_PIXELS = 4096 * 4096

_NOTE_EVERY = 300
_LEAST_SIGHTINGS = 3  # Of several people, one who is seen in fewer frames was a mistake of the tracker's.

_log = logging.getLogger(__name__)


def read_video(
    source: Source, people: int = 1, progress: Callable[[str, float], None] | None = None
) -> list[Recording]:
    """A recording for each person, of whom up to `people` are followed at once. Without `progress`, it logs its own."""
    layout = _layout(source)
    try:
        t, sightings = _track(source, layout, people, progress)
    except ImportError as error:
        raise source.error(f"is a video, which needs more software ({error}). {INSTALL}") from None
    except KinecueError as error:
        raise RecordingError(str(error)) from None
    if people > 1:
        sightings = {body: seen for body, seen in sightings.items() if len(seen) >= _LEAST_SIGHTINGS}
    if not sightings:
        raise source.error("shows nobody whom MediaPipe can find. Film from nearer, with the head and trunk in view.")

    shape = (len(t), len(layout.joints), 3)
    source.check_size(len(sightings) * int(np.prod(shape)) * 8, f"has {len(sightings)} bodies, whose frames take")
    recordings = []
    for body, seen in sightings.items():
        joints = np.full(shape, np.nan)
        joints[list(seen)] = list(seen.values())
        recordings.append(Recording(joints, np.array(t), layout, name=source.name, body=body))
    return recordings


def _layout(source: Source) -> Layout:
    """The one of the options, unless that is meant for other files."""
    own = as_layout("mediapipe")
    given = as_layout(source.options.layout or own)
    return given if given.tracker_names() == own.joints else own


def _track(
    source: Source, layout: Layout, people: int, progress: Callable[[str, float], None] | None
) -> tuple[list[float], dict[str, dict[int, Floats]]]:
    """The times of the frames, and each body's joints by frame."""
    from kinecue.vision.pictures import Video
    from kinecue.vision.tracker import PoseTracker

    too_long = source.error(f"has more than the limit of {MAX_FRAMES:,} frames. Cut it into shorter videos.")
    times: list[float] = []
    sightings: dict[str, dict[int, Floats]] = {}
    with ExitStack() as stack:
        video = stack.enter_context(closing(Video(stack.enter_context(_on_disk(source)), str(source.path))))
        if video.frames > MAX_FRAMES:
            raise too_long
        if video.pixels > MAX_PIXELS:
            raise source.error(f"has pictures of more than the limit of {MAX_PIXELS:,} pixels. Scale it down.")
        tracker = stack.enter_context(closing(PoseTracker(layout, people)))
        for frame, (t, picture) in enumerate(video):
            if frame == MAX_FRAMES:
                raise too_long
            done = min(frame / video.frames, 1.0) if video.frames else 0.0
            if progress:
                progress(f"Tracking {source.path.name}", done)
            elif frame % _NOTE_EVERY == 0:
                _log.warning("Tracking %r: %.0f %% done.", source.path.name, done * 100)
            times.append(t)
            for body, joints in tracker.track(t, picture).bodies.items():
                # Someone who is filmed alone is still the same person after leaving the picture.
                sightings.setdefault(body if people > 1 else "0", {})[frame] = joints
    return times, sightings


@contextmanager
def _on_disk(source: Source) -> Iterator[Path]:
    if source.on_disk:
        yield source.path
        return
    with tempfile.TemporaryDirectory(prefix="kinecue-") as folder:
        path = Path(folder) / "video"
        path.write_bytes(source.data)
        yield path
