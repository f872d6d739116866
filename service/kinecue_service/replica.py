"""The parts of one replica, wired together, and the work that they do in the background."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress

from kinecue.layouts import builtin_layouts
from kinecue.protocol import STATUS_EVERY_S, CloseCode
from kinecue.recipes import METHODS, method_named
from kinecue_service import telemetry
from kinecue_service.access import Access
from kinecue_service.bodies import Bodies
from kinecue_service.broadcast import presence
from kinecue_service.broadcast.feed import Feed
from kinecue_service.errors import StartError, StoreError
from kinecue_service.models import catalog
from kinecue_service.processes import Child
from kinecue_service.sessions import registry
from kinecue_service.sessions.committer import LOGGED, Committer
from kinecue_service.sessions.connection import Connection, Surroundings
from kinecue_service.settings import Settings
from kinecue_service.store import Store
from kinecue_service.store.bus import Bus, Listener
from kinecue_service.store.sqlite import SqliteStore
from kinecue_service.teaching.examples import Examples
from kinecue_service.teaching.jobs import Jobs
from kinecue_service.teaching.schema import MAX_TAKES
from kinecue_service.transport import Socket

_TICK_S = 0.25
_FROZEN_S = 3.0
_FOLLOW_MODELS_S = 5.0  # In case the message about a change was lost.
_EXPIRE_S = 10.0
_SESSIONS_PER_TURN = (
    128  # Work on all the sessions is cut into turns of under a millisecond, between which frames go on.
)


class Replica:
    def __init__(self, settings: Settings, store: Store, feed: Feed) -> None:
        self.settings, self.store, self.feed = settings, store, feed
        self.access = Access(settings)
        self.bus = Bus(store)
        self.presence = presence.Presence(self.bus)
        self.models = catalog.Models(store, self.bus, self._versions_in_use)
        self.committer = Committer(store, self.bus, feed, self.models)
        self._threads = ThreadPoolExecutor(os.cpu_count(), "detector")
        around = Surroundings(self.bus, self._threads, self.committer.commit_soon)
        self.sessions = registry.Registry(settings, store, self.models, self.committer, around)
        self.examples = Examples(store)
        self.jobs = Jobs(store, self.models, self.examples)
        self.worker = Child()
        self.bodies = Bodies(settings.stall_s)
        self.exports = asyncio.Semaphore(2)
        """Each holds a model's examples in memory."""
        self.takes = asyncio.Semaphore(MAX_TAKES)
        self.sockets: set[Socket] = set()
        self.listeners: set[Socket] = set()
        """The sockets of subscribers and viewers."""
        self.stopping = False
        self._ticked = time.monotonic()

    async def drain(self) -> None:
        """Save every session, and tell every client to reconnect."""
        if self.stopping:
            return
        self.stopping = True
        live = list(self.sessions.live.values())
        producers = [(connection.session, connection.detach()) for connection in live]
        await asyncio.gather(*map(self.sessions.settle, live), return_exceptions=True)
        unsaved = sum(not session.settled for session, _ in producers)
        if unsaved:
            telemetry.log("Stopping with sessions unsaved", logging.ERROR, sessions=unsaved)
        for session, socket in producers:
            if socket and session.settled and not session.closing:
                for text in session.saved():
                    socket.send(text)
        for socket in self.sockets:
            socket.close(CloseCode.RESTARTING, "The server is stopping. Reconnect.")
        for _ in range(20):
            if self.sockets:
                await asyncio.sleep(0.05)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """If the committer or the bus fails, so does the block, rather than serving on without it."""
        live = self.sessions.live
        telemetry.SESSIONS.set_function(lambda: len(live))
        telemetry.SUBSCRIBERS.set_function(lambda: len(self.listeners))
        telemetry.WAITING.set_function(lambda: sum(len(each.session.ledger.waiting) for each in live.values()))
        telemetry.STORE_HEALTHY.set_function(lambda: self.committer.healthy)
        listeners: dict[str, Listener] = {
            LOGGED: lambda _: self.committer.wake.set(),
            catalog.CHANGED: lambda _: self.sessions.models_changed.set(),
            presence.CHANNEL: self.presence.hear,
            registry.CLAIMS: self.sessions.hear_claim,
            registry.CHOICES: self.sessions.hear_choice,
        }
        async with AsyncExitStack() as stack:
            stack.enter_context(self._threads)
            stack.callback(setattr, self, "stopping", True)
            stack.callback(self.worker.close)
            for channel, listener in listeners.items():
                stack.enter_context(self.bus.listening(channel, listener))
            tasks = await stack.enter_async_context(asyncio.TaskGroup())
            for work in (
                self.committer.run(live),
                self.bus.send_forever(),
                self.bus.receive_forever(),
                self.store.follow_primary(),
                self._follow_models(),
                _attempt(self.jobs.upgrade),
                _every(_TICK_S, self._tick),
                _every(2 * _TICK_S, self.committer.end_lapsed),
                _every(STATUS_EVERY_S, self._report),
                _every(1, self.bus.beat),
                _every(min(_EXPIRE_S, self.settings.keep_sessions_s, self.settings.keep_events_s), self._expire),
            ):
                stack.callback(tasks.create_task(work).cancel)
            self._ticked = time.monotonic()
            yield
            await self.drain()
            await self.jobs.close()

    def _versions_in_use(self) -> set[str]:
        return {each.session.choice.version.model.digest for each in self.sessions.live.values()}

    async def _in_turns(self) -> AsyncIterator[list[Connection]]:
        live = list(self.sessions.live.values())
        for start in range(0, len(live), _SESSIONS_PER_TURN):
            if start:
                await asyncio.sleep(0)
            yield live[start : start + _SESSIONS_PER_TURN]

    async def _tick(self) -> None:
        before, self._ticked = self._ticked, time.monotonic()
        seconds = self._ticked - before
        telemetry.LOOP_DELAY.observe(max(seconds - _TICK_S, 0))
        if seconds > _FROZEN_S:
            seconds = 0
            self.committer.doubt(self.sessions.live)
        self.committer.tick(seconds)
        async for some in self._in_turns():
            now = time.time()
            for connection in some:
                connection.tick(seconds, now)
        self.presence.report([session.report() for session in self.sessions.sweep()])

    async def _report(self) -> None:
        async for some in self._in_turns():
            self.presence.report([connection.session.report() for connection in some])
        self.feed.send_status(self.presence, self.committer.healthy)

    async def _follow_models(self) -> None:
        changed = self.sessions.models_changed
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _FOLLOW_MODELS_S)
            changed.clear()
            await _attempt(self.sessions.follow_models)

    async def _expire(self) -> None:
        keep_s = self.settings.keep_sessions_s
        self.presence.expire(keep_s)
        if self.committer.failure and self.committer.failure.full:
            await self.models.make_room()
        await self.store.expire()
        await self.committer.expire_set_aside(self.settings.keep_events_s)
        await self.models.expire(keep_s + 3 * min(_EXPIRE_S, keep_s))


@asynccontextmanager
async def open_replica(settings: Settings) -> AsyncIterator[Replica]:
    """Open the store, load all that would otherwise delay a frame, and run until the block ends."""
    async with aclosing(_open_store(settings)) as store:
        try:
            await store.check()
            replica = Replica(settings, store, Feed(store, *await store.head()))
        except StoreError as error:
            option = "--redis, and that it runs" if settings.redis else "--data-dir"
            raise StartError(f"The store cannot be used: {error.cause}. Check {option}.") from None
        for name in METHODS:
            method_named(name)
        builtin_layouts()
        async with replica.running():
            yield replica


def _open_store(settings: Settings) -> Store:
    if settings.redis is None:
        return SqliteStore(settings)
    from kinecue_service.store.redis import RedisStore  # Importing redis takes a tenth of a second.

    return RedisStore(settings)


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        await _attempt(work)


async def _attempt(work: Callable[[], Awaitable[None]]) -> None:
    """A chore that fails is tried again in its next turn, and takes nothing else with it."""
    try:
        await work()
    except StoreError:  # The committer reports an outage, once.
        pass
    except Exception:
        logging.getLogger("kinecue").exception("Background work failed")
