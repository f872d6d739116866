"""The same jobs for each client, from JSON to JSON, so that one test holds them all to one promise."""

import asyncio
import atexit
import json
import queue
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from tests.support import program

from kinecue_client import AsyncClient, Client, ClientError

ROOT = Path(__file__).parents[2]
PATIENCE_S = 120


def plain(messages):
    return [message if isinstance(message, dict) else json.loads(message.to_json()) for message in messages]


def through_a_break(url, session, frames, cut):
    """Send the frames before `cut`, and the others once the connection has broken. The last must be mid-action."""
    client, answers, events = Client(url), [], []
    subscriber = client.subscribe(session, on_gap=lambda gap: events.append({"type": "gap"}), require_server=True)
    producer = client.produce(session, model="moves", layout="kinect_v1", on_label=answers.append, require_server=True)
    with subscriber:
        with producer:
            for seq, (t, joints) in enumerate(frames):
                while seq == cut and producer.connected:
                    time.sleep(0.01)
                producer.send(joints, t)
        for transition in producer:
            answers.append(transition)
        while not events or events[-1].reason != "stream_ended":
            events.append(subscriber.receive(PATIENCE_S))
    return {"answers": plain(answers), "events": plain(events)}


async def through_a_break_with_asyncio(url, session, frames, cut):
    client, answers, events = AsyncClient(url), [], []
    subscriber = client.subscribe(session, on_gap=lambda gap: events.append({"type": "gap"}), require_server=True)
    producer = client.produce(session, model="moves", layout="kinect_v1", on_label=answers.append, require_server=True)
    async with subscriber, asyncio.timeout(PATIENCE_S):
        async with producer:
            for seq, (t, joints) in enumerate(frames):
                while seq == cut and producer.connected:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
                producer.send(joints, t)
                await producer.drain()
        async for transition in producer:
            answers.append(transition)
        while not events or events[-1].reason != "stream_ended":
            events.append(await subscriber.receive())
    return {"answers": plain(answers), "events": plain(events)}


def produce(url, frames, buffer_bytes=2**24):
    try:
        with Client(url).produce("hall", layout="kinect_v1", buffer_bytes=buffer_bytes) as producer:
            for t, joints in frames:
                producer.send(joints, t)
    except ClientError as error:
        return {"error": str(error)}
    return {"answers": plain(producer.poll()), "dropped": producer.dropped}


def subscribe(url, max_age=None):
    """Follow until the server refuses."""
    events = []
    with Client(url).subscribe(max_age=max_age, on_gap=lambda gap: events.append({"type": "gap"})) as subscriber:
        try:
            while event := subscriber.receive(PATIENCE_S):
                events.append(event)
        except ClientError as error:
            actions = [start.to for start in subscriber.actions.values()]
            return {"events": plain(events), "error": str(error), "actions": actions}


def manage(url, token):
    client, name = Client(url, token), "a b?#%é"
    found = {"digest": client.upload_model(name, client.download_model("moves")).digest}
    found["listed"] = name in [model.name for model in client.models()]
    client.adjust_model(name, {"sensitivity": "strict"})
    found["sensitivity"] = client.model(name).description["settings"]["sensitivity"]
    client.delete_model(name)
    for key, call in {"gone": partial(client.model, name), "refused": Client(url, "wrong").models}.items():
        try:
            call()
        except ClientError as error:
            found[key] = error.code
    return found


def in_python(job, **given):
    return globals()[job](**given)


def in_asyncio(job, **given):
    return asyncio.run(globals()[f"{job}_with_asyncio"](**given))


def in_node(job, **given):
    # The flag gives Node 20 the WebSocket of later versions, so that nothing need be installed.
    command = [program("node"), "--experimental-websocket", Path(__file__).with_suffix(".mjs")]
    text = json.dumps({"job": job, **given})
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=PATIENCE_S, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def in_chromium(job, port, **given):
    """Runs the job in a page that is served on `port`."""
    chromium, results = program("chromium"), queue.Queue()
    page = f"""<script type="module">
        import {{ {job} as job }} from "/tests/clients/drivers.mjs";
        const result = await job({json.dumps(given)}).catch((error) => ({{ error: String(error) }}));
        fetch("/", {{ method: "POST", body: JSON.stringify(result) }});
    </script>"""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/":
                return super().do_GET()
            return self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{page}".encode())

        def do_POST(self):
            results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.wfile.write(b"HTTP/1.0 204 No Content\r\n\r\n")

    site = ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, directory=ROOT))
    with site, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", *offline]
        command = [chromium, *flags, f"--user-data-dir={profile}", f"http://127.0.0.1:{port}/"]
        browser = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            return results.get(timeout=PATIENCE_S)
        finally:
            for process in [*browser.children(recursive=True), browser]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            browser.wait()
            site.shutdown()


@cache
def csharp_program():
    """The command that runs Drivers.cs, which is compiled once."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    sources = [*(ROOT / "clients/csharp/Runtime/Client").glob("*.cs"), Path(__file__).with_name("Drivers.cs")]
    options = ["-warnaserror", "-r:System.Runtime.Serialization", f"-out:{folder.name}/drivers.exe"]
    subprocess.run([program("mcs"), *options, *sources], check=True)
    return [program("mono"), f"{folder.name}/drivers.exe"]


def in_csharp(job, url, max_age=1e9):
    done = subprocess.run(
        [*csharp_program(), job, url, str(max_age)], capture_output=True, timeout=PATIENCE_S, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
