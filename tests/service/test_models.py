"""Models over REST, and what becomes of the sessions that use them."""

import asyncio
import hashlib
import random
from contextlib import aclosing

import pytest
from tests.service.wire import eventually, frame, links, performance

from kinecue.model import Model
from kinecue.model_file import MAX_PACKED_BYTES, pack, unpack
from kinecue.recipes import METHODS
from kinecue_service.models.catalog import Models
from kinecue_service.settings import Settings
from kinecue_service.store.bus import Bus
from kinecue_service.store.sqlite import SqliteStore


def test_a_model_can_be_listed_inspected_downloaded_adjusted_and_deleted(server, wires, model_path):
    path, data = f"/v1/models/{wires.model}", model_path().read_bytes()
    listed = {model["name"]: model for model in server.request("GET", "/v1/models").json()}
    assert listed[wires.model]["digest"] == hashlib.sha256(data).hexdigest()
    assert server.request("GET", f"{path}/file").content == data
    server.request("PATCH", path, json={"settings": {"sensitivity": "strict"}}).raise_for_status()
    assert server.request("PATCH", path, json={"settings": {"seed": 1}}).json()["code"] == "bad_request"
    assert server.request("GET", path).json()["description"]["settings"]["sensitivity"] == "strict"
    assert server.request("DELETE", path).status_code == 204
    assert (
        server.request("GET", path).json()["code"] == server.request("DELETE", path).json()["code"] == "unknown_model"
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_damaged_upload_is_refused_and_leaves_the_earlier_model(on_sqlite, wires, model_path, method):
    path, data, rng = f"/v1/models/{wires.model}", model_path(method).read_bytes(), random.Random(0)
    digest = on_sqlite.upload(wires.model, model_path(method)).json()["digest"]
    manifest, sections = unpack(data)
    damaged = [b"", data[:-30], data[: len(data) // 2] + rng.randbytes(64) + data[len(data) // 2 + 64 :]]
    for section in sections.values():
        for name, array in section.arrays.items():
            section.arrays[name] = array[None]
            damaged.append(pack(manifest, sections))
            section.arrays[name] = array
    for body in damaged:
        answer = on_sqlite.request("PUT", path, content=body)
        assert (answer.status_code, answer.json()["code"]) == (400, "bad_model")
    assert on_sqlite.request("GET", path).json()["digest"] == digest


def test_bodies_over_their_limit_are_refused(on_sqlite):
    chunks = (bytes(2**20) for _ in range(MAX_PACKED_BYTES // 2**20 + 1))
    assert on_sqlite.request("PUT", "/v1/models/big", content=chunks).json()["code"] == "too_large"
    assert on_sqlite.request("PATCH", "/v1/models/big", json={"settings": {"a": "x" * 2**16}}).status_code == 413


def test_a_clip_is_classified_as_the_library_does(on_sqlite, wires, model_path):
    on_sqlite.upload(wires.model, model_path())
    clip, path = performance().clips()[1], f"/v1/models/{wires.model}/classify"
    body = {"name": clip.name, "layout": "kinect_v1", "t": clip.t.tolist(), "joints": clip.joints.tolist()}
    answer = on_sqlite.request("POST", path, json=body).json()
    assert answer == Model.load(model_path()).classify(clip).model_dump()
    assert answer["label"] == "bow"
    assert "20 joints" in on_sqlite.request("POST", path, json=body | {"t": [0]}).json()["message"]
    assert on_sqlite.request("POST", path, json=body | {"layout": "x"}).json()["code"] == "bad_layout"


def test_a_session_moves_to_a_new_model_only_at_rest(server, wires, model_path, expected):
    producer = wires.produce(server)
    middle = expected[0][0] + 2
    producer.stream(0, middle)
    server.upload(wires.model, model_path("weighted-covariance"))  # It cannot tell progress.
    producer.until("saved", seq=middle - 1)
    resumed = wires.produce(server, resume=True)
    resumed.stream(middle, expected[1][0] + 1)
    assert links(producer.seen + resumed.seen) == expected[:2]
    assert resumed.of("label")[0]["progress"] is not None
    resumed.stream(expected[1][0] + 1, expected[1][0] + 10)
    resumed.until("saved", seq=expected[1][0] + 9)
    resumed.stream(expected[1][0] + 10, len(performance().t))
    bowing = [label for label in resumed.of("label") if label["label"] == "bow"]
    assert bowing
    assert all(label["progress"] is None for label in bowing)


def test_a_session_whose_model_was_deleted_goes_on_and_resumes(server, wires, expected):
    producer = wires.produce(server)
    producer.stream(0, expected[0][0] + 1)
    server.request("DELETE", f"/v1/models/{wires.model}").raise_for_status()
    producer.stream(expected[0][0] + 1, expected[2][0] + 1)
    resumed = wires.produce(server, resume=True)
    resumed.stream(resumed.greeting["next_seq"], len(performance().t))
    assert links(producer.seen + resumed.seen) == expected
    assert wires.produce(server).greeting["code"] == "unknown_model"


def test_a_replica_serves_and_follows_what_is_uploaded_to_another(replicas, wires, model_path):
    first, second = replicas
    viewer, producer = wires.watch(first), wires.produce(second)
    manifest, sections = unpack(model_path().read_bytes())
    classes = tuple(label.upper() for label in manifest.classes)
    renamed = pack(
        manifest.model_copy(update={"classes": classes, "examples": dict.fromkeys(classes, 1), "forecast": ()}),
        sections,
    )
    first.request("PUT", f"/v1/models/{wires.model}", content=renamed).raise_for_status()
    seqs = iter(range(10_000))

    def seen_renamed():
        producer.send(frame(0) | {"seq": next(seqs)})
        return any(view["classes"] == list(classes) for view in viewer.arrived())

    eventually(seen_renamed)


def test_versions_expire_once_neither_a_name_nor_a_session_needs_them(tmp_path, model_path):
    async def check():
        async with aclosing(SqliteStore(Settings(data_dir=tmp_path))) as store:
            models = Models(store, Bus(store), lambda: {in_use})
            unused, in_use, named = [(await models.put("m", model_path(m).read_bytes())).digest for m in METHODS[:3]]
            await models.expire(3600)
            await models.expire(3600)
            assert (await store.blobs("model-versions")).keys() == {unused, in_use, named}
            await models.expire(0)
            assert (await store.blobs("model-versions")).keys() == {in_use, named}

    asyncio.run(check())
