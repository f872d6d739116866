"""A replica's one conversation with the log: commit what is due, and read what is new, in a single trip."""

import asyncio
import logging
import time
from collections.abc import Mapping
from itertools import islice

from kinecue.protocol import STREAM_LOST_AFTER_S, CloseCode
from kinecue_service.broadcast.bus import Bus
from kinecue_service.broadcast.feed import Feed
from kinecue_service.errors import StoreError
from kinecue_service.models.catalog import Models
from kinecue_service.sessions.ledger import Ledger, SavedSession
from kinecue_service.sessions.registry import TAKEN_OVER
from kinecue_service.sessions.state import Session
from kinecue_service.store import Commit, Outcome, Store
from kinecue_service.telemetry import COMMIT_SECONDS, STORE_ERRORS, TRANSITIONS, log

LOGGED = "logged"
"""The channel on which replicas tell each other that the log has grown."""

_BATCH = 64
_RETRY_S = 0.2
_SLOW_S = 1.0
_LAPSED = "The session's lease ran out. Resume it."


class Committer:
    def __init__(self, store: Store, bus: Bus, feed: Feed, models: Models) -> None:
        self.epoch = feed.cursor.epoch
        self.ready_s = 0.0
        """For how long, without a break, a producer could have resumed here."""
        self.wake = asyncio.Event()
        self._store, self._bus, self._feed, self._models = store, bus, feed, models
        self._due: dict[Session, None] = {}
        self._endings: list[Commit] = []
        self._doubted: set[Session] = set()
        self._failed = False
        self._asked: float | None = None

    @property
    def healthy(self) -> bool:
        return not self._failed and (self._asked is None or time.monotonic() - self._asked < _SLOW_S)

    def commit_soon(self, session: Session) -> None:
        self._due[session] = None
        self.wake.set()

    def doubt(self, sessions: Mapping[str, Session]) -> None:
        """This process was frozen. Its sessions may have moved on, so none is put back until it has committed."""
        self._doubted = set(sessions.values())
        self._due |= dict.fromkeys(self._doubted)
        self.ready_s = 0.0

    async def run(self, sessions: Mapping[str, Session]) -> None:
        while True:
            await self.wake.wait()
            self.wake.clear()
            try:
                await self._exchange(sessions)
            except StoreError as error:
                STORE_ERRORS.inc()
                if not self._failed:
                    log("The store is unavailable", logging.ERROR, cause=error.cause)
                self._failed = True
                await asyncio.sleep(_RETRY_S)
                self.wake.set()
            else:
                if self._failed:
                    log("The store is back")
                self._failed = False

    async def end_lapsed(self) -> None:
        """End the open actions of sessions whose producer or replica has vanished. Only one replica succeeds."""
        if self.ready_s < STREAM_LOST_AFTER_S:
            return
        for record in await self._store.lapsed():
            if saved := SavedSession.from_bytes(record.state):
                ledger = Ledger(record)
                ledger.recent = saved.recent
                ledger.add(saved.snapshot.chain.end_all("stream_lost"), saved.captured)
                self._endings.append(ledger.draft(saved, 0)._replace(kind="close"))
                self.wake.set()

    async def _exchange(self, sessions: Mapping[str, Session]) -> None:
        batch = list(islice(self._due, _BATCH))
        for session in batch:
            del self._due[session]
            # A commit that is sent again does not hold what has happened since.
            if session.ledger.sent and session.changed:
                self._due[session] = None
        batch = [session for session in batch if not session.settled or session in self._doubted]
        commits = [session.commit() for session in batch] + self._endings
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
        for session, outcome in zip(batch, outcomes, strict=False):
            self._settle(session, outcome)
        saved = (commit for commit, outcome in zip(commits, outcomes, strict=False) if outcome is Outcome.SAVED)
        if logged := sum(len(commit.events) for commit in saved):
            TRANSITIONS.inc(logged)
            self._bus.tell_others(LOGGED)
        if page.epoch != self.epoch:
            await self._put_back(sessions, page.epoch)
        if page.follows(self._feed.cursor):
            self._feed.take(page)
        else:
            self._feed.start_over(*await self._store.head())
        if self._due or self._feed.cursor.position < page.last:
            self.wake.set()

    def _settle(self, session: Session, outcome: Outcome) -> None:
        self._doubted.discard(session)
        if outcome is Outcome.TAKEN:
            session.abandon(CloseCode.TAKEN_OVER, TAKEN_OVER)
        elif outcome is Outcome.LAPSED:
            session.abandon(CloseCode.RESTARTING, _LAPSED)
        elif session.ledger.sent:
            session.confirm()

    async def _put_back(self, sessions: Mapping[str, Session], epoch: str) -> None:
        log("The store has restarted. Putting back the live sessions", logging.WARNING, sessions=len(sessions))
        self.ready_s, self._endings = 0.0, []
        for session in list(self._doubted):
            self._settle(session, Outcome.LAPSED)
        known = [session for session in sessions.values() if session.socket or not session.settled]
        if commits := [commit for session in known if (commit := session.ledger.restoration())]:
            # What became of each shows at its next commit.
            await self._store.commit(epoch, commits, self._feed.cursor)
            self._bus.tell_others(LOGGED)
        await self._models.put_back({session.model_name for session in known if session.model_name})
        self.epoch = epoch
