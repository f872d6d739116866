"""The binding's own classes, with a script in the place of the calls that need Windows."""

import sys
from itertools import islice

import numpy as np
import pytest

from kinecue.layouts import as_layout
from kinecue_client.capture import SensorError, find_sensor

JOINTS = np.arange(75.0).reshape(25, 3) / 10


@pytest.fixture
def kinect(binding):
    return binding("kinect_next")


def tick(kinect, seconds, *ids):
    states = [kinect.TrackingState(min(joint, 2)) for joint in range(25)]
    joints = kinect.JointCollection(
        {
            joint: kinect.Joint(joint, kinect.Vector3(*JOINTS[joint]), states[joint], kinect.Quaternion(0, 0, 0, 1))
            for joint in kinect.JointType
        }
    )
    hand = kinect.Hand(kinect.HandState.UNKNOWN, kinect.TrackingConfidence.LOW)
    rest = (False, joints, hand, hand, kinect.Point2D(0, 0), kinect.TrackingState.TRACKED, kinect.FrameEdges(0))
    slots = [kinect.Body(body, bool(body), *rest) for body in (*ids, *[0] * 6)[:6]]
    return kinect.FrameSet(bodies=slots, relative_time_ns=int(seconds * 1e9))


def play(kinect, monkeypatch, *script):
    steps, calls = iter(script), []

    def wait_for_frames(self, timeout_ms):
        if isinstance(step := next(steps), Exception):
            raise step
        return step

    monkeypatch.setattr(kinect.KinectSensor, "open", lambda self: None)
    monkeypatch.setattr(kinect.KinectSensor, "__exit__", lambda self, *error: calls.append("close"))
    monkeypatch.setattr(kinect.KinectSensor, "wait_for_frames", wait_for_frames)
    return calls


def test_the_layout_has_the_order_of_the_binding(kinect):
    ours = [set(joint.split("_")) for joint in as_layout("kinect_v2").joints]
    assert ours == [set(joint.name.lower().split("_")) for joint in kinect.JointType]


def test_frames_carry_capture_time_ids_and_unseen_joints(kinect, monkeypatch):
    play(kinect, monkeypatch, tick(kinect, 5, 72057594037931101, 0, 9), kinect.FrameSet(), tick(kinect, 5.5))
    busy, empty = islice(find_sensor("kinect-v2").frames(), 2)
    assert (busy.t, list(busy.bodies), empty) == (5, ["72057594037931101", "9"], (5.5, {}))
    assert np.isnan(busy.bodies["9"][0]).all()
    np.testing.assert_array_equal(busy.bodies["9"][1:], JOINTS[1:])


def test_a_lost_sensor_is_closed_and_reopened_until_it_is_back(kinect, monkeypatch, caplog):
    failures = kinect.KinectTimeoutError(), kinect.COMOperationError("Unplugged")
    calls = play(kinect, monkeypatch, tick(kinect, 5), *failures, tick(kinect, 1))
    frames = find_sensor("kinect-v2").frames()
    assert [next(frames).t, next(frames).t] == [5, 1]
    assert calls == ["close"] * 2
    assert [message[-8:] for message in caplog.messages] == ["is back."] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="the SDK may be installed")
def test_a_missing_sdk_gets_a_sentence(kinect):
    with pytest.raises(SensorError, match="Install the Kinect for Windows SDK"):
        next(find_sensor("kinect-v2").frames())
