"""The whole path on synthetic people: start a real server, teach it, stream, and subscribe."""

import itertools
import logging
import os
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kinecue import Recording
from kinecue.arrays import Floats
from kinecue.evaluation.triggers import match_triggers
from kinecue.formats import ENCODERS
from kinecue.messages import Transition
from kinecue.synthetic import Person
from kinecue_cli.output import progress_bar, say
from kinecue_cli.remote import paced
from kinecue_client import Client, ClientError, UnreachableError

GESTURES = ["wave", "clap", "kick", "bow", "raise_arms"]
NAME = "demo"
"""Of the model and of the session."""

_TEACHERS, _PERFORMER = (1, 2, 3), 4
_LOOPED_ROUNDS = 10
_TEXT_BROWSERS = {"www-browser", "links", "elinks", "lynx", "w3m"}


class Commentary:
    """Prints each transition beside what the person is really doing."""

    def __init__(self, performance: Recording) -> None:
        self.told = 0
        self._t, self._spans = performance.t, performance.spans or ()
        self._lap = 0
        self._triggers: list[tuple[int, str]] = []
        say(f"{'time':>8}  {'the subscriber hears':<32}the truth")

    def tell(self, transition: Transition) -> None:
        self.told += 1
        lap, frame = divmod(transition.seq, len(self._t))
        if lap != self._lap:
            self._lap, self._triggers = lap, []
        if transition.to is None:
            say(f"{transition.t:6.1f} s  {transition.from_} ends")
            return
        self._triggers.append((frame, transition.to))
        span = match_triggers(self._t, self._spans, self._triggers)[-1]
        if span:
            since, whole = self._t[[frame, span.end - 1]] - self._t[span.start]
            truth = f"right: {since:.1f} s into a {span.label} of {whole:.1f} s"
        else:
            doing = next((label for start, end, label in self._spans if start <= frame < end), "no action")
            truth = f"WRONG: {doing}"
        say(f"{transition.t:6.1f} s  {f'{transition.to} starts ({transition.confidence:.0%} sure)':<32}{truth}")

    def sum_up(self) -> None:
        claims = match_triggers(self._t, self._spans, self._triggers)
        wrong = claims.count(None)
        say(f"Recognised {len(claims) - wrong} of {len(self._spans)} synthetic gestures. Wrong triggers: {wrong}.")


def run_demo(loop: bool, browser: bool) -> None:
    logging.getLogger("kinecue_client").setLevel(logging.ERROR)  # Ctrl-C stops the server too, which is no news.
    say("Everyone in this demo is synthetic: made up by a program, and easier to recognise than real people.")
    with _server() as (client, check_server):
        say("Starting the server. The first start ever compiles its kernels, which can take a minute.")
        while not _answers(client):
            check_server()
            time.sleep(0.05)
        say(f"Teaching {', '.join(GESTURES)}, with one example of each from {len(_TEACHERS)} people.")
        _teach(client)
        console = f"{client.url}/#/live/{NAME}"
        say(f"The console is at {console}")
        say(f"To run the examples against this server, set KINECUE_URL={client.url}")
        if browser:
            threading.Thread(target=_open_browser, args=[console], daemon=True).start()
        say(f"Streaming another person, {'until Ctrl-C' if loop else 'once'}.")
        say()
        _stream(client, loop, check_server)


def _teach(client: Client) -> None:
    """As the console does, so that its Teach page shows these takes and can add to them."""
    for seed in _TEACHERS:
        takes = ENCODERS[".npz"]([Person(seed).perform(GESTURES)])
        client.request("POST", f"/v1/examples/{NAME}/files?name=person{seed}.npz", content=takes)
    job = client.request("POST", f"/v1/jobs/{NAME}").json()
    with progress_bar() as progress:
        while job["state"] != "done":
            if job["state"] in ("failed", "cancelled"):
                raise ClientError(job["error"] or "The demo's training was cancelled.")
            progress(job["stage"] or "Starting", job["progress"])
            time.sleep(0.2)
            job = client.request("GET", f"/v1/jobs/{NAME}").json()


def _stream(client: Client, loop: bool, check_server: Callable[[], None]) -> None:
    shuffled = random.Random(0)
    later = [name for _ in range(_LOOPED_ROUNDS if loop else 0) for name in shuffled.sample(GESTURES, len(GESTURES))]
    performance = Person(_PERFORMER).perform(GESTURES + later)
    commentary = Commentary(performance)
    with client.subscribe(NAME, require_server=True) as events:
        with client.produce(NAME, model=NAME, layout=performance.layout, require_server=True) as producer:
            for t, joints in paced(_laps(performance, loop)):
                check_server()
                producer.send(joints, t)
                for event in events.poll():
                    commentary.tell(event)
        for _ in range(len(producer.poll()) - commentary.told):
            last = events.receive(timeout=10)
            if last:
                commentary.tell(last)
    say()
    commentary.sum_up()


def _laps(performance: Recording, loop: bool) -> Iterator[tuple[float, Floats]]:
    seconds = float(performance.t[-1] + performance.t[1])
    for lap in itertools.count() if loop else range(1):
        yield from zip((performance.t + lap * seconds).tolist(), performance.joints, strict=True)


@contextmanager
def _server() -> Iterator[tuple[Client, Callable[[], None]]]:
    """`kinecue serve` on a free port and a store that is thrown away, with a check that raises once it has died."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # The user's own settings may name a real store, or an address beyond this machine.
    environment = {key: value for key, value in os.environ.items() if not key.upper().startswith("KINECUE_")}
    # The server's own processes hold the log for a moment after it, and Windows deletes no open file.
    temporary = tempfile.TemporaryDirectory(prefix="kinecue-demo-", ignore_cleanup_errors=True)
    with temporary as folder, Path(folder, "log").open("w+b") as log:
        command = [sys.executable, "-m", "kinecue_cli", "serve", f"--port={port}", f"--data-dir={folder}"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment) as process:

            def check() -> None:
                if process.poll() is not None:
                    log.seek(0)
                    last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise ClientError(f"The demo's server has stopped. It last said: {last_line}")

            try:
                yield Client(f"http://127.0.0.1:{port}"), check
            finally:
                process.kill()


def _answers(client: Client) -> bool:
    with suppress(UnreachableError):
        return client.request("GET", "/healthz").is_success
    return False


def _open_browser(url: str) -> None:
    with suppress(webbrowser.Error):
        # One that runs in the terminal would hide the demo, and cannot show the console.
        if Path(webbrowser.get().name).name not in _TEXT_BROWSERS:
            webbrowser.open(url)
