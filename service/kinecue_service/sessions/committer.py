"""A replica's one conversation with the log: commit what is due, and read what is new, in a single trip."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

from kinecue.protocol import STREAM_LOST_AFTER_S
from kinecue_service.broadcast.feed import Feed
from kinecue_service.errors import StoreError
from kinecue_service.models.catalog import Models
from kinecue_service.sessions.connection import Connection, model_names
from kinecue_service.sessions.ledger import ending
from kinecue_service.sessions.saved import SavedSession
from kinecue_service.store import Commit, Outcome, Record, Store
from kinecue_service.store.bus import Bus
from kinecue_service.telemetry import COMMIT_SECONDS, STORE_ERRORS, TRANSITIONS, log

LOGGED = "logged"
"""The channel on which replicas tell each other that the log has grown."""

_BATCH = 32
_FEWEST_ROUTINE, _ROUTINE_SHARE = 4, 16
_RETRY_S = 0.2
_SLOW_S = 1.0
_HEALING_S = 15.0  # After a restart of the store, for how long another replica may yet put a model back.
_SET_ASIDE = "set-aside"


class Committer:
    def __init__(self, store: Store, bus: Bus, feed: Feed, models: Models) -> None:
        self.epoch = feed.cursor.epoch
        self.ready_s = 0.0
        """For how long, without a break, a producer could have resumed here."""
        self.failure: StoreError | None = None
        """Of the last trip."""
        self.wake = asyncio.Event()
        self._store, self._bus, self._feed, self._models = store, bus, feed, models
        self._due: dict[Connection, None] = {}
        self._endings: list[Commit] = []
        self._doubted: set[Connection] = set()
        self._asked: float | None = None
        self._healed_at = 0.0

    @property
    def healthy(self) -> bool:
        return not self.failure and (self._asked is None or time.monotonic() - self._asked < _SLOW_S)

    async def is_healing(self) -> bool:
        """Whether the store has just restarted, so that what it lacks may still come back."""
        return time.monotonic() < self._healed_at or (await self._store.head())[0].epoch != self.epoch

    def commit_soon(self, connection: Connection) -> None:
        self._due[connection] = None
        self.wake.set()

    def tick(self, seconds: float) -> None:
        self.ready_s = self.ready_s + seconds if self.healthy else 0.0
        self.wake.set()

    def doubt(self, sessions: Mapping[str, Connection]) -> None:
        """This process was frozen. Its sessions may have moved on, so none is put back until it has committed."""
        self._doubted = set(sessions.values())
        self._due |= dict.fromkeys(self._doubted)
        self.ready_s = 0.0

    async def run(self, sessions: Mapping[str, Connection]) -> None:
        while True:
            await self.wake.wait()
            self.wake.clear()
            try:
                await self._exchange(sessions)
            except StoreError as error:
                STORE_ERRORS.inc()
                if not self.failure:
                    log("The store is unavailable", logging.ERROR, cause=error.cause)
                self.failure = error
                await asyncio.sleep(_RETRY_S)
                self.wake.set()
            else:
                if self.failure:
                    log("The store is back")
                self.failure = None

    async def read_state(self, record: Record) -> SavedSession | None:
        """The next commit replaces a state that cannot be read, so a copy is kept for whoever wants to know why."""
        saved = SavedSession.from_bytes(record.session, record.state)
        if record.state and not saved:
            with suppress(StoreError):
                await self._store.put_blob(_SET_ASIDE, record.session, b"%d" % time.time(), record.state)
        return saved

    async def expire_set_aside(self, keep_s: float) -> None:
        for name, written in (await self._store.blobs(_SET_ASIDE)).items():
            if not written.isdigit() or time.time() - int(written) > keep_s:
                await self._store.delete_blob(_SET_ASIDE, name, expected=written)

    async def end_lapsed(self) -> None:
        """End the open actions of sessions whose producer or replica has vanished. Only one replica succeeds."""
        if self.ready_s < STREAM_LOST_AFTER_S:
            return
        for record in await self._store.lapsed():
            commit = ending(record, await self.read_state(record))
            self._endings.append(commit)
            self.wake.set()

    def next_batch(self) -> list[Connection]:
        """Transitions come first, since subscribers wait for them.

        Routine saves go a few at a time, so that no transition waits behind a long trip. More go when many are due, so
        that they never fall behind.
        """
        urgent = [each for each in self._due if each.session.ledger.waiting][:_BATCH]
        routine = (each for each in self._due if not each.session.ledger.waiting)
        return [*urgent, *islice(routine, min(_FEWEST_ROUTINE + len(self._due) // _ROUTINE_SHARE, _BATCH))]

    async def _exchange(self, sessions: Mapping[str, Connection]) -> None:
        batch = self.next_batch()
        for connection in batch:
            del self._due[connection]
        batch = [each for each in batch if not each.session.settled or each in self._doubted]
        commits = [each.session.commit() for each in batch] + self._endings
        self._endings = []
        outcomes: list[Outcome] = []
        self._asked = time.monotonic()
        try:
            outcomes, page = await self._store.commit(self.epoch, commits, self._feed.cursor)
            COMMIT_SECONDS.observe(time.monotonic() - self._asked)
        finally:
            self._asked = None
            if not outcomes:
                self._due = dict.fromkeys(batch) | self._due
        whole = page.follows(self._feed.cursor)
        if whole:
            self._feed.take(page)  # Before the producers' confirmations, for which nobody is in a hurry.
        for connection, outcome in zip(batch, outcomes, strict=False):
            self._doubted.discard(connection)
            connection.settle(outcome)
        saved = (commit for commit, outcome in zip(commits, outcomes, strict=False) if outcome is Outcome.SAVED)
        logged = sum(len(commit.events) for commit in saved)
        if logged:
            TRANSITIONS.inc(logged)
            self._bus.tell_others(LOGGED)
        if page.epoch != self.epoch:
            await self._put_back(sessions, page.epoch)
        if not whole:
            self._feed.start_over(*await self._store.head())
        if self._due or self._feed.cursor.position < page.last:
            self.wake.set()

    async def _put_back(self, sessions: Mapping[str, Connection], epoch: str) -> None:
        log("The store has restarted. Putting back the live sessions", logging.WARNING, sessions=len(sessions))
        self.ready_s, self._endings, self._healed_at = 0.0, [], time.monotonic() + _HEALING_S
        # First the models, since the producers of doubted sessions will come straight back for them.
        await self._models.put_back(model_names(sessions))
        while self._doubted:
            self._doubted.pop().settle(Outcome.LAPSED)
        known = [each.session for each in sessions.values() if each.session.attached or not each.session.settled]
        commits = list(filter(None, (session.ledger.restoration() for session in known)))
        if commits:
            # What became of each shows at its next commit.
            await self._store.commit(epoch, commits, self._feed.cursor)
            self._bus.tell_others(LOGGED)
        self.epoch = epoch
