"""WebSockets, as the rest of the service sees them.

`direct` is the one door to the internals of uvicorn and websockets, and `kinecue serve` uses it. Under any other
server, `asgi` gives the same interface at a higher cost per frame.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable

from kinecue.protocol import CloseCode
from kinecue_service.errors import ServiceError
from kinecue_service.wire.messages import encode

MAX_UNREAD_BYTES = 2**20
"""How far a peer may fall behind, beyond what the operating system holds for it."""
GOODBYE_S = 60.0
"""A peer that had stopped reading has this long to find out why it was cut off."""


class Socket(ABC):
    def __init__(self, stall_s: float) -> None:
        self.open = True
        self.shortcut: Callable[[bytes], list[bytes] | None] | None = None
        """May be offered a message while `receive` waits for one. It gives the answers, or None to leave it to that."""
        self.behind = False
        """Whether the last message had to wait for the server."""
        self._stall_s = stall_s
        self._writable = True
        self._changed = asyncio.Event()

    @abstractmethod
    def send(self, text: bytes) -> None:
        """Never waits. The caller bounds what it sends, by `receive`, `drain` or `keeping_up`."""

    @abstractmethod
    def offer(self, text: bytes) -> bool:
        """Send something that a newer message will replace, unless the peer has not taken the earlier ones."""

    @abstractmethod
    async def receive(self) -> bytes | None:
        """The next message, or None once the socket is closing. A binary message comes as an empty one."""

    @abstractmethod
    def close(self, code: CloseCode, reason: str = "") -> None: ...

    @abstractmethod
    async def finish(self) -> None:
        """After `close`, wait until the peer has had its chance to read the code."""

    def refuse(self, error: ServiceError) -> None:
        self.send(encode(error.error))
        self.close(error.close_code, error.error.code)

    def keeping_up(self) -> bool:
        """Cuts off a peer that is too far behind."""
        if not self._writable:
            self._cut_off()
        return self.open

    async def drain(self) -> None:
        """Wait for a peer that is too far behind, and cut it off if it has stopped reading."""
        try:
            async with asyncio.timeout(self._stall_s):
                while self.open and not self._writable:
                    await self._change()
        except TimeoutError:
            self._cut_off()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _cut_off(self) -> None:
        self.close(CloseCode.TOO_SLOW, "The client stopped reading.")
