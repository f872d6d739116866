"""Counting by swings, on a hand that goes out along one line."""

import numpy as np
import pytest

from kinecue.method import NO_CLASS
from kinecue.methods.multiscale.live import alignment, description, swing
from kinecue.methods.multiscale.live.sketch import AT_EASE, RATE, RIGHT_ARM, TRUNK

STROKE_M = 0.5
FLAT = AT_EASE * np.float32([1, 1, 0])  # Without depth, a bone keeps the length that it is given.


def sketches(reaches, degrees=0):
    """The right hand at these shares of the stroke, which points so far from the taught direction."""
    moved = np.repeat(FLAT[None], len(reaches), axis=0)
    angle = np.radians(np.broadcast_to(degrees, len(reaches)))
    moved[:, RIGHT_ARM + 1, :2] += STROKE_M * (np.multiply([np.cos(angle), np.sin(angle)], reaches)).T
    return moved.reshape(len(reaches), -1)


def through(*reaches):
    """Two thirds of a second from each to the next."""
    return np.interp(np.arange(10 * len(reaches)), 10 * np.arange(len(reaches)), reaches)


def learned(*takes):
    points = np.zeros((sum(map(len, takes)), alignment.POINT_SIZE), np.float32)
    points[:, : description.FEATURES] = np.concatenate([description.describe_all(sketches(take)) for take in takes])
    points[:, alignment.PASSED] = np.concatenate([np.arange(len(take)) + 1 for take in takes])
    guide = np.zeros(alignment.GUIDE_SIZE, np.float32)
    guide[: description.FEATURES], guide[alignment.NEEDED_BONES] = 1, 1 << TRUNK
    return np.r_[guide, swing.learn(points, guide)].astype(np.float32)


def count(reaches, degrees=0, share=0.0, hidden=0):
    guide = learned(through(0, 1, 0))
    state, described = np.zeros(swing.STATE_SIZE, np.float32), np.zeros(description.STATE_SIZE, np.float32)
    begun = 0
    for sketch in sketches(reaches, degrees):
        description.describe(described, sketch)
        swing.advance(state, described, guide, hidden)
        begun += swing.begins(state, described, 0, share, guide, hidden)
    return int(begun), swing.current(state)[0] != NO_CLASS


def test_the_stroke_is_as_long_as_the_usual_take():
    guide = learned(*(through(0, reach, reach, 0) for reach in (0.8, 1, 1.5)))
    assert guide[swing.LENGTH] == pytest.approx(STROKE_M, abs=0.01)


@pytest.mark.parametrize("reaches", [(0, 1, 0.3, 1, 0), (0, 1, -0.6, 0), (0, 0.15, 0)])
def test_takes_that_swing_twice_or_to_both_sides_or_hardly_at_all_are_not_counted_by_swings(reaches):
    assert learned(through(*reaches))[swing.LENGTH] == 0


@pytest.mark.parametrize(
    ("reaches", "swings"),
    [
        ((0, 1, 0, 1, 0, 1, 0), 3),
        ((0, 0.5, 0, 0.5, 0), 2),
        ((0, 1, 0.4, 1, 0), 2),  # It need not come all the way back,
        ((0, 1, 0.7, 1, 0), 1),  # but a dip is no return.
        ((0, 0.26, 0), 0),  # A small one begins no set,
        ((0, 1, 0, 0.26, 0), 2),  # and counts within one.
        ((0, 1, 0, 0.15, 0), 1),
        ((0, -1, 0), 0),
        ((0, 1, 0, -1, 0), 1),
        ((-0.3, 1, -0.3, 0.1, -0.3), 2),  # From a rest that is elsewhere.
    ],
)
def test_each_clear_swing_counts_once_and_ends(reaches, swings):
    assert count(through(*reaches)) == (swings, False)


def test_a_swing_stays_open_while_it_is_held_and_all_the_way_back():
    assert count(through(0, 1, 1, 1, 1)) == (1, True)
    assert count(through(0, 1, 0)[:20]) == (1, True)


def test_a_full_swing_counts_on_its_way_out_and_a_short_one_at_its_turn():
    assert count(np.linspace(0, 1, 20))[0] == 1
    assert count(np.linspace(0, 0.6, 20))[0] == 0
    assert count(through(0, 0.6, 0)[:14])[0] == 1


def test_a_swing_in_poor_form_counts_within_a_set_or_if_the_network_is_sure():
    one = through(0, 1, 0)
    assert count(one, degrees=50)[0] == 0
    assert count(one, degrees=50, share=0.9)[0] == 1
    for pause_s, degrees, swings in (1, 50, 2), (1, 68, 1), (13, 50, 1):
        pause = np.zeros(int(pause_s * RATE))
        assert count(np.r_[one, pause, one], np.r_[0 * one, pause, 0 * one + degrees])[0] == swings


def test_nothing_counts_while_a_needed_bone_is_unseen():
    assert count(through(0, 1, 0), hidden=1 << TRUNK)[0] == 0
