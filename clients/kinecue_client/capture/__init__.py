"""Frames from sensors. Each adapter needs an optional extra, and is imported only when its sensor is asked for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from kinecue.downloads import POSE_MODEL
from kinecue.layouts import Layout, as_layout
from kinecue.vision import VIDEO_SUFFIXES
from kinecue_client.capture.sensor import Frame, Sensor, SensorError

__all__ = ["Frame", "Sensor", "SensorError", "find_sensor"]

_NAME = re.compile(r"kinect-v2|(?P<kind>azure-kinect|webcam)(?::(?P<device>[0-9]{1,3}))?")


def find_sensor(
    source: str, layout: str | Layout | None = None, pose_model: Path | None = None, people: int | None = None
) -> Sensor:
    """`kinect-v2`, `azure-kinect[:N]`, `webcam[:N]` or a video file's path.

    The other arguments are for MediaPipe, whose layout may also be `mediapipe_image`, and `+mirrored`. It looks for
    one person unless told otherwise, and its model is fetched unless one is given or lies in the current folder.
    """
    name = _NAME.fullmatch(source.lower().replace("_", "-"))
    if not name and not (Path(source).suffix.lower() in VIDEO_SUFFIXES and Path(source).is_file()):
        raise SensorError(
            f"{source} is no sensor or file. Give kinect-v2, azure-kinect, webcam, a video or a recording."
        )
    device = int(name["device"] or 0) if name else 0
    if name and not name["kind"]:
        with _extra("kinect-v2"):
            from kinecue_client.capture import kinect_v2
        return Sensor(_layout(layout, "kinect_v2"), kinect_v2.frames)
    if name and name["kind"] == "azure-kinect":
        with _extra("azure-kinect"):
            from kinecue_client.capture import azure_kinect
        return Sensor(_layout(layout, "azure_kinect"), partial(azure_kinect.frames, device))
    with _extra("webcam"):
        from kinecue_client.capture import webcam
    chosen = _layout(layout, "mediapipe", "mediapipe_image")
    if pose_model is None and Path(POSE_MODEL).is_file():
        pose_model = Path(POSE_MODEL)
    return Sensor(
        chosen,
        partial(webcam.frames, device if name else Path(source), chosen, pose_model, people or 1),
        live=bool(name),
    )


@contextmanager
def _extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        advice = f'In a clone of Kinecue, run: pip install ".[{extra}]"'
        raise SensorError(f"This source needs more software ({error}). {advice}") from None


def _layout(given: str | Layout | None, *own: str) -> Layout:
    """The sensor's own layout, or a variation of it, such as a mirrored one or one for a sensor on its side."""
    layout = as_layout(given or own[0])
    if not any(layout.tracker_names() == as_layout(name).joints for name in own):
        raise SensorError(f"This source gives the joints of {' or '.join(own)}, not {layout.name}. Leave --layout out.")
    return layout
