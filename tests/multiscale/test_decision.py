"""How the network's probabilities and the fit to the takes decide a trigger together."""

import numpy as np
import pytest
from scipy.special import logit

from kinecue.methods.multiscale.live import decision
from kinecue.methods.multiscale.live.network import AGES

EARLY, LATE = 0.1, 0.9
ALLOWED = 0.1
NEVER = 30


def ticks_to_fire(cost, progress, rival=1e-4, rest=1e-4, other=1e-4):
    """For the first of two classes, which has all the probability that is left."""
    rules = np.zeros((2, decision.RULES_SIZE), np.float32)
    rules[:, : decision.ALLOWED_COST + 1] = 0.6, 0.4, 0.05, ALLOWED
    state = np.zeros(decision.state_size(2), np.float32)
    outputs = np.r_[np.log([1 - rival - rest - other, rival, rest, other]), np.zeros(AGES), logit(progress)]
    for tick in range(1, NEVER):
        logits = outputs.astype(np.float32)
        decision.nominate(state, logits, rules, 1.0)
        if decision.decide(state, logits, rules, cost):
            return tick
    return NEVER


def test_a_worse_fit_fires_later_and_then_never():
    ticks = [ticks_to_fire(ALLOWED * share, EARLY, other=0.25) for share in (0.2, 0.7, 1.1, 1.8)]
    assert ticks[0] == 1 < ticks[1] < ticks[2] < ticks[3] == NEVER


def test_a_poor_fit_needs_a_surer_network_and_no_sureness_excuses_a_bad_one():
    assert ticks_to_fire(2 * ALLOWED, EARLY, other=0.25) == NEVER
    assert ticks_to_fire(2 * ALLOWED, EARLY, other=0.01) < NEVER
    assert ticks_to_fire(3 * ALLOWED, LATE) == NEVER


def test_no_fit_makes_up_for_a_network_that_sees_something_else():
    assert ticks_to_fire(0.0, EARLY, other=0.5) < NEVER
    assert ticks_to_fire(0.0, EARLY, other=0.82) == NEVER


@pytest.mark.parametrize("doubt", ["rest", "rival"])
def test_rest_and_other_classes_hold_a_trigger_back_more_than_other_movement(doubt):
    assert ticks_to_fire(0.8 * ALLOWED, EARLY, other=0.3) < NEVER
    assert ticks_to_fire(0.8 * ALLOWED, EARLY, **{doubt: 0.3}) == NEVER


def test_a_class_with_a_close_rival_waits_until_late_in_the_action():
    assert ticks_to_fire(0.8 * ALLOWED, EARLY, rival=0.45) == NEVER
    assert ticks_to_fire(0.8 * ALLOWED, LATE, rival=0.45) < NEVER
