"""From the log to subscribers: one reader for the replica, and fan-out in memory."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from kinecue.messages import Transition
from kinecue.protocol import Status
from kinecue_service.broadcast.presence import Presence
from kinecue_service.store import Cursor, Entry, Page, Store
from kinecue_service.store.records import read_actions, read_transition
from kinecue_service.telemetry import GAPS, log
from kinecue_service.transport import Socket
from kinecue_service.wire import messages


@dataclass(eq=False, slots=True)
class Subscriber:
    socket: Socket
    sessions: frozenset[str] | None
    position: int = 0
    """It has had everything up to here. That is ahead of this replica if another has served it."""
    informed: bool = False
    """Whether it was sent the last status, so that the next one need only tell what has changed."""

    def follows(self, session: str) -> bool:
        return self.sessions is None or session in self.sessions or not session


class Feed:
    def __init__(self, store: Store, cursor: Cursor, open_actions: Mapping[str, bytes]) -> None:
        self.cursor = cursor
        self._store = store
        self._subscribers: set[Subscriber] = set()
        self._open: dict[str, dict[str, Transition]] = {}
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
            transitions = [_transition(entry) for entry in page.entries]
            if not page.follows(cursor) or page.last_gap > cursor.position or not all(transitions):
                break
            if not greeted:
                greeted = True
                socket.send(messages.subscribed(after or "", None))
            for entry, transition in zip(page.entries, transitions, strict=True):
                if transition and subscriber.follows(entry.session):
                    socket.send(_event(entry, transition, page.epoch, replayed=True))
            cursor = Cursor(page.epoch, cursor.position + len(page.entries))
            if cursor.position == page.last and cursor.position >= self.cursor.position:
                subscriber.position = cursor.position
                return
            await socket.drain()
            await asyncio.sleep(0)
        self._greet(subscriber)

    def take(self, page: Page) -> None:
        """Hand out the entries that follow `cursor`."""
        with_gap: set[Subscriber] = set()
        for entry in page.entries:
            listeners = [
                subscriber
                for subscriber in self._subscribers
                if entry.position > subscriber.position and subscriber.follows(entry.session)
            ]
            if entry.captured is None:
                GAPS.inc()
                self._set_open(entry.session, entry.data)
                with_gap.update(listeners)
            elif not (transition := _transition(entry)):
                GAPS.inc()
                with_gap.update(each for each in self._subscribers if entry.position > each.position)
            else:
                while with_gap:  # A run of gaps is told once.
                    self._greet(with_gap.pop())
                self._note(transition)
                event = _event(entry, transition, page.epoch, replayed=False) if listeners else b""
                for subscriber in listeners:
                    if subscriber.socket.keeping_up():
                        subscriber.socket.send(event)
            self.cursor = Cursor(page.epoch, entry.position)
        self.cursor = Cursor(page.epoch, self.cursor.position)
        for subscriber in with_gap:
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
        """Subscribers that are to get the same status share one encoding of it."""
        news = presence.news() if any(each.sessions is None for each in self._subscribers) else None
        texts: dict[object, bytes] = {}
        for subscriber in self._subscribers:
            complete = subscriber.sessions is not None or news is None or not subscriber.informed
            cursor = Cursor(self.cursor.epoch, max(self.cursor.position, subscriber.position))
            key = subscriber.sessions, complete, cursor
            if key not in texts:
                names = subscriber.sessions if complete else news
                status = Status(
                    cursor=str(cursor),
                    store_healthy=store_healthy,
                    sessions=presence.statuses(presence.lately() if names is None else names),
                    complete=complete,
                    clock=messages.clock(),
                )
                texts[key] = messages.encode(status)
            subscriber.informed = subscriber.socket.offer(texts[key])

    def _greet(self, subscriber: Subscriber) -> None:
        subscriber.position, subscriber.informed = self.cursor.position, False
        followed = (actions for session, actions in self._open.items() if subscriber.follows(session))
        starts = [start for actions in followed for start in actions.values()]
        if subscriber.socket.keeping_up():
            subscriber.socket.send(messages.subscribed(str(self.cursor), starts))

    def _set_open(self, session: str, actions: bytes) -> None:
        self._open.pop(session, None)
        starts = read_actions(session, actions)
        if starts:
            self._open[session] = starts

    def _note(self, transition: Transition) -> None:
        actions = self._open.setdefault(transition.session, {})
        actions[transition.body] = transition
        if transition.to is None:
            del actions[transition.body]
        if not actions:
            del self._open[transition.session]


def _transition(entry: Entry) -> Transition | None:
    """None at a gap, and if the entry is damaged."""
    return None if entry.captured is None else read_transition(entry.session, entry.data)


def _event(entry: Entry, transition: Transition, epoch: str, replayed: bool) -> bytes:
    return messages.event(transition, str(Cursor(epoch, entry.position)), entry.captured or 0, replayed)
