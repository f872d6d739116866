"""All of the binding's own code, over a stand-in for the SDK's native libraries."""

import ctypes
from itertools import islice
from unittest.mock import Mock

import numpy as np
import pytest

from kinecue_client.capture import SensorError, find_sensor

JOINTS = np.arange(96.0).reshape(32, 3) * 10
SUCCEEDED, FAILED = 0, 1


@pytest.fixture
def sdk(binding, monkeypatch):
    """Plays `sdk.script`: for each capture its microseconds and body ids, or None for a failure."""
    pykinect = binding("pykinect_azure")
    sdk, now = Mock(), []

    def create(handle):
        handle.contents = handle._type_()
        return SUCCEEDED

    def get_capture(device, capture, timeout):
        now[:] = sdk.script.pop(0) or ()
        return create(capture) if now else FAILED

    def get_skeleton(frame, index, skeleton):
        for number, joint in enumerate(skeleton.joints):
            joint.position.v[:], joint.confidence_level = JOINTS[number] + index, min(number, 2)
        return SUCCEEDED

    for name in ("device_get_calibration", "device_start_cameras", "device_start_imu"):
        getattr(sdk, f"k4a_{name}").return_value = SUCCEEDED
    sdk.k4abt_tracker_enqueue_capture.return_value = SUCCEEDED
    sdk.k4a_device_open.side_effect = lambda index, handle: create(handle)
    sdk.k4a_device_get_capture.side_effect = get_capture
    sdk.k4abt_tracker_create.side_effect = lambda calibration, configuration, handle: create(handle)
    sdk.k4abt_tracker_pop_result.side_effect = lambda tracker, handle, timeout: create(handle)
    sdk.k4abt_frame_get_device_timestamp_usec.side_effect = lambda frame: now[0]
    sdk.k4abt_frame_get_num_bodies.side_effect = lambda frame: len(now[1])
    sdk.k4abt_frame_get_body_id.side_effect = lambda frame, index: now[1][index]
    sdk.k4abt_frame_get_body_skeleton.side_effect = get_skeleton
    sdk.load = Mock(return_value=sdk)
    monkeypatch.setattr(ctypes, "CDLL", sdk.load)
    monkeypatch.setattr(ctypes.cdll, "LoadLibrary", sdk.load)
    for finder in ("get_k4a_module_path", "get_k4abt_module_path"):
        monkeypatch.setattr(pykinect.pykinect, finder, lambda: "k4a")
    return sdk


def test_frames_carry_capture_time_ids_and_unseen_joints(sdk):
    sdk.script = [(2_500_000, [4, 7]), (2_600_000, [])]
    busy, empty = islice(find_sensor("azure-kinect:1").frames(), 2)
    assert (busy.t, list(busy.bodies), empty) == (2.5, ["4", "7"], (2.6, {}))
    assert np.isnan(busy.bodies["7"][0]).all()
    np.testing.assert_array_equal(busy.bodies["7"][1:], JOINTS[1:] + 1)
    assert sdk.k4a_device_open.call_args.args[0] == 1


def test_a_lost_sensor_is_reopened_and_each_handle_is_released_once(sdk):
    sdk.script = [(5_000_000, [1]), None, None, (200_000, [1])]
    frames = find_sensor("azure-kinect").frames()
    assert [next(frames).t, next(frames).t] == [5, 0.2]
    frames.close()
    assert (
        sdk.k4a_device_open.call_count == sdk.k4a_device_close.call_count == sdk.k4abt_tracker_destroy.call_count == 3
    )
    assert sdk.k4a_capture_release.call_count == sdk.k4abt_frame_release.call_count == 2


def test_a_missing_sdk_gets_a_sentence(sdk, capsys):
    sdk.load.side_effect = OSError("libk4a.so: no such file")
    with pytest.raises(SensorError, match=r"libk4a\.so.*Install the Azure Kinect Sensor SDK"):
        next(find_sensor("azure-kinect").frames())
    assert not capsys.readouterr().out


def test_a_missing_device_gets_a_sentence(sdk):
    sdk.k4a_device_open.side_effect = lambda index, handle: FAILED
    with pytest.raises(SensorError, match="USB 3"):
        next(find_sensor("azure-kinect").frames())


def test_a_failed_result_releases_no_frame_twice(sdk):
    sdk.script = [(1_000_000, [1]), (2_000_000, [1]), (3_000_000, [1])]
    succeed, outcomes = sdk.k4abt_tracker_pop_result.side_effect, [True, False, True]
    sdk.k4abt_tracker_pop_result.side_effect = lambda *arguments: succeed(*arguments) if outcomes.pop(0) else FAILED
    frames = find_sensor("azure-kinect").frames()
    assert [next(frames).t, next(frames).t] == [1, 3]
    frames.close()
    assert sdk.k4abt_frame_release.call_count == 2


def test_hands_that_are_out_of_range_are_put_in_line_with_the_forearms(sdk):
    sdk.script, measure = [(1_000_000, [1])], sdk.k4abt_frame_get_body_skeleton.side_effect

    def far_away(frame, index, skeleton):
        measure(frame, index, skeleton)
        for joint in 8, 9, 10, 15, 16, 17:
            skeleton.joints[joint].confidence_level = 0
        return SUCCEEDED

    sdk.k4abt_frame_get_body_skeleton.side_effect = far_away
    joints = next(find_sensor("azure-kinect").frames()).bodies["1"]
    np.testing.assert_allclose(joints[[8, 15]], 1.3 * JOINTS[[7, 14]] - 0.3 * JOINTS[[6, 13]])
