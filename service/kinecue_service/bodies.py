"""Large request bodies. What is bounded is the memory that they hold, so one that stalls keeps no other waiting."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request

from kinecue_service.errors import ServiceError

MAX_HELD_BYTES = 256 * 2**20

_LONGEST_S = 120.0


class Bodies:
    def __init__(self, stall_s: float) -> None:
        self._stall_s = stall_s
        self._held = 0

    @asynccontextmanager
    async def read(self, request: Request, limit: int) -> AsyncIterator[bytes]:
        """A body of up to `limit` bytes. Every other way to read one stops at MAX_REQUEST_BYTES."""
        request.state.body_limit = limit
        chunks: list[bytes] = []
        size, loop = 0, asyncio.get_running_loop()
        deadline = loop.time() + _LONGEST_S
        try:
            try:
                async with asyncio.timeout(self._stall_s) as timeout:
                    async for chunk in request.stream():
                        timeout.reschedule(min(loop.time() + self._stall_s, deadline))
                        chunks.append(chunk)
                        size += len(chunk)
                        self._held += len(chunk)
                        if self._held > MAX_HELD_BYTES:
                            raise ServiceError("busy", "The server is taking too many uploads at once. Try again.")
            except TimeoutError:
                raise ServiceError("timeout", f"The body stalled, or took over {_LONGEST_S:g} s.") from None
            body = await asyncio.to_thread(b"".join, chunks)
            chunks.clear()
            yield body
        finally:
            self._held -= size
