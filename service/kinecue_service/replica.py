"""The parts of one replica, wired together, and the work that they do in the background."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from kinecue.protocol import STATUS_EVERY_S, CloseCode
from kinecue_service import telemetry
from kinecue_service.access import Access
from kinecue_service.broadcast import presence
from kinecue_service.broadcast.bus import Bus, Listener
from kinecue_service.broadcast.feed import Feed
from kinecue_service.errors import StoreError
from kinecue_service.models import catalog as models
from kinecue_service.processes import Worker
from kinecue_service.sessions import registry as sessions
from kinecue_service.sessions.committer import LOGGED, Committer
from kinecue_service.sessions.state import Surroundings
from kinecue_service.settings import Settings
from kinecue_service.store import Store
from kinecue_service.transport.direct import Socket

_TICK_S = 0.25
_FROZEN_S = 3.0
_FOLLOW_MODELS_S = 5.0  # In case the message about a change was lost.
_EXPIRE_S = 10.0


class Replica:
    def __init__(self, settings: Settings, store: Store, feed: Feed) -> None:
        self.settings, self.store, self.feed = settings, store, feed
        self.access = Access(settings)
        self.bus = Bus(store)
        self.models = models.Models(store, self.bus)
        self.presence = presence.Presence(self.bus)
        self.committer = Committer(store, self.bus, feed, self.models)
        self.worker = Worker()
        self.sockets: set[Socket] = set()
        self.listeners: set[Socket] = set()
        """The sockets of subscribers and viewers."""
        self.stopping = False
        self._threads = ThreadPoolExecutor(os.cpu_count(), "detector")
        around = Surroundings(settings, self.bus, self._threads, self.committer.commit_soon)
        self.sessions = sessions.Sessions(store, self.models, around, lambda: self.committer.ready_s)
        self._ticked = time.monotonic()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """If any of the background work fails, so does the block, rather than serving on without it."""
        live = self.sessions.live
        telemetry.SESSIONS.set_function(lambda: len(live))
        telemetry.SUBSCRIBERS.set_function(lambda: len(self.listeners))
        telemetry.WAITING.set_function(lambda: sum(len(session.ledger.waiting) for session in live.values()))
        telemetry.STORE_HEALTHY.set_function(lambda: self.committer.healthy)
        listeners: dict[str, Listener] = {
            LOGGED: lambda _: self.committer.wake.set(),
            models.CHANGED: lambda _: self.sessions.models_changed.set(),
            presence.CHANNEL: self.presence.hear,
            sessions.CLAIMS: self.sessions.hear_claim,
            sessions.CHOICES: self.sessions.hear_choice,
        }
        async with AsyncExitStack() as stack:
            stack.enter_context(self._threads)
            stack.callback(self.worker.close)
            for channel, listener in listeners.items():
                stack.enter_context(self.bus.listening(channel, listener))
            tasks = await stack.enter_async_context(asyncio.TaskGroup())
            for work in (
                self.committer.run(live),
                self.bus.send_forever(),
                self.bus.receive_forever(),
                self._follow_models(),
                _every(_TICK_S, self._tick),
                _every(2 * _TICK_S, self.committer.end_lapsed),
                _every(STATUS_EVERY_S, self._report),
                _every(1, self.bus.beat),
                _every(min(_EXPIRE_S, self.settings.keep_sessions_s, self.settings.keep_events_s), self._expire),
            ):
                stack.callback(tasks.create_task(work).cancel)
            yield

    async def drain(self) -> None:
        """Save every session, and tell every client to reconnect."""
        self.stopping = True
        live = list(self.sessions.live.values())
        producers = [(session, session.detach()) for session in live]
        await asyncio.gather(*map(self.sessions.settle, live), return_exceptions=True)
        if unsaved := sum(not session.settled for session in live):
            telemetry.log("Stopping with sessions unsaved", logging.ERROR, sessions=unsaved)
        for session, socket in producers:
            if socket and session.settled and session.ledger.seq >= 0:
                socket.send(session.ledger.saved_message())
        for socket in self.sockets:
            socket.close(CloseCode.RESTARTING, "The server is stopping. Reconnect.")
        for _ in range(20):
            if self.sockets:
                await asyncio.sleep(0.05)

    async def _tick(self) -> None:
        before, self._ticked = self._ticked, time.monotonic()
        seconds, committer = self._ticked - before, self.committer
        telemetry.LOOP_DELAY.observe(max(seconds - _TICK_S, 0))
        if seconds > _FROZEN_S:
            seconds = 0
            committer.doubt(self.sessions.live)
        committer.ready_s = committer.ready_s + seconds if committer.healthy else 0.0
        now = time.time()
        for session in self.sessions.live.values():
            session.tick(seconds, now)
        self.presence.report([session.report() for session in self.sessions.sweep()])
        committer.wake.set()

    async def _report(self) -> None:
        self.presence.report([session.report() for session in self.sessions.live.values()])
        self.feed.send_status(self.presence, self.committer.healthy)

    async def _follow_models(self) -> None:
        changed = self.sessions.models_changed
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _FOLLOW_MODELS_S)
            changed.clear()
            with suppress(StoreError):
                await self.sessions.follow_models(self.committer.epoch)

    async def _expire(self) -> None:
        keep_s = self.settings.keep_sessions_s
        self.presence.expire(keep_s)
        await self.store.expire()
        in_use = {session.version.model.digest for session in self.sessions.live.values()}
        await self.models.expire(in_use, keep_s + 3 * min(_EXPIRE_S, keep_s))


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        with suppress(StoreError):  # Committer reports an outage, once.
            await work()
