"""Tokens, other sites' pages, limits and TLS."""

import json
import ssl
import subprocess

import pytest
from tests.servers import Server, free_port
from tests.service.wire import eventually, frame, last_cursor, links, new_name
from tests.support import program

from kinecue.protocol import CloseCode
from kinecue_service.errors import StartError
from kinecue_service.server import serve
from kinecue_service.settings import Settings

TOKENS = {f"{scope}_token": f"secret-{scope}" for scope in ("send", "subscribe", "watch", "manage")}
LIMITS = {"max_sessions": 3, "max_subscribers": 3, "hello_s": 2, "stall_s": 3}


@pytest.fixture(scope="module")
def guarded():
    with Server(token="secret-old, secret-all", log_level="debug", **TOKENS, **LIMITS) as server:
        server.token = "secret-all"
        yield server
        assert "secret-" not in server.log
        assert all(json.loads(line)["level"] == "info" for line in server.log.splitlines())


@pytest.fixture
def vacant(guarded, prepared):
    eventually(lambda: "\nkinecue_sessions 0.0" in (text := metrics(guarded)) and "\nkinecue_subscribers 0.0" in text)
    return prepared(guarded)


def metrics(server):
    return server.request("GET", "/metrics").text


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_each_token_opens_only_its_own_doors(vacant, wires):
    doors = {"send": wires.produce, "subscribe": wires.subscribe, "watch": wires.watch}
    for needed, door in doors.items():
        for token in (None, "secret-wrong", "é"):
            assert door(vacant, token=token).refusal() == ("unauthorized", CloseCode.UNAUTHORIZED)
        for scope in {*doors, "manage"} - {needed}:
            assert door(vacant, token=f"secret-{scope}").refusal() == ("forbidden", CloseCode.FORBIDDEN)
        assert door(vacant, token=f"secret-{needed}").greeting["type"] != "error"
    statuses = {"secret-manage": 200, "secret-old": 200, "secret-send": 403, "secret-wrong": 401}
    for token, status in statuses.items():
        path = f"/v1/models/{wires.model}/file?token={token}"
        assert vacant.request("GET", path, headers=bearer(token)).status_code == status


def test_measures_need_the_scope_watch_too(vacant, wires):
    for scope in "subscribe", "watch":
        refused = wires.subscribe(vacant, token=f"secret-{scope}", measures=True)
        assert refused.refusal() == ("forbidden", CloseCode.FORBIDDEN)
    assert wires.subscribe(vacant, measures=True).greeting["type"] == "subscribed"


def test_every_documented_route_but_health_needs_a_token(guarded):
    paths = guarded.request("GET", "/openapi.json").json()["paths"]
    answers = {
        path: {guarded.request(method, path, headers={}).status_code for method in methods}
        for path, methods in paths.items()
    }
    assert {path for path, statuses in answers.items() if statuses != {401}} == {"/healthz", "/livez"}


def test_with_a_token_any_host_name_is_served(guarded):
    headers = bearer(guarded.token) | {"Host": "kinecue.example", "Origin": "https://kinecue.example"}
    assert guarded.request("GET", "/v1/models", headers=headers).status_code == 200


def test_other_sites_are_kept_out_even_on_loopback(on_sqlite, wires):
    rebound = {"Host": "evil.example", "Origin": "http://evil.example"}
    for headers in ({"Origin": "https://evil.example"}, {"Origin": "null"}, {"Host": "localhost.example"}, rebound):
        for method in ("GET", "DELETE"):
            assert on_sqlite.request(method, "/v1/models/any", headers=headers).json()["code"] == "forbidden"
    page = wires.open(on_sqlite, "/v1/events", origin=f"http://127.0.0.1:{on_sqlite.port + 1}")
    assert page.refusal() == ("forbidden", CloseCode.FORBIDDEN)
    for origin in (on_sqlite.url, "https://game.example"):
        assert wires.subscribe(on_sqlite, {"origin": origin}).greeting["type"] == "subscribed"
    allowed = on_sqlite.request("GET", "/v1/models", headers={"Origin": "https://game.example"})
    assert allowed.headers["access-control-allow-origin"] == "https://game.example"


def test_sessions_subscribers_and_the_time_to_say_hello_are_limited(vacant, wires):
    silent = wires.open(vacant, "/v1/events")
    for name in (wires.session, new_name(), new_name()):
        assert wires.produce(vacant, name).greeting["type"] == "welcome"
        assert wires.subscribe(vacant).greeting["type"] == "subscribed"
    assert wires.produce(vacant, new_name()).refusal() == ("busy", CloseCode.TRY_LATER)
    assert wires.subscribe(vacant).refusal() == ("busy", CloseCode.TRY_LATER)
    assert wires.produce(vacant, resume=True).greeting["resumed"]
    assert silent.refusal() == ("timeout", CloseCode.NO_GREETING)


def test_clients_that_stop_reading_are_cut_off_and_can_resume(vacant, wires, expected):
    deaf = {"max_queue": 1}
    subscriber, listener = wires.subscribe(vacant, deaf), wires.subscribe(vacant)
    producer = wires.produce(vacant, options=deaf)
    for seq in range(expected[1][0] + 1):
        producer.send(frame(seq))
    listener.until("transition", to=None)
    eventually(lambda: 'kinecue_closes_total{code="too_slow"} 2.0' in metrics(vacant))
    wires.produce(vacant, resume=True).stream(expected[1][0] + 1, expected[2][0] + 1)
    assert producer.close_code() == subscriber.close_code() == CloseCode.TOO_SLOW
    resumed = wires.subscribe(vacant, after=last_cursor(subscriber))
    resumed.until("transition", to="bow")
    assert links(subscriber.seen + resumed.seen) == expected[:3]


def test_a_set_up_that_cannot_work_is_refused_in_a_sentence(run, on_sqlite, tmp_path):
    with pytest.raises(StartError, match=r"needs a token.*secrets\.token_urlsafe"):
        serve(Settings(host="0.0.0.0", token=""))
    for arguments, words in [
        (["--port", on_sqlite.port], "Choose another --port"),
        (["--port", 0, "--redis", f"redis://:hidden@127.0.0.1:{free_port()}"], "Check --redis"),
    ]:
        result = run("serve", *arguments, cwd=tmp_path)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
        assert words in result.stderr
        assert "hidden" not in result.stderr


def test_tls_serves_both_http_and_websockets(wires, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.create_default_context(cafile=certificate)
    with Server(tls_cert=certificate, tls_key=key) as server:
        server.url, server.ws = server.url.replace("http", "https"), server.ws.replace("ws", "wss")
        assert server.request("GET", "/healthz", verify=context).status_code == 200
        producer = wires.produce(server, options={"ssl": context}, model=None)
        producer.stream(0, 200)
        producer.leave()
