"""Floors on recall and false triggers, with made-up people who differ about as much as real ones do."""

import pytest
from tests.support import triggers

import kinecue
from kinecue.methods.multiscale.training import negatives, sensing, variation
from kinecue.synthetic import Person, at_a_desk, jittery

TAUGHT = ["bow", "clap", "kick", "punch", "raise_arms", "wave"]
UNTAUGHT = ["arms_out", "scratch_head", "sit", "squat", "walk"]
PLAYERS = range(100, 130)
LEAST_RECALL, LEAST_DESK_RECALL = 0.9, 0.85
MOST_PER_UNTAUGHT, MOST_PER_HOUR = 0.03, 12


def taught():
    return kinecue.train(Person(1, character=1).examples(TAUGHT))


def recall(model, gestures=TAUGHT, view=lambda seen: seen):
    found = [triggers(model, view(jittery(Person(seed, character=1).perform(gestures), 0.008))) for seed in PLAYERS]
    return sum(len(set(own) & set(gestures)) for own in found) / (len(PLAYERS) * len(gestures))


def per_hour(model, activity):
    return 2 * sum(len(triggers(model, jittery(activity(Person(seed), 60), 0.008))) for seed in PLAYERS)


@pytest.fixture(scope="module")
def model():
    return taught()


def test_people_who_taught_nothing_are_found(model):
    assert recall(model) >= LEAST_RECALL
    assert recall(model, ["clap", "punch", "raise_arms", "wave"], at_a_desk) >= LEAST_DESK_RECALL


def test_untaught_gestures_seldom_fire(model):
    fired = sum(len(triggers(model, Person(seed, character=1).perform(UNTAUGHT))) for seed in PLAYERS)
    assert fired <= MOST_PER_UNTAUGHT * len(PLAYERS) * len(UNTAUGHT)


def test_waiting_never_fires_and_bustle_seldom_does(model):
    assert per_hour(model, Person.wait) == 0
    assert per_hour(model, Person.bustle) <= MOST_PER_HOUR


def test_the_floor_on_recall_breaks_without_variation(monkeypatch):
    monkeypatch.setattr(variation.Variation, "_reshaped", lambda self, take: take.sketches)
    monkeypatch.setattr(variation, "_REACH", variation._REACH / 3)
    monkeypatch.setattr(sensing, "_LIMB_TURN", sensing._LIMB_TURN / 3)
    assert recall(taught()) < LEAST_RECALL


def test_the_limit_on_false_triggers_breaks_without_negatives(monkeypatch):
    monkeypatch.setattr(negatives, "_NEAREST_M", 1e3)
    assert per_hour(taught(), Person.bustle) > MOST_PER_HOUR
