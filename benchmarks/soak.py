"""The server's memory and the store's size while sessions, bodies, subscribers and models come and go."""

import asyncio
import json
import random
import time
from collections import Counter
from itertools import count

import redis as redis_py
import uvloop
from websockets.asyncio.client import connect

from benchmarks.traffic import RATE, Material, parser
from kinecue.model_file import pack, unpack

SESSIONS, LISTENERS, SAMPLES = 20, 6, 10
# Short enough that the store is full, and has to forget, early in the run.
RETENTION = {"keep_sessions_s": 20, "keep_events_s": 30, "max_events": 500}


class Venue:
    def __init__(self, material, server):
        self.done = Counter()
        self._material, self._server = material, server
        self._rng, self._names = random.Random(0), count()
        self._poses = [
            [json.dumps(json.loads(text)["bodies"][0]["joints"]) for text in material.frames(person, 15 * RATE)]
            for person in material.people
        ]

    async def greet(self, path, greeting):
        socket = await connect(self._server.ws + path, proxy=None, compression=None)
        await socket.send(json.dumps(greeting))
        return socket, json.loads(await socket.recv())

    async def producer(self):
        """Each connection is a new session or resumes the last, and ends with bye or just vanishes."""
        rng, name = self._rng, None
        while True:
            name = name if name and rng.random() < 0.3 else f"soak-{next(self._names)}"
            self.last_session = name
            socket, welcome = await self.greet(f"/v1/sessions/{name}/frames", self._material.hello | {"resume": True})
            reading, bodies = asyncio.create_task(self.read(socket)), {}
            for step in range(rng.randint(2, 15) * RATE):
                if step % (4 * RATE) == 0:
                    bodies = {next(self._names): rng.choice(self._poses) for _ in range(rng.randint(0, 3))}
                    self.done["bodies"] += len(bodies)
                listed = ",".join(f'{{"id":"{body}","joints":{poses[step]}}}' for body, poses in bodies.items())
                seq = welcome["next_seq"] + step
                await socket.send(f'{{"type":"frame","seq":{seq},"t":{seq / RATE},"bodies":[{listed}]}}')
                if step % 5 == 0:
                    await asyncio.sleep(5 / RATE)
            if rng.random() < 0.5:
                await socket.send('{"type":"bye"}')
                await reading
            reading.cancel()
            socket.transport.abort()
            self.done["connections"] += 1

    async def listener(self):
        cursor = None
        while True:
            if self._rng.random() < 0.3:
                socket, _ = await self.greet(f"/v1/sessions/{self.last_session}/watch", {"type": "watch"})
            else:
                request = {"type": "subscribe", "after": cursor, "labels": self._rng.random() < 0.2}
                socket, subscribed = await self.greet("/v1/events", request)
                cursor = subscribed["cursor"]
            reading = asyncio.create_task(self.read(socket))
            await asyncio.sleep(self._rng.uniform(0.5, 5))
            reading.cancel()
            socket.transport.abort()
            self.done["subscribers"] += 1

    async def teacher(self):
        """Every model differs, so that old versions would pile up."""
        for version in count():
            model = self._material.model
            manifest = model.manifest.model_copy(update={"examples": dict.fromkeys(model.classes, version)})
            data = pack(manifest, unpack(model.to_bytes())[1])
            (await asyncio.to_thread(self._server.request, "PUT", "/v1/models/moves", content=data)).raise_for_status()
            self.done["models"] += 1
            await asyncio.sleep(10)

    async def read(self, socket):
        async for text in socket:
            assert '"type":"error"' not in text, text


def store_bytes(server, redis):
    if redis:
        with redis_py.Redis.from_url(redis.url) as client:
            return client.info("memory")["used_memory"]
    return sum(file.stat().st_size for file in server.options["data_dir"].iterdir())


async def soak(material, server, redis, minutes):
    venue, started = Venue(material, server), time.monotonic()
    print("\n### Soak\n\n| Minutes | Server's memory | Store | So far |\n|---|---|---|---|")
    async with asyncio.TaskGroup() as group:
        roles = [venue.producer] * SESSIONS + [venue.listener] * LISTENERS + [venue.teacher]
        tasks = [group.create_task(role()) for role in roles]
        for _ in range(SAMPLES):
            await asyncio.sleep(minutes * 60 / SAMPLES)
            memory, stored = server.process.memory_info().rss / 2**20, store_bytes(server, redis) / 2**20
            done = ", ".join(f"{number} {what}" for what, number in sorted(venue.done.items()))
            elapsed = (time.monotonic() - started) / 60
            print(f"| {elapsed:.1f} | {memory:.1f} MiB | {stored:.1f} MiB | {done} |", flush=True)
        for task in tasks:
            task.cancel()


def main():
    options = parser(__doc__)
    options.add_argument("--minutes", type=float, default=0.3)
    arguments = options.parse_args()
    material = Material(arguments)
    with material.serving(**RETENTION) as (server, redis):
        uvloop.run(soak(material, server, redis, arguments.minutes))
        assert "Traceback" not in server.log, server.log


if __name__ == "__main__":
    main()
