"""How the network's probabilities and the fit to the takes decide a trigger together."""

from collections import namedtuple

import numpy as np
import pytest
from scipy.special import logit

from kinecue.method import NO_CLASS
from kinecue.methods.multiscale.live import decision
from kinecue.methods.multiscale.live.network import AGE_EDGES_S, AGES
from kinecue.methods.multiscale.live.sketch import RATE

EARLY, LATE = 0.1, 0.9
ALLOWED = 0.1
NEVER = 30
Told = namedtuple("Told", "label confidence progress action fired")


class Decider:
    """A decision between two classes, of which one gets all the probability that is left."""

    def __init__(self, cooldown_s=0.0):
        self.rules = np.zeros((2, decision.RULES_SIZE), np.float32)
        self.rules[:] = 0.6, 0.4, 0.05, ALLOWED, 1.0, cooldown_s
        self.state = np.zeros(decision.state_size(2), np.float32)

    def tick(self, label=0, cost=0.05, progress=EARLY, age_s=0.5, speed=1.0, rival=1e-4, rest=1e-4, other=1e-4):
        shares = [1 - rival - rest - other, rival][:: -1 if label else 1]
        ages = 20.0 * (np.arange(AGES) == AGE_EDGES_S.searchsorted(age_s))
        logits = np.r_[np.log([*shares, rest, other]), ages, logit(progress)].astype(np.float32)
        _, within = decision.nominate(self.state, logits, self.rules, speed)
        fired = decision.decide(self.state, logits, self.rules, cost if within else decision.NOT_NOW)
        return Told(*decision.estimate(self.state, fired))

    def perform(self, seconds, **how):
        """From the start of an action. Returns how often it fired."""
        return sum(self.tick(age_s=0.3 + tick / RATE, **how).fired for tick in range(round(seconds * RATE)))


def ticks_to_fire(cost, progress, **doubts):
    decider = Decider()
    return next((tick for tick in range(1, NEVER) if decider.tick(0, cost, progress, **doubts).fired), NEVER)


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


def test_an_action_that_grows_older_fires_once_and_one_that_is_young_again_fires_anew():
    decider = Decider()
    assert decider.perform(5) == 1
    assert decider.perform(2) == 1


def test_a_held_pose_never_begins_anew_however_young_the_network_takes_it_to_be():
    decider = Decider()
    assert decider.perform(2) == 1
    assert not any(decider.tick(age_s=0.3, speed=0.05).fired for _ in range(300))
    assert decider.perform(1) == 1


@pytest.mark.parametrize(("between", "fires"), [("rest", True), ("other", False)])
def test_after_rest_a_class_fires_again_at_any_age(between, fires):
    decider = Decider()
    decider.perform(1)
    decider.tick(**{between: 0.9})
    assert decider.tick(age_s=2).fired == fires


@pytest.mark.parametrize(("seconds", "fires"), [(1, False), (8, True)])
def test_a_performance_is_forgotten_only_some_seconds_after_its_end(seconds, fires):
    decider = Decider()
    decider.perform(1)
    decider.perform(seconds, other=0.99)
    assert decider.tick(age_s=7).fired == fires


def test_another_class_need_not_be_young():
    decider = Decider()
    decider.perform(1)
    told = decider.tick(label=1, age_s=2)
    assert (told.fired, told.action, told.label) == (True, 1, 1)


def test_evidence_for_one_class_is_not_counted_for_the_next():
    decider = Decider()
    assert not any(decider.tick(tick % 2, 0.7 * ALLOWED, other=0.25).fired for tick in range(NEVER))


def test_an_action_outlasts_a_moment_of_doubt_and_ends_after_more():
    decider = Decider()
    decider.perform(1)
    doubts = [0.9, 0.9, 0.1, 0.9, 0.9, 0.9]
    assert [decider.tick(age_s=1.5, other=doubt).action for doubt in doubts] == [0, 0, 0, 0, 0, NO_CLASS]


def test_a_cooldown_silences_its_own_class_and_is_not_renewed_by_what_it_silences():
    decider = Decider(cooldown_s=3.5)
    assert [decider.perform(2) for _ in range(4)] == [1, 0, 1, 0]
    decider = Decider(cooldown_s=3.5)
    assert [decider.perform(1, label=label) for label in (0, 1, 0)] == [1, 1, 0]


def test_a_label_comes_before_its_trigger_and_rest_has_none():
    decider = Decider()
    decider.perform(1, rest=0.99)
    assert decider.tick(rest=0.95, other=0.03)[:4] == (NO_CLASS, pytest.approx(0.98), -1, NO_CLASS)
    told = decider.tick(rest=0.6, progress=0.2)
    assert told == (0, pytest.approx(0.4, abs=1e-3), pytest.approx(0.2), NO_CLASS, False)


def test_a_new_action_is_labelled_as_the_last_one_only_if_that_is_much_likelier():
    decider = Decider()
    decider.perform(3)
    assert decider.tick(cost=1, age_s=3.5, rival=0.3).label == 0
    assert decider.tick(cost=1, age_s=0.3, rival=0.3).label == 1


def test_the_scores_show_what_the_check_made_of_the_likeliest_class():
    decider = Decider()
    decider.tick(cost=2 * ALLOWED, progress=LATE, rival=0.1, other=0.1)
    (checked, rival), bars = decision.scores(decider.state, decider.rules)
    assert 0.3 < checked < 0.7
    assert [rival, *bars] == pytest.approx([0.1, 0.4, 0.4])
