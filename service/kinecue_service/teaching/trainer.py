"""The process that trains: at low priority, killed to cancel, and kept for a while since its imports take seconds."""

import asyncio
import multiprocessing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from kinecue.errors import KinecueError, TrainingError
from kinecue.method import Progress
from kinecue.recipes import DEFAULT_METHOD, method_named
from kinecue.training import train
from kinecue_service.processes import become_worker
from kinecue_service.teaching.material import Stored, recordings

_IDLE_S = 600


class Trainer:
    """Trains one model at a time."""

    def __init__(self) -> None:
        self._child: tuple[BaseProcess, Connection] | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def train(
        self, examples: Sequence[Stored], method: str, settings: Mapping[str, object], progress: Progress
    ) -> bytes:
        """The model's file. `progress` is called from a thread."""
        try:
            answer = await asyncio.to_thread(_ask, self._wake(), examples, method, settings, progress)
        except BaseException:
            self.close()
            raise
        self.stand_by()
        if isinstance(answer, str):
            raise TrainingError(answer)
        return answer

    def stand_by(self) -> None:
        """Have the process ready for a while. Not to be called during `train`."""
        self._wake()
        self._idle = asyncio.get_running_loop().call_later(_IDLE_S, self.close)

    def close(self) -> None:
        if self._child:
            self._child[0].kill()
            self._child = None

    def _wake(self) -> Connection:
        if self._idle:
            self._idle.cancel()
        if not (self._child and self._child[0].is_alive()):
            self._child = _start()
        return self._child[1]


def _start() -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=[theirs], daemon=True)
    with theirs:
        process.start()
    return process, ours


def _ask(
    pipe: Connection, examples: Sequence[Stored], method: str, settings: Mapping[str, object], progress: Progress
) -> bytes | str:
    """The model's file, or why there is none."""
    try:
        # One by one, because pickling holds the lock that live frames need.
        for message in (*examples, None, (method, settings)):
            pipe.send(message)
        while isinstance(answer := pipe.recv(), tuple):
            progress(*answer)
    except (EOFError, OSError):
        raise TrainingError("The training process died, perhaps for lack of memory. See the server's log.") from None
    assert isinstance(answer, bytes | str)
    return answer


def _serve(pipe: Connection) -> None:
    become_worker()
    method_named(DEFAULT_METHOD)  # Loads its kernels.
    with suppress(EOFError, ConnectionError):
        while True:
            examples = list(iter(pipe.recv, None))
            method, settings = pipe.recv()
            try:
                labelled = [recording for _, recording in recordings(examples)]
                pipe.send(train(labelled, method, settings, lambda *news: pipe.send(news)).to_bytes())
            except KinecueError as error:
                pipe.send(str(error))
