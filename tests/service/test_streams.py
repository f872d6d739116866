"""The WebSockets of a real server: on both stores, and as plain ASGI."""

import json
from unittest.mock import ANY

import pytest
from pydantic import TypeAdapter
from tests.service.wire import eventually, frame, last_cursor, links, performance

from kinecue.model import Model
from kinecue.protocol import MAX_MESSAGE_BYTES, MAX_REQUEST_BYTES, CloseCode, ToProducer, ToSubscriber, View
from kinecue.recipes import METHODS
from kinecue.recognizer import recognize

FRAMES = len(performance().t)


@pytest.fixture(params=["sqlite", "redis", "asgi"])
def server(request, prepared):
    return prepared(request.getfixturevalue(f"on_{request.param}"))


@pytest.mark.parametrize("method", METHODS)
def test_a_server_sends_what_recognize_gives_also_across_a_resume(on_sqlite, wires, model_path, method):
    on_sqlite.upload(wires.model, model_path(method))
    first = wires.produce(on_sqlite)
    first.stream(0, 80)
    second = wires.produce(on_sqlite, resume=True)
    assert (second.greeting["resumed"], second.greeting["next_seq"]) == (True, 80)
    second.stream(80, FRAMES)
    second.leave()
    wanted = [json.loads(each.to_json()) for each in recognize(Model.load(model_path(method)), [performance()])]
    answers = [message for message in first.seen + second.seen if message["type"] in ("label", "transition")]
    assert answers == [message | {"session": wires.session} for message in wanted]
    assert second.seen[-1] == {"type": "saved", "seq": FRAMES - 1}


def test_a_subscriber_hears_each_transition_and_every_message_fits_the_schema(server, wires, expected):
    subscriber, producer = wires.subscribe(server, labels=True), wires.produce(server)
    producer.stream(0, FRAMES)
    subscriber.until("transition", seq=expected[-1][0])
    assert links(subscriber.seen) == links(producer.seen) == expected
    assert subscriber.of("label")
    (session,) = eventually(lambda: [each for each in subscriber.until("status")["sessions"] if each["bodies"]])
    assert (session["session"], session["connected"], session["bodies"][0]["id"]) == (wires.session, True, "0")
    TypeAdapter(list[ToSubscriber]).validate_python(subscriber.seen)
    TypeAdapter(list[ToProducer]).validate_python(producer.seen)


def test_a_cursor_replays_all_that_was_missed_or_admits_that_it_cannot(server, wires, expected):
    start = last_cursor(wires.subscribe(server))
    producer = wires.produce(server)
    producer.stream(0, expected[2][0] + 1)
    producer.until("saved", seq=expected[2][0])
    late = wires.subscribe(server, after=start)
    assert late.greeting == {"type": "subscribed", "recovered": True, "cursor": start, "clock": ANY}
    for cursor in ("", "nonsense", "abc-1", start + "99999", start + "9" * 30):
        lost = wires.subscribe(server, after=cursor).greeting
        assert (lost["recovered"], links(lost["open"])) == (False, [expected[2]])
    producer.stream(expected[2][0] + 1, FRAMES)
    late.until("transition", seq=expected[-1][0])
    assert links(late.seen) == expected
    assert [event["replayed"] for event in late.of("transition")] == [True] * 3 + [False] * 3


def test_a_bad_frame_gets_an_error_and_changes_nothing(server, wires, expected):
    producer = wires.produce(server)
    producer.stream(0, 50)
    short = [{"id": "0", "joints": [[0, 0, 0]]}]
    for bad in ("{", "[]", b"{}", {"type": "x"}, frame(49), frame(50, t=float("nan")), frame(50, bodies=short)):
        producer.send(bad)
        assert producer.until("error")["code"] == "bad_frame"
    producer.stream(50, FRAMES)
    assert links(producer.seen) == expected


def test_bodies_over_the_limit_are_skipped_and_the_rest_counts(server, wires):
    producer = wires.produce(server)
    producer.send(frame(0, bodies=[frame(0)["bodies"][0] | {"id": name} for name in "abc"]))
    producer.leave()
    assert [error["code"] for error in producer.of("error")] == ["too_many_bodies"]
    assert [label["body"] for label in producer.of("label")] == ["a", "b"]


def test_a_fresh_hello_takes_over_and_ends_what_was_open(server, wires, expected):
    subscriber, old = wires.subscribe(server), wires.produce(server)
    old.stream(0, expected[0][0] + 1)
    assert wires.produce(server, layout="no such").refusal() == ("bad_layout", CloseCode.BAD_REQUEST)
    assert wires.produce(server, model="no such").refusal() == ("unknown_model", CloseCode.UNKNOWN_MODEL)
    old.stream(expected[0][0] + 1, expected[0][0] + 2)
    new = wires.produce(server)
    assert (new.greeting["resumed"], new.greeting["next_seq"]) == (False, 0)
    assert old.close_code() == CloseCode.TAKEN_OVER
    assert subscriber.until("transition", to=None)["reason"] == "reset"
    assert wires.produce(server, resume=True).greeting["next_seq"] == 0


def test_bye_ends_open_actions_and_a_resume_continues_from_there(server, wires, expected):
    producer = wires.produce(server)
    last = producer.stream(0, expected[0][0] + 3)["seq"]
    producer.leave()
    end = producer.of("transition")[-1]
    assert (end["seq"], end["to"], end["reason"]) == (last, None, "stream_ended")
    welcome = wires.produce(server, resume=True).greeting
    assert (welcome["next_seq"], welcome["recent"]) == (last + 1, producer.of("transition"))


def test_age_counts_the_time_that_a_frame_was_held_in_the_client(server, wires, expected):
    subscriber, producer = wires.subscribe(server), wires.produce(server)
    for seq in range(expected[0][0] + 1):
        producer.send(frame(seq, held=500))
    assert 500 <= subscriber.until("transition")["age"] < 600


def test_a_session_can_be_watched_without_a_model_and_then_be_given_one(server, wires, expected):
    viewer, producer = wires.watch(server), wires.produce(server, model=None)
    assert producer.stream(0, 1)["label"] is None
    view = View.model_validate(viewer.until("view"))
    assert (view.classes, viewer.seen[-1]["bodies"][0]["joints"]) == ([], frame(0)["bodies"][0]["joints"])
    choice = server.request("PUT", f"/v1/sessions/{wires.session}/model", json={"model": wires.model})
    assert choice.status_code == 202
    seqs = iter(range(1, 10_000))
    eventually(lambda: producer.send(frame(0) | {"seq": next(seqs)}) or viewer.until("view")["classes"])
    view = View.model_validate(viewer.seen[-1])
    assert len(view.bodies[0].scores) == len(view.bodies[0].thresholds) == len(view.classes)
    assert wires.produce(server, model=None, resume=True).greeting["model"] == wires.model


def test_a_message_may_come_in_fragments_but_not_be_too_large(server, wires):
    producer = wires.produce(server, model=None)
    text = json.dumps(frame(0))
    producer.socket.send([text[:200], text[200:400], text[400:]])
    producer.send(json.dumps(frame(1)).ljust(MAX_MESSAGE_BYTES))
    producer.until("label", seq=1)
    assert producer.socket.ping().wait(30)
    producer.send(" " * (MAX_MESSAGE_BYTES + 1))
    assert producer.close_code() == CloseCode.TOO_LARGE
    assert (len(producer.of("label")), producer.of("error")) == (2, [])


@pytest.mark.parametrize("greeting", ["[]", b"\xff", '{"type":"frame"}', '{"type":"hello","layout":{"name":1}}'])
def test_a_bad_first_message_is_refused(server, wires, greeting):
    for path in ("/v1/events", "/v1/sessions/a/frames", "/v1/sessions/a/watch"):
        assert wires.open(server, path, greeting).refusal() == ("bad_request", CloseCode.BAD_REQUEST)


def test_a_first_message_is_refused_for_its_size_or_with_the_field_at_fault(on_sqlite, wires):
    assert wires.subscribe(on_sqlite, padding=" " * MAX_REQUEST_BYTES).refusal() == ("too_large", CloseCode.TOO_LARGE)
    assert "layout.own.joints" in wires.produce(on_sqlite, layout={"name": "mine", "joints": []}).greeting["message"]


@pytest.mark.parametrize("name", ["x" * 129, "a%00b"])
def test_a_bad_session_name_is_refused(on_sqlite, wires, name):
    assert wires.produce(on_sqlite, name, model=None).refusal() == ("bad_request", CloseCode.BAD_REQUEST)


def test_a_resume_with_a_proof_never_takes_the_session_from_a_later_producer(server, wires):
    first = wires.produce(server)
    first.stream(0, 5)
    again = wires.produce(server, resume=True, proof=first.greeting["proof"])
    assert (again.greeting["next_seq"], again.greeting["proof"]) == (5, first.greeting["proof"])
    for resume in (False, True):
        proof, later = wires.produce(server).greeting["proof"], wires.produce(server, resume=resume)
        later.stream(0, 3)
        assert wires.produce(server, resume=True, proof=proof).refusal() == ("conflict", CloseCode.TAKEN_OVER)
        later.stream(3, 6)


def test_only_a_producer_that_asks_gets_heartbeats_and_a_ping_gets_the_clock(server, wires):
    plain, asking = wires.produce(server, "plain"), wires.produce(server, heartbeat=True)
    subscriber = wires.subscribe(server)
    assert asking.until("heartbeat")["clock"] > asking.greeting["clock"]
    assert plain.arrived() == []
    subscriber.send("nonsense")
    subscriber.send({"type": "ping", "echo": 12.5})
    assert subscriber.until("pong", echo=12.5)["clock"] > subscriber.greeting["clock"]


def test_a_bodys_place_reaches_transitions_and_status(server, wires, expected):
    subscriber, producer = wires.subscribe(server), wires.produce(server)
    for seq in range(expected[0][0] + 1):
        producer.send(frame(seq, bodies=[frame(seq)["bodies"][0] | {"place": [0.25, 0.5]}]))
    assert subscriber.until("transition")["place"] == [0.25, 0.5]
    (session,) = eventually(lambda: [each for each in subscriber.until("status")["sessions"] if each["bodies"]])
    assert session["bodies"][0]["place"] == [0.25, 0.5]
