"""The sensitivity, the cooldown, the budget and the forecast."""

from dataclasses import replace

import numpy as np
import pytest
from tests.support import transitions, triggers

import kinecue
from kinecue import Model
from kinecue.errors import SettingError
from kinecue.forecast import advice
from kinecue.formats import write_recordings
from kinecue.synthetic import Person

TAUGHT = ["bow", "raise_arms", "wave"]


@pytest.fixture(scope="module")
def model():
    return kinecue.train(Person(1).examples(TAUGHT))


def half_hearted(seed, count=6):
    """Footage of no action that is much like raising the arms."""
    recording = Person(seed).perform(["raise_arms"] * count, rest=2)
    return replace(recording, joints=recording.joints[0] + (recording.joints - recording.joints[0]) * 0.6, spans=())


def test_the_names_are_places_on_a_dial_of_numbers(model):
    def starts(sensitivity):
        found = transitions(model.adjusted({"sensitivity": sensitivity}), Person(1).perform(TAUGHT))
        return [each.seq for each in found if each.to]

    assert [starts(name) for name in ("strict", "Balanced ", "eager")] == [starts(0.25), starts("0.5"), starts(0.75)]
    sums = [sum(starts(number)) for number in (0.2, 0.4, 0.6, 0.8, 1)]
    assert sums == sorted(sums, reverse=True)
    assert sums[0] > sums[-1]


@pytest.mark.parametrize("key", ["sensitivity", "sensitivity.wave"])
@pytest.mark.parametrize("value", ["-0.1", "1.5", "nan", "keen", "", True, None, 10**400])
def test_a_bad_sensitivity_is_told_what_it_may_be(model, key, value):
    with pytest.raises(SettingError, match="strict, balanced, eager, or a number from 0 to 1"):
        model.adjusted({key: value})


def test_a_class_that_is_cooling_down_skips_whole_performances(model):
    recording = Person(2).perform(["wave", "wave", "bow", "bow", "wave"])
    plain = [each.seq for each in transitions(model, recording) if each.to]
    cooled = transitions(model.adjusted({"cooldown.wave": "4"}), recording)
    assert [each.seq for each in cooled if each.to] == [plain[0], *plain[2:]]
    assert triggers(model.adjusted({"cooldown": 60}), recording) == ["wave", "bow"]


def test_turning_one_classs_dial_at_any_moment_leaves_the_others_as_they_were(model):
    recording, other = Person(3).perform(["bow", "wave"]), model.adjusted({"sensitivity.raise_arms": "strict"})
    recognizer, found = model.recognizer("kinect_v1"), []
    for frame, (joints, t) in enumerate(zip(recording.joints, recording.t, strict=True)):
        snapshot, recognizer = recognizer.snapshot(), (model, other)[frame % 2].recognizer("kinect_v1")
        recognizer.restore(snapshot)
        found += recognizer.step(joints, t).transitions
    assert [(each.seq, each.to) for each in found] == [(each.seq, each.to) for each in transitions(model, recording)]


def test_a_budget_turns_down_only_the_class_that_fires_and_says_what_that_shows(model):
    eager, footage = model.adjusted({"sensitivity": 1}), half_hearted(1)
    assert "raise_arms" in triggers(eager, footage)
    adjusted = Model.from_bytes(kinecue.within_budget(eager, [footage], per_hour=1).to_bytes())
    assert triggers(adjusted, footage) == []
    assert triggers(adjusted, Person(1).perform(TAUGHT)) == TAUGHT
    budget = adjusted.manifest.budget
    bow, raised, wave = budget.classes
    assert bow.sensitivity == wave.sensitivity == (1, 1)
    assert raised.sensitivity[1] < 1
    assert raised.false_triggers[0] > raised.false_triggers[1] == 0
    assert raised.recall[0] >= raised.recall[1]
    assert budget.at_most_per_hour == pytest.approx(-np.log(0.05) / footage.t[-1] * 3600, rel=1e-3)
    assert "at least 180 minutes" in budget.summary()[-1]
    assert adjusted.adjusted({"sensitivity": 0.5}).manifest.budget is None


@pytest.mark.parametrize(
    ("footage", "cause"), [(Person(1).wait(5), "some minutes"), (Person(1).perform(["wave"] * 5), "shows 'wave'")]
)
def test_a_budget_needs_footage_in_which_nothing_should_fire(model, footage, cause):
    with pytest.raises(SettingError, match=cause):
        kinecue.within_budget(model, [footage], 1)


def test_the_commands_set_a_budget(run, model, tmp_path):
    model.adjusted({"sensitivity": 1}).save(tmp_path / "m")
    write_recordings(tmp_path / "none.npz", [half_hearted(1)])
    assert "needs footage" in run("adjust", tmp_path / "m", "--set", "false_per_hour=2").stderr
    done = run("adjust", tmp_path / "m", tmp_path / "none.npz", "--set", "false_per_hour=2")
    assert "shows a rate under" in done.stdout
    assert triggers(Model.load(tmp_path / "m"), half_hearted(1)) == []


def test_training_sets_its_budget_and_forecast_on_footage_that_it_did_not_learn():
    examples, settings = Person(1).examples(["wave"]), {"false_per_hour": 1, "effort": 0.3}
    with pytest.raises(SettingError, match="needs some minutes of the class `none`"):
        kinecue.train(examples, settings=settings)
    manifest = kinecue.train([*examples, Person(1).wait(120)], settings=settings).manifest
    assert manifest.budget.seconds == pytest.approx(60, abs=0.1)
    (row,) = manifest.forecast
    assert (row.false_triggers, row.none_s) == (0, pytest.approx(12, abs=0.1))
    assert not any("other activity" in line for line in advice(manifest.forecast))


def test_the_forecast_claims_nothing_that_it_did_not_try(model):
    assert [(row.tried, row.found, row.false_triggers) for row in model.manifest.forecast] == [(1, 1, None)] * 3
    untried, alone = advice(model.manifest.forecast)
    assert "false triggers are unknown" in untried
    assert "one person" in alone


def test_the_forecast_points_at_the_take_that_is_unlike_its_class():
    (stray,) = Person(1).examples(["clap"], 1)
    stray = replace(stray, spans=(stray.spans[0]._replace(label="wave"),), name="second try")
    takes = [*Person(1).examples(["wave", "kick"], 2), *Person(2).examples(["kick"], 1), stray]
    forecast = kinecue.train(takes, settings={"effort": 0.1}).manifest.forecast
    assert [(row.people, row.odd_examples) for row in forecast] == [(2, ()), (1, ("second try",))]
    assert advice(forecast)[0].startswith("second try is unlike the rest of wave")
