"""Both clients beside a bare WebSocket client that keeps no promise, through a real server."""

import asyncio
import json
import shutil
import subprocess
import time
from pathlib import Path

from tests.servers import Server
from websockets.asyncio.client import connect

import kinecue
from benchmarks.harness import Row, options, report
from kinecue.synthetic import Person
from kinecue_client import AsyncClient, Client

BODY_FRAMES, TRIPS = 6000, 500
GESTURES = ["wave", "clap", "kick"]


def stream(recording, bodies, count):
    for seq in range(count):
        yield dict.fromkeys(map(str, range(bodies)), recording.joints[seq % len(recording.t)]), seq / 30


def blocking(server, recording, bodies, count):
    """Seconds per frame until all are saved."""
    with Client(server.url).produce("py", model="moves", layout=recording.layout, require_server=True) as producer:
        start = time.perf_counter()
        for frame in stream(recording, bodies, count):
            producer.send(*frame)
            producer.drain()
    return (time.perf_counter() - start) / count


async def awaiting(server, recording, bodies, count):
    producer = AsyncClient(server.url).produce("py", model="moves", layout=recording.layout, require_server=True)
    async with producer:
        start = time.perf_counter()
        for frame in stream(recording, bodies, count):
            producer.send(*frame)
            await producer.drain()
    return (time.perf_counter() - start) / count


async def bare(server, recording, bodies, count):
    async def read():
        async for message in socket:
            json.loads(message)

    async with connect(f"{server.ws}/v1/sessions/py/frames", compression=None, proxy=None) as socket:
        await socket.send(json.dumps({"type": "hello", "model": "moves", "layout": recording.layout.name}))
        await socket.recv()
        start, reading = time.perf_counter(), asyncio.create_task(read())
        for seq, (given, t) in enumerate(stream(recording, bodies, count)):
            listed = [{"id": name, "joints": joints.tolist()} for name, joints in given.items()]
            await socket.send(json.dumps({"type": "frame", "seq": seq, "t": t, "bodies": listed}))
        await socket.send('{"type":"bye"}')
        await reading
    return (time.perf_counter() - start) / count


def capture_loop(server, recording):
    """The median seconds for which `send` and an empty `poll` hold up a loop that pauses between frames."""
    client, sends, polls = Client(server.url), [], []
    with client.subscribe("none") as events, client.produce("py", model="moves", layout=recording.layout) as producer:
        for frame in stream(recording, 1, TRIPS):
            start = time.perf_counter()
            producer.send(*frame)
            sent = time.perf_counter()
            events.poll()
            polls.append(time.perf_counter() - sent)
            sends.append(sent - start)
            time.sleep(0.001)
    return sorted(sends)[TRIPS // 2], sorted(polls)[TRIPS // 2]


def in_node(server, recording, bodies, count):
    job = {"url": server.url, "layout": recording.layout.name, "poses": recording.joints.tolist(), "trips": TRIPS}
    command = ["node", "--experimental-websocket", "--no-warnings", Path(__file__).with_suffix(".mjs")]
    return json.loads(
        subprocess.check_output(command, input=json.dumps(job | {"bodies": bodies, "count": count}), text=True)
    )


def rows(server, recording):
    send, poll = capture_loop(server, recording)
    yield Row("Python, `send` in a capture loop", send)
    yield Row("Python, `poll` in a game loop", poll)
    for bodies in (1, 10):
        job, frame = (server, recording, bodies, BODY_FRAMES // bodies), f"a frame of {bodies} at full speed"
        floor = min(asyncio.run(bare(*job)) for _ in range(2))
        yield Row(f"Python, blocking, {frame}", min(blocking(*job) for _ in range(2)), "websockets and json", floor)
        ours = min(asyncio.run(awaiting(*job)) for _ in range(2))
        yield Row(f"Python, asyncio, {frame}", ours, "websockets and json", floor)
        if shutil.which("node"):
            (fast, trip), (bare_fast, bare_trip) = in_node(*job)
            yield Row(f"Node, {frame}", fast, "WebSocket", bare_fast)
            yield Row(f"Node, a frame of {bodies} and its answer", trip, "WebSocket", bare_trip)


def main():
    data = options(__doc__).parse_args().data
    recordings = kinecue.read_recordings(data)[:20] if data else [Person(seed).perform(GESTURES) for seed in range(3)]
    model = kinecue.train(recordings, settings={"effort": 0.3})
    with Server() as server:
        Client(server.url).upload_model("moves", model.to_bytes())
        report("Clients", rows(server, recordings[0]))


if __name__ == "__main__":
    main()
