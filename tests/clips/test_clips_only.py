"""Models that have a judge and no detector, and training the two side by side."""

import threading

import pytest
from tests.support import CLASSES

from kinecue import Model, model_file, train
from kinecue.errors import ModelError, SettingError, TrainingError
from kinecue.formats import write_recordings
from kinecue.method import Settings, Trained
from kinecue.model_file import Section
from kinecue.recipes import METHODS
from kinecue.recipes.together import train_together
from kinecue.synthetic import Person

PEOPLE = [Person(seed).perform(CLASSES * 2) for seed in range(3)]
STREAM = Person(30).perform(["kick"])


@pytest.mark.parametrize("method", METHODS)
def test_holds_just_the_judge_that_a_whole_model_has_and_refuses_to_run_live(method, model_path):
    stages = set()
    data = train(PEOPLE, method, {"clips_only": True}, lambda stage, done: stages.add(stage)).to_bytes()
    assert stages <= {"Learning to judge clips", "Learning whole actions"}
    assert list(model_file.unpack(data)[1]) == ["judge"]
    model, whole = Model.from_bytes(data), Model.load(model_path(method))
    assert model.classify(STREAM.clips()[0]) == whole.classify(STREAM.clips()[0])
    with pytest.raises(ModelError, match="for clips only, so it cannot run live"):
        model.recognizer("kinect_v1")


def test_takes_no_budget_of_false_triggers():
    with pytest.raises(SettingError, match="limits live triggers"):
        train(PEOPLE, settings={"clips_only": True, "false_per_hour": 1})


def test_commands_classify_with_it_and_say_that_it_cannot_run_live(run, tmp_path):
    model, people, clip = tmp_path / "clips.kinecue", tmp_path / "people.npz", tmp_path / "clip.npz"
    write_recordings(people, PEOPLE[:1])
    write_recordings(clip, STREAM.clips())
    assert "cannot run live" in run("train", people, "-o", model, "--clips-only").stdout
    assert run("classify", model, clip).stdout.startswith("clip: kick")
    for command in ("recognize", "reps"):
        refused = run(command, model, clip)
        assert refused.returncode
        assert "for clips only, so it cannot run live" in refused.stderr
        assert "Traceback" not in refused.stderr


def test_judge_and_detector_train_at_once_and_progress_comes_from_one_thread():
    meeting, reporters = threading.Barrier(2, timeout=60), set()

    def part(result):
        def learn(progress):
            meeting.wait()
            progress("Learning", 0.5)
            return result

        return learn

    detector, judge = part(Trained({"detector": Section({})})), part(Section({}))
    trained = train_together(detector, judge, Settings(), lambda stage, done: reporters.add(threading.get_ident()))
    assert list(trained.sections) == ["detector", "judge"]
    assert reporters == {threading.get_ident()}


def test_failure_of_the_judge_reaches_the_caller():
    def judge(progress):
        raise TrainingError("The judge failed.")

    with pytest.raises(TrainingError, match="The judge failed"):
        train_together(lambda progress: Trained({}), judge, Settings(), lambda stage, done: None)
