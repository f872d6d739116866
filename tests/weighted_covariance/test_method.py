import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support import CLASSES, triggers

import kinecue
from kinecue import model_file
from kinecue.errors import ModelError, TrainingError
from kinecue.messages import Label
from kinecue.recognizer import recognize
from kinecue.snapshot import Snapshot
from kinecue.synthetic import Person

METHOD = "weighted-covariance"


@pytest.fixture(scope="module")
def model(model_path):
    return kinecue.Model.load(model_path(METHOD))


@pytest.mark.parametrize("rate", [15, 30, 60])
def test_each_performance_of_a_stranger_triggers_once(model, rate):
    performed = [*CLASSES, "wave", "wave", "bow", "clap"]
    assert triggers(model, Person(11, rate).perform(performed)) == performed


def test_standing_still_gets_no_label_and_no_trigger(model):
    messages = list(recognize(model, [Person(12).perform([], rest=60)]))
    assert all(isinstance(message, Label) and message.label is None for message in messages)


def test_a_new_body_has_no_label_during_the_initial_window(model):
    recording = Person(12).perform(["bow"], rest=0)

    def first(model):
        return next(m.t for m in recognize(model, [recording]) if isinstance(m, Label) and m.label)

    assert first(model.adjusted({"initial_s": 0})) < 0.6
    assert first(model) == pytest.approx(1.0)


@pytest.mark.parametrize(
    "settings",
    [
        {"eta": 1},
        {"frame_weights": False},
        {"window_s": 1.33},
        {"projection": "pca"},
        {"metric": "affine-invariant"},
        {"rule": "boundary"},
        {"partial": False},
        {"afresh": False},
    ],
    ids=str,
)
def test_each_variant_changes_the_answers_and_still_recognises(settings):
    classes, small = ["bow", "kick", "wave"], {"templates": 48, "iterations": 5}
    examples, recording = Person(1).examples(classes), Person(2).perform(classes, rest=0.8)
    plain, variant = (kinecue.train(examples, METHOD, small | own) for own in ({}, settings))
    hard = Person(2).perform(["bow", "wave", "punch", "squat", "kick", "clap"], rest=0.8)
    assert list(recognize(plain, [hard])) != list(recognize(variant, [hard]))
    labels = [message.label for message in recognize(variant, [recording]) if isinstance(message, Label)]
    assert all(label in labels[start:end] for start, end, label in recording.spans)
    assert [variant.classify(clip).label for clip in recording.clips()] == classes


@given(cut=st.integers(0, 150))
def test_a_restored_recognizer_continues_exactly(model, cut):
    recording = Person(13).perform(["clap", "kick"])
    frames = list(zip(recording.joints, recording.t, strict=True))
    first, second = model.recognizer("kinect_v1"), model.recognizer("kinect_v1")
    for frame in frames[:cut]:
        first.step(*frame)
    second.restore(Snapshot.from_bytes(first.snapshot().to_bytes()))
    assert [second.step(*frame) for frame in frames[cut:]] == [first.step(*frame) for frame in frames[cut:]]


def test_a_body_takes_under_64_kib_at_the_largest_settings():
    settings = {"dimensions": 24, "templates": 3000, "window_s": 4, "projection": "pca"}
    model = kinecue.train(Person(1).examples(CLASSES, 75), METHOD, settings)
    assert len(model.detector.space.templates.labels) == 3000
    assert model.detector.start().nbytes < 60 * 2**10


def test_wild_frames_give_sane_answers_and_are_forgotten(model):
    rng, recording = np.random.default_rng(0), Person(14).perform(["kick", "wave"], rest=4)
    recognizer = model.recognizer("kinect_v1")
    for frame in range(200):
        (label,) = recognizer.step(rng.uniform(-1, 1, (20, 3)) * 10.0 ** rng.integers(-3, 7), frame / 30).labels
        assert 0 <= label.confidence <= 1
    answers = [recognizer.step(joints, t + 7) for joints, t in zip(recording.joints, recording.t, strict=True)]
    assert [change.to for answer in answers[100:] for change in answer.transitions if change.to] == ["kick", "wave"]


def test_a_taught_clip_is_its_own_nearest_example_and_one_example_per_class_is_enough():
    examples = [replace(clip, name=f"clip{n}") for n, clip in enumerate(Person(1).examples(CLASSES, 1))]
    answer = kinecue.train(examples, METHOD, {"iterations": 3}).classify(examples[2])
    assert (answer.label, answer.nearest) == (CLASSES[2], "clip2")
    assert answer.distance < 0.02
    assert sum(rank.confidence for rank in answer.ranking) == pytest.approx(1, abs=1e-3)


def test_the_same_seed_gives_the_same_model():
    first, second = (kinecue.train(Person(1).examples(CLASSES[:2]), METHOD, {"iterations": 3}) for _ in range(2))
    assert first.digest == second.digest


def test_a_single_class_is_refused():
    with pytest.raises(TrainingError, match="at least 2 classes"):
        kinecue.train(Person(1).examples(["wave"]), METHOD)


DAMAGE = {
    "short neutral pose": ("neutral", lambda array: array[:-3]),
    "fewer axes": ("axes", lambda array: array[:-1]),
    "stretched axes": ("axes", lambda array: array * 1e3),
    "fewer labels": ("labels", lambda array: array[:-1]),
    "label beyond the classes": ("labels", lambda array: array + 1),
    "negative label": ("labels", lambda array: array - 1),
    "class without template": ("labels", lambda array: array.clip(1)),
    "smaller templates": ("templates", lambda array: array[:, 1:, 1:]),
    "templates of another type": ("templates", lambda array: array.astype(np.float64)),
    "indefinite templates": ("templates", lambda array: -array),
    "vanishing templates": ("templates", lambda array: array * np.float32(1e-30)),
    "NaN in templates": ("templates", lambda array: array * np.float32("nan")),
}


@pytest.mark.parametrize("section", ["detector", "judge"])
@pytest.mark.parametrize(("name", "damage"), DAMAGE.values(), ids=DAMAGE)
def test_arrays_that_do_not_fit_together_are_refused_on_load(model, section, name, damage):
    manifest, sections = model_file.unpack(model.to_bytes())
    sections[section].arrays[name] = damage(sections[section].arrays[name])
    with pytest.raises(ModelError, match="broken"):
        kinecue.Model.from_bytes(model_file.pack(manifest, sections))


def test_serving_compiles_nothing_after_loading_and_imports_no_training_library(model_path):
    script = """
import sys
import numpy as np
from numba.core import event
import kinecue
from kinecue.layouts import as_layout
from kinecue.recognizer import recognize
from kinecue.skeleton import STANDING
model, t = kinecue.Model.load(sys.argv[1]), np.arange(90) / 30
joints = STANDING + 0.3 * np.sin(3 * t[:, None, None] + np.arange(60).reshape(20, 3))
recording = kinecue.Recording(joints, t, as_layout("kinect_v1"))
with event.install_recorder("numba:compiler_lock") as compiled:
    assert any(getattr(message, "label", None) for message in recognize(model, [recording]))
    model.classify(recording)
assert not compiled.buffer
# numba itself imports scipy.linalg.
assert not {"sklearn", "pymanopt", "scipy.optimize", "scipy.spatial"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script, model_path(METHOD)], check=True)
