"""A socket over plain ASGI, for any server. That server sends the pings, and may have a lower limit on messages."""

import asyncio
from collections import deque
from contextlib import suppress

from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from kinecue.protocol import MAX_MESSAGE_BYTES, CloseCode
from kinecue_service.telemetry import CLOSES
from kinecue_service.transport import GOODBYE_S, MAX_UNREAD_BYTES, Socket

_READ_AHEAD = 16
_OFFERED_BYTES = 2**16  # Even a peer that keeps up has a few messages waiting until the writer's next turn.


class AsgiSocket(Socket):
    def __init__(self, accepted: WebSocket, stall_s: float) -> None:
        super().__init__(stall_s)
        self._websocket = accepted
        self._incoming: deque[bytes] = deque()
        self._outgoing: asyncio.Queue[Message] = asyncio.Queue()
        self._unsent_bytes = 0
        self._reader, self._writer = asyncio.create_task(self._read()), asyncio.create_task(self._write())

    def send(self, text: bytes) -> None:
        if self.open:
            message = text.decode()
            self._outgoing.put_nowait({"type": "websocket.send", "text": message})
            self._count(len(message))

    def offer(self, text: bytes) -> bool:
        if not self.open or self._unsent_bytes > _OFFERED_BYTES:
            return False
        self.send(text)
        return True

    async def receive(self) -> bytes | None:
        await asyncio.sleep(0)  # A flood gets one turn in each round of the loop, like everyone else.
        if not self._writable:
            await self.drain()
        self.behind = bool(self._incoming)
        while self.open and not self._incoming:
            await self._change()
        self._changed.set()
        return self._incoming.popleft() if self.open else None

    def close(self, code: CloseCode, reason: str = "") -> None:
        if self.open:
            CLOSES.labels(code.name.lower()).inc()
            self._outgoing.put_nowait({"type": "websocket.close", "code": int(code), "reason": reason})
            self._end()

    async def finish(self) -> None:
        try:
            await asyncio.wait([self._reader, self._writer], timeout=GOODBYE_S, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._reader.cancel()
            self._writer.cancel()

    async def _read(self) -> None:
        while (message := await self._websocket.receive())["type"] == "websocket.receive":
            text = (message.get("text") or "").encode()
            if len(text) > MAX_MESSAGE_BYTES:
                self.close(CloseCode.TOO_LARGE)
            if self.open:
                self._incoming.append(text)
                self._changed.set()
            while self.open and len(self._incoming) > _READ_AHEAD:
                await self._change()
        self._end()

    async def _write(self) -> None:
        # Servers differ in what they raise once the peer has gone.
        with suppress(WebSocketDisconnect, OSError, RuntimeError):
            while "text" in (message := await self._outgoing.get()):
                await self._websocket.send(message)
                self._count(-len(message["text"]))
            await self._websocket.send(message)
        self._end()

    def _count(self, unsent_bytes: int) -> None:
        self._unsent_bytes += unsent_bytes
        if self._writable != (self._unsent_bytes <= MAX_UNREAD_BYTES):
            self._writable = not self._writable
            self._changed.set()

    def _end(self) -> None:
        self.open = False
        self._changed.set()
