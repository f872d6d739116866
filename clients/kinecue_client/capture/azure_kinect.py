"""Azure Kinect, through pykinect-azure."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout

import numpy as np
import pykinect_azure as pykinect
from pykinect_azure.k4a._k4a import k4a_capture_release

from kinecue.arrays import Floats
from kinecue.layouts import as_layout
from kinecue_client.capture.sensor import PATIENCE_MS, Frame, Frames, SensorError

_INSTALL = "Install the Azure Kinect Sensor SDK 1.4 and the Body Tracking SDK 1.1."
_CONNECT = "Check its power supply and its USB 3 port, and close other programs that use it."
_POSITION_AND_CONFIDENCE = [0, 1, 2, 7]  # Between them is an orientation.
_HAND_PER_FOREARM = 0.3


def frames(index: int) -> Frames:
    with ExitStack() as cleanup:
        with _failures(_INSTALL):
            pykinect.initialize_libraries(track_body=True)
        with _failures(_CONNECT):
            device = pykinect.Device(index)
            cleanup.callback(device.close)
            device.start(_depth_only())
        with _failures(_INSTALL):
            tracker = pykinect.start_body_tracker()
            cleanup.callback(_destroy, tracker)
        while True:
            with _failures(_CONNECT):
                frame = _next_frame(device, tracker)
            yield frame


@contextmanager
def _failures(advice: str) -> Iterator[None]:
    """The binding reports a failure by printing it and ending the process."""
    with redirect_stdout(io.StringIO()) as printed:
        try:
            yield
        except (SystemExit, OSError) as error:
            cause = printed.getvalue().strip().rstrip("!.") or error
            raise SensorError(f"The Azure Kinect cannot be read ({cause}). {advice}") from None


def _depth_only() -> pykinect.Configuration:
    configuration = pykinect.Configuration()
    configuration.color_resolution = pykinect.K4A_COLOR_RESOLUTION_OFF
    configuration.depth_mode = pykinect.K4A_DEPTH_MODE_NFOV_UNBINNED
    return configuration


def _next_frame(device: pykinect.Device, tracker: pykinect.Tracker) -> Frame:
    # `Device.update` keeps its capture on the class, and after a lost device would release that a second time.
    capture = device.get_capture(PATIENCE_MS)
    try:
        tracker.enqueue_capture(capture)
    finally:
        k4a_capture_release(capture)
    try:
        result = tracker.pop_result()
    except SystemExit:
        if tracker.frame:  # The binding has released the last frame, and would release it again.
            tracker.frame._handle = None
        raise
    bodies = {str(body.handle().id): _joints(body.numpy()) for body in result.get_bodies()}
    return Frame(result.get_device_timestamp_usec() / 1e6, bodies)


def _joints(values: Floats) -> Floats:
    """Beyond about 2 m the tracker marks the hands as out of range. They are then put in line with the forearms."""
    layout = as_layout("azure_kinect")
    joints = layout.seen(values[:, _POSITION_AND_CONFIDENCE])
    for side in ("left", "right"):
        elbow, wrist, hand = (layout.joints.index(f"{side}_{joint}") for joint in ("elbow", "wrist", "hand"))
        if np.isnan(joints[hand, 0]):
            joints[hand] = joints[wrist] + _HAND_PER_FOREARM * (joints[wrist] - joints[elbow])
    return joints


def _destroy(tracker: pykinect.Tracker) -> None:
    if tracker.frame:
        tracker.frame.reset()
    tracker.destroy()
