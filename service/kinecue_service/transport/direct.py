"""WebSockets whose messages skip ASGI once FastAPI has routed and accepted them.

ASGI costs a frame more than recognising it does. It also cannot send without waiting, tell how far behind a peer is,
or stop the keepalive's clock while the server itself is not reading. So a `DirectSocket` takes the connection over from
uvicorn. It cuts the stream into frames, and leaves all but the commonest kind to the state machine of `websockets`.
pyproject.toml bounds both libraries to the versions that this was tested with.
"""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

import uvicorn
from starlette.types import ASGIApp
from starlette.websockets import WebSocket
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import DATA_OPCODES, Frame, Opcode
from websockets.protocol import Protocol, Side, State

from kinecue.protocol import MAX_MESSAGE_BYTES, CloseCode
from kinecue_service.telemetry import CLOSES
from kinecue_service.transport import GOODBYE_S, MAX_UNREAD_BYTES, Socket
from kinecue_service.transport.framing import frame_size, framed, usual_message

_KERNEL_BUFFER_BYTES = 2**18
_READ_AHEAD_BYTES = 2**16
_TURN_S = 0.0003  # How long a backlog is worked on before the other sockets have their turn.


class _Handshake(WebSocketsSansIOProtocol):
    """uvicorn's own protocol, which also tells the application its transport."""

    async def run_asgi(self) -> None:
        self.scope["extensions"]["kinecue"] = {"transport": self.transport}
        await super().run_asgi()

    def shutdown(self) -> None:
        self.transport.abort()  # Every `Socket` has said goodbye by now.


class Server(uvicorn.Server):
    """uvicorn, with connections that a `DirectSocket` can take over. It runs no lifespan."""

    def __init__(self, app: ASGIApp, cert: Path | None, key: Path | None, drain: Callable[[], Awaitable[None]]) -> None:
        """`drain` runs when the server is to stop, while its sockets are still open."""
        config = uvicorn.Config(
            app,
            ws=_Handshake,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_ping_interval=None,
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            ssl_certfile=cert,
            ssl_keyfile=key,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._drain = drain

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._drain()
        await super().shutdown(sockets)


def loop_factory() -> Callable[[], asyncio.AbstractEventLoop] | None:
    """That of uvloop, where it is installed."""
    return uvicorn.Config("", log_config=None).get_loop_factory()


def can_take_over(websocket: WebSocket) -> bool:
    return "kinecue" in (websocket.scope.get("extensions") or {})


class DirectSocket(Socket, asyncio.Protocol):
    def __init__(self, accepted: WebSocket, stall_s: float) -> None:
        super().__init__(stall_s)
        self._transport: asyncio.Transport = accepted.scope["extensions"]["kinecue"]["transport"]
        self._loop = asyncio.get_running_loop()
        self._protocol = Protocol(Side.SERVER, max_size=MAX_MESSAGE_BYTES)
        self._incoming, self._message = bytearray(), bytearray()
        self._binary = self._waiting = self._lost = self._excused = False
        self._silent_rounds = 0
        self._timer = self._loop.call_later(stall_s / 2, self._keep_alive)
        if self._transport.is_closing():
            self.open, self._lost = False, True
            return
        self._handshake = self._transport.get_protocol()
        self._transport.set_protocol(self)
        self._transport.set_write_buffer_limits(MAX_UNREAD_BYTES, MAX_UNREAD_BYTES - _READ_AHEAD_BYTES)
        self._transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _KERNEL_BUFFER_BYTES)

    def send(self, text: bytes) -> None:
        if self.open:
            self._transport.write(framed(text))

    def offer(self, text: bytes) -> bool:
        if not self.open or self._transport.get_write_buffer_size():
            return False
        self.send(text)
        return True

    async def receive(self) -> bytes | None:
        self.behind = True
        while self.open:
            if not self._writable:
                await self.drain()
            elif (message := await self._step()) is not None and self.open:
                return message
        return None

    def close(self, code: CloseCode, reason: str = "") -> None:
        if self.open:
            CLOSES.labels(code.name.lower()).inc()
            self._protocol.send_close(code, reason)
            self._flush()

    async def finish(self) -> None:
        """Read on until the peer has closed too. To stop sooner could reset the connection, and lose the close code."""
        self._timer.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(GOODBYE_S):
                while not self._lost:
                    await self._step()
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        used = self._take_shortcut(data) if self._waiting else 0
        if used == len(data):
            return
        self._incoming += data[used:]
        if len(self._incoming) > _READ_AHEAD_BYTES:
            self._transport.pause_reading()
        self._wake()

    def pause_writing(self) -> None:
        self._writable = False
        self._wake()

    def resume_writing(self) -> None:
        self._writable = self._excused = True
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self.open, self._lost = False, True
        self._wake()
        self._handshake.connection_lost(exc)

    def _wake(self) -> None:
        self._waiting = False
        self._changed.set()

    def _take_shortcut(self, data: bytes | bytearray) -> int:
        """Offer the first messages to `shortcut`, and write all its answers at once. Returns how many bytes it took.

        So a server that falls behind spends less on each frame, not more, and can catch up.
        """
        used, deadline = 0, 0.0
        answers: list[bytes] = []
        while self.shortcut and (message := usual_message(data, used)):
            text, end = message
            self.behind = end < len(data)
            more = self.shortcut(text)
            if more is None:
                break
            answers += more
            used = end
            if not self.behind:
                break
            deadline = deadline or time.perf_counter() + _TURN_S
            if time.perf_counter() > deadline:
                break
        if answers:
            self._transport.write(framed(answers[0]) if len(answers) == 1 else b"".join(map(framed, answers)))
        return used

    async def _step(self) -> bytes | None:
        """Take a turn's frames, or wait for more bytes. Returns the message that this completes, if any."""
        size = frame_size(self._incoming)
        if not size:
            if not self._transport.is_closing():
                self._transport.resume_reading()
            self._waiting = self.open and not self._incoming and self._protocol.current_size is None
            await self._change()
            self.behind = False
            return None
        if self.behind:
            self._excused = True
            await asyncio.sleep(0)  # A flood gets one turn in each round of the loop, like everyone else.
        if self.open and self._protocol.current_size is None and (used := self._take_shortcut(self._incoming)):
            del self._incoming[:used]
            return None
        self.behind = bool(size < len(self._incoming))
        self._protocol.receive_data(self._incoming[:size])
        del self._incoming[:size]
        self._flush()
        for frame in cast(list[Frame], self._protocol.events_received()):
            if frame.opcode is Opcode.PONG:
                self._silent_rounds = 0
            elif frame.opcode in DATA_OPCODES:
                self._binary |= frame.opcode is Opcode.BINARY
                self._message += frame.data
                if frame.fin:
                    message = b"" if self._binary else bytes(self._message)
                    self._message, self._binary = bytearray(), False
                    return message
        return None

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            if self._transport.is_closing():
                break
            if data:
                self._transport.write(data)
            elif self._transport.can_write_eof():
                self._transport.write_eof()
            else:
                self._transport.close()
        if self.open and self._protocol.state is not State.OPEN:
            self.open = False
            self._wake()

    def _keep_alive(self) -> None:
        # While the server is not reading, or is working through a backlog, a pong may be waiting its turn.
        held_back = self._excused or (self._writable and frame_size(self._incoming))
        self._silent_rounds, self._excused = 1 if held_back else self._silent_rounds + 1, False
        if self._silent_rounds > 2:
            self._cut_off()
        elif self.open:
            self._protocol.send_ping(b"")
            self._flush()
            self._timer = self._loop.call_later(self._stall_s / 2, self._keep_alive)
