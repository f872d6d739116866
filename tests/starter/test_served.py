"""The built-in model on a real server."""

import hashlib

import pytest
from tests.servers import Redis, Server
from tests.service.wire import eventually
from tests.support import CLASSES, program

from kinecue import Model, starter
from kinecue.layouts import as_layout
from kinecue.model import STARTER_FILE

PATH = "/v1/models/starter"


@pytest.fixture(scope="module")
def redis():
    with Redis(program("redis-server"), durable=False) as running:
        yield running


@pytest.fixture(scope="module")
def server(redis):
    with Server(redis) as running:
        eventually(lambda: running.request("GET", "/healthz").is_success)
        yield running
        assert '"exception":' not in running.log


def as_coco17(recording):
    """Frames × 17 × 3 in pixels. The head stands for every point of the face."""
    own = recording.layout.joints
    rows = [own.index(joint if joint in own else "head") for joint in as_layout("coco17").joints]
    return recording.joints[:, rows] * [-200, -200, 0] + [320, 240, 1]


def send(producer, joints, t, frames):
    for seq in frames:
        producer.send(
            {"type": "frame", "seq": seq, "t": t[seq], "bodies": [{"id": "0", "joints": joints[seq].tolist()}]}
        )
    producer.until("label", seq=frames[-1])
    return [message["to"] for message in producer.of("transition")]


@pytest.mark.parametrize("layout", ["kinect_v1", "coco17"])
def test_a_session_uses_it_with_no_upload_and_resumes_in_a_gesture(server, wires, layout):
    shown = starter.demonstration("raise_arms")
    joints, t = as_coco17(shown) if layout == "coco17" else shown.joints, shown.t.tolist()
    first = wires.produce(server, model="starter", layout=layout)
    cut = shown.spans[0].end - 20
    assert send(first, joints, t, range(cut)) == ["raise_arms"]
    first.until("saved", seq=cut - 1)
    second = wires.produce(server, model="starter", layout=layout, resume=True)
    assert second.greeting["next_seq"] == cut
    assert send(second, joints, t, range(cut, len(t))) == [None]


def test_it_is_listed_downloaded_and_asked_about_clips(server):
    data, clip = STARTER_FILE.read_bytes(), starter.demonstration("kick").clips()[0]
    (listed,) = server.request("GET", "/v1/models").json()
    assert (listed["name"], listed["built_in"], listed["digest"]) == ("starter", True, hashlib.sha256(data).hexdigest())
    assert Model.load("starter").digest == listed["digest"]
    assert server.request("GET", f"{PATH}/file").content == data
    body = {"layout": "kinect_v1", "joints": clip.joints.tolist(), "t": clip.t.tolist()}
    assert server.request("POST", f"{PATH}/classify", json=body).json()["label"] == "kick"


def test_adjusting_stores_a_copy_and_deleting_that_brings_it_back(server):
    original = server.request("GET", PATH).json()
    assert server.request("DELETE", PATH).status_code == 409
    copy = server.request("PATCH", PATH, json={"settings": {"cooldown": 2}}).json()
    assert (copy["built_in"], copy["description"]["settings"]["cooldown"]) == (False, 2)
    assert [model["digest"] for model in server.request("GET", "/v1/models").json()] == [copy["digest"]]
    assert server.request("DELETE", PATH).status_code == 204
    assert server.request("GET", PATH).json() == original


def test_an_upload_keeps_the_name_for_its_sessions_when_the_store_forgets(server, redis, wires, model_path):
    server.upload("starter", model_path())
    shown = starter.demonstration("bow")
    producer = wires.produce(server, model="starter")
    send(producer, shown.joints, shown.t.tolist(), range(5))
    redis.restart()
    eventually(lambda: server.request("GET", PATH).json().get("classes") == CLASSES)
    assert server.request("DELETE", PATH).status_code == 204
    assert server.request("GET", PATH).json()["built_in"]


def test_the_command_lists_it_as_built_in(server, run):
    assert "built in" in run("models", "list", "--server", server.url).stdout
