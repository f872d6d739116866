"""Many sessions at 30 Hz, from a client light enough to outrun the server. The service's benchmarks share it."""

import asyncio
import json
import re
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice

import numpy as np
from fastapi import FastAPI, WebSocket
from tests.servers import Redis, Server
from websockets.frames import Frame, Opcode

import kinecue
from benchmarks.harness import options
from kinecue.layouts import stored
from kinecue.model_file import Section, pack, unpack
from kinecue.synthetic import Person
from kinecue_service.transport import direct

RATE = 30
_GESTURES = ["wave", "clap", "kick", "bow", "squat"]
_LABEL = re.compile(rb'"seq":(\d+),"t":[^,]+,"label"')
_TRIGGER = re.compile(rb'"session":"load-(\d+)","body":"0","seq":(\d+),"t":[^,]+,"from":[^,]+,"to":"[^}]+"cursor"')
_UPGRADE = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " + "A" * 22

echo = FastAPI()


@echo.websocket("/v1/sessions/{session}/frames")
async def answer_unread(socket: WebSocket, session: str):
    """The floor: FastAPI on uvicorn, answering each frame without reading it."""
    await socket.accept()
    await socket.receive_text()
    await socket.send_text('{"type":"welcome"}')
    seq = 0
    async for _ in socket.iter_text():
        await socket.send_text(f'{{"type":"label","session":"{session}","seq":{seq},"t":0,"label":null}}')
        seq += 1


class Echo(Server):
    def command(self):
        quiet = ["--log-level=warning", "--ws-per-message-deflate=false"]
        return [sys.executable, "-m", "uvicorn", f"{__name__}:echo", f"--port={self.port}", *quiet]


class Floor(Server):
    """The true floor: the same answers, unread, through Kinecue's own transport."""

    def command(self):
        return [sys.executable, "-c", f"import {__name__} as traffic; traffic.serve_floor({self.port})"]


def serve_floor(port):
    app = FastAPI()

    @app.websocket("/v1/sessions/{session}/frames")
    async def answer(websocket: WebSocket, session: str):
        await websocket.accept()
        socket, seqs = direct.DirectSocket(websocket, stall_s=600), count()
        await socket.receive()
        socket.send(b'{"type":"welcome"}')
        socket.shortcut = lambda _: [b'{"type":"label","session":"load","seq":%d,"t":0,"label":null}' % next(seqs)]
        while (text := await socket.receive()) is not None:
            socket.send(socket.shortcut(text)[0])

    server = direct.Server(app, None, None, partial(asyncio.sleep, 0))
    server.config.port = port
    server.run()


def parser(description):
    parser = options(description)
    parser.add_argument("--model", help="a model file, in place of one trained on the recordings")
    parser.add_argument("--redis", action="store_true", help="use redis-server as the store, in place of SQLite")
    return parser


class Material:
    """A model, and people for it to recognise."""

    def __init__(self, arguments):
        if arguments.data:
            recordings = kinecue.read_recordings(arguments.data)
            self.people = recordings[:: max(len(recordings) // 16, 1)]
        else:
            self.people = [Person(seed).perform(np.roll(_GESTURES, seed), rest=1 + seed / 16) for seed in range(16)]
        if arguments.model:
            self.model = kinecue.Model.load(arguments.model)
        else:
            self.model = kinecue.train(self.people, settings={"effort": 0.2})
        layout = stored(self.people[0].layout)
        self.hello = {"type": "hello", "model": "moves", "layout": layout if isinstance(layout, str) else dict(layout)}
        self._redis = arguments.redis

    def frames(self, person, count):
        """As JSON, from just before the first action. The recording starts again if it is too short."""
        first = max(person.spans[0].start - RATE, 0) if person.spans else 0
        poses = [
            [None if np.isnan(p).any() else p.tolist() for p in pose]
            for pose in person.joints[first : first + count].astype(float).round(4)
        ]
        for seq, pose in enumerate(islice(cycle(poses), count)):
            yield json.dumps({"type": "frame", "seq": seq, "t": seq / RATE, "bodies": [{"id": "0", "joints": pose}]})

    def clip(self, count):
        """The body of a request to classify."""
        frames = list(map(json.loads, self.frames(self.people[0], count)))
        t, joints = [frame["t"] for frame in frames], [frame["bodies"][0]["joints"] for frame in frames]
        return json.dumps({"layout": self.hello["layout"], "t": t, "joints": joints})

    def streams(self, seconds):
        return [list(map(on_the_wire, self.frames(person, int(seconds * RATE)))) for person in self.people]

    @contextmanager
    def serving(self, **settings):
        """The server, and its Redis if it has one."""
        with ExitStack() as stack:
            redis = stack.enter_context(Redis()) if self._redis else None
            server = stack.enter_context(Server(redis, **settings))
            server.request("PUT", "/v1/models/moves", content=self.model.to_bytes()).raise_for_status()
            yield server, redis


def padded(model, mebibytes):
    """The model's file, made larger by an array that nothing reads."""
    manifest, sections = unpack(model.to_bytes())
    return pack(manifest, sections | {"padding": Section({"noise": np.random.default_rng(0).random(mebibytes << 17)})})


def upgrade(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{_UPGRADE}==\r\n\r\n".encode()


def on_the_wire(text):
    return Frame(Opcode.TEXT, text.encode()).serialize(mask=True)


class Line(asyncio.Protocol):
    """A WebSocket that only notes when bytes came. They are searched afterwards."""

    def __init__(self):
        self.chunks, self._heard = [], asyncio.Event()

    @classmethod
    async def open(cls, server, path, greeting):
        transport, line = await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", server.port)
        line.write, line.close = transport.write, transport.abort
        for request in (upgrade(path), on_the_wire(json.dumps(greeting))):
            line._heard.clear()
            line.write(request)
            await line._heard.wait()
        line.refused = b'"type":"error"' in line.chunks[-1][1]
        return line

    def data_received(self, data):
        self.chunks.append((time.perf_counter(), data))
        self._heard.set()

    def find(self, pattern):
        """When each match came, and its numbers."""
        tail = b""
        for when, data in self.chunks:
            text, end = tail + data, 0
            for match in pattern.finditer(text):
                end = match.end()
                yield when, *map(int, match.groups())
            tail = text[end:][-400:]


@dataclass
class Measured:
    """Times are in seconds."""

    refused: int
    unanswered: int
    cpu: list[float]
    """Per frame, of the server and of each of the other processes."""
    delays: np.ndarray
    relays: list[float]
    """From sending a frame to a subscriber's reading its trigger."""

    @property
    def p99(self):
        return float(np.percentile(self.delays, 99))


async def drive(server, hello, streams, sessions, subscribers=0, others=()):
    """Stream from every session at once. The first second is not measured."""
    listeners = [await Line.open(server, "/v1/events", {"type": "subscribe"}) for _ in range(subscribers)]
    opened = []
    for first in range(0, sessions, 100):
        paths = [f"/v1/sessions/load-{i}/frames" for i in range(first, min(first + 100, sessions))]
        opened += await asyncio.gather(*(Line.open(server, path, hello) for path in paths))
    lines = {i: line for i, line in enumerate(opened) if not line.refused}
    sent = np.full((sessions, len(streams[0])), np.nan)

    def cpu():
        return np.array([sum(each.process.cpu_times()[:2]) for each in (server, *others) if each])

    started = time.perf_counter()
    for seq in range(sent.shape[1]):
        if seq == RATE:
            before = cpu()
        for turn, (i, line) in enumerate(lines.items()):
            wait = started + (seq + turn / len(lines)) / RATE - time.perf_counter()
            if wait > 0.001 or turn % 16 == 0:
                await asyncio.sleep(max(wait, 0))
            sent[i, seq] = time.perf_counter()
            line.write(streams[i % len(streams)][seq])
    last, deadline = b'"seq":%d,"t"' % seq, time.perf_counter() + 20
    while time.perf_counter() < deadline:
        await asyncio.sleep(0.1)
        if all(any(last in data for _, data in line.chunks[-8:]) for line in lines.values()):
            break
    spent, frames = cpu() - before, len(lines) * (sent.shape[1] - RATE)
    for line in opened + listeners:
        line.close()
    delays = [when - sent[i, seq] for i, line in lines.items() for when, seq in line.find(_LABEL) if seq >= RATE]
    relays = [when - sent[i, seq] for line in listeners for when, i, seq in line.find(_TRIGGER)]
    return Measured(
        sessions - len(lines),
        frames - len(delays),
        list(spent / frames),
        np.array(delays),
        relays,
    )
