import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from kinecue.errors import FrameError
from kinecue.layouts import MAX_JOINTS
from kinecue.protocol import MAX_BODIES_PER_FRAME, Frame
from kinecue_service.sessions.capture_clock import CaptureClock
from kinecue_service.wire.frames import parse_frame

GOOD = '{"type":"frame","seq":3,"t":1.5,"held":0.5,"bodies":[{"id":"7","joints":[[1,-2.5,3e2],null]}]}'
PIECES = [
    "NaN",
    "1e999",
    "1000001",
    "-1",
    "1.0",
    "true",
    "null",
    '"1"',
    '""',
    "[]",
    "{}",
    "9" * 30,
    "[" * 2000,
    "\ud800",
]


def test_a_frame_becomes_arrays_with_nan_for_unseen_joints():
    frame = parse_frame(GOOD.encode())
    assert (frame.seq, frame.t, frame.held) == (3, 1.5, 0.5)
    np.testing.assert_array_equal(frame.bodies["7"], [[1, -2.5, 300], [math.nan] * 3])


@pytest.mark.parametrize("old", ["3", "1.5", "0.5", '"7"', "-2.5", "null", "[1,-2.5,3e2]"])
@pytest.mark.parametrize("new", PIECES, ids=range(len(PIECES)))
def test_the_fast_reader_takes_just_what_the_schema_does(old, new):
    text = GOOD.replace(old, new, 1).encode(errors="surrogatepass")
    try:
        frame = Frame.model_validate_json(text)
    except ValidationError:
        with pytest.raises(FrameError):
            parse_frame(text)
    else:
        parsed = parse_frame(text)
        assert (parsed.seq, parsed.t) == (frame.seq, frame.t)


@settings(max_examples=300)
@given(
    st.integers(0, len(GOOD)), st.integers(0, 8), st.binary(max_size=4) | st.sampled_from(PIECES[:-1]).map(str.encode)
)
def test_a_damaged_frame_is_refused_or_holds_only_usable_numbers(start, length, piece):
    try:
        frame = parse_frame(GOOD[:start].encode() + piece + GOOD[start + length :].encode())
    except FrameError:
        return
    assert math.isfinite(frame.t)
    assert not any((abs(joints) > 1e6).any() for joints in frame.bodies.values())


def test_an_error_names_the_field():
    with pytest.raises(FrameError, match=r"^bodies\.0\.joints\.0\.1: "):
        parse_frame(GOOD.replace("-2.5", "NaN").encode())
    with pytest.raises(FrameError, match=r"bodies\[0\]\.joints\[0\]\[1\]"):
        parse_frame(GOOD.replace("-2.5", "1e7").ljust(100_000).encode())
    with pytest.raises(FrameError, match="twice"):
        parse_frame(json.dumps(json.loads(GOOD) | {"bodies": [{"id": "a", "joints": []}] * 2}).encode())


def test_the_largest_frame_is_read_and_one_more_array_is_refused_unread():
    bodies = [
        {"id": str(body), "joints": [[1, 2, 3]] * MAX_JOINTS, "place": [0, 1]} for body in range(MAX_BODIES_PER_FRAME)
    ]
    largest = json.loads(GOOD) | {"bodies": bodies}
    assert len(parse_frame(json.dumps(largest).encode()).bodies) == MAX_BODIES_PER_FRAME
    with pytest.raises(FrameError, match="at most 64 bodies"):
        parse_frame(json.dumps(largest | {"more": []}).encode())


def errors(t, captured, arrived, stamped=False):
    """How far the clock's estimate is from each frame's true time of capture."""
    clock, found = CaptureClock(), []
    for dt, now in zip(np.diff(t, prepend=0).tolist(), (1.8e9 + arrived).tolist(), strict=True):
        clock.advance(dt, now, queued=False, stamped=stamped)
        found.append(clock.captured - 1.8e9)
    return abs(found - captured)


@pytest.mark.parametrize("drift", [-200e-6, 200e-6])
def test_age_stays_true_through_two_days_of_drift(drift):
    captured = np.arange(0, 2 * 86400, 2.0)
    delays = np.random.default_rng(0).exponential(0.02, len(captured))
    assert errors(5e6 + captured * (1 + drift), captured, captured + delays).max() < 0.1


@pytest.mark.parametrize("jump", [-1000, 1000, 1e12])
def test_age_is_true_straight_after_t_jumps(jump):
    captured = np.arange(0, 20, 1 / 30)
    assert errors(captured + jump * (captured > 10), captured, captured + 0.005).max() < 0.1


def test_frames_that_were_held_up_keep_their_time_of_capture():
    captured = np.arange(0, 120, 1 / 30)
    rush = 60 + (captured - 10) / 3
    assert errors(captured, captured, np.where(captured > 10, np.maximum(rush, captured), captured)).max() < 0.1


def test_a_capture_clock_that_paused_does_not_make_everything_stale_for_good():
    t = np.arange(0, 30, 1 / 30)
    captured = t + 60 * (t > 10)
    assert errors(t, captured, captured)[t > 16].max() < 0.1


@pytest.mark.parametrize("rate", [4, 15, 25, 60])
def test_the_pace_of_t_does_not_matter_where_the_client_says_when_each_frame_left(rate):
    captured = np.arange(600) / rate + np.random.default_rng(0).uniform(0, 0.01, 600)
    assert errors(np.arange(600) / 30, captured, captured, stamped=True)[200:].max() < 0.05


def test_a_program_that_stalled_before_it_sent_its_frames_still_gives_their_age():
    captured = np.arange(0, 30, 1 / 30)
    given = np.where(captured > 10, np.maximum(15 + (captured - 10) / 20, captured), captured)
    assert errors(captured, captured, given, stamped=True).max() < 0.1
