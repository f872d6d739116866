"""Connections to Redis, directly or through Sentinel."""

import asyncio
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from kinecue_service.errors import StartError

TIMEOUT_S = 5.0

_SENTINEL_TIMEOUT_S = 0.5
_SENTINEL_PORT = 26379
_MOST_CONNECTIONS = 32
_TIMEOUTS: dict[str, Any] = {"socket_timeout": TIMEOUT_S, "socket_connect_timeout": TIMEOUT_S}
_FORMS = "redis://:PASSWORD@HOST:6379/0, or redis+sentinel://:PASSWORD@HOST:26379,HOST:26379/NAME/0"


class Clients:
    """Three clients of one primary, none of which retries a command."""

    def __init__(self, url: str) -> None:
        self._sentinel: redis.asyncio.Sentinel | None = None
        self._name = ""
        self._primary: object = None
        self.turns = asyncio.Semaphore(_MOST_CONNECTIONS)
        """A pool that is full raises, so a crowd of requests waits here."""
        try:
            clients = self._through_sentinel(url) if "+sentinel://" in url else self._direct(url)
        except (ValueError, TypeError):
            raise StartError(f"--redis must be a URL such as {_FORMS}.") from None
        # Commits never queue behind a crowd of hellos, and blobs are copied off the event loop.
        self.shared, self.committing, self.blocking = clients
        self.database = int(self.shared.connection_pool.connection_kwargs.get("db", 0))

    async def reconnect(self) -> None:
        """Drop the idle connections. The next ones look the address up again, and so find a new primary."""
        for client in (self.shared, self.committing):
            await client.connection_pool.disconnect(inuse_connections=False)
        self.blocking.connection_pool.disconnect(inuse_connections=False)

    async def follow_primary(self) -> None:
        """After a planned failover, the old primary takes writes for some seconds more, and then loses them."""
        while self._sentinel:
            try:
                before, self._primary = self._primary, await self._sentinel.discover_master(self._name)
                if before != self._primary:
                    await self.reconnect()
            except (redis.RedisError, OSError):  # An election is under way. The committer reports the outage.
                pass
            await asyncio.sleep(0.5)

    async def aclose(self) -> None:
        sentinels = self._sentinel.sentinels if self._sentinel else []
        for client in (self.committing, self.shared, *sentinels):
            await client.aclose()
        self.blocking.close()

    @staticmethod
    def _direct(url: str) -> tuple[redis.asyncio.Redis, redis.asyncio.Redis, redis.Redis]:
        shared, committing = (redis.asyncio.Redis.from_url(url, **_TIMEOUTS) for _ in range(2))
        return shared, committing, redis.Redis.from_url(url, **_TIMEOUTS)

    def _through_sentinel(self, url: str) -> tuple[redis.asyncio.Redis, redis.asyncio.Redis, redis.Redis]:
        scheme, _, rest = url.partition("://")
        location, _, path = rest.partition("/")
        login, _, hosts = location.rpartition("@")
        addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
        parts = urlsplit(f"/{path}")
        name, _, database = parts.path.strip("/").partition("/")
        if scheme not in ("redis+sentinel", "rediss+sentinel") or not name or not all(a.hostname for a in addresses):
            raise ValueError(scheme)
        self._name, query = unquote(name), dict(parse_qsl(parts.query))
        # redis-py's own options for TLS, such as ssl_ca_certs, hold for the sentinels too.
        tls: dict[str, Any] = {key: query.pop(key) for key in list(query) if key.startswith("ssl_")}
        tls |= {"ssl": True} if scheme.startswith("rediss") else {}
        asking = {key: query.pop(f"sentinel_{key}", None) for key in ("username", "password")} | tls
        asking |= dict.fromkeys(_TIMEOUTS, _SENTINEL_TIMEOUT_S)
        if query:
            raise ValueError(next(iter(query)))
        user, _, password = login.partition(":")
        options: dict[str, Any] = {
            "username": unquote(user) or None,
            "password": unquote(password) or None,
            "db": int(database or 0),
        }
        options |= _TIMEOUTS | tls
        sentinels = [(str(address.hostname), address.port or _SENTINEL_PORT) for address in addresses]
        once: dict[str, Any] = {"retry": Retry(NoBackoff(), 0)}
        self._sentinel = redis.asyncio.Sentinel(sentinels, sentinel_kwargs=asking | once, **options)
        blocking = redis.Sentinel(sentinels, sentinel_kwargs=asking | {"retry": None}, **options)
        shared, committing = (self._sentinel.master_for(self._name) for _ in range(2))
        return shared, committing, blocking.master_for(self._name)
