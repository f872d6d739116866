"""The SOURCE of `capture` and `record`: a sensor, a video, or a recording that stands in for them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions
    from kinecue_client.capture import Sensor

Source = Annotated[
    str, typer.Argument(metavar="SOURCE", help="kinect-v2, azure-kinect[:N], webcam[:N], a video or a recording.")
]
PoseModel = Annotated[
    Path | None,
    typer.Option(metavar="FILE", envvar="KINECUE_POSE_MODEL", help="MediaPipe's .task file, for a webcam or a video."),
]
People = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=16, help="The most people that MediaPipe looks for. 1 is fastest.")
]


def sensor_of(source: str, reading: "ReadOptions", pose_model: Path | None, people: int | None) -> "Sensor":
    from kinecue.formats import READABLE, read_recordings
    from kinecue.recording import frames
    from kinecue_client.capture import Frame, Sensor, find_sensor

    if Path(source).suffix.lower() not in READABLE or Path(source).is_dir():
        return find_sensor(source, reading.layout, pose_model, people)
    recorded = read_recordings(source, options=reading)
    return Sensor(recorded[0].layout, lambda: (Frame(t, bodies) for _, t, bodies in frames(recorded)), live=False)
