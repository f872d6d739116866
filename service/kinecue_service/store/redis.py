"""The store in Redis, which any number of replicas can share. The log's rules run inside it, in redis_log.lua."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, cast

import msgpack
import redis
import redis.asyncio
from redis.commands.core import AsyncScript

from kinecue_service.errors import StartError, StoreError
from kinecue_service.settings import Settings
from kinecue_service.store import CLAIM_LEASE_S, Commit, Cursor, Entry, Outcome, Page, Record

_TIMEOUT_S = 5.0
_LOG_KEYS = ["kinecue:meta", "kinecue:epochs", "kinecue:log", "kinecue:open", "kinecue:leases"]
_LOG_SCRIPT = files(__package__).joinpath("redis_log.lua").read_text("utf-8")
# Keys: a space's metas and data. Arguments: the name, whether to compare, the expected meta, the new meta, the data.
_BLOB_SCRIPT = """
local old = redis.call('HGET', KEYS[1], ARGV[1]) or ''
if ARGV[2] == '1' and old ~= ARGV[3] then return 0 end
if ARGV[4] == '' then
  redis.call('HDEL', KEYS[2], ARGV[1])
  return redis.call('HDEL', KEYS[1], ARGV[1])
end
if ARGV[5] or old == '' then redis.call('HSET', KEYS[2], ARGV[1], ARGV[5] or '') end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[4])
return 1
"""


@contextmanager
def _failing() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, OSError) as error:
        raise StoreError(error) from error


def _space_keys(space: str) -> list[str]:
    return [f"kinecue:names:{space}", f"kinecue:blobs:{space}"]


def _page(epoch: bytes, end: int, last: int, last_gap: int, rows: list[Any]) -> Page:
    entries = [Entry(position, name.decode(), float(at) if at else None, data) for position, name, at, data in rows]
    return Page(epoch.decode(), end, last, last_gap, entries)


def _record(session: bytes, fence: int, number: int, logged: int, state: bytes) -> Record:
    return Record(session.decode(), fence, number, logged, state)


class RedisStore:
    def __init__(self, settings: Settings) -> None:
        assert settings.redis
        url = settings.redis.get_secret_value()
        options: dict[str, Any] = {"socket_timeout": _TIMEOUT_S, "socket_connect_timeout": _TIMEOUT_S}
        try:
            pool = redis.asyncio.BlockingConnectionPool.from_url(url, timeout=_TIMEOUT_S, **options)
        except ValueError:
            raise StartError("--redis must be a URL such as redis://:PASSWORD@HOST:6379/0.") from None
        self._redis = redis.asyncio.Redis.from_pool(pool)
        # Commits never queue behind a crowd of hellos, and blobs are copied off the event loop.
        self._committer = redis.asyncio.Redis.from_url(url, single_connection_client=True, **options)
        self._blocking = redis.Redis.from_url(url, **options)
        self._script = self._redis.register_script(_LOG_SCRIPT)
        self._commit_script = self._committer.register_script(_LOG_SCRIPT)
        self._blob_script = self._blocking.register_script(_BLOB_SCRIPT)
        # Pub/sub knows nothing of Redis's numbered databases, and deployments in two of them must not hear each other.
        self._channels = f"kinecue:{pool.connection_kwargs.get('db', 0)}:"
        self._settings = settings
        self._keep_ms = int(settings.keep_sessions_s * 1000)

    async def head(self) -> tuple[Cursor, dict[str, bytes]]:
        epoch, last, pairs = await self._run(self._script, "head")
        return Cursor(epoch.decode(), last), dict(zip(map(bytes.decode, pairs[::2]), pairs[1::2], strict=True))

    async def read(self, after: Cursor) -> Page:
        return _page(*await self._run(self._script, "read", *after))

    async def commit(self, epoch: str, commits: Sequence[Commit], after: Cursor) -> tuple[list[Outcome], Page]:
        rows = [(*each.record, each.open, each.events, int(each.lease_s * 1000), each.kind) for each in commits]
        outcomes, page = await self._run(self._commit_script, "commit", epoch, rows, *after, self._keep_ms)
        return [Outcome(outcome) for outcome in outcomes], _page(*page)

    async def claim(self, session: str) -> Record:
        return _record(*await self._run(self._script, "claim", session, int(CLAIM_LEASE_S * 1000), self._keep_ms))

    async def state(self, session: str) -> bytes:
        return _record(*await self._run(self._script, "record", session)).state

    async def lapsed(self) -> list[Record]:
        return [_record(*row) for row in await self._run(self._script, "lapsed")]

    async def expire(self) -> None:
        await self._run(self._script, "expire", self._settings.max_events, int(self._settings.keep_events_s * 1000))

    async def put_blob(
        self, space: str, name: str, meta: bytes, data: bytes | None = None, expected: bytes | None = None
    ) -> bool:
        arguments: list[Any] = [name, int(expected is not None), expected or b"", meta]
        arguments += [] if data is None else [memoryview(data)]
        with _failing():
            return bool(await asyncio.to_thread(self._blob_script, _space_keys(space), arguments))

    async def blob(self, space: str, name: str) -> bytes | None:
        with _failing():
            return cast(bytes | None, await asyncio.to_thread(self._blocking.hget, _space_keys(space)[1], name))

    async def meta(self, space: str, name: str) -> bytes | None:
        with _failing():
            return cast(bytes | None, await self._redis.hget(_space_keys(space)[0], name))

    async def blobs(self, space: str) -> dict[str, bytes]:
        with _failing():
            metas = cast(dict[bytes, bytes], await self._redis.hgetall(_space_keys(space)[0]))
        return {name.decode(): meta for name, meta in metas.items()}

    async def delete_blob(self, space: str, name: str, expected: bytes | None = None) -> bool:
        return await self.put_blob(space, name, b"", expected=expected)

    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for channel, message in messages:
            pipeline.publish(self._channels + channel, message)
        with _failing():
            await pipeline.execute()

    async def listen(self, channels: Sequence[str]) -> AsyncIterator[bytes]:
        """Ends after some seconds of silence, which is how a connection that has died shows."""
        with _failing():
            async with self._redis.pubsub() as subscription:
                await subscription.subscribe(*(self._channels + channel for channel in channels))
                while message := await subscription.get_message(timeout=_TIMEOUT_S):
                    if message["type"] == "message":
                        yield message["data"]

    async def aclose(self) -> None:
        await self._committer.aclose()
        await self._redis.aclose()
        self._blocking.close()

    @staticmethod
    async def _run(script: AsyncScript, operation: str, *arguments: object) -> Any:
        # Redis's MessagePack is older than the format's binary type, so text and bytes are alike.
        with _failing():
            reply = await script(_LOG_KEYS, [operation, msgpack.packb(arguments, use_bin_type=False)])
        return msgpack.unpackb(reply, raw=True)
