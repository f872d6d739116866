"""What every source of frames looks like, and how one that is lost comes back."""

import logging
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, Self

from kinecue.arrays import Floats
from kinecue.errors import KinecueError
from kinecue.layouts import Layout
from kinecue.messages import Place

PATIENCE_MS = 5000
"""A sensor that gives no frame for this long is lost. A Kinect v2 takes up to 3 s to start."""
REOPEN_AFTER_S = 1.0

_log = logging.getLogger(__name__)


class SensorError(KinecueError):
    """A sensor or its software is missing, or has stopped."""


class _Pair(NamedTuple):
    t: float
    """The capture time in seconds, on the sensor's clock."""
    bodies: dict[str, Floats]
    """Joints × 3 by id, in the sensor's layout, with NaN where unseen. Empty if nobody is in view."""


class Frame(_Pair):
    """Unpacks as `t, bodies`, which every sensor has."""

    places: dict[str, Place] | None = None
    """By id, where the hips are in a camera's picture."""

    def __new__(cls, t: float, bodies: dict[str, Floats], places: dict[str, Place] | None = None) -> Self:
        frame = super().__new__(cls, t, bodies)
        frame.places = places
        return frame


Frames = Generator[Frame, None, None]


@dataclass(frozen=True)
class Sensor:
    layout: Layout
    open: Callable[[], Frames]
    """Gives frames until it is closed, a file ends, or it raises SensorError."""
    live: bool = True
    """False for a file, whose frames come as fast as they are asked for."""

    def frames(self) -> Frames:
        """Raises SensorError if there is no first frame. After that, a lost sensor is reopened until it is back."""
        started = lost = False
        while True:
            try:
                with closing(self.open()) as frames:
                    for frame in frames:
                        if lost:
                            _log.warning("The sensor is back.")
                        started, lost = True, False
                        yield frame
                return
            except SensorError as error:
                if not (started and self.live):
                    raise
                if not lost:
                    _log.warning("%s Trying again until it is back.", error)
                lost = True
            time.sleep(REOPEN_AFTER_S)
