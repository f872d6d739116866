"""Redis as operators run it: with users, replicas, Sentinel and a limit on memory."""

import asyncio
import re
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import redis as redis_py
from tests.servers import Redis, Sentinel, Server, free_port
from tests.service.test_failures import FRAMES, chain_is_whole
from tests.service.wire import eventually, links
from tests.support import program

from kinecue.protocol import CloseCode
from kinecue_service.errors import StartError
from kinecue_service.replica import open_replica
from kinecue_service.settings import Settings

pytestmark = pytest.mark.slow

ACL = re.search(
    r"^ACL SETUSER kinecue (.*)", (Path(__file__).parents[2] / "docs/deployment.md").read_text("utf-8"), re.M
)[1]


def command(redis, *words):
    with redis_py.Redis(port=redis.port, host="127.0.0.1") as client:
        return client.execute_command(*words)


@contextmanager
def pair():
    """A primary, and a replica that is in step with it."""
    options = ["--repl-diskless-sync-delay", "0"]
    with (
        Redis(program("redis-server"), False, options) as primary,
        Redis(program("redis-server"), False, options) as replica,
    ):
        command(replica, "REPLICAOF", "127.0.0.1", primary.port)
        eventually(lambda: command(replica, "INFO", "replication")["master_link_status"] == "up")
        yield primary, replica


@contextmanager
def movable_address(target):
    """Forwards each new connection to `target["port"]`, as a name in the DNS does. Yields its own port."""

    async def pipe(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def forward(reader, writer):
        with suppress(asyncio.CancelledError):
            back, forth = await asyncio.open_connection("127.0.0.1", target["port"])
            await asyncio.gather(pipe(reader, forth), pipe(back, writer))

    async def serve():
        async with await asyncio.start_server(forward, "127.0.0.1", port):
            await asyncio.to_thread(done.wait)

    port, done = free_port(), threading.Event()
    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    try:
        yield port
    finally:
        done.set()
        thread.join()


def check_failover(server, primary, wires, model_path, expected, fail_over):
    server.upload(wires.model, model_path())
    subscriber, producer = wires.subscribe(server), wires.produce(server)
    producer.stream(0, expected[2][0] + 1)
    subscriber.until("transition", to="bow")
    command(primary, "WAIT", 1, 5000)
    fail_over()
    producer.stream(expected[2][0] + 1, expected[4][0] + 1)
    eventually(lambda: "Putting back" in server.log and server.request("GET", "/healthz").is_success)
    producer.stream(expected[4][0] + 1, FRAMES)
    producer.leave()
    subscriber.until("transition", seq=expected[-1][0])
    assert links(producer.seen) == expected
    assert chain_is_whole(subscriber)
    assert links(subscriber.seen) == expected or len(subscriber.of("subscribed")) > 1
    assert wires.produce(server, resume=True).greeting["next_seq"] == FRAMES
    server.upload("another", model_path())


@pytest.mark.parametrize("planned", [False, True])
def test_sessions_heal_through_a_failover_by_sentinel(wires, model_path, expected, planned):
    with (
        pair() as (primary, replica),
        Sentinel(program("redis-sentinel"), primary) as sentinel,
        Server(sentinel) as server,
    ):
        eventually(
            lambda: [
                each for each in command(sentinel, "SENTINEL SLAVES", "main") if each["master-link-status"] == "ok"
            ]
        )

        def fail_over():
            command(sentinel, "SENTINEL FAILOVER", "main") if planned else primary.kill()

        check_failover(server, primary, wires, model_path, expected, fail_over)
        assert command(replica, "HEXISTS", "kinecue:names:models", "another")


def test_the_server_follows_an_address_that_moves_to_a_promoted_replica(wires, model_path, expected):
    with pair() as (primary, replica), movable_address(target := {"port": primary.port}) as port:

        def fail_over():
            command(replica, "REPLICAOF", "NO", "ONE")
            command(primary, "REPLICAOF", "127.0.0.1", replica.port)
            target["port"] = replica.port

        primary.url = f"redis://127.0.0.1:{port}"
        with Server(primary) as server:
            check_failover(server, primary, wires, model_path, expected, fail_over)


def test_the_documented_acl_line_is_enough_and_less_is_refused_by_name(wires, model_path, expected):
    async def start(url):
        async with open_replica(Settings(redis=url)):
            pass

    with Redis(program("redis-server"), durable=False) as redis:
        redis.url = f"redis://kinecue:PASSWORD@127.0.0.1:{redis.port}/3"
        for rules, named in (
            ("resetchannels", "channels kinecue:3:"),
            ("-info", "INFO"),
            ("-xtrim", "XTRIM"),
            ("-evalsha", "EVALSHA"),
        ):
            command(redis, "ACL", "SETUSER", "kinecue", "reset", *ACL.split(), rules)
            with pytest.raises(StartError, match=f"refuses.*{named}"):
                asyncio.run(start(redis.url))
        command(redis, "ACL", "SETUSER", "kinecue", "reset", *ACL.split())
        command(redis, "ACL", "LOG", "RESET")
        with Server(redis, keep_sessions_s=1) as server:
            server.upload(wires.model, model_path())
            subscriber, producer = wires.subscribe(server), wires.produce(server)
            producer.stream(0, FRAMES)
            subscriber.until("transition", seq=expected[-1][0])
            time.sleep(1.2)  # For a round of expiry.
            assert server.request("DELETE", f"/v1/models/{wires.model}").is_success
        assert command(redis, "ACL LOG") == []
        command(redis, "REPLICAOF", "127.0.0.1", free_port())
        with pytest.raises(StartError, match="must be a primary"):
            asyncio.run(start(redis.url))


def test_deleting_models_mends_a_redis_that_they_have_filled(model_path):
    with Redis(program("redis-server"), durable=False) as redis, Server(redis, keep_events_s=1) as server:
        # Afterwards, the memory in use would count the buffers of the uploads, which Redis frees by itself.
        empty, models = command(redis, "INFO", "memory")["used_memory"], 0
        for method in ("multiscale", "elastic"):
            server.upload(method, model_path(method))
            models += model_path(method).stat().st_size
        command(redis, "CONFIG", "SET", "maxmemory", empty + models * 3 // 4)
        eventually(lambda: server.request("GET", "/healthz").status_code == 503)
        for method in ("multiscale", "elastic"):
            assert server.request("DELETE", f"/v1/models/{method}").is_success
        eventually(lambda: server.request("GET", "/healthz").is_success)


def test_a_replica_that_was_paused_while_redis_restarted_empty_puts_its_model_back(wires, model_path):
    with Redis(program("redis-server"), durable=False) as redis, Server(redis) as server:
        server.upload(wires.model, model_path())
        producer = wires.produce(server)
        producer.stream(0, 5)
        server.freeze()
        redis.restart()
        time.sleep(3.5)
        server.thaw()
        assert producer.close_code() == CloseCode.RESTARTING
        greetings = iter(lambda: wires.produce(server, resume=True, proof=producer.greeting["proof"]).greeting, None)
        answer = next(each for each in greetings if each.get("code") not in ("busy", "store_unavailable"))
        assert (answer["type"], answer["model"]) == ("welcome", wires.model)


@pytest.mark.parametrize(
    "url", ["redis+sentinel://host", "redis+sentinel://:p@a,/main", "redis+sentinel://a/main/0?x=1", "x://y"]
)
def test_a_malformed_address_is_refused_with_the_forms_that_work(url):
    with pytest.raises(StartError, match=r"redis\+sentinel://"):
        asyncio.run(open_replica(Settings(redis=url)).__aenter__())
