"""From the log to subscribers: one reader for the replica, and fan-out in memory."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from kinecue.protocol import Subscribed
from kinecue_service.broadcast.presence import Presence
from kinecue_service.store import Cursor, Entry, Page, Store
from kinecue_service.telemetry import GAPS, log
from kinecue_service.transport.direct import Socket


@dataclass(eq=False, slots=True)
class Subscriber:
    socket: Socket
    sessions: frozenset[str] | None
    position: int = 0
    """It has had everything up to here. That is ahead of this replica if another has served it."""

    def follows(self, session: str) -> bool:
        return self.sessions is None or session in self.sessions or not session


def _event(entry: Entry, epoch: str, replayed: bool) -> bytes:
    """A `protocol.Event`, from the JSON of its transition."""
    age = max(time.time() - (entry.captured or 0), 0)
    fields = entry.data[:-1], epoch.encode(), entry.position, b"true" if replayed else b"false", age
    return b'%b,"cursor":"%b-%d","replayed":%b,"age":%.4f}' % fields


class Feed:
    def __init__(self, store: Store, cursor: Cursor, open_actions: Mapping[str, bytes]) -> None:
        self.cursor = cursor
        self._store = store
        self._subscribers: set[Subscriber] = set()
        self._open: dict[str, dict[str, bytes]] = {}
        """By session and body, the transition that began the action in progress at `cursor`."""
        for session, actions in open_actions.items():
            self._set_open(session, actions)

    @contextmanager
    def following(self, subscriber: Subscriber) -> Iterator[None]:
        """Enter straight after `catch_up`, with no wait in between."""
        self._subscribers.add(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

    async def catch_up(self, subscriber: Subscriber, after: str | None) -> None:
        """Answer `subscribe`, and replay what was missed if all of it is still there."""
        socket, cursor, greeted = subscriber.socket, Cursor.parse(after or ""), False
        while cursor and socket.open:
            page = Page(cursor.epoch, cursor.position, cursor.position, 0, [])
            if cursor != self.cursor:
                page = await self._store.read(cursor)
            if not page.follows(cursor) or page.last_gap > cursor.position:
                break
            if not greeted:
                greeted = True
                socket.send(Subscribed(recovered=True, cursor=after or "").model_dump_json(exclude={"open"}).encode())
            for entry in page.entries:
                if subscriber.follows(entry.session):
                    socket.send(_event(entry, page.epoch, replayed=True))
            cursor = Cursor(page.epoch, cursor.position + len(page.entries))
            if cursor.position == page.last and cursor.position >= self.cursor.position:
                subscriber.position = cursor.position
                return
            await socket.drain()
            await asyncio.sleep(0)
        self._greet(subscriber)

    def take(self, page: Page) -> None:
        """Hand out the entries that follow `cursor`."""
        bereft: set[Subscriber] = set()
        for entry in page.entries:
            listeners = [
                subscriber
                for subscriber in self._subscribers
                if entry.position > subscriber.position and subscriber.follows(entry.session)
            ]
            if entry.captured is None:
                GAPS.inc()
                self._set_open(entry.session, entry.data)
                bereft.update(listeners)
            else:
                while bereft:  # A run of gaps is told once.
                    self._greet(bereft.pop())
                self._note(entry)
                event = _event(entry, page.epoch, replayed=False)
                for subscriber in listeners:
                    if subscriber.socket.keeping_up():
                        subscriber.socket.send(event)
            self.cursor = Cursor(page.epoch, entry.position)
        self.cursor = Cursor(page.epoch, self.cursor.position)
        for subscriber in bereft:
            self._greet(subscriber)

    def start_over(self, cursor: Cursor, open_actions: Mapping[str, bytes]) -> None:
        GAPS.inc()
        log("The log has lost events. Subscribers start over", logging.WARNING, subscribers=len(self._subscribers))
        self.cursor, self._open = cursor, {}
        for session, actions in open_actions.items():
            self._set_open(session, actions)
        for subscriber in self._subscribers:
            self._greet(subscriber)

    def send_status(self, presence: Presence, store_healthy: bool) -> None:
        """A `protocol.Status` to each subscriber."""
        if not self._subscribers:
            return
        named, lately = presence.statuses(name for each in self._subscribers for name in each.sessions or ())
        everything = b",".join(lately)
        for subscriber in self._subscribers:
            names = subscriber.sessions
            sessions = everything if names is None else b",".join(named[name] for name in names if name in named)
            cursor = Cursor(self.cursor.epoch, max(self.cursor.position, subscriber.position))
            fields = str(cursor).encode(), to_json(store_healthy), sessions
            subscriber.socket.offer(b'{"type":"status","cursor":"%b","store_healthy":%b,"sessions":[%b]}' % fields)

    def _greet(self, subscriber: Subscriber) -> None:
        subscriber.position = self.cursor.position
        followed = (actions for session, actions in self._open.items() if subscriber.follows(session))
        fields = str(self.cursor).encode(), b",".join(start for actions in followed for start in actions.values())
        if subscriber.socket.keeping_up():
            subscriber.socket.send(b'{"type":"subscribed","recovered":false,"cursor":"%b","open":[%b]}' % fields)

    def _set_open(self, session: str, actions: bytes) -> None:
        self._open.pop(session, None)
        if actions:
            self._open[session] = {start["body"]: to_json(start) for start in from_json(actions)}

    def _note(self, entry: Entry) -> None:
        transition, actions = from_json(entry.data), self._open.setdefault(entry.session, {})
        actions[transition["body"]] = entry.data
        if transition["to"] is None:
            del actions[transition["body"]]
        if not actions:
            del self._open[entry.session]
