"""The software around the server: other ASGI hosts, proxies, containers, and clients that stall."""

import json
import os
import re
import resource
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from starlette.testclient import TestClient
from tests.servers import Server, free_port
from tests.service.wire import eventually, frame, links, new_name, performance
from tests.support import program

from kinecue.formats import ENCODERS
from kinecue.protocol import MOST_LISTED
from kinecue.synthetic import Person
from kinecue_client import Client
from kinecue_service.app import create_app
from kinecue_service.settings import Settings

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_application_serves_a_session_under_starlettes_test_client(tmp_path, model_path, expected):
    with TestClient(create_app(Settings(data_dir=tmp_path)), base_url="http://localhost") as client:
        client.put("/v1/models/moves", content=model_path().read_bytes()).raise_for_status()
        with client.websocket_connect("ws://localhost/v1/sessions/hall/frames") as producer:
            producer.send_json({"type": "hello", "model": "moves", "layout": "kinect_v1"})
            last = len(performance().t) - 1
            for seq in range(last + 1):
                producer.send_json(frame(seq))
            producer.send_json({"type": "bye"})
            answers = [json.loads(text) for text in iter(lambda: producer.receive().get("text"), None)]
        assert (links(answers), answers[-1]) == (expected, {"type": "saved", "seq": last})
        exposed = client.get("http://192.0.2.1/v1/models", headers={"Host": "localhost"})  # No socket is opened.
        assert exposed.json()["code"] == "forbidden"


def test_frames_are_read_without_the_compiled_part_of_websockets():
    code = """import sys; sys.modules["websockets.speedups"] = None
from kinecue_service.transport.framing import usual_message
print(usual_message(bytearray(b"\\x81\\x82\\x01\\x01\\x01\\x01ih"), 0))"""
    assert python(code) == "(b'hi', 8)"


def test_the_port_variable_of_a_kubernetes_service_is_not_taken_for_ours(monkeypatch):
    monkeypatch.setenv("KINECUE_PORT", "tcp://10.0.0.1:80")
    assert Settings().port == 8000


def test_kernels_come_from_a_cache_that_cannot_be_written_to(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from kinecue.compiled import kernel\n@kernel('i8(i8)')\ndef twice(x): return 2 * x\n"
    )
    # Root may write anywhere, so the attempt itself is refused.
    read_only = "import tempfile\ndef refuse(**_): raise PermissionError\ntempfile.TemporaryFile = refuse\n"
    use = (
        f"import sys; sys.path.append({str(tmp_path)!r}); from kernels import twice; print(len(twice.stats.cache_hits))"
    )
    assert [python(before + use, NUMBA_CACHE_DIR=str(tmp_path / "cache")) for before in ("", read_only)] == ["0", "1"]


def test_no_query_needs_a_newer_sqlite_than_debian_11_has_or_numbers_its_placeholders():
    source = (ROOT / "service/kinecue_service/store/sqlite.py").read_text("utf-8")
    assert re.findall(r"RETURNING|ON CONFLICT|iif\(|\?\d", source) == []


def test_a_refusal_reaches_the_client_through_the_shipped_proxy(tmp_path):
    with Server(token="right") as server:
        port, settings = free_port(), (ROOT / "docker/nginx.conf").read_text("utf-8")
        settings = re.sub(r"resolver .*|access_log .*|zone .*", "", settings).replace("/tmp/", f"{tmp_path}/")
        settings = settings.replace("kinecue:8000 resolve", f"127.0.0.1:{server.port}").replace(
            "8080", f"127.0.0.1:{port}"
        )
        (tmp_path / "nginx.conf").write_text(
            f"{settings.replace('http {', 'http { access_log off;')}\ndaemon off; master_process off;"
        )
        with psutil.Popen([program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as proxy:
            try:
                eventually(lambda: proxy.net_connections())
                server.url, server.token = f"http://127.0.0.1:{port}", "wrong"
                answers = [server.request("PUT", "/v1/models/a", content=bytes(4 << 20)) for _ in range(30)]
            finally:
                proxy.kill()
    assert {answer.status_code for answer in answers} == {401}


def test_stalled_uploads_keep_no_other_request_waiting(prepared, on_sqlite, wires, model_path):
    server, path = prepared(on_sqlite), f"/v1/models/{wires.model}"
    with ExitStack() as stack:
        for request in ("PUT /v1/models/a", f"POST {path}/classify", "POST /v1/examples/a") * 5:
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            stalled.sendall(f"{request} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n{{".encode())
        assert server.request("PATCH", path, json={"settings": {"sensitivity": "strict"}}).is_success
        server.upload(wires.model, model_path())
        stalled.setblocking(False)
        with pytest.raises(BlockingIOError):  # So none of that waited for it to time out.
            stalled.recv(1)


def test_a_file_of_examples_is_stored_whole_or_not_at_all_while_the_disk_fills():
    data = ENCODERS[".npz"]([Person(1).perform(["wave", "bow"] * 5)])
    with Server() as server:
        add = lambda: server.request("POST", "/v1/examples/full/files?name=ten.npz", content=data)  # noqa: E731
        server.process.rlimit(resource.RLIMIT_FSIZE, (len(data) // 2, resource.RLIM_INFINITY))
        assert add().status_code == 503
        server.process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert server.request("GET", "/v1/examples").json() == []
        assert len(add().json()) == len(server.request("GET", "/v1/examples/full").json()) == 10
        assert "The store failed a request" in server.log


def test_a_dial_that_is_turned_while_a_job_trains_holds_in_the_new_model():
    data = ENCODERS[".npz"]([Person(1).perform(["wave", "bow"] * 2)])
    with Server() as server:
        server.request("POST", "/v1/examples/full/files?name=four.npz", content=data).raise_for_status()
        server.request("POST", "/v1/jobs/full", json={"settings": {"effort": 0.01}}).raise_for_status()
        finished = lambda: server.request("GET", "/v1/jobs/full").json()["state"] in ("done", "failed")  # noqa: E731
        eventually(finished)
        server.request("POST", "/v1/jobs/full", json={"settings": {"effort": 0.2, "cooldown": 2}}).raise_for_status()
        server.request("PATCH", "/v1/models/full", json={"settings": {"sensitivity.wave": "strict"}}).raise_for_status()
        assert not finished()
        eventually(finished)
        settings = server.request("GET", "/v1/models/full").json()["description"]["settings"]
        assert (settings["effort"], settings["cooldown"], settings["sensitivity.wave"]) == (0.2, 2, "strict")


def test_a_subscriber_to_many_sessions_is_sent_only_the_news_and_our_client_knows_them_all(on_sqlite, wires):
    names = {new_name() for _ in range(2 * MOST_LISTED)}
    producers = {name: wires.produce(on_sqlite, name, model=None) for name in names}
    bare = wires.subscribe(on_sqlite, sessions=None)
    with Client(on_sqlite.url).subscribe() as events:
        assert names <= {each["session"] for each in bare.until("status", complete=True)["sessions"]}
        eventually(lambda: len(bare.until("status", complete=False)["sessions"]) < MOST_LISTED)
        gone = min(names)
        producers[gone].leave()
        known = lambda: {each.session: each.connected for each in events.status.sessions}  # noqa: E731
        eventually(lambda: events.status and not known()[gone])
        assert all(known()[name] for name in names - {gone})
