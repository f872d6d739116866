"""What users see when processes die, freeze or fill up."""

import resource
import time

import pytest
from tests.service.wire import eventually, frame, last_cursor, links, new_name, performance

from kinecue.protocol import CloseCode

pytestmark = pytest.mark.slow

FRAMES = len(performance().t)


def chain_is_whole(subscriber):
    """Each transition starts from what the last one, or the last `subscribed`, left open."""
    action = None
    for message in subscriber.seen:
        if message["type"] == "subscribed" and not message["recovered"]:
            action = message["open"][0]["to"] if message["open"] else None
        elif message["type"] == "transition":
            assert message["from"] == action
            action = message["to"]
    return action is None


def test_a_kill_and_a_sigterm_neither_lose_nor_double_a_transition(server, wires, expected):
    first, producer = wires.subscribe(server), wires.produce(server)
    producer.stream(0, expected[0][0] + 1)
    saved = producer.until("saved", seq=expected[0][0])["seq"]
    for seq in range(saved + 1, expected[2][0] + 1):
        producer.send(frame(seq))
    server.restart()
    assert first.close_code() is None

    second, producer = wires.subscribe(server, after=last_cursor(first)), wires.produce(server, resume=True)
    assert second.greeting["recovered"]
    assert producer.greeting["next_seq"] > saved
    last = producer.stream(producer.greeting["next_seq"], expected[4][0] + 3)["seq"]
    assert server.stop() == 0
    assert producer.close_code() == second.close_code() == CloseCode.RESTARTING
    assert producer.seen[-1] == {"type": "saved", "seq": last}

    server.start()
    third, producer = wires.subscribe(server, after=last_cursor(second)), wires.produce(server, resume=True)
    assert producer.greeting["next_seq"] == last + 1
    producer.stream(last + 1, FRAMES)
    third.until("transition", seq=expected[-1][0])
    assert links(first.seen + second.seen + third.seen) == expected


def check_outage(server, wires, expected, fail, mend):
    subscriber, producer = wires.subscribe(server), wires.produce(server)
    fail()
    try:
        producer.stream(0, expected[0][0] + 1)
        fired = time.monotonic()
        for seq in range(expected[0][0] + 1, FRAMES):
            producer.send(frame(seq))
        producer.until("label", seq=expected[2][0])
        subscriber.until("status", store_healthy=False)
        assert wires.produce(server, new_name()).refusal() == ("store_unavailable", CloseCode.TRY_LATER)
        assert [server.request("GET", path).status_code for path in ("/healthz", "/livez")] == [503, 200]
        assert producer.arrived() == []  # Three transitions are waiting, which is this server's bound.
        assert not producer.of("saved")
        assert not subscriber.of("transition")
        waited = time.monotonic() - fired
    finally:
        mend()
    producer.leave()
    subscriber.until("transition", seq=expected[-1][0])
    assert links(subscriber.seen) == links(producer.seen) == expected
    assert subscriber.of("transition")[0]["age"] >= waited
    assert len(subscriber.of("subscribed")) == 1
    assert subscriber.until("status")["store_healthy"]


def test_transitions_wait_for_a_redis_that_hangs(prepared, on_redis, redis, wires, expected):
    def mend():
        time.sleep(10.5)  # Past the time-outs of a commit, of the keepalive, and of a stream that is not held back.
        redis.thaw()

    check_outage(prepared(on_redis), wires, expected, redis.freeze, mend)


def test_transitions_wait_for_a_redis_that_restarts(prepared, on_redis, redis, redis_client, wires, expected):
    check_outage(prepared(on_redis), wires, expected, lambda: (redis_client.save(), redis.kill()), redis.start)


def test_transitions_wait_for_a_redis_that_is_full(prepared, on_redis, redis_client, wires, expected):
    def limit(size):
        return lambda: redis_client.config_set("maxmemory", size)

    check_outage(prepared(on_redis), wires, expected, limit(1), limit(0))


def test_transitions_wait_for_a_disk_that_is_full(prepared, on_sqlite, wires, expected):
    def limit(size):
        return lambda: on_sqlite.process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    check_outage(prepared(on_sqlite), wires, expected, limit(1), limit(resource.RLIM_INFINITY))


def check_loss(replicas, wires, expected, lose, before_the_bow=lambda: None):
    """The store loses something during the bow. Returns once the performance is over."""
    subscribers, producer = [wires.subscribe(replica) for replica in replicas], wires.produce(replicas[0])
    producer.stream(0, expected[1][0] + 1)
    producer.until("saved", seq=expected[1][0])
    before_the_bow()
    producer.stream(expected[1][0] + 1, expected[2][0] + 1)
    cursors = [subscriber.until("transition", to="bow")["cursor"] for subscriber in subscribers]
    lose()
    for subscriber in subscribers:
        while links(subscriber.until("subscribed", recovered=False)["open"]) != [expected[2]]:
            pass
    assert len(subscribers[0].of("subscribed")) <= 3
    assert not wires.subscribe(replicas[0], after=cursors[0]).greeting["recovered"]
    eventually(lambda: replicas[1].request("GET", f"/v1/models/{wires.model}").is_success)
    resumed = wires.produce(replicas[1], resume=True)
    assert resumed.greeting["next_seq"] == expected[2][0] + 1
    resumed.stream(expected[2][0] + 1, FRAMES)
    for subscriber in subscribers:
        subscriber.until("transition", seq=expected[-1][0])
        assert links(subscriber.seen) == expected
        assert chain_is_whole(subscriber)


def test_live_sessions_put_back_what_an_emptied_redis_lost(replicas, redis_client, wires, expected):
    check_loss(replicas, wires, expected, redis_client.flushall)


def test_live_sessions_put_back_what_an_older_redis_lost(replicas, redis, redis_client, wires, expected):
    check_loss(replicas, wires, expected, redis.restart, before_the_bow=redis_client.save)


def test_a_subscriber_is_told_when_the_log_was_trimmed_past_it(replicas, redis_client, wires, expected):
    first, second = replicas
    subscriber, producer = wires.subscribe(second), wires.produce(first)
    second.freeze()
    try:
        producer.stream(0, expected[2][0] + 1)
        producer.until("saved", seq=expected[2][0])
        redis_client.xtrim("kinecue:log", 1, approximate=False)
    finally:
        second.thaw()
    assert links(subscriber.until("subscribed", recovered=False)["open"]) == [expected[2]]
    assert not wires.subscribe(first, after=subscriber.greeting["cursor"]).greeting["recovered"]


def test_a_replica_that_wakes_after_its_session_moved_on_writes_nothing(replicas, redis_client, wires, expected):
    first, second = replicas
    for emptied in (False, True):
        old = wires.produce(first)
        old.stream(0, 5)
        first.freeze()
        try:
            redis_client.client_kill_filter(_type="pubsub")  # Or it would be told of the new claim.
            for seq in range(5, expected[0][0] + 1):
                old.send(frame(seq))
            wires.produce(second, resume=True).leave()
            if emptied:
                time.sleep(3.5)
                redis_client.flushall()
        finally:
            first.thaw()
        assert old.close_code() == (CloseCode.RESTARTING if emptied else CloseCode.TAKEN_OVER)
        assert not any(entry[b"session"] == wires.session.encode() for _, entry in redis_client.xrange("kinecue:log"))


def test_a_vanished_producer_or_replica_ends_its_actions_once(replicas, on_sqlite, prepared, wires, expected):
    """All in one test, because each case takes ten seconds."""
    survivor, doomed = replicas
    cut = expected[0][0] + 2
    cases = [(survivor, "silent"), (survivor, "gone"), (prepared(on_sqlite), "gone"), (doomed, "frozen")]
    started, streams = time.monotonic(), []
    for host, fate in cases:
        name, home = new_name(), survivor if host is doomed else host
        subscriber, producer = wires.subscribe(home, sessions=[name]), wires.produce(host, name)
        producer.stream(0, cut)
        producer.until("saved", seq=cut - 1)
        if fate == "gone":
            producer.socket.close()
        streams.append((name, home, subscriber, producer))
    doomed.freeze()
    try:
        for _, _, subscriber, _ in streams:
            end = subscriber.until("transition", to=None)
            assert (end["reason"], end["seq"]) == ("stream_lost", cut - 1)
            assert time.monotonic() - started >= 10
        (status,) = subscriber.until("status")["sessions"]
        assert (status["connected"], status["idle"] >= 9) == (False, True)
    finally:
        doomed.thaw()
    assert producer.close_code() == CloseCode.RESTARTING
    for name, home, subscriber, _ in streams:
        resumed = wires.produce(home, name, resume=True)
        assert resumed.greeting["recent"][-1]["reason"] == "stream_lost"
        resumed.stream(cut, FRAMES)
        subscriber.until("transition", seq=expected[-1][0])
        assert links(subscriber.seen) == [expected[0], (cut - 1, "wave", None), *expected[2:]]
