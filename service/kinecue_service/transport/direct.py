"""WebSockets whose messages skip ASGI once FastAPI has routed and accepted them.

ASGI costs a frame more than recognising it does. It also cannot send without waiting, tell how far behind a peer is,
or stop the keepalive's clock while the server itself is not reading. So a `Socket` takes the connection over from
uvicorn. It cuts the stream into frames, and leaves all but the commonest kind to the state machine of `websockets`.
"""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from fastapi import WebSocket
from pydantic import BaseModel
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import DATA_OPCODES, Frame, Opcode
from websockets.protocol import Protocol, Side, State

from kinecue.protocol import MAX_MESSAGE_BYTES, CloseCode
from kinecue_service.errors import ServiceError
from kinecue_service.telemetry import CLOSES
from kinecue_service.transport.framing import frame_size, framed, usual_message

MAX_UNREAD_BYTES = 2**20
"""How far a peer may fall behind, beyond what the operating system holds for it."""

_KERNEL_BUFFER_BYTES = 2**18
_READ_AHEAD_BYTES = 2**16
_GOODBYE_S = 60.0  # A peer that had stopped reading has this long to find out why it was cut off.
_TURN_S = 0.0003  # How long a backlog is worked on before the other sockets have their turn.


class Handshake(WebSocketsSansIOProtocol):
    """uvicorn's own protocol, which also tells the application its transport."""

    async def run_asgi(self) -> None:
        self.scope["extensions"]["kinecue"] = {"transport": self.transport}
        await super().run_asgi()

    def shutdown(self) -> None:
        self.transport.abort()  # Every `Socket` has said goodbye by now.


class Socket(asyncio.Protocol):
    def __init__(self, accepted: WebSocket, stall_s: float) -> None:
        self.open = True
        self.shortcut: Callable[[bytes], bool] | None = None
        """Is offered a message while `receive` is waiting for one, and says whether it has dealt with it."""
        self.behind = False
        """Whether the last message had to wait for the server."""
        self._transport: asyncio.Transport = accepted.scope["extensions"]["kinecue"]["transport"]
        self._stall_s = stall_s
        self._loop = asyncio.get_running_loop()
        self._protocol = Protocol(Side.SERVER, max_size=MAX_MESSAGE_BYTES)
        self._incoming, self._message = bytearray(), bytearray()
        self._answers: list[bytes] | None = None
        self._binary = self._waiting = self._lost = self._excused = False
        self._writable = True
        self._changed = asyncio.Event()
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
        """Never waits. The caller bounds what it sends, by `receive`, `drain` or `keeping_up`."""
        if self._answers is not None:
            self._answers.append(framed(text))
        elif self.open:
            self._transport.write(framed(text))

    def tell(self, message: BaseModel) -> None:
        self.send(message.model_dump_json().encode())

    def offer(self, text: bytes) -> None:
        """Send something that a newer message will replace, unless the peer has not taken the earlier ones."""
        if self.open and not self._transport.get_write_buffer_size():
            self.send(text)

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

    async def receive(self) -> bytes | None:
        """The next message, or None once the socket is closing. A binary message comes as an empty one."""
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

    def refuse(self, error: ServiceError) -> None:
        self.tell(error.error)
        self.close(error.close_code, error.error.code)

    async def finish(self) -> None:
        """Read on until the peer has closed too. To stop sooner could reset the connection, and lose the close code."""
        self._timer.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_GOODBYE_S):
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

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _take_shortcut(self, data: bytes | bytearray) -> int:
        """Offer the first messages to `shortcut`, and write all its answers at once. Returns how many bytes it took.

        So a server that falls behind spends less on each frame, not more, and can catch up.
        """
        used, deadline = 0, time.perf_counter() + _TURN_S
        answers: list[bytes] = []
        self._answers = answers
        try:
            while self.shortcut and (message := usual_message(data, used)):
                text, end = message
                self.behind = end < len(data)
                if not self.shortcut(text):
                    break
                used = end
                if not self.behind or time.perf_counter() > deadline:
                    break
        finally:
            self._answers = None
        if answers:
            self._transport.write(b"".join(answers))
        return used

    async def _step(self) -> bytes | None:
        """Take a turn's frames, or wait for more bytes. Returns the message that this completes, if any."""
        if not (size := frame_size(self._incoming)):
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

    def _cut_off(self) -> None:
        self.close(CloseCode.TOO_SLOW, "The client stopped reading.")
