"""The one way to run a child process: for work that would hold the interpreter's lock, which live frames need.

A child has a low priority, is killed to cancel its work, and ends with the server even if that is killed.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, TypeVarTuple

from threadpoolctl import threadpool_limits

from kinecue.errors import KinecueError
from kinecue.method import Progress
from kinecue_service.errors import ServiceError

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_IDLE_S = 600  # It is kept for a while, since its imports take seconds.
_PROGRESS, _RESULT, _ERROR = range(3)

_server: Connection | None = None
"""In a child, its way to the server."""


class Child:
    """Does one piece of work at a time. Functions, arguments, results and exceptions are pickled."""

    def __init__(self, prepare: Callable[[], object] | None = None) -> None:
        """`prepare` runs in the child as soon as it has started."""
        self._prepare = prepare
        self._running: tuple[BaseProcess, Connection] | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()

    async def run(
        self, function: Callable[[*Arguments], Result], *arguments: *Arguments, progress: Progress | None = None
    ) -> Result:
        """`progress` hears, in a thread, what the function gives to `report_progress`."""
        async with self._turn:
            try:
                kind, answer = await asyncio.to_thread(_ask, self._wake(), function, arguments, progress)
            except BaseException:
                self.close()
                raise
            self._idle = asyncio.get_running_loop().call_later(_IDLE_S, self.close)
        if kind == _ERROR:
            raise answer
        result: Result = answer
        return result

    def stand_by(self) -> None:
        """Work is to be expected, and should not have to wait for the process to start."""
        if not self._turn.locked():
            self._wake()
            self._idle = asyncio.get_running_loop().call_later(_IDLE_S, self.close)

    def close(self) -> None:
        if self._running:
            self._running[0].kill()
            self._running = None

    def _wake(self) -> Connection:
        if self._idle:
            self._idle.cancel()
        if not (self._running and self._running[0].is_alive()):
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=[theirs, self._prepare], daemon=True)
            with theirs:
                process.start()
            self._running = process, ours
        return self._running[1]


def report_progress(stage: str, done: float) -> None:
    """For a function that runs in a child."""
    assert _server
    _server.send((_PROGRESS, (stage, done)))


def _ask(pipe: Connection, function: object, arguments: tuple[Any, ...], progress: Progress | None) -> tuple[int, Any]:
    try:
        # One by one, because pickling holds the interpreter's lock.
        for message in ((function, len(arguments)), *arguments):
            pipe.send(message)
        while True:
            kind, answer = pipe.recv()
            if kind != _PROGRESS:
                return kind, answer
            if progress:
                progress(*answer)
    except (EOFError, OSError):
        cause = "The server's helper process died, perhaps for lack of memory."
        raise ServiceError("busy", f"{cause} Try again, and see the server's log.") from None


def _serve(pipe: Connection, prepare: Callable[[], object] | None) -> None:
    global _server
    _server = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with_server, daemon=True).start()
    if prepare:
        prepare()
    with suppress(EOFError, ConnectionError):
        while True:
            function, count = pipe.recv()
            try:
                pipe.send((_RESULT, function(*[pipe.recv() for _ in range(count)])))
            except KinecueError as error:
                pipe.send((_ERROR, error))


def _end_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server
    server.join()
    os._exit(1)
