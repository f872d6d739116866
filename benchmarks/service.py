"""What a frame costs the server, beside two kinds of echo; fan-out; REST; and starting."""

import hashlib
import subprocess
import sys
from functools import partial

import httpx
import numpy as np
import uvloop

from benchmarks.harness import Row, report, seconds
from benchmarks.traffic import Echo, Floor, Material, drive, padded, parser
from kinecue.protocol import Clip
from kinecue_service.models.classifier import clip_recording

SECONDS = 4


def frames(material, server, redis):
    streams = material.streams(SECONDS)
    with Echo() as echo, Floor() as bare:
        for sessions in (20, 200, 500, 1000):
            ours = uvloop.run(drive(server, material.hello, streams, sessions, subscribers=1, others=[redis]))
            floor = uvloop.run(drive(echo, material.hello, streams, sessions))
            least = uvloop.run(drive(bare, material.hello, streams, sessions))
            yield Row(f"{sessions} sessions: CPU per frame", ours.cpu[0], "echo", floor.cpu[0])
            yield Row(f"{sessions} sessions: CPU per frame", ours.cpu[0], "echo on our transport", least.cpu[0])
            if redis:
                yield Row(f"{sessions} sessions: Redis's CPU per frame", ours.cpu[1])
            yield Row(f"{sessions} sessions: p99 from frame to label", ours.p99, "echo", floor.p99)
            yield Row(f"{sessions} sessions: p99 from frame to label", ours.p99, "echo on our transport", least.p99)
            server.restart()  # So that the sessions of one round are no burden to the next.


def fan_out(material, server):
    streams = material.streams(SECONDS)
    for subscribers in (1, 10, 100):
        ours = uvloop.run(drive(server, material.hello, streams, 50, subscribers))
        what = f"50 sessions, {subscribers} subscribers: p95 from frame to subscriber"
        yield Row(what, np.percentile(ours.relays, 95), "p95 to its label", np.percentile(ours.delays, 95))


def requests(material, server):
    def timed(method, path, body):
        return seconds(lambda: client.request(method, path, content=body).raise_for_status())

    with httpx.Client(base_url=f"{server.url}/v1/models", trust_env=False, timeout=120) as client:
        for data in (material.model.to_bytes(), padded(material.model, 50)):
            floor = seconds(partial(hashlib.sha256, data))
            yield Row(f"upload of {len(data) / 2**20:.1f} MiB", timed("PUT", "/other", data), "its SHA-256", floor)
        for count in (100, 1000):
            clip = material.clip(count)
            floor = seconds(partial(material.model.classify, clip_recording(Clip.model_validate_json(clip))))
            yield Row(f"classify {count} frames", timed("POST", "/moves/classify", clip), "in the library", floor)


def start(server):
    ours = seconds(lambda: server.restart().request("GET", "/healthz").raise_for_status())
    floor = seconds(lambda: subprocess.check_call([sys.executable, "-c", "import fastapi, numba, uvicorn"]))
    return Row("from start to healthy", ours, "importing fastapi, numba and uvicorn", floor)


def main():
    material = Material(parser(__doc__).parse_args())
    with material.serving() as (server, redis):
        store = "Redis" if redis else "SQLite"
        report(f"Frames, on {store}", frames(material, server, redis))
        report("Fan-out", fan_out(material, server))
        report("REST and starting", [*requests(material, server), start(server)])


if __name__ == "__main__":
    main()
