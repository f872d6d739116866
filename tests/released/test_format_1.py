"""What commit 111bd6e wrote still works.

Beside this file is a model of each method, trained by that commit on `Person(0)` and `Person(1)`. With each are the
transitions that it gave for STREAM, and its snapshot five frames after the first trigger.
"""

import json
from pathlib import Path

import pytest
from tests.support import transitions, triggers

from kinecue import Model
from kinecue.errors import ModelError
from kinecue.model_file import FORMAT, pack, unpack
from kinecue.recipes import METHODS
from kinecue.snapshot import Snapshot
from kinecue.synthetic import Person

HERE = Path(__file__).parent
SAID = json.loads((HERE / "transitions.json").read_text("utf-8"))
SCRIPT = ["wave", "kick", "bow", "bow", "wave"]
STREAM = Person(30).perform(SCRIPT, rest=1.5)


def load(method):
    return Model.load(HERE / f"{method}.kinecue")


@pytest.mark.parametrize("method", METHODS)
def test_a_model_gives_the_transitions_that_it_gave(method):
    found = transitions(load(method), STREAM)
    assert [each.to for each in found] == [to for _, to in SAID[method]]
    assert [each.seq for each in found] == pytest.approx([seq for seq, _ in SAID[method]], abs=2)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_still_judges_clips(method):
    assert [load(method).classify(clip).label for clip in STREAM.clips()] == SCRIPT


@pytest.mark.parametrize("method", METHODS)
def test_a_session_that_was_saved_in_mid_action_goes_on(method):
    recognizer, cut = load(method).recognizer("kinect_v1"), SAID[method][0][0] + 5
    recognizer.restore(Snapshot.from_bytes((HERE / f"{method}.snapshot").read_bytes()))
    answers = [recognizer.step(joints, t) for joints, t in zip(STREAM.joints[cut:], STREAM.t[cut:], strict=True)]
    found = [each for answer in answers for each in answer.transitions]
    assert [each.to for each in found] == [to for _, to in SAID[method][1:]]
    assert [each.seq for each in found] == pytest.approx([seq for seq, _ in SAID[method][1:]], abs=2)


def test_a_model_takes_todays_dials_and_is_saved_in_todays_format():
    adjusted = Model.from_bytes(load("multiscale").adjusted({"sensitivity": 0.6, "cooldown.bow": 10}).to_bytes())
    assert adjusted.manifest.format == FORMAT
    assert triggers(adjusted, STREAM) == ["wave", "kick", "bow", "wave"]


def test_a_forecast_no_longer_claims_false_triggers_that_it_never_tried():
    assert {row.false_triggers for row in load("multiscale").manifest.forecast} == {None}


@pytest.mark.parametrize("constant", ["rate", "scales_s", "age_edges_s"])
def test_a_model_that_was_trained_with_other_constants_is_refused(constant):
    manifest, sections = unpack(load("multiscale").to_bytes())
    constants = sections["detector"].raw_facts["constants"]
    constants[constant] = [2 * value for value in constants[constant]]
    with pytest.raises(ModelError, match=f"another {constant}"):
        Model.from_bytes(pack(manifest, sections))
