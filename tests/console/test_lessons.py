"""The REST calls behind the Teach page: plans, uploads that ask, and deleting what was counted."""

from dataclasses import replace

import pytest
from tests.console.lessons import QUICK, SCOPED_TOKENS, msrc12, npz, refusal, table, zipped

from kinecue.synthetic import Person
from kinecue_service.teaching.questions import question_for, without_options

WAVES = Person(1).perform(["wave", "wave"])
UNLABELLED = replace(Person(1).perform(["bow"]), spans=None)


def test_a_plan_changes_only_in_what_is_given(lesson):
    lesson.whole("PATCH", json={"add": ["wave", "kick", "None"], "mirror": {"wave": True, "kick": True}})
    lesson.whole("PATCH", json={"body": "upper", "add": ["wave"]})
    plan = lesson.whole("PATCH", json={"remove": ["kick"]}).json()
    assert plan == lesson.whole().json()["plan"] == {"gestures": ["wave"], "mirror": ["wave"], "body": "upper"}
    assert lesson.model in lesson.server.request("GET", "/v1/lessons").json()
    too_many = [str(number) for number in range(256)]
    assert refusal(lesson.whole("PATCH", json={"add": too_many})) == (409, "conflict")
    watcher = {"Authorization": f"Bearer {SCOPED_TOKENS['watch']}"}
    assert refusal(lesson.whole("PATCH", json={}, headers=watcher)) == (403, "forbidden")


def test_a_lesson_is_outdated_only_by_choices_that_would_change_its_model(lesson):
    lesson.add("wave")
    lesson.train(QUICK | {"mirror": ["wave"]})

    def outdated_after(**change):
        lesson.whole("PATCH", json=change).raise_for_status()
        return lesson.whole().json()["outdated"]

    assert not outdated_after(add=["kick"], mirror={"kick": True})
    assert outdated_after(mirror={"wave": False})
    assert not outdated_after(mirror={"wave": True})
    assert outdated_after(body="upper")


def test_takes_are_deleted_only_if_they_were_counted_right(lesson):
    for gesture in ("wave", "wave", "kick"):
        lesson.add(gesture)
    assert refusal(lesson.whole("DELETE", params={"takes": 2})) == (409, "conflict")
    assert refusal(lesson.whole("DELETE", params={"takes": 1, "label": "wave"})) == (409, "conflict")
    lesson.whole("DELETE", params={"takes": 2, "label": "wave"}).raise_for_status()
    assert lesson.labels() == ["kick"]
    lesson.whole("DELETE", params={"takes": 1, "label": "kick"}).raise_for_status()
    assert lesson.model not in lesson.server.request("GET", "/v1/lessons").json()


def test_an_archive_gives_what_can_be_read_and_names_the_rest(lesson):
    frames, labels = msrc12(WAVES)
    files = {
        "takes/bow/first.npz": npz(UNLABELLED),
        "takes/bow/copy.npz": npz(UNLABELLED),
        "takes/bow/broken.npz": b"",
        "__MACOSX/bow/._first.npz": b"",
        "../P1_1_2_p06.csv": frames,
        "../P1_1_2_p06.sep": labels,
    }
    outcome = lesson.upload(zipped(files), "takes.ZIP")
    assert sorted(lesson.labels()) == ["bow", "duck", "duck"]
    assert outcome["known"] == 1
    assert ["broken.npz" in problem for problem in outcome["problems"]] == [True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"PK and no more", "is damaged"),
        (zipped({"notes.md": b""}), "holds no recordings"),
        (zipped({f"{number}.csv": b"" for number in range(20_001)}), "holds more"),
    ],
    ids=["damaged", "empty", "too many"],
)
def test_an_archive_that_is_of_no_use_is_refused(lesson, content, words):
    answer = lesson.whole("POST", "/uploads", params={"name": "takes.zip"}, content=content)
    assert (answer.status_code, words in answer.json()["message"]) == (400, True)


def test_a_fault_in_a_file_of_labels_names_no_folder_of_the_server(lesson):
    frames, _ = msrc12(WAVES)
    outcome = lesson.upload(frames + b"1 2 3", "P1_1_2_p06.csv", companion="P1_1_2_p06.sep", companion_bytes=5)
    assert outcome["problems"][0].startswith("P1_1_2_p06.sep")


def test_a_wrong_answer_is_asked_for_again(lesson):
    question = lesson.upload(table(UNLABELLED), "bow.csv", label="bow", layout="openpose25", fps=30)["question"]
    assert (question["option"], lesson.examples()) == ("layout", [])


def test_a_question_keeps_the_cause_and_offers_what_the_refusal_suggests():
    question = question_for("a.csv has time stamps that rise by 33 a frame. Give --time-unit us (30 frames a second).")
    assert question.text == "a.csv has time stamps that rise by 33 a frame."
    assert (question.option, next(iter(question.choices.items()))) == ("time_unit", ("us", "Microseconds"))
    assert question_for("a.csv is empty.") is None
    choices = question_for("a.csv is upside down. Give --layout kinect_v1+x-yz or openni.").choices
    assert list(choices.items())[:2] == [
        ("kinect_v1+x-yz", "Kinect v1 (20 joints, x-yz)"),
        ("openni", "OpenNI (15 joints)"),
    ]


def test_what_no_choice_can_mend_is_not_asked_about_and_names_no_option(lesson):
    rows = "\n".join([",".join(["0.5"] * 59)] * 30).encode()
    outcome = lesson.upload(rows, "odd.csv", label="bow")
    assert (outcome["question"], "--" in outcome["problems"][0]) == (None, False)
    assert without_options("a.csv is on its side, so check --layout. Look.") == "a.csv is on its side. Look."
