"""Floors on recall and false triggers, with made-up people who differ about as much as real ones do."""

import pytest
from tests.support import triggers

import kinecue
from kinecue.methods.multiscale.training import negatives, sensing, variation
from kinecue.synthetic import Person, at_a_desk, jittery

TAUGHT = ["clap", "kick", "punch", "raise_arms", "wave"]
UNTAUGHT = ["arms_out", "bow", "scratch_head", "sit", "squat", "walk"]
PLAYERS = range(100, 160)
LEAST_RECALL = 0.72
LEAST_RECALL_OF_ODD_PLAYERS = 0.76  # With `eager`, where the check forgives much and so the network decides.
MOST_PER_UNTAUGHT, MOST_PER_HOUR = 0.03, 4


def taught():
    return kinecue.train(Person(1, character=1).examples(TAUGHT))


def recall(model, gestures=TAUGHT, view=lambda seen: seen, character=1):
    found = [
        triggers(model, view(jittery(Person(seed, character=character).perform(gestures), 0.008))) for seed in PLAYERS
    ]
    return sum(len(set(own) & set(gestures)) for own in found) / (len(PLAYERS) * len(gestures))


def recall_of_odd_players(model):
    return recall(model.adjusted({"sensitivity": "eager"}), character=1.5)


def per_untaught(model):
    fired = sum(len(triggers(model, Person(seed, character=1).perform(UNTAUGHT))) for seed in PLAYERS)
    return fired / (len(PLAYERS) * len(UNTAUGHT))


def per_hour(model, activity):
    """Each of the sixty players does it for a minute."""
    return sum(len(triggers(model, jittery(activity(Person(seed), 60), 0.008))) for seed in PLAYERS)


@pytest.fixture(scope="module")
def model():
    return taught()


def test_people_who_taught_nothing_are_found(model):
    assert recall(model) >= LEAST_RECALL
    assert recall(model, ["clap", "punch", "raise_arms", "wave"], at_a_desk) >= LEAST_RECALL
    assert recall_of_odd_players(model) >= LEAST_RECALL_OF_ODD_PLAYERS


def test_untaught_gestures_seldom_fire(model):
    assert per_untaught(model) <= MOST_PER_UNTAUGHT


def test_waiting_never_fires_and_bustle_seldom_does(model):
    assert per_hour(model, Person.wait) == 0
    assert per_hour(model, Person.bustle) <= MOST_PER_HOUR


def test_the_floor_on_recall_breaks_without_variation(monkeypatch):
    monkeypatch.setattr(variation.Variation, "_reshaped", lambda self, take: take.sketches)
    monkeypatch.setattr(variation, "_REACH", variation._REACH / 3)
    monkeypatch.setattr(sensing, "_LIMB_TURN", sensing._LIMB_TURN / 3)
    assert recall_of_odd_players(taught()) < LEAST_RECALL_OF_ODD_PLAYERS


def test_the_limits_on_false_triggers_break_without_negatives(monkeypatch):
    monkeypatch.setattr(negatives, "_NEAREST_M", 1e3)
    model = taught()
    assert per_hour(model, Person.wait) + per_hour(model, Person.bustle) > MOST_PER_HOUR
    assert per_untaught(model) > MOST_PER_UNTAUGHT
