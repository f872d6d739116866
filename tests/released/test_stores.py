"""A SQLite folder and a Redis that commit 111bd6e wrote open whole.

Each holds the model `moves`, which was taught on the server with four examples by `Person(0)`. The sessions `hall` and
`lobby` had streamed the performance of the service's tests up to its bow when that server stopped.
"""

import json
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from tests.servers import Redis, Server
from tests.service.wire import Wires, eventually, links, performance
from tests.support import program

HERE = Path(__file__).parent
SAID = json.loads((HERE / "stores.json").read_text("utf-8"))


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_models_examples_the_log_and_open_actions_are_all_there(store):
    said, wires = SAID[store], Wires()
    wires.model, wires.session = "moves", "hall"
    with ExitStack() as stack, zipfile.ZipFile(HERE / f"{store}.zip") as files:
        redis = Redis(program("redis-server"), durable=False) if store == "redis" else None
        server = Server(redis, keep_events_s=1e10, keep_sessions_s=1e9)
        files.extractall(redis.folder if redis else server.options["data_dir"])
        for process in filter(None, (redis, server)):
            stack.enter_context(process)
        stack.callback(lambda: [wire.socket.close() for wire in wires.opened])

        assert server.request("GET", "/v1/models/moves").json()["digest"] == said["digest"]
        assert server.request("GET", "/v1/examples").json() == [{"model": "moves", "examples": {"wave": 2, "bow": 2}}]
        assert server.request("GET", "/v1/jobs/moves").json()["outdated"] is False
        subscriber, lobby = wires.subscribe(server, after=said["cursor"]), wires.subscribe(server, sessions=["lobby"])
        assert (subscriber.greeting["recovered"], lobby.greeting["open"][0]["to"]) == (True, "bow")

        producer = wires.produce(server, resume=True)
        assert (producer.greeting["next_seq"], len(producer.greeting["recent"])) == (said["next_seq"], 3)
        producer.stream(said["next_seq"], len(performance().t))
        end = subscriber.until("transition", **{"from": "bow"})
        assert [list(link) for link in links(subscriber.seen)[:3]] == said["transitions"]
        assert (end["to"], end["reason"]) == (None, "finished")
        assert wires.produce(server, "lobby").greeting["resumed"] is False
        assert lobby.until("transition")["reason"] == "reset"

        server.request("POST", "/v1/jobs/moves", json={"method": "weighted-covariance"}).raise_for_status()
        eventually(lambda: server.request("GET", "/v1/jobs/moves").json()["state"] == "done")
        assert "cannot be read" not in server.log
