"""The `performance` on a transition, and `reps`."""

import csv
import json
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from tests.support import transitions

import kinecue
from kinecue.formats import write_recordings
from kinecue.repetitions import totals
from kinecue.skeleton import LIMBS
from kinecue.synthetic import Person

TAUGHT = ["arms_out", "punch", "squat", "wave"]
NAME = "=<b id=mine>&\"',"


@pytest.fixture(scope="module")
def model():
    return kinecue.train(Person(1).examples(TAUGHT))


def scaled(recording, share):
    return replace(recording, joints=recording.joints[0] + (recording.joints - recording.joints[0]) * share)


def performances(model, recording):
    return [each.performance for each in transitions(model, recording) if each.from_]


@pytest.mark.parametrize("rest", [0, 0.4, 3])
def test_each_closing_transition_says_when_the_movement_began_and_ended(model, rest):
    recording = Person(2).perform(["squat", "squat", "wave", "punch", "arms_out"], rest)
    chain = transitions(model, recording)
    assert all((each.performance is None) == (each.from_ is None) for each in chain)
    fired, ended = [each.t for each in chain if each.to], 0.0
    for done, trigger, (start, end, _) in zip(performances(model, recording), fired, recording.spans, strict=True):
        assert (done.began, done.ended) == pytest.approx(recording.t[[start, end - 1]], abs=0.4)
        assert ended - 0.1 <= done.began < trigger
        ended = done.ended


def test_a_pause_in_a_performance_is_part_of_it_however_long(model):
    recording = Person(2).perform(["arms_out"], hold=30)
    (done,) = performances(model, recording)
    start, end, _ = recording.spans[0]
    assert (done.began, done.ended) == pytest.approx(recording.t[[start, end]], abs=0.4)
    assert done.similarity > 0.7


def test_a_performance_that_is_cut_off_is_described_as_far_as_it_went(model):
    recording = Person(2).perform(["squat"])
    (whole,), (half,) = (performances(model, part) for part in (recording, recording.cut(0, 62)))
    assert half.began == pytest.approx(whole.began, abs=0.04)
    assert half.began < half.ended <= recording.t[61]
    assert half.similarity < whole.similarity - 0.1


@pytest.mark.parametrize("gesture", ["squat", "arms_out"])
def test_a_shallower_repetition_is_still_counted_and_scores_lower(model, gesture):
    counting = model.for_counting()
    scores = []
    for share in 1, 0.75, 0.5:
        found = kinecue.count_repetitions(counting, scaled(Person(1).perform([gesture] * 3), share))
        assert [each.label for each in found] == [gesture] * 3
        scores.append([each.similarity for each in found])
    assert min(scores[0]) > max(scores[1]) > min(scores[1]) > max(scores[2])
    others = kinecue.count_repetitions(counting, Person(5, character=0.5).perform([gesture]))
    assert others[0].similarity > max(scores[2])


def test_one_class_is_enough_to_count_and_a_fidget_is_no_repetition():
    model = kinecue.train(Person(1).examples(["squat"])).for_counting()
    assert len(kinecue.count_repetitions(model, Person(3).perform(["squat"] * 12, rest=0))) == 12
    assert kinecue.count_repetitions(model, Person(3).wait(120)) == []


@pytest.mark.parametrize("pace", [0.4, 1, 1.6])
def test_repetitions_in_poor_form_that_never_come_all_the_way_back_are_counted(model, pace):
    recording = Person(4).perform(["squat"] * 6, rest=0)
    joints, start = recording.joints.copy(), recording.spans[0].start + 15
    lowest = joints[joints[:, 0, 1].argmin()]
    joints[start:] += 0.3 * (lowest - joints[start:])
    joints[start:, LIMBS["left_arm"][1:]] += np.array([[-0.1, 0.05, 0], [-0.25, 0.12, 0], [-0.3, 0.15, 0]])
    found = kinecue.count_repetitions(model.for_counting(), replace(recording, joints=joints, t=recording.t / pace))
    assert [each.label for each in found] == ["squat"] * 6


def test_a_weak_repetition_counts_within_a_set_but_begins_none():
    model = kinecue.train(Person(1).examples(["squat"])).for_counting()
    recording = Person(1).perform(["squat"] * 4)
    weak = scaled(recording, 0.32)
    assert kinecue.count_repetitions(model, weak) == []
    tired = recording.spans[2].start
    tiring = replace(recording, joints=np.concatenate([recording.joints[:tired], weak.joints[tired:]]))
    assert len(kinecue.count_repetitions(model, tiring)) == 4


def test_counting_tells_exercises_apart(model):
    order = ["squat", "wave", "arms_out", "arms_out", "punch", "squat", "wave", "wave"]
    found = kinecue.count_repetitions(model.for_counting(), Person(6).perform(order, rest=0.3))
    assert [each.label for each in found] == order


def test_a_repetition_names_the_angles_that_move_and_the_limb_that_differs(model):
    recording = Person(1).perform(["squat"])
    (plain,) = kinecue.count_repetitions(model.for_counting(), recording)
    assert {"left_knee", "right_knee", "left_hip", "right_hip"} == plain.ranges.keys() - {
        "left_shoulder",
        "right_shoulder",
    }
    assert plain.ranges["left_knee"] == pytest.approx((5, 97), abs=12)
    assert plain.comparison.curve[16] == pytest.approx(np.mean(plain.comparison.takes, axis=0)[16], abs=20)
    arm, joints = LIMBS["left_arm"], recording.joints.copy()
    joints[:, arm[1:]] += np.array([[-0.1, 0.05, 0], [-0.25, 0.12, 0], [-0.3, 0.15, 0]])
    (changed,) = kinecue.count_repetitions(model.for_counting(), replace(recording, joints=joints))
    assert (changed.limb, changed.similarity < plain.similarity) == ("left_arm", True)


def test_each_body_is_counted_by_itself_and_across_a_restart_of_the_clock(model):
    one, other = Person(2).perform(["squat"] * 2), Person(3).perform(["wave"] * 3)
    twice = replace(one, joints=np.tile(one.joints, (2, 1, 1)), t=np.tile(one.t, 2), spans=None, body="a")
    rows = totals(kinecue.count_repetitions(model, [twice, replace(other, body="b")]))
    assert [(row.person, row.label, row.count) for row in rows] == [("2, body a", "squat", 4), ("3, body b", "wave", 3)]


def test_a_method_that_cannot_judge_still_counts(model_path):
    model = kinecue.Model.load(model_path("weighted-covariance")).for_counting()
    found = kinecue.count_repetitions(model, Person(2).perform(["bow"] * 2, rest=2))
    assert [(each.number, each.similarity, each.limb) for each in found] == [(1, None, None), (2, None, None)]


def test_the_command_writes_lines_a_safe_table_and_a_page(run, model, tmp_path):
    model.save(tmp_path / "model")
    write_recordings(tmp_path / "set.npz", [replace(Person(2).perform(["squat", "squat", "wave"]), subject=NAME)])
    arguments = "reps", "model", "set.npz", "--csv", "out.csv", "--html", "out.html"
    rows = [json.loads(line) for line in run(*arguments, "--jsonl", cwd=tmp_path).stdout.splitlines()]
    assert [(row["type"], row["label"], row.get("number") or row["count"]) for row in rows] == [
        *(("repetition", "squat", 1), ("repetition", "squat", 2), ("repetition", "wave", 1)),
        *(("total", "squat", 2), ("total", "wave", 1)),
    ]
    table = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["person"], float(row["similarity"])) for row in table] == [
        (f"'{NAME}", row["similarity"]) for row in rows[:3]
    ]
    assert (table[0]["left_knee_most"] != "", table[2]["left_knee_most"]) == (True, "")
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.feed((tmp_path / "out.html").read_text("utf-8"))
    assert [attributes["class"] for name, attributes in tags if name == "polyline"] == (["take"] * 3 + ["own"]) * 3
    assert not [name for name, attributes in tags if {"id", "src", "href"} & attributes.keys() or name == "script"]
    assert "exists" in run(*arguments, cwd=tmp_path).stderr
    assert f"{rows[0]['similarity']:.2f}" in run(*arguments, "--force", cwd=tmp_path).stdout
