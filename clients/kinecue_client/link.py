"""One WebSocket that is opened again whenever it breaks. What is said on it is up to a subclass."""

import asyncio
import logging
import random
import ssl
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from kinecue.protocol import CloseCode, should_reconnect
from kinecue_client.address import Address
from kinecue_client.errors import ClientError, RefusedError, UnreachableError

Message = dict[str, Any]

FIRST_RETRY_S, LAST_RETRY_S = 0.05, 2.0
GREETING_PATIENCE_S = 60.0  # A server may have to compile a method before it can answer.

log = logging.getLogger("kinecue_client")


class Link(ABC):
    _greeted_by: str
    """The type of the message with which the server accepts the greeting."""
    _patience: float
    """A server that sends nothing for this many seconds is taken for dead."""

    def __init__(self, address: Address, path: str, require_server: bool) -> None:
        self.connected = False
        self._address, self._path, self._require_server = address, path, require_server
        self._heard = 0
        self._error: Message = {}
        self._changed = asyncio.Event()

    @abstractmethod
    def _greeting(self) -> BaseModel: ...

    @abstractmethod
    def _hear(self, message: Message) -> None: ...

    @abstractmethod
    async def _speak(self, socket: ClientConnection) -> None:
        """Runs once the greeting is accepted. If it returns, the connection is dropped and made anew."""

    @abstractmethod
    async def _again(self, code: int | None) -> bool:
        """Whether another connection is wanted, after one that closed with this code."""

    async def _run(self) -> None:
        """Returns when the conversation is over, and raises ClientError if it cannot go on."""
        delay, warned = FIRST_RETRY_S, False
        while True:
            code, began, problem = None, asyncio.get_running_loop().time(), None
            try:
                await self._converse(warned)
            except ConnectionClosed as closed:
                code = closed.rcvd.code if closed.rcvd else None
                problem = self._closed(code, closed.rcvd.reason if closed.rcvd else "")
            except (OSError, EOFError, WebSocketException) as error:
                problem = self._failed(error)
            was_connected, self.connected = self.connected, False
            if not await self._again(code):
                return
            if problem and self._require_server:
                raise problem
            if problem and was_connected:
                log.warning("The connection to %s broke. Trying again until it is back.", self._address.url)
            elif problem and not warned:
                log.warning("%s Trying again until it answers.", problem)
            warned = problem is not None
            if was_connected and asyncio.get_running_loop().time() - began > LAST_RETRY_S:
                delay = FIRST_RETRY_S
            await asyncio.sleep(delay * random.uniform(0.5, 1))
            delay = min(2 * delay, LAST_RETRY_S)

    async def _converse(self, warned: bool) -> None:
        self._error = {}
        # Pings would wait behind a backlog of frames, so `_guard` finds a dead server instead.
        socket = await connect(
            self._address.socket(self._path),
            compression=None,
            proxy=None if self._address.local else True,
            open_timeout=5,
            ping_interval=None,
            close_timeout=0.2,
            max_size=2**26,
            max_queue=256,
        )
        tasks = []
        try:
            with suppress(ConnectionClosed):  # A refusal may come before the greeting goes, and is still to be read.
                await socket.send(self._greeting().model_dump_json(exclude_none=True))
            async with asyncio.timeout(GREETING_PATIENCE_S):
                while self._read(await socket.recv(decode=False)) != self._greeted_by:
                    pass
            self.connected, self._require_server = True, False
            self._changed.set()
            if warned:
                log.warning("Connected to %s.", self._address.url)
            tasks = [asyncio.create_task(job(socket)) for job in (self._listen, self._talk, self._guard)]
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            socket.transport.abort()
            await asyncio.gather(*tasks, socket.wait_closed(), return_exceptions=True)

    async def _listen(self, socket: ClientConnection) -> None:
        while True:
            self._read(await socket.recv(decode=False))

    async def _talk(self, socket: ClientConnection) -> None:
        try:
            await self._speak(socket)
        except ConnectionClosed:
            await asyncio.Future()  # The listener reads what has already come, and then reports the close.

    async def _guard(self, socket: ClientConnection) -> None:
        while True:
            heard = self._heard
            await asyncio.sleep(self._patience)
            if heard == self._heard:
                raise TimeoutError

    def _read(self, data: bytes) -> object:
        self._heard += 1
        try:
            message = from_json(data)
            self._error = message if message["type"] == "error" else {}
            self._hear(message)
        except (ValueError, LookupError, TypeError) as error:
            raise ClientError(f"What answers at {self._address.url} does not speak Kinecue's protocol.") from error
        return message["type"]

    def _closed(self, code: int | None, reason: str) -> UnreachableError:
        """The problem behind a close, which is raised if trying again is of no use."""
        reason = self._error.get("message") or reason
        if code == CloseCode.TAKEN_OVER:
            raise RefusedError("Another producer has taken over this session. Give each its own name.", "conflict")
        if code != CloseCode.DONE and not should_reconnect(code):
            raise RefusedError(reason or f"The server closed the connection with code {code}.", self._error.get("code"))
        if self._error:
            return UnreachableError(f"{self._address.url} cannot serve now. {reason}")
        return self._address.unreachable(reason or "the connection closed")

    def _failed(self, error: Exception) -> UnreachableError:
        if isinstance(error, ssl.SSLCertVerificationError):
            raise RefusedError(f"The certificate of {self._address.url} is not trusted: {error.verify_message}.")
        status = error.response.status_code if isinstance(error, InvalidStatus) else None
        if status in (200, 400, 401, 403):
            raise RefusedError(f"{self._address.url} refused the WebSocket with HTTP {status}. Check the address.")
        return self._address.unreachable(error)
