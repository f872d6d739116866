"""The clients against a server that follows a script, for the moments that a real crash hits only by luck."""

import json
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from tests.clients.drivers import in_csharp, in_node, in_python
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

producers = pytest.mark.parametrize("drive", [in_python, in_node])
subscribers = pytest.mark.parametrize("drive", [in_python, in_node, in_csharp])

FRAMES = [(seq / 30, [[0.5, 0.5, 2.5]] * 20) for seq in range(10)]
BYE = "wait for bye"
REFUSE = [{"type": "error", "code": "unauthorized", "message": "The token is not valid."}, 4401]


@contextmanager
def scripted(*scripts):
    """Each connection gets the next script: messages, pauses, BYE, and at last a close code. Also gives what came."""
    remaining, heard = list(scripts), []

    def play(socket):
        heard.append(came := [json.loads(socket.recv())])
        with suppress(ConnectionClosed):
            for step in remaining.pop(0):
                while step == BYE and came[-1]["type"] != "bye":
                    came.append(json.loads(socket.recv()))
                if isinstance(step, dict):
                    socket.send(json.dumps(step))
                elif isinstance(step, float):
                    time.sleep(step)
                elif isinstance(step, int):
                    socket.close(step)
            came.extend(map(json.loads, socket))

    with serve(play, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}", heard


def transition(seq, before, after, **more):
    fields = {"type": "transition", "session": "hall", "body": "0", "seq": seq, "t": seq / 30, "confidence": 0.9}
    fields |= {"performance": None, "place": None}
    return fields | {"from": before, "to": after, "position": None, "reason": None if after else "finished"} | more


def event(seq, before, after, age=0.0, **more):
    return transition(seq, before, after, cursor=f"c{seq}", replayed=False, age=age, **more)


def welcome(next_seq=None, **more):
    return {"type": "welcome", "resumed": next_seq is not None, "next_seq": next_seq or 0} | more


def subscribed(cursor, open_actions=None):
    return {"type": "subscribed", "recovered": open_actions is None, "cursor": cursor, "open": open_actions}


def saved(seq):
    return {"type": "saved", "seq": seq}


def chain(messages):
    return [(message["from"], message["to"]) if "to" in message else message["type"] for message in messages]


def seqs(messages):
    return [message["seq"] for message in messages if message["type"] == "frame"]


@producers
def test_a_producer_sends_again_what_was_not_saved_and_hides_repeated_answers(drive):
    first, second, third = transition(4, None, "wave"), transition(6, "wave", "wave"), transition(9, "wave", None)
    with scripted(
        [welcome(), BYE, saved(2), first, second, 1012],
        [welcome(3), BYE, {"type": "novelty"}, first, second, third, saved(9), 1000],
    ) as (url, heard):
        assert drive("produce", url=url, frames=FRAMES)["answers"] == [first, second, third]
    assert [(came[0]["resume"], seqs(came)) for came in heard] == [(False, [*range(10)]), (True, [*range(3, 10)])]


@producers
def test_a_producer_learns_of_transitions_that_were_saved_but_lost_on_the_way(drive):
    first, second = transition(4, None, "wave"), transition(6, "wave", None)
    with scripted([welcome(), BYE, first, 1012], [welcome(10, recent=[first, second]), BYE, 1000]) as (url, _):
        assert drive("produce", url=url, frames=FRAMES)["answers"] == [first, second]


@producers
def test_a_producer_ends_its_action_and_starts_afresh_where_the_state_is_not_its_own(drive):
    with scripted(
        [welcome(), BYE, transition(4, None, "wave"), saved(5), 1012], [welcome(5000)], [welcome(), BYE, 1000]
    ) as (url, heard):
        answers = drive("produce", url=url, frames=FRAMES)["answers"]
    assert (chain(answers), answers[-1]["reason"]) == ([(None, "wave"), ("wave", None)], "reset")
    assert (heard[2][0]["resume"], seqs(heard[2])) == (False, [6, 7, 8, 9])


@producers
def test_a_full_buffer_keeps_the_newest_frames_and_says_how_long_they_waited(drive):
    with scripted([1013], [1013], [1013], [welcome(), BYE, 1000]) as (url, heard):
        dropped = drive("produce", url=url, frames=FRAMES, buffer_bytes=1100)["dropped"]
    assert (dropped, seqs(heard[-1])) == (7, [7, 8, 9])
    assert all(frame["held"] > 0.05 for frame in heard[-1][1:-1])


@producers
def test_a_producer_that_is_taken_over_does_not_come_back(drive):
    with scripted([welcome(), BYE, 4409]) as (url, heard):
        assert "taken over" in drive("produce", url=url, frames=FRAMES)["error"]
    assert len(heard) == 1


@subscribers
def test_a_subscriber_continues_from_the_last_cursor_and_stops_when_refused(drive):
    status = {"type": "status", "cursor": "later", "store_healthy": True, "sessions": []}
    with scripted(
        [subscribed("c0", []), event(1, None, "wave"), status, 1012],
        [subscribed("later"), event(2, "wave", None), 4529],
        REFUSE,
    ) as (url, heard):
        got = drive("subscribe", url=url)
    assert [came[0].get("after") for came in heard] == [None, "later", "c2"]
    assert (chain(got["events"]), got["error"]) == ([(None, "wave"), ("wave", None)], "The token is not valid.")


@subscribers
def test_a_gap_is_reported_and_ends_the_actions_that_ended_within_it(drive):
    still_open = transition(2, None, "bow", body="1")
    with scripted(
        [subscribed("c0", []), event(1, None, "wave"), event(2, None, "bow", body="1"), 1012],
        [subscribed("c9", [still_open, transition(8, None, "kick")]), *REFUSE],
    ) as (url, _):
        got = drive("subscribe", url=url)
    assert chain(got["events"]) == [(None, "wave"), (None, "bow"), "gap", ("wave", None)]
    assert got["actions"] == ["bow", "kick"]


@subscribers
def test_stale_starts_are_skipped_but_no_end_is(drive):
    stale = [event(1, None, "kick", 900), event(2, "kick", None, 900)]
    mixed = [event(3, None, "wave"), event(4, "wave", "wave", 900), event(5, "wave", "bow", 900)]
    with scripted([subscribed("c0", []), *stale, *mixed, *REFUSE]) as (url, _):
        got = drive("subscribe", url=url, max_age=600)
    assert (chain(got["events"]), got["actions"]) == ([("kick", None), (None, "wave"), ("wave", None)], [])


@subscribers
def test_a_start_that_was_stuck_in_the_network_is_stale(drive):
    with scripted([subscribed("c0", []), 2.0, event(1, None, "kick"), event(2, "kick", None), *REFUSE]) as (url, _):
        assert chain(drive("subscribe", url=url, max_age=0.1)["events"]) == [("kick", None)]


@subscribers
def test_a_start_behind_a_rush_of_old_statuses_is_stale(drive):
    statuses = [
        {"type": "status", "cursor": "c0", "store_healthy": True, "sessions": [], "clock": 70 + n / 10}
        for n in range(9)
    ]
    stuck = [event(1, None, "kick", clock=70.9), event(2, "kick", None, clock=70.9)]
    with scripted([subscribed("c0", []) | {"clock": 70.0}, 2.0, *statuses, *stuck, *REFUSE]) as (url, _):
        got = drive("subscribe", url=url, max_age=1.0)["events"]
    assert (chain(got), got[0]["age"] > 1) == ([("kick", None)], True)


@producers
def test_a_producer_proves_on_a_resume_that_it_owns_the_session(drive):
    with scripted([welcome(proof="17", clock=500.0), BYE, 1012], [welcome(10, proof="17"), BYE, 1000]) as (url, heard):
        drive("produce", url=url, frames=FRAMES)
    assert [came[0].get("proof") for came in heard] == [None, "17"]
    assert all(499.9 < frame["clock"] < 560 for frame in heard[0][1:-1])
