"""`age` through real stalls. Each test checks only that it is never too low, so a slow machine cannot fail it."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from tests.clients.drivers import csharp_program
from tests.servers import Redis, Server, free_port
from tests.service.wire import eventually, new_name, performance
from tests.support import program

from kinecue_client import Client, RefusedError

pytestmark = pytest.mark.slow

TOLERANCE_S = 0.25
SUBSCRIBERS = {
    "python": """import sys, time; from kinecue_client import Client
with Client().subscribe(sys.argv[1], require_server=True) as events:
    print(flush=True)
    for event in events: print(f"[{event.seq}, {event.age}, {time.time()}]", flush=True)""",
    "node": f"""import {{ Client }} from "{(Path(__file__).parents[2] / "clients/js/kinecue_js/kinecue.js").as_uri()}";
const onTransition = ({{ seq, age }}) => console.log(JSON.stringify([seq, age, Date.now() / 1000]));
await new Client().subscribe({{ sessions: process.argv[1], onTransition }}).ready();
console.log("");""",
}


def subscriber_in(language):
    if language == "csharp":
        return [*csharp_program(), "follow"]
    node = ["--experimental-websocket", "--no-warnings", "--input-type=module", "-e"]
    return [*([sys.executable, "-c"] if language == "python" else [program("node"), *node]), SUBSCRIBERS[language]]


def send(producer, start, stop):
    """Returns when each frame was given to the client."""
    given = {}
    for seq in range(start, stop):
        given[seq] = time.time()
        producer.send(performance().joints[seq], seq / 30)
    return given


@pytest.mark.parametrize("language", [*SUBSCRIBERS, "csharp"])
def test_a_subscriber_that_was_stopped_knows_how_old_its_backlog_is(server, language):
    name, environment = new_name(), server.environment | {"KINECUE_URL": server.url}
    command = [*subscriber_in(language), name]
    client = Client(server.url, server.token)
    with psutil.Popen(command, stdout=subprocess.PIPE, env=environment) as subscriber:
        try:
            subscriber.stdout.readline()
            subscriber.suspend()
            time.sleep(3)  # Statuses pile up ahead of the transitions.
            with client.produce(name, model="moves", layout="kinect_v1", require_server=True) as producer:
                given = send(producer, 0, 100)
            time.sleep(1)
            subscriber.resume()
            seq, age, handed_over, *_ = json.loads(subscriber.stdout.readline())
        finally:
            subscriber.kill()
    assert age >= handed_over - given[seq] - TOLERANCE_S


def test_frames_that_waited_for_a_stopped_server_are_as_old_as_they_are(server):
    name, client = new_name(), Client(server.url, server.token)
    producer = client.produce(name, model="moves", layout="kinect_v1", require_server=True)
    with client.subscribe(name, require_server=True) as events, producer:
        server.freeze()  # Before the first frame, so that no prompt one has pinned the capture clock.
        given = send(producer, 0, 100)
        time.sleep(1.5)
        server.thaw()
        event = events.receive(60)
        assert event.age >= time.time() - given[event.seq] - TOLERANCE_S


def test_a_producer_that_comes_back_leaves_the_session_to_the_one_that_took_it(server):
    name, client = new_name(), Client(server.url, server.token)
    first = client.produce(name, model="moves", layout="kinect_v1", require_server=True).open()
    send(first, 0, 10)
    awake, first._address = first._address, Client(f"127.0.0.1:{free_port()}")._address  # It cannot reconnect for now.
    server.restart()
    with client.produce(name, model="moves", layout="kinect_v1", require_server=True) as second:
        send(second, 0, 5)
        first._address = awake
        with pytest.raises(RefusedError, match="taken over"):
            first.receive(60)
        send(second, 5, 100)
        assert second.receive(60).to == "wave"


def test_the_csharp_client_reads_a_real_servers_messages_across_its_restart(server):
    name, environment = new_name(), server.environment | {"KINECUE_URL": server.url}
    producer = Client(server.url, server.token).produce(name, model="moves", layout="kinect_v1", require_server=True)
    with (
        psutil.Popen([*subscriber_in("csharp"), name], stdout=subprocess.PIPE, env=environment) as subscriber,
        producer,
    ):
        try:
            subscriber.stdout.readline()
            send(producer, 0, 30)
            time.sleep(1.1)  # For a status.
            send(producer, 30, 80)
            *_, start, measures, (session,) = json.loads(subscriber.stdout.readline())
            server.restart()
            send(producer, 80, 130)
            end = json.loads(subscriber.stdout.readline())[3]
        finally:
            subscriber.kill()
    assert (start["to"], end["from"], end["to"], end["performance"]["similarity"] > 0.5) == ("wave", "wave", None, True)
    assert (len(measures["angles"]), session["session"], session["bodies"][0]["id"]) == (8, name, "0")


def test_labels_go_on_after_the_room_was_empty_while_redis_hung(model_path):
    labels = []
    with Redis(program("redis-server")) as redis, Server(redis) as server:
        server.upload("moves", model_path())
        producer = Client(server.url).produce(
            "hall", model="moves", layout="kinect_v1", on_label=labels.append, require_server=True
        )
        with producer:
            redis.freeze()
            for tick in range(220):
                producer.send({}, tick / 10)
                time.sleep(0.1)
            producer.send(performance().joints[0], 22.0)
            eventually(lambda: producer.poll() or labels)
            redis.thaw()
    assert [label.seq for label in labels] == [220]
