"""Each kind of stored record is damaged at random. The server stays up, says so, and serves the rest."""

import hashlib
import random
import sqlite3
from contextlib import closing, nullcontext

import pytest
import redis as redis_py
from tests.servers import Redis, Server
from tests.service.wire import eventually, links, performance
from tests.support import program

from kinecue import Model
from kinecue_service.sessions.saved import SavedSession
from kinecue_service.store.records import seal

VICTIMS = 8


def spoiled(data, rng):
    """With a byte changed, an end cut off, a field added, or nothing sensible left."""
    place = rng.randrange(len(data))
    return rng.choice(
        [
            *[data[:place] + bytes([data[place] ^ rng.randrange(1, 256)]) + data[place + 1 :]] * 4,
            data[: max(place, 1)],
            data.replace(b"]", b",1]", 1).replace(b"}", b',"more":1}', 1),
            rng.randbytes(40),
        ]
    )


def damage_sqlite(folder, rng):
    with closing(sqlite3.connect(folder / "sessions.sqlite")) as log, log:
        for table, column, victim in (
            ("sessions", "state", "state%"),
            ("sessions", "open", "%open%"),
            ("log", "data", "state%"),
        ):
            for row, data in log.execute(
                f"SELECT rowid, {column} FROM {table} WHERE session LIKE ?", [victim]
            ).fetchall():
                log.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [spoiled(data, rng), row])
        log.execute("UPDATE sessions SET logged = 'x', number = NULL, owner = 'y' WHERE session = 'state0'")
    with closing(sqlite3.connect(folder / "blobs.sqlite")) as blobs, blobs:
        for row, space, name, meta, data in blobs.execute("SELECT rowid, * FROM blobs").fetchall():
            if spoilt := damaged_blob(space, name, meta, data, rng):
                blobs.execute("UPDATE blobs SET meta = ?, data = ? WHERE rowid = ?", [*spoilt, row])


def damage_redis(client, rng):
    for key in client.keys("kinecue:session:state*"):
        client.hset(key, "state", spoiled(client.hget(key, "state"), rng))
    client.hset("kinecue:session:state0", mapping={"logged": "x", "number": "", "owner": "-1e9"})
    client.set("kinecue:session:state1", "of another type")
    for session, data in client.hgetall("kinecue:open").items():
        if b"open" in session:
            client.hset("kinecue:open", session, spoiled(data, rng))
    entries = client.xrange("kinecue:log")
    client.delete("kinecue:log")
    for id, fields in entries:
        if fields[b"session"].startswith(b"state"):
            fields |= {b"data": spoiled(fields[b"data"], rng), b"captured": b"nan", b"written": b"?"}
        client.xadd("kinecue:log", fields, id)
    for key in client.keys("kinecue:names:*"):
        space, blobs = key.decode().split(":")[2], key.replace(b"names", b"blobs")
        for name, meta in client.hgetall(key).items():
            if spoilt := damaged_blob(space, name.decode(), meta, client.hget(blobs, name), rng):
                client.hset(key, name, spoilt[0])
                client.hset(blobs, name, spoilt[1])


def damaged_blob(space, name, meta, data, rng):
    if space == "models" and name.startswith("victim"):
        return (spoiled(meta, rng) if name[-1] != "0" else b"{"), data
    if space == "model-versions" and len(data) < 200_000:  # That of weighted-covariance.
        return spoiled(meta, rng), spoiled(data, rng)
    if space.startswith("examples-") and b"victim" in meta:
        return (spoiled(meta, rng), data) if rng.random() < 0.5 else (meta, spoiled(data, rng))
    return (spoiled(meta, rng), data) if space in ("jobs", "taught", "model-use", "example-sets") else None


def teach(server):
    for clip in performance().clips() * 2:
        body = {"layout": "kinect_v1", "t": clip.t.tolist(), "joints": clip.joints.tolist(), "trim": False}
        for name in ("sound", "victim"):
            example = body | {"name": name, "label": clip.spans[0].label}
            server.request("POST", "/v1/examples/taught", json=example).raise_for_status()
    return train(server)


def train(server):
    server.request(
        "POST", "/v1/jobs/taught", json={"method": "weighted-covariance", "replace": True}
    ).raise_for_status()
    eventually(lambda: server.request("GET", "/v1/jobs/taught").json()["state"] in ("done", "failed"))
    return server.request("GET", "/v1/jobs/taught").json()["error"]


@pytest.mark.slow
@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_a_store_full_of_damage_serves_all_that_is_sound(store, wires, model_path, expected):
    rng, start = random.Random(0), expected[0][0]
    with Redis(program("redis-server")) if store == "redis" else nullcontext() as redis, Server(redis) as server:
        for name in (wires.model, *(f"victim{number}" for number in range(VICTIMS))):
            server.upload(name, model_path())
        assert teach(server) is None
        before = wires.subscribe(server).greeting["cursor"]
        names = ["sound", "open", "state-and-open", *(f"state{number}" for number in range(VICTIMS))]
        for name in names:
            wires.produce(server, name).stream(0, start + 1)
        assert server.stop() == 0
        if redis:
            with redis_py.Redis.from_url(redis.url) as client:
                damage_redis(client, rng)
        else:
            damage_sqlite(server.options["data_dir"], rng)

        server.start()
        subscriber = wires.subscribe(server, sessions=None, after=before)
        assert not subscriber.greeting["recovered"]
        for name in ("sound", "open"):
            resumed = wires.produce(server, name, resume=True)
            resumed.stream(resumed.greeting["next_seq"], len(performance().t))
            assert links(resumed.seen) == expected[1:]
        assert not wires.produce(server, "state2", resume=True).greeting["resumed"]
        assert wires.model in [model["name"] for model in server.request("GET", "/v1/models").json()]
        for name in ("victim0", "taught"):
            assert server.request("GET", f"/v1/models/{name}").json()["code"] == "bad_model"
        for path in (
            *(f"models/victim{number}" for number in range(VICTIMS)),
            "examples",
            "examples/taught/archive",
            "jobs/taught",
        ):
            assert server.request("GET", f"/v1/{path}").status_code < 500
        assert sum(each["source"] == "sound" for each in server.request("GET", "/v1/examples/taught").json()) == 6
        assert train(server) is None
        digest = server.upload("victim0", model_path()).json()["digest"]
        assert hashlib.sha256(server.request("GET", "/v1/models/victim0/file").content).hexdigest() == digest

        eventually(lambda: wires.subscribe(server, sessions=None).greeting["open"] == [])
        subscriber.until("status", cursor=wires.subscribe(server).greeting["cursor"])
        lost = [each["session"] for each in subscriber.of("transition") if each["reason"] == "stream_lost"]
        assert sorted(name for name in lost if name != "state1") == [name for name in names[3:] if name != "state1"]
        assert server.request("GET", "/healthz").is_success
        assert all(
            f'"kind": "{kind}"' in server.log for kind in ("session", "transition", "model", "model file", "example")
        )
        assert '"exception":' not in server.log


def test_no_changed_byte_of_a_saved_session_goes_unnoticed(model_path):
    recognizer = Model.load(model_path()).recognizer("kinect_v1")
    recognizer.step(performance().joints[0], 0)
    data = SavedSession(recognizer.snapshot(), "a", "a", 1, 2, []).to_bytes()
    assert SavedSession.from_bytes("hall", data).snapshot == recognizer.snapshot()
    for place in range(0, len(data), 5):
        assert SavedSession.from_bytes("hall", data[:place] + bytes([data[place] ^ 64]) + data[place + 1 :]) is None
    assert SavedSession.from_bytes("hall", b"\x03" + data[1:]) is SavedSession.from_bytes("hall", seal(b"[]")) is None
