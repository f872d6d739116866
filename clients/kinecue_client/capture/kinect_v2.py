"""Kinect v2, through kinect-next."""

import numpy as np
from kinect_next import Body, JointType, KinectError, KinectSensor, KinectTimeoutError, StreamType

from kinecue.arrays import Floats
from kinecue.layouts import as_layout
from kinecue_client.capture.sensor import PATIENCE_MS, Frame, Frames, SensorError


def frames() -> Frames:
    try:
        with KinectSensor(StreamType.BODY) as kinect:
            while True:
                tick = kinect.wait_for_frames(PATIENCE_MS)
                # A tick that lacks its body frame has no slots for bodies, and the time 0. It is not an empty room.
                if tick.bodies:
                    bodies = {str(body.tracking_id): _joints(body) for body in tick.tracked_bodies}
                    yield Frame(tick.relative_time_ns / 1e9, bodies)
    except KinectTimeoutError:  # The runtime opens without a device.
        raise SensorError("The Kinect v2 sends nothing. Check its power supply and its USB 3 port.") from None
    except KinectError as error:
        raise SensorError(
            f"The Kinect v2 cannot be read ({str(error).rstrip('.')}). "
            "Install the Kinect for Windows SDK 2.0, and plug the sensor in."
        ) from None


def _joints(body: Body) -> Floats:
    joints = (body.joints[joint] for joint in JointType)
    values = [(joint.position.x, joint.position.y, joint.position.z, joint.tracking_state) for joint in joints]
    return as_layout("kinect_v2").seen(np.array(values))
