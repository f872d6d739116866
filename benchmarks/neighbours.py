"""The delay of well-behaved sessions beside a client that is not, and under ten times their usual number."""

import json
import multiprocessing
import socket
import threading
from contextlib import suppress
from functools import partial

import httpx
import uvloop

from benchmarks.harness import Row, report
from benchmarks.traffic import Material, drive, on_the_wire, padded, parser, upgrade

SECONDS, SESSIONS, CROWD = 4, 200, 2000


def flood(port, hello, burst, started):
    """Sends the same messages over and over as fast as the server takes them, starting afresh each time."""

    def discard(connection):
        with suppress(OSError):
            while not (data := connection.recv(2**16)).endswith(b"\x88\x02\x03\xe8") and data:  # A normal close.
                pass

    while True:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            for request in (upgrade("/v1/sessions/flood/frames"), on_the_wire(json.dumps(hello))):
                connection.sendall(request)
                connection.recv(2**16)
            started.set()
            reader = threading.Thread(target=discard, args=[connection])
            reader.start()
            connection.sendall(burst + on_the_wire('{"type":"bye"}'))
            reader.join()


def repeat(method, url, body, started):
    with httpx.Client(trust_env=False, timeout=120) as client:
        while True:
            client.request(method, url, content=body).raise_for_status()
            started.set()


def neighbours(material, server):
    person, flooding = material.people[0], partial(partial, flood, server.port, material.hello)
    frames = list(material.frames(person, 20_000))
    # The dearest message to refuse: it is parsed to the end, because the fault is in its last number.
    bodies = [{"id": str(body), "joints": [[1 / 3] * 3] * 256} for body in range(63)]
    crowded = json.loads(frames[0]) | {"bodies": [*bodies, {"id": "last", "joints": [[0, 0, 1e9]]}]}
    models = f"{server.url}/v1/models"
    return {
        "floods frames": flooding(b"".join(map(on_the_wire, frames))),
        "floods tiny bad messages": flooding(on_the_wire("[]") * 100_000),
        "floods bad messages of 1 MiB": flooding(on_the_wire(json.dumps(crowded)) * 50),
        "uploads large models": partial(repeat, "PUT", f"{models}/big", padded(material.model, 50)),
        "classifies ten-minute clips": partial(repeat, "POST", f"{models}/moves/classify", material.clip(18_000)),
    }


def beside_neighbours(material, server):
    streams, context = material.streams(SECONDS), multiprocessing.get_context("spawn")
    alone = uvloop.run(drive(server, material.hello, streams, SESSIONS)).p99
    for name, work in neighbours(material, server).items():
        neighbour = context.Process(target=work, args=[started := context.Event()])
        neighbour.start()
        try:
            assert started.wait(120)
            ours = uvloop.run(drive(server, material.hello, streams, SESSIONS))
            assert neighbour.is_alive()
            assert not ours.unanswered
        finally:
            neighbour.kill()
        yield Row(f"a client {name}", ours.p99, "no such client", alone)


def crowd(material, server):
    ours = uvloop.run(drive(server, material.hello, material.streams(SECONDS), CROWD, subscribers=1))
    server.request("GET", "/healthz").raise_for_status()
    what = f"{CROWD - ours.refused} served, {ours.refused} told to retry, {ours.unanswered} frames unanswered"
    yield Row(f"{what}: p99 delay", ours.p99, peak=server.process.memory_info().rss)
    yield Row("CPU per frame", ours.cpu[0])


def main():
    options = parser(__doc__)
    options.add_argument("--max-sessions", type=int, default=1000, help="the server's limit")
    arguments = options.parse_args()
    material = Material(arguments)
    with material.serving(max_sessions=arguments.max_sessions) as (server, _):
        report(f"p99 from frame to label, for {SESSIONS} sessions", beside_neighbours(material, server))
    with material.serving(max_sessions=arguments.max_sessions) as (server, _):
        report(f"{CROWD} sessions", crowd(material, server))


if __name__ == "__main__":
    main()
