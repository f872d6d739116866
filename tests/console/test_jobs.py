"""Training jobs over REST."""

import io
import zipfile

import psutil
import pytest
from tests.console.lessons import ENDLESS, QUICK, Lesson, npz, refusal
from tests.console.performer import Performer
from tests.servers import Redis, Server
from tests.service.wire import eventually
from tests.support import program

import kinecue
from kinecue.recognizer import recognize
from kinecue.synthetic import Person
from kinecue_service.teaching.schema import MAX_JOBS

pytestmark = pytest.mark.slow


@pytest.fixture
def taught(lesson):
    """A lesson whose model has been trained."""
    lesson.add_file(npz(Person(1).perform(["wave", "kick"] * 2))).raise_for_status()
    assert lesson.train()["state"] == "done"
    return lesson


def learning(lesson):
    """Start a job that would take minutes, and return its process once it is at work."""
    lesson.job("POST", settings=ENDLESS).raise_for_status()
    eventually(lambda: lesson.job().json()["stage"] not in ("", "Starting"))
    return max(lesson.server.process.children(), key=lambda child: child.cpu_percent(0.3))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_exported_examples_train_the_same_detector_as_the_job(lesson, tmp_path):
    lesson.add_file(npz(Person(1).perform(["wave", "kick"] * 2))).raise_for_status()
    lesson.add("bow", "../bow")
    lesson.add("walk", "none")
    lesson.call("PATCH", f"/{lesson.examples()[0]['id']}", json={"start": 1.5, "end": 2.5}).raise_for_status()
    assert lesson.train()["state"] == "done"
    with zipfile.ZipFile(io.BytesIO(lesson.call("GET", "/archive").content)) as archive:
        assert {name.partition("/")[0] for name in archive.namelist()} == {"bow", "kick", "none", "wave"}
        archive.extractall(tmp_path)
    trimmed, as_in_its_file = kinecue.read_recordings(tmp_path / "wave")
    assert trimmed.t[-1] - trimmed.t[0] == pytest.approx(1, abs=0.04)
    assert as_in_its_file.spans[0].start > 0
    model = kinecue.train(kinecue.read_recordings(tmp_path), settings=QUICK)
    assert model.classes == ("../bow", "kick", "wave")
    served, later = kinecue.Model.from_bytes(lesson.served("GET", "/file").content), [Person(2).perform(["wave"])]
    assert list(recognize(model, later)) == list(recognize(served, later))


def test_training_again_learns_new_examples_and_keeps_the_dial(taught):
    taught.served("PATCH", json={"settings": {"sensitivity": "eager", "sensitivity.wave": "strict"}})
    assert not taught.job().json()["outdated"]
    taught.add("bow")
    assert taught.job().json()["outdated"]
    assert taught.train()["state"] == "done"
    description = taught.served().json()["description"]
    assert description["classes"] == ["bow", "kick", "wave"]
    assert [description["settings"][key] for key in ("sensitivity", "sensitivity.wave")] == ["eager", "strict"]


def test_an_uploaded_model_is_replaced_only_on_request(lesson, server, model_path):
    server.upload(lesson.model, model_path())
    lesson.add("wave")
    assert refusal(lesson.job("POST")) == (409, "conflict")
    assert lesson.train(replace=True)["state"] == "done"
    assert lesson.served().json()["classes"] == ["wave"]


def test_a_job_that_cannot_work_is_refused_at_once(lesson):
    assert refusal(lesson.job("POST")) == (404, "not_found")
    lesson.add("wave")
    for body in ({"method": "magic"}, {"settings": {"speed": 9}}, {"settings": {"mirror": ["bow"]}}):
        assert refusal(lesson.job("POST", **body)) == (400, "bad_request")
    assert refusal(lesson.job()) == (404, "not_found")


def test_a_job_that_is_cancelled_dies_or_fails_leaves_the_earlier_model_serving(taught, server):
    before = taught.served().json()
    process = learning(taught)
    assert process.nice() > server.process.nice()
    assert refusal(taught.job("POST")) == (409, "conflict")
    assert taught.job("DELETE").json()["state"] == "cancelled"
    eventually(lambda: has_ended(process))
    assert refusal(taught.job("DELETE")) == (409, "conflict")

    learning(taught).kill()
    assert "process died" in taught.wait_for("failed")["error"]

    for example in taught.examples():
        taught.call("PATCH", f"/{example['id']}", json={"label": "none"})
    assert "nothing to learn" in taught.train()["error"]
    assert taught.served().json() == before


def test_jobs_wait_their_turn_up_to_a_limit_and_spare_a_model_uploaded_meanwhile(server, model_path):
    first, *others, last, refused = lessons = [Lesson(server) for _ in range(MAX_JOBS + 1)]
    for lesson in lessons:
        lesson.add("wave")
    for lesson in (first, *others):
        lesson.job("POST", settings=ENDLESS).raise_for_status()
    last.job("POST", settings=QUICK).raise_for_status()
    assert refusal(refused.job("POST")) == (503, "busy")
    first.wait_for("running")
    assert last.job().json()["state"] == "queued"
    uploaded = server.upload(last.model, model_path()).json()
    for lesson in (*others, first):
        lesson.job("DELETE").raise_for_status()
    assert "uploaded meanwhile" in last.wait_for("done", "failed")["error"]
    assert last.served().json()["digest"] == uploaded["digest"]


def test_another_replica_records_the_session_and_tells_that_a_jobs_server_died():
    with Redis(program("redis-server")) as redis, Server(redis) as first, Server(redis) as second:
        here, there = Lesson(first, "moves"), Lesson(second, "moves")
        with Performer(first, "hall", speed=4):
            take = {"session": "hall", "label": "none", "seconds": 1}
            eventually(lambda: there.call("POST", "/takes", json=take).is_success)
        there.add("wave")
        process = learning(here)
        assert refusal(there.job("POST")) == (409, "conflict")
        first.kill()
        eventually(lambda: has_ended(process))
        assert "The server stopped" in there.wait_for("failed")["error"]
        assert there.labels() == ["none", "wave"]
        assert refusal(there.served()) == (404, "unknown_model")
