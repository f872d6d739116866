"""Examples over REST."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import numpy as np
import pytest
from tests.console.lessons import SCOPED_TOKENS, Lesson, clip, npz, refusal
from tests.console.performer import Performer
from tests.service.wire import new_name

from kinecue.recording import Span
from kinecue.synthetic import Person
from kinecue_service.teaching.schema import MAX_EXAMPLES, MAX_FILE_BYTES, MAX_SETS


def test_a_clip_is_trimmed_to_its_movement_unless_it_shows_none(lesson):
    wave, idle = lesson.add("wave"), lesson.add("wave", " None ")
    assert (wave["start"], wave["seconds"] - wave["end"]) == pytest.approx((1, 1), abs=0.3)
    assert (idle["label"], idle["start"], idle["end"]) == ("none", 0, idle["seconds"])
    assert lesson.examples() == [wave, idle]


def test_a_trim_deletes_no_frame_and_can_be_taken_back(lesson):
    example = lesson.add("wave")
    path = f"/{example['id']}"
    poses = lesson.call("GET", f"{path}/poses").json()
    assert np.shape(poses["poses"]) == (len(clip("wave")["t"]), 20, 3)
    trimmed = lesson.call("PATCH", path, json={"start": 1.5, "end": 2, "label": "hello"}).json()
    assert (trimmed["start"], trimmed["end"]) == pytest.approx((1.5, 2), abs=0.04)
    assert lesson.examples() == [trimmed]
    assert lesson.call("GET", f"{path}/poses").json() == poses
    assert refusal(lesson.call("PATCH", path, json={"start": 2.5})) == (400, "bad_request")
    assert lesson.call("PATCH", path, json={key: example[key] for key in ("start", "end", "label")}).json() == example


def test_deleting_the_last_example_forgets_the_set(lesson, server):
    path = f"/{lesson.add('kick')['id']}"
    assert {"model": lesson.model, "examples": {"kick": 1}} in server.request("GET", "/v1/examples").json()
    assert lesson.call("DELETE", path).status_code == 204
    assert refusal(lesson.call("DELETE", path)) == refusal(lesson.call("GET", f"{path}/poses")) == (404, "not_found")
    assert lesson.model not in server.request("GET", "/v1/examples").text


def test_a_file_gives_an_example_for_each_action_and_keeps_every_frame_once(lesson):
    person = Person(1).perform(["wave", "kick", "wave"])
    added = lesson.add_file(npz(person)).json()
    assert lesson.labels() == ["wave", "kick", "wave"]
    assert sum(len(lesson.call("GET", f"/{each['id']}/poses").json()["t"]) for each in added) == len(person.t)
    for example, (start, end, _) in zip(added, person.spans, strict=True):
        assert example["end"] - example["start"] == pytest.approx(person.t[end - 1] - person.t[start], abs=1e-3)


def test_a_file_without_labels_needs_a_class(lesson):
    content = npz(replace(Person(1).perform(["bow"]), spans=None))
    assert "has no labels" in lesson.add_file(content).json()["message"]
    lesson.add_file(content, label="bow").raise_for_status()
    assert lesson.labels() == ["bow"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (clip(label="wave"), "shows no movement"),
        (clip("wave", label=" "), "a class needs a name"),
        (clip("wave", label="a\nb"), "label"),
        (clip("wave", label="wave", layout="kinect_v2"), "25 joints"),
        (clip("wave", label="wave", layout="unheard_of"), "unheard_of"),
        (clip(label="none", t=[0], joints=[[None] * 20]), "fewer than 3 frames"),
    ],
)
def test_a_clip_that_cannot_teach_is_refused_with_the_reason(lesson, body, words):
    response = lesson.call("POST", json=body)
    assert (response.status_code, lesson.examples()) == (400, [])
    assert words in response.json()["message"]


def test_a_file_past_a_limit_adds_nothing(lesson):
    still = Person(1).perform([], rest=MAX_EXAMPLES / 10 + 1)

    def actions(count):
        return npz(replace(still, spans=tuple(Span(3 * i, 3 * i + 3, "blink") for i in range(count))))

    assert refusal(lesson.add_file(bytes(MAX_FILE_BYTES + 1))) == (413, "too_large")
    assert refusal(lesson.add_file(actions(MAX_EXAMPLES + 1))) == (400, "bad_request")
    lesson.add("wave")
    assert refusal(lesson.add_file(actions(MAX_EXAMPLES))) == (409, "conflict")
    assert lesson.labels() == ["wave"]


def test_only_so_many_models_have_examples(server):
    body, room = clip(label="none"), MAX_SETS - len(server.request("GET", "/v1/examples").json())
    lessons = [Lesson(server) for _ in range(room + 1)]
    answers = [lesson.call("POST", json=body).status_code for lesson in lessons]
    for lesson in lessons:
        lesson.call("DELETE")
    assert answers == [201] * room + [409]


def test_skeletons_need_the_scope_watch_and_all_teaching_needs_manage(lesson, server):
    id, take = lesson.add("wave")["id"], {"session": "hall", "label": "wave"}

    def status(scope, method, rest, json=None):
        return lesson.call(
            method, rest, json=json, headers={"Authorization": f"Bearer {SCOPED_TOKENS[scope]}"}
        ).status_code

    for scope in SCOPED_TOKENS:
        assert status(scope, "GET", f"/{id}/poses") == status(scope, "GET", "/archive") == 403
        assert status(scope, "POST", "/takes", take) == 403
        assert status(scope, "GET", "") == (200 if scope == "manage" else 403)
    assert server.request("POST", f"/v1/jobs/{lesson.model}", headers={}).status_code == 401


def test_a_take_ends_when_the_body_is_still_again(lesson, server):
    with Performer(server, new_name(), speed=4) as performer, ThreadPoolExecutor() as pool:
        take = {"session": performer.session, "label": "bow", "seconds": 60}
        answer = pool.submit(lesson.call, "POST", "/takes", json=take)
        performer.do("bow", rest=4)
        example = answer.result().raise_for_status().json()
    assert example["end"] - example["start"] == pytest.approx(2, abs=0.5)
    assert example["seconds"] - example["end"] < 1
    assert lesson.examples() == [example]


def test_frames_are_stored_only_by_a_take_that_succeeds(lesson, server):
    def take(label, seconds, **options):
        return lesson.call("POST", "/takes", json={"session": name, "label": label, "seconds": seconds}, **options)

    name = new_name()
    assert refusal(take("wave", 1)) == (404, "not_found")
    with Performer(server, name, speed=4) as performer:
        assert "shows no movement" in take("wave", 1).json()["message"]
        with pytest.raises(httpx.ReadTimeout):
            take("none", 3, timeout=0.2)
        idle = take("none", 4).json()  # Ends after the abandoned one would have.
        performer.sensor = lambda joints: {}
        take("none", 1)
        assert "Nobody was in view" in take("wave", 1).json()["message"]
    assert idle["seconds"] == pytest.approx(4, abs=0.05)
    assert lesson.examples() == [idle]
