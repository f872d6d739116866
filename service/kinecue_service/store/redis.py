"""The store in Redis, which any number of replicas can share. The log's rules run inside it, in redis_log.lua."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from typing import Any, cast

import msgpack
import redis
from redis.commands.core import AsyncScript

from kinecue_service.errors import StartError, StoreError
from kinecue_service.settings import Settings
from kinecue_service.store import CLAIM_LEASE_S, Change, Commit, Cursor, Entry, Outcome, Page, Record, Store
from kinecue_service.store.redis_clients import TIMEOUT_S, Clients

_LOG_KEYS = ["kinecue:meta", "kinecue:epochs", "kinecue:log", "kinecue:open", "kinecue:leases"]
_LOG_SCRIPT, _BLOB_SCRIPT, _CHECK_SCRIPT = (
    files(__package__).joinpath(f"redis_{name}.lua").read_text("utf-8") for name in ("log", "blobs", "check")
)
_PROBE = "kinecue:probe"


def _space_keys(space: str) -> list[str]:
    return [f"kinecue:names:{space}", f"kinecue:blobs:{space}"]


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _entry(position: int, session: bytes, captured: bytes, data: bytes) -> Entry:
    with suppress(ValueError):
        if not captured or math.isfinite(float(captured)):
            return Entry(position, _text(session), float(captured) if captured else None, data)
    return Entry(position, _text(session), 0.0, data)  # Of unknown age, so nobody will take it for fresh.


def _page(epoch: bytes, end: int, last: int, last_gap: int, rows: list[Any]) -> Page:
    return Page(epoch.decode(), end, last, last_gap, [_entry(*row) for row in rows])


def _record(session: bytes, *rest: Any) -> Record:
    return Record(_text(session), *rest)


class RedisStore(Store):
    def __init__(self, settings: Settings) -> None:
        assert settings.redis
        self._clients = clients = Clients(settings.redis.get_secret_value())
        self._script = clients.shared.register_script(_LOG_SCRIPT)
        self._commit_script = clients.committing.register_script(_LOG_SCRIPT)
        self._blob_script = clients.blocking.register_script(_BLOB_SCRIPT)
        # Pub/sub knows nothing of Redis's numbered databases, and deployments in two of them must not hear each other.
        self._channels = f"kinecue:{clients.database}:"
        self._settings = settings
        self._keep_ms = int(settings.keep_sessions_s * 1000)

    async def check(self) -> None:
        shared = self._clients.shared
        needed = "EVALSHA and SCRIPT LOAD"
        try:
            async with self._trip():
                refused = await shared.register_script(_CHECK_SCRIPT)([_PROBE, *_LOG_KEYS])
                if refused:
                    needed = _text(refused[0])
                    raise redis.ResponseError(_text(refused[1]))
                needed = f"PUBLISH and SUBSCRIBE on the channels {self._channels}*"
                await shared.publish(f"{self._channels}probe", b"")
                async with shared.pubsub() as subscription:
                    await subscription.subscribe(f"{self._channels}probe")
                    await subscription.get_message(timeout=TIMEOUT_S)
        except StoreError as error:
            if not isinstance(error.__cause__, redis.ResponseError):
                raise
            advice = "It must be a primary of version 6.2 or later, with the ACL line in docs/deployment.md."
            raise StartError(f"Redis refuses {needed}: {error.cause}. {advice}") from None

    async def head(self) -> tuple[Cursor, dict[str, bytes]]:
        epoch, last, pairs = await self._run(self._script, "head")
        return Cursor(epoch.decode(), last), dict(zip(map(_text, pairs[::2]), pairs[1::2], strict=True))

    async def read(self, after: Cursor) -> Page:
        return _page(*await self._run(self._script, "read", *after))

    async def commit(self, epoch: str, commits: Sequence[Commit], after: Cursor) -> tuple[list[Outcome], Page]:
        rows = [(*each.record, each.events, int(each.lease_s * 1000), each.kind) for each in commits]
        outcomes, page = await self._run(self._commit_script, "commit", epoch, rows, *after, self._keep_ms)
        return [Outcome(outcome) for outcome in outcomes], _page(*page)

    async def claim(self, session: str, proof: int | None = None) -> Record | None:
        row = await self._run(self._script, "claim", session, proof or 0, int(CLAIM_LEASE_S * 1000), self._keep_ms)
        return _record(*row) if row else None

    async def record(self, session: str) -> Record:
        return _record(*await self._run(self._script, "record", session))

    async def lapsed(self) -> list[Record]:
        return [_record(*row) for row in await self._run(self._script, "lapsed")]

    async def expire(self) -> None:
        await self._run(self._script, "expire", self._settings.max_events, int(self._settings.keep_events_s * 1000))

    async def change_blobs(self, changes: Sequence[Change]) -> bool:
        keys = [key for change in changes for key in _space_keys(change.space)]
        arguments: list[Any] = []
        for _, name, meta, data, expected in changes:
            arguments += [name, meta, int(data is not None), memoryview(data or b"")]
            arguments += [int(expected is not None), expected or b""]
        async with self._trip():
            return bool(await asyncio.to_thread(self._blob_script, keys, arguments))

    async def blob(self, space: str, name: str) -> bytes | None:
        async with self._trip():
            return cast(bytes | None, await asyncio.to_thread(self._clients.blocking.hget, _space_keys(space)[1], name))

    async def meta(self, space: str, name: str) -> bytes | None:
        async with self._trip():
            return cast(bytes | None, await self._clients.shared.hget(_space_keys(space)[0], name))

    async def blobs(self, space: str) -> dict[str, bytes]:
        async with self._trip():
            metas = cast(dict[bytes, bytes], await self._clients.shared.hgetall(_space_keys(space)[0]))
        return {_text(name): meta for name, meta in metas.items()}

    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> None:
        pipeline = self._clients.shared.pipeline(transaction=False)
        for channel, message in messages:
            pipeline.publish(self._channels + channel, message)
        async with self._trip():
            await pipeline.execute()

    async def listen(self, channels: Sequence[str]) -> AsyncIterator[bytes]:
        """Ends after some seconds of silence, which is how a connection that has died shows."""
        async with self._trip(), self._clients.shared.pubsub() as subscription:
            await subscription.subscribe(*(self._channels + channel for channel in channels))
            while message := await subscription.get_message(timeout=TIMEOUT_S):
                if message["type"] == "message":
                    yield message["data"]

    async def follow_primary(self) -> None:
        await self._clients.follow_primary()

    async def aclose(self) -> None:
        await self._clients.aclose()

    async def _run(self, script: AsyncScript, operation: str, *arguments: object) -> Any:
        # Redis's MessagePack is older than the format's binary type, so text and bytes are alike.
        async with self._trip(queued=script is self._script):
            reply = await script(_LOG_KEYS, [operation, msgpack.packb(arguments, use_bin_type=False)])
        return msgpack.unpackb(reply, raw=True)

    @asynccontextmanager
    async def _trip(self, queued: bool = True) -> AsyncIterator[None]:
        """After any failure, the next trip takes a new connection: this one may lead to a primary that was demoted."""
        turns = self._clients.turns if queued else asyncio.Semaphore()
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await turns.acquire()
            try:
                yield
            finally:
                turns.release()
        except (redis.RedisError, OSError) as error:
            full = isinstance(error, redis.exceptions.OutOfMemoryError) or "OOM command" in str(error)
            if not full:
                with suppress(redis.RedisError, OSError):
                    await self._clients.reconnect()
            raise StoreError(str(error) or "it is not answering", full) from error
