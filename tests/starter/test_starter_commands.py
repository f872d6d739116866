import json
from dataclasses import replace

import pytest
from tests.support import triggers

from kinecue import Model, starter
from kinecue.formats import write_recordings
from kinecue.model import STARTER_FILE
from kinecue.starter.make import compressed, make
from kinecue.synthetic import Person
from kinecue.synthetic.views import in_a_picture


def test_commands_read_it_by_name_and_print_times_from_the_start_of_the_file(run, tmp_path):
    shown = starter.demonstration("duck")
    write_recordings(tmp_path / "one.npz", [replace(shown, t=shown.t + 9000)])
    start, _ = run("recognize", "starter", "one.npz", cwd=tmp_path).stdout.splitlines()
    assert "duck starts" in start
    assert 0 < float(start.split()[0]) < shown.t[-1]
    assert json.loads(run("classify", "starter", "one.npz", "--jsonl", cwd=tmp_path).stdout)["label"] == "duck"
    total = json.loads(run("reps", "starter", "one.npz", "--jsonl", cwd=tmp_path).stdout.splitlines()[-1])
    assert (total["label"], total["count"]) == ("duck", 1)


def test_adjusting_it_writes_a_copy_and_never_the_original(run, tmp_path):
    before = STARTER_FILE.read_bytes()
    assert "-o MODEL" in run("adjust", "starter", "--set", "cooldown=2", cwd=tmp_path).stderr
    run("adjust", "starter", "--set", "cooldown=2", "-o", "mine", cwd=tmp_path).check_returncode()
    assert Model.load(tmp_path / "mine").settings.cooldown == 2
    assert STARTER_FILE.read_bytes() == before


@pytest.mark.slow
def test_kept_gestures_are_trained_beside_a_users_own(run, tmp_path):
    kept = ["jump", "swipe_left", "swipe_right"]
    run("starter", *kept, "-o", tmp_path).check_returncode()
    assert "--force" in run("starter", "jump", "-o", tmp_path).stderr
    write_recordings(tmp_path / "mine.npz", [Person(1).perform(["arms_out"] * 3)])
    run("train", tmp_path, "-o", tmp_path / "mine.kinecue").check_returncode()
    model = Model.load(tmp_path / "mine.kinecue")
    assert triggers(model, Person(1).perform(["arms_out"])) == ["arms_out"]
    assert [triggers(model, starter.demonstration(name)) for name in kept] == [[name] for name in kept]


@pytest.mark.slow
def test_the_script_makes_a_model_like_the_one_that_is_shipped():
    made, shipped = Model.from_bytes(compressed(make(people=4, effort=0.3))), Model.load("starter")
    assert made.classes == shipped.classes
    assert made.manifest.settings | {"effort": 0} == shipped.manifest.settings | {"effort": 0}
    assert made.classify(in_a_picture(starter.demonstration("raise_arms"))).label == "raise_arms"
