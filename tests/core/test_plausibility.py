from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinecue import Model
from kinecue.errors import RecordingError
from kinecue.layouts import as_layout
from kinecue.plausibility import doubts
from kinecue.summary import summarize
from kinecue.synthetic import GESTURES, Person, at_a_desk, jittery
from kinecue.takes import Attempt

GOOD = Person(1).perform(["wave"])
LYING = Rotation.from_euler("x", 90, degrees=True).as_matrix()


def changed(joints=GOOD.joints, t=GOOD.t):
    return replace(GOOD, joints=joints, t=t)


WRONG = {
    "y down": (changed(GOOD.joints * [1, -1, 1]), "bad_axes", "upside down"),
    "y down at a desk": (changed(at_a_desk(GOOD).joints * [1, -1, 1]), "bad_axes", "upside down"),
    "z up": (changed(GOOD.joints[..., [0, 2, 1]]), "bad_axes", "z seems to be the vertical"),
    "millimetres": (changed(GOOD.joints * 1000), "bad_unit", "takes metres, and these look like millimetres"),
    "centimetres": (changed(GOOD.joints * 100), "bad_unit", "look like centimetres"),
    "feet": (changed(GOOD.joints * 3.28), "bad_unit", "takes metres"),
    "milliseconds": (changed(t=GOOD.t * 1000), "bad_clock", "looks like milliseconds"),
    "microseconds": (changed(t=GOOD.t * 1e6), "bad_clock", "microseconds"),
    "frame numbers": (changed(t=np.arange(len(GOOD.t), dtype=float)), "bad_clock", "the frame's number"),
    "a stopped clock": (changed(t=0 * GOOD.t), "bad_clock", "hardly changes"),
    "a clock that runs backwards": (changed(t=-GOOD.t), "bad_clock", "goes back"),
}


def warnings(model, recording):
    recognizer = model.recognizer(recording.layout)
    answers = map(recognizer.step, recording.joints, recording.t)
    return [warning for answer in answers for warning in answer.warnings]


@pytest.fixture(scope="module")
def model(model_path):
    return Model.load(model_path())


@pytest.mark.parametrize("case", WRONG)
def test_frames_that_cannot_be_right_are_named_live_and_in_files_and_are_no_take(model, case):
    recording, code, cause = WRONG[case]
    (warning,) = warnings(model, recording)
    assert warning.code == code
    assert cause in warning.message
    assert cause in summarize(recording)["doubts"][0]
    take = Attempt(recording.layout)
    for t, joints in zip(recording.t, recording.joints, strict=True):
        take.add(t, {"0": joints})
    with pytest.raises(RecordingError, match=cause):
        take.recording()


def test_metres_under_a_layout_in_millimetres_are_named():
    layout = as_layout("kinect_v1").model_copy(update={"scale": (0.001, 0.001, 0.001)})
    (doubt,) = doubts(layout, GOOD.joints, GOOD.t)
    assert "takes millimetres, and these look like metres" in doubt.message


def test_what_people_really_do_raises_no_warning(model):
    lying = changed((GOOD.joints - GOOD.joints[0, 0]) @ LYING + [0, -1, 3])
    everything = Person(2).perform(list(GESTURES))
    usual = [lying, changed(GOOD.joints * 0.45), changed(GOOD.joints * [-1, 1, -1]), changed(t=GOOD.t * 8), everything]
    for recording in (*usual, at_a_desk(everything), jittery(everything, 0.04), Person(2).bustle(90)):
        assert warnings(model, recording) == []


def test_a_fault_that_begins_later_is_found_and_forgotten_once_it_is_mended(model):
    recognizer, person = model.recognizer("kinect_v1"), Person(1).perform([], rest=60)
    doubted = []
    for joints, t in zip(person.joints, person.t, strict=True):
        recognizer.step(joints * (1000 if 10 < t < 40 else 1), t)
        doubted += [t] if recognizer.monitor.doubts else []
    assert 10 < doubted[0] < 31
    assert 40 < doubted[-1] < 43


def test_a_body_in_the_wrong_unit_has_no_position(model):
    recognizer = model.recognizer("kinect_v1")
    recognizer.step(GOOD.joints[0] * 1000, 0)
    assert recognizer.position("0") is None


def test_sessions_that_begin_together_are_next_looked_at_in_different_frames(model):
    person, pauses = Person(1).perform(["wave"]), set()
    for number in range(20):
        recognizer = model.recognizer("kinect_v1", session=f"hall{number}")
        for t, joints in zip(person.t[:20], person.joints[:20], strict=True):
            recognizer.step(joints, t)
        pauses.add(recognizer.monitor.skipping)
    assert len(pauses) > 15
    assert max(pauses) <= 580
