"""What has come over a link, and the two ways to wait for it: with `await`, or by blocking."""

import asyncio
import concurrent.futures
import os
import threading
from abc import abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, Generic, Self, TypeVar

from kinecue_client.address import Address
from kinecue_client.errors import ClientError
from kinecue_client.link import Link

T = TypeVar("T")

_starting = threading.Lock()


class Stream(Link, Generic[T]):
    """The link's loop fills the inbox. The user's code empties it, from any one thread, and runs the callbacks."""

    def __init__(self, address: Address, path: str, require_server: bool, most_waiting: int | None) -> None:
        super().__init__(address, path, require_server)
        self._inbox: deque[Any] = deque(maxlen=most_waiting)
        self._task: asyncio.Task[None] | None = None

    def poll(self) -> list[T]:
        """Everything that has come since the last call. Never waits."""
        items = list(iter(self._take, None))
        if not items:
            self._check()
        return items

    @abstractmethod
    def _deliver(self, waiting: Any) -> T | None:
        """What the user gets for an entry of the inbox, if anything."""

    async def _finish(self, hurried: bool) -> None:
        """Bring the conversation to its end."""

    def _put(self, waiting: object) -> None:
        self._inbox.append(waiting)
        self._changed.set()

    def _take(self) -> T | None:
        while self._inbox:
            item = self._deliver(self._inbox.popleft())
            if item is not None:
                return item
        return None

    def _check(self) -> bool:
        """Whether more may come. Raises what ended the link, once nothing that came before it is waiting."""
        return not self._started().done() or bool(self._inbox) or self._running()

    def _running(self) -> bool:
        task = self._started()
        error = task.exception() if task.done() and not task.cancelled() else None
        if error:
            raise error.with_traceback(None)
        return not task.done()

    def _started(self) -> asyncio.Task[None]:
        if self._task is None:
            raise ClientError("Use this in a `with` block, or call open() first.")
        return self._task

    async def _until(self, condition: Callable[[], object], deadline: float | None = None) -> bool:
        """Wait until the condition holds or the link ends. False if the loop's clock reaches the deadline first."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while not (condition() or self._started().done()):
                    self._changed.clear()
                    await self._changed.wait()
                return True
        return False

    async def _open(self) -> None:
        if self._task:
            raise ClientError("This was opened before. Ask the client for a new one.")
        self._task = asyncio.create_task(self._run())
        self._task.add_done_callback(lambda _: self._changed.set())
        try:
            await self._until(lambda: not self._require_server)
            self._running()
        except asyncio.CancelledError:
            self._task.cancel()
            raise

    async def _close(self, hurried: bool) -> None:
        try:
            await self._finish(hurried)
        finally:
            self._started().cancel()
            await asyncio.gather(self._started(), return_exceptions=True)
            self.connected = False

    def _receiving(self, timeout: float | None) -> Iterator[T | Coroutine[Any, Any, bool]]:
        """Coroutines to wait for, and then the next item unless the stream or the time is at its end."""
        clock = self._started().get_loop().time
        deadline = None if timeout is None else clock() + timeout
        while (item := self._take()) is None:
            if not self._check() or (deadline is not None and clock() >= deadline):
                return
            yield self._until(self._inbox.__len__, deadline)
        yield item


class Awaiting(Stream[T]):
    async def open(self) -> Self:
        await self._open()
        return self

    async def close(self) -> None:
        await self._close(hurried=False)

    async def receive(self, timeout: float | None = None) -> T | None:
        """The next item. None after `timeout` seconds, or once the stream is closed and empty."""
        for step in self._receiving(timeout):
            if not isinstance(step, Coroutine):
                return step
            await step
        return None

    async def __aiter__(self) -> AsyncIterator[T]:
        while (item := await self.receive()) is not None:
            yield item

    async def __aenter__(self) -> Self:
        return await self.open()

    async def __aexit__(self, kind: object, *_: object) -> None:
        await self._close(hurried=kind is not None)


class Blocking(Stream[T]):
    def open(self) -> Self:
        block(self._open())
        return self

    def close(self) -> None:
        block(self._close(hurried=False))

    def receive(self, timeout: float | None = None) -> T | None:
        """The next item. None after `timeout` seconds, or once the stream is closed and empty."""
        for step in self._receiving(timeout):
            if not isinstance(step, Coroutine):
                return step
            block(step)
        return None

    def __iter__(self) -> Iterator[T]:
        return iter(self.receive, None)

    def __enter__(self) -> Self:
        return self.open()

    def __exit__(self, kind: object, *_: object) -> None:
        block(self._close(hurried=kind is not None))


def block(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the clients' own thread, and wait for it."""
    with _starting:
        loop = _background_loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        while not future.done():  # On Windows, Ctrl-C is heard only between waits.
            concurrent.futures.wait([future], 0.2)
        return future.result()
    finally:
        future.cancel()


@cache
def _background_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, because a fork does not inherit the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="kinecue_client", daemon=True).start()
    return loop
