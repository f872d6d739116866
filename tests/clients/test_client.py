import hashlib
import json
import math
import subprocess
import sys
import time

import numpy as np
import pytest
from tests.clients.drivers import in_node, in_python
from tests.servers import free_port
from tests.support import CLASSES, transitions

from kinecue import Model
from kinecue.errors import FrameError
from kinecue.synthetic import Person
from kinecue_client import Client, ClientError, RefusedError, UnreachableError, producer, subscriber

STANDING = Person(0).perform([]).joints[0]


@pytest.fixture
def client(server):
    return Client(server.url, server.token)


def stream(client, session, recording, **options):
    with client.produce(session, model="moves", layout="kinect_v1", **options) as sender:
        for t, joints in zip(recording.t, recording.joints, strict=True):
            sender.send(joints, t)
            sender.drain()
    return sender


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_client_loads_neither_numba_scipy_nor_scikit_learn(server):
    program = f"""
import sys, kinecue_client, kinecue_client.osc
client = kinecue_client.Client({server.url!r}, {server.token!r})
with client.subscribe(require_server=True), client.produce("light", layout="kinect_v1", model="moves") as producer:
    producer.send({STANDING.tolist()}, 0)
print(client.models()[0].method, sys.modules.keys() & {{"numba", "scipy", "sklearn", "kinecue_service"}})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["multiscale", "set()"]


@pytest.mark.parametrize("drive", [in_python, in_node])
def test_models_are_managed_under_any_name(drive, server, model_path):
    digest = hashlib.sha256(model_path().read_bytes()).hexdigest()
    expected = {"listed": True, "sensitivity": "strict", "gone": "unknown_model", "refused": "unauthorized"}
    assert drive("manage", url=server.url, token=server.token) == expected | {"digest": digest}


def test_javascript_watches_live_skeletons(server):
    (body,) = in_node("view", url=server.url, token=server.token, frames=[(0, STANDING.tolist())])["bodies"]
    assert (body["id"], body["joints"][6], body["joints"][7]) == ("7", STANDING[6].tolist(), None)


def test_both_clients_show_a_warning_and_get_measures(client, server, caplog):
    frames = [(seq * 33.0, STANDING.tolist()) for seq in range(25)]
    in_javascript, measures = in_node("doubted", url=server.url, token=server.token, frames=frames), []
    with client.subscribe("askew", on_measures=measures.append, require_server=True) as events:
        with client.produce("askew", layout="kinect_v1") as producer:
            for t, joints in frames:
                producer.send(joints, t)
        wait_until(lambda: events.poll() or measures)
    assert "looks like milliseconds" in producer.warnings["bad_clock"]
    assert in_javascript["warnings"] == [producer.warnings["bad_clock"]]
    assert producer.warnings["bad_clock"] in caplog.text
    assert json.loads(measures[0].to_json()) == in_javascript["measures"]


def test_a_sender_that_drains_loses_no_frame_to_a_small_buffer(client, model_path):
    recording = Person(12).perform(["kick"], rest=0.6)
    sender = stream(client, "drained", recording, buffer_bytes=100_000)
    expected = [(each.seq, each.to) for each in transitions(Model.load(model_path()), recording)]
    assert (sender.dropped, [(each.seq, each.to) for each in sender]) == (0, expected)


def test_a_subscriber_that_falls_behind_or_hands_on_its_cursor_misses_nothing(client, monkeypatch):
    monkeypatch.setattr(subscriber, "MOST_WAITING", 2)
    with client.subscribe("behind", require_server=True) as events:
        expected = [each.seq for each in stream(client, "behind", Person(12).perform(CLASSES))]
        wait_until(lambda: not events.connected)
        first = [events.receive(60).seq for _ in range(4)]
    with client.subscribe("behind", after=events.cursor) as later:
        assert first + [later.receive(60).seq for _ in expected[4:]] == expected


def test_an_event_ages_while_it_waits_to_be_polled(client):
    with client.subscribe("aging", max_age=0.2, require_server=True) as events:
        stream(client, "aging", Person(12).perform(["kick"]))
        wait_until(lambda: events.status and events.status.sessions and not events.status.sessions[0].connected)
        time.sleep(0.2)
        assert events.receive(60).from_ == "kick"


def test_a_subscriber_leaves_a_frozen_server_and_counts_the_silence(client, server, monkeypatch):
    monkeypatch.setattr(subscriber.Subscriber, "_patience", 0.6)
    with client.subscribe() as events, client.produce("frozen", layout="kinect_v1") as sender:
        sender.send({}, 0)
        wait_until(lambda: events.silence("frozen") < math.inf)
        server.freeze()
        try:
            wait_until(lambda: events.silence("frozen") == math.inf)
        finally:
            server.thaw()
        wait_until(lambda: events.connected)


@pytest.mark.parametrize(
    ("bodies", "t"),
    [
        (STANDING[:19], 0),
        (STANDING, math.nan),
        (np.full((20, 3), math.inf), 0),
        ([["x"] * 3] * 20, 0),
        ({1: STANDING, "1": STANDING}, 0),
    ],
)
def test_a_bad_frame_raises_and_changes_nothing(client, bodies, t):
    labels = []
    with client.produce("bad", model="moves", layout="kinect_v1", on_label=labels.append) as sender:
        with pytest.raises(FrameError):
            sender.send(bodies, t)
        sender.send({7: [*STANDING[:18].tolist(), None, [math.nan] * 3]}, 0)
    assert (sender.poll(), [(label.seq, label.body) for label in labels]) == ([], [(0, "7")])


def test_a_refusal_reaches_the_capture_loop(client):
    with pytest.raises(RefusedError, match="absent"), client.produce("x", model="absent", layout="kinect_v1") as sender:
        wait_until(lambda: sender.send({}, 0) < 0)


def test_frames_that_never_reached_a_server_are_not_lost_silently(monkeypatch):
    monkeypatch.setattr(producer, "CLOSE_PATIENCE_S", 0.05)
    sender = Client(f"127.0.0.1:{free_port()}").produce("x", layout="kinect_v1").open()
    sender.send(STANDING, 0)
    with pytest.raises(UnreachableError, match="unsaved"):
        sender.close()


@pytest.mark.parametrize("url", ["ftp://localhost", "localhost:port", "http://me:secret@localhost", "http://"])
def test_a_bad_address_is_refused_without_being_repeated(url):
    with pytest.raises(ClientError, match="looks like") as refusal:
        Client(url)
    assert "secret" not in str(refusal.value)
