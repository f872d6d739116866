"""The SOURCE of `capture`, `record` and `play`: a sensor, a video, or a recording that stands in for them."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue_cli.remote import paced

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions
    from kinecue_client.capture import Frame, Sensor

Source = Annotated[
    str, typer.Argument(metavar="SOURCE", help="kinect-v2, azure-kinect[:N], webcam[:N], a video or a recording.")
]
PoseModel = Annotated[
    Path | None,
    typer.Option(metavar="FILE", envvar="KINECUE_POSE_MODEL", help="A .task file in place of MediaPipe's own."),
]
People = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=16, help="The most people that MediaPipe looks for. By default 1.")
]


def sensor_of(source: str, reading: "ReadOptions", pose_model: Path | None, people: int | None) -> "Sensor":
    from kinecue.formats import READABLE, read_recordings
    from kinecue.recording import frames
    from kinecue.vision import VIDEO_SUFFIXES
    from kinecue_client.capture import Frame, Sensor, find_sensor

    suffix = Path(source).suffix.lower()
    is_recording = any(Path(source).glob("*_keypoints.json")) if Path(source).is_dir() else suffix in READABLE
    if suffix in VIDEO_SUFFIXES or not is_recording:
        return find_sensor(source, reading.layout, pose_model, people)
    recorded = read_recordings(source, options=reading)
    return Sensor(recorded[0].layout, lambda: (Frame(t, bodies) for _, t, bodies in frames(recorded)), live=False)


def in_time(sensor: "Sensor", frames: Iterator["Frame"]) -> Iterator["Frame"]:
    """A file's frames at the pace at which they were captured, and a live sensor's as they come."""
    if sensor.live:
        return frames
    return (frame for _, frame in paced((frame.t, frame) for frame in frames))
