"""A process of low priority for work that would hold the interpreter's lock, which live frames need."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar, TypeVarTuple

from threadpoolctl import threadpool_limits

from kinecue_service.errors import ServiceError

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Worker:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """The first call starts the process. Arguments, results and exceptions are pickled."""
        pool = self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), become_worker)
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, function, *arguments)
        except BrokenExecutor:
            self._pool = None
            raise ServiceError("busy", "The server's worker process has stopped. Try again.") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def become_worker() -> None:
    """In a child process: give way to the server, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with_server, daemon=True).start()


def _end_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server
    server.join()
    os._exit(1)
