"""A server takes seconds to start, so tests share them, and leave them running and healthy."""

import pytest
import redis as redis_py
from tests.servers import PlainAsgi, Redis, Server
from tests.service.wire import eventually, links, performance
from tests.support import program, transitions

from kinecue.model import Model

OPTIONS = {"max_waiting": 3, "max_bodies": 2, "stall_s": 8, "allow_origin": "https://game.example"}


@pytest.fixture(scope="session")
def redis():
    with Redis(program("redis-server"), durable=False) as server:
        yield server


@pytest.fixture
def redis_client(redis):
    with redis_py.Redis.from_url(redis.url) as client:
        yield client


@pytest.fixture(scope="session")
def on_sqlite():
    with Server(**OPTIONS) as server:
        yield server
        assert '"exception":' not in server.log


@pytest.fixture(scope="session")
def on_asgi():
    with PlainAsgi(**OPTIONS) as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture(scope="session")
def on_redis(redis):
    with Server(redis, **OPTIONS) as server:
        yield server
        assert '"exception":' not in server.log


@pytest.fixture(scope="session")
def second_replica(redis):
    with Server(redis, **OPTIONS) as server:
        yield server
        assert '"exception":' not in server.log


@pytest.fixture
def prepared(wires, model_path):
    """Waits for a server to be healthy, and gives it the test's model."""

    def prepare(server):
        eventually(lambda: server.request("GET", "/healthz").is_success)
        server.upload(wires.model, model_path())
        return server

    return prepare


@pytest.fixture(params=["sqlite", "redis"])
def server(request, prepared):
    return prepared(request.getfixturevalue(f"on_{request.param}"))


@pytest.fixture
def replicas(prepared, on_redis, second_replica):
    return prepared(on_redis), prepared(second_replica)


@pytest.fixture(scope="session")
def expected(model_path):
    """The performance's transitions, as `links`: a start and an end for each gesture."""
    found = links(transitions(Model.load(model_path()), performance()))
    assert [to for _, _, to in found] == ["wave", None, "bow", None, "kick", None]
    return found
