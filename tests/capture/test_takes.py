from dataclasses import replace

import numpy as np
import pytest
from benchmarks.conventions import converted

from kinecue.errors import RecordingError
from kinecue.recording import Span
from kinecue.synthetic import Person
from kinecue.takes import Take, trim_rest


def kept(take, example):
    """The first and the last time of the example, in its take."""
    start = take.t[np.nansum(np.abs(take.joints - example.joints[0]), axis=(1, 2)).argmin()]
    return start, start + example.t[-1]


@pytest.mark.parametrize("gesture", ["wave", "kick", "bow"])
@pytest.mark.parametrize("layout", ["azure_kinect", "mediapipe", "coco17"])
def test_the_rest_around_a_movement_is_trimmed(gesture, layout):
    take = converted(Person(1).perform([gesture], rest=2), layout)
    example = trim_rest(take, gesture)
    assert kept(take, example) == pytest.approx(take.t[list(take.spans[0][:2])], abs=0.3)
    assert example.spans == (Span(0, len(example.t), gesture),)


def test_a_final_held_pose_is_kept():
    whole = Person(1).perform(["arms_out"], rest=2, hold=5)
    take = whole.cut(0, 6 * 30)
    spread = np.ptp(trim_rest(take, "arms_out").joints[..., 0], axis=1)
    assert 30 <= (spread > 0.95 * spread.max()).sum() <= 50
    assert spread[-1] > 0.95 * spread.max()


def test_glitches_gaps_and_fidgeting_are_not_part_of_the_movement():
    take = Person(1).perform(["wave"], rest=3)
    take.joints[10, 6] += 0.5
    take.joints[20:25] = np.nan
    take.joints[-40:, 4:8, 0] += np.linspace(0, 0.1, 10).take(range(40), mode="clip")[:, None]
    assert trim_rest(take, "wave").t[-1] == pytest.approx(take.t[-1] - 6, abs=0.6)


@pytest.mark.parametrize("frames", [1, 5, 90])
def test_a_take_without_movement_serves_only_as_none(frames):
    take = Person(1).perform([], rest=3).cut(0, frames)
    with pytest.raises(RecordingError, match="no movement"):
        trim_rest(take, "wave")
    assert (len(trim_rest(take, "none").t), trim_rest(take, "none").spans) == (frames, ())


@pytest.mark.parametrize("layout", ["kinect_v2", "coco17"])
def test_a_take_follows_the_nearest_body_through_changes_of_id(layout):
    near = Person(1).perform(["wave"])
    far = converted(replace(near, joints=near.joints + np.array([1, 0, 1.5])), layout)
    near = converted(near, layout)
    take = Take(near.layout)
    for seq, t in enumerate(near.t):
        take.add(t, {"far": far.joints[seq]} | ({f"near{seq // 25}": near.joints[seq]} if seq > 2 else {}))
    np.testing.assert_array_equal(take.recording().joints[3:], near.joints[3:])


def test_a_take_is_over_soon_after_the_movement_but_not_in_a_pause_of_it():
    performance = Person(1).perform(["arms_out"], rest=2, hold=1)
    take = Take(performance.layout)
    for t, joints in zip(performance.t[::2], performance.joints[::2], strict=True):
        take.add(t, {"1": joints})
        if take.is_over():
            break
    assert 0.3 < take.seconds - performance.t[performance.spans[0].end] < 1
