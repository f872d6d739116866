"""What training shows the network beyond the takes, and for how long."""

import numpy as np
import pytest
from tests.support import triggers

import kinecue
from kinecue.methods.multiscale.training.trainer import Plan
from kinecue.synthetic.body_ways import squat_half_way
from kinecue.synthetic.performer import Performer
from kinecue.synthetic.poses import REST, crouched

PLAYERS = range(10, 40)


def sitting_down(rng):
    leaning = crouched(rng.uniform(40, 60), rng.uniform(5, 15), 10, rng.uniform(25, 45))
    seated = crouched(rng.uniform(70, 90), rng.uniform(0, 15), 10, 0)
    return [(0.7, leaning), (0.6, seated), (2.0, seated), (0.7, leaning), (0.6, REST)]


def done(way, seed, times=1):
    rng = np.random.default_rng(seed)
    return Performer(seed).act([("taught", way(rng)) for _ in range(times)], "taught")


def players_who_fire(model, way):
    return sum(bool(triggers(model, done(way, seed))) for seed in PLAYERS) / len(PLAYERS)


def test_sitting_down_fires_a_half_squat_far_less_often_than_a_squat_does():
    """The two differ in little but the shins. Without made-up sitting in training, over 90 % of the sitters fire."""
    model = kinecue.train([done(squat_half_way, 1, times=3)])
    assert players_who_fire(model, squat_half_way) >= 0.8
    assert players_who_fire(model, sitting_down) <= 0.6


def test_sitting_down_can_still_be_taught():
    assert players_who_fire(kinecue.train([done(sitting_down, 1, times=3)]), sitting_down) >= 0.8


@pytest.mark.parametrize("effort", [0.5, 1, 2])
def test_more_examples_never_get_less_training_and_its_length_is_bounded(effort):
    plans = [Plan.of(examples, effort) for examples in (1, 12, 50, 150, 400, 6000, 10**6)]
    assert plans == sorted(plans)
    assert plans[0].steps < plans[-1].steps == plans[-2].steps
