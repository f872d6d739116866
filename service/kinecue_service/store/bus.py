"""Publish and subscribe across replicas. Nothing is stored, and a message may be lost.

Replicas tell each other which channels they listen on, so a channel that nobody wants costs one look-up in a set.
"""

import asyncio
import logging
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

from kinecue_service.errors import StoreError
from kinecue_service.store import Store
from kinecue_service.telemetry import log_seldom

Listener = Callable[[bytes], object]

_CUT_OFF = "This replica cannot reach the others"
_EVERYONE = "replicas"
_GONE_AFTER_S = 5.0
_RETRY_S = 0.25
_MAX_QUEUED = 2048
_ANNOUNCEMENT = TypeAdapter(tuple[str, frozenset[str]])


class Bus:
    def __init__(self, store: Store) -> None:
        self.wanted: set[str] = set()
        """The channels that have a listener, here or elsewhere."""
        self.replica = secrets.token_hex(8)
        self._store = store
        self._listeners: dict[str, list[Listener]] = {}
        self._peers: dict[str, tuple[float, frozenset[str]]] = {}
        self._outbox: deque[tuple[str, bytes]] = deque(maxlen=_MAX_QUEUED)
        self._pending = asyncio.Event()
        self._announce = True

    @property
    def alone(self) -> bool:
        return not self._peers

    @contextmanager
    def listening(self, channel: str, listener: Listener) -> Iterator[None]:
        """`listener` is called on the event loop. It must neither wait nor raise."""
        listeners = self._listeners.setdefault(channel, [])
        listeners.append(listener)
        if len(listeners) == 1:
            self.wanted.add(channel)
            self._announce_soon()
        try:
            yield
        finally:
            listeners.remove(listener)
            if not listeners:
                del self._listeners[channel]
                if not any(channel in channels for _, channels in self._peers.values()):
                    self.wanted.discard(channel)
                self._announce_soon()

    def publish(self, channel: str, data: bytes) -> None:
        self._deliver(channel, data)
        self.tell_others(channel, data)

    def tell_others(self, channel: str, data: bytes = b"") -> None:
        for peer, (_, channels) in self._peers.items():
            if channel in channels:
                self._outbox.append((peer, b"%b\n%b" % (channel.encode(), data)))
                self._pending.set()

    async def beat(self) -> None:
        """Call once a second."""
        self._announce_soon()
        alive = {peer: known for peer, known in self._peers.items() if time.monotonic() - known[0] < _GONE_AFTER_S}
        if len(alive) < len(self._peers):
            self._peers = alive
            self._count_wanted()

    async def send_forever(self) -> None:
        while True:
            await self._pending.wait()
            self._pending.clear()
            messages = list(self._outbox)
            self._outbox.clear()
            if self._announce:
                self._announce = False
                messages.append(
                    (_EVERYONE, b"\n" + _ANNOUNCEMENT.dump_json((self.replica, frozenset(self._listeners))))
                )
            try:
                await self._store.publish(messages)
            except StoreError as error:
                log_seldom(_CUT_OFF, logging.WARNING, cause=error.cause)

    async def receive_forever(self) -> None:
        while True:
            try:
                async for message in self._store.listen([_EVERYONE, self.replica]):
                    self._hear(message)
            except StoreError as error:
                log_seldom(_CUT_OFF, logging.WARNING, cause=error.cause)
            await asyncio.sleep(_RETRY_S)

    def _hear(self, message: bytes) -> None:
        channel, _, data = message.partition(b"\n")
        try:
            if channel:
                self._deliver(channel.decode(), data)
            else:
                self._meet(*_ANNOUNCEMENT.validate_json(data))
        except ValueError:
            log_seldom("A message from another replica cannot be read. Do all run one version?", logging.WARNING)

    def _deliver(self, channel: str, data: bytes) -> None:
        for listener in self._listeners.get(channel, ()):
            listener(data)

    def _meet(self, peer: str, channels: frozenset[str]) -> None:
        if peer == self.replica:
            return
        known = self._peers.get(peer)
        self._peers[peer] = time.monotonic(), channels
        if known is None:
            self._announce_soon()
        if known is None or known[1] != channels:
            self._count_wanted()

    def _count_wanted(self) -> None:
        self.wanted.clear()
        self.wanted.update(self._listeners, *(channels for _, channels in self._peers.values()))

    def _announce_soon(self) -> None:
        self._announce = True
        self._pending.set()
