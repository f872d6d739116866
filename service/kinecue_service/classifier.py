"""Finished clips are read and judged in another process, where they cannot hold the lock that live frames need."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from kinecue.classification import Classification
from kinecue.errors import RecordingError, first_problem
from kinecue.layouts import as_layout
from kinecue.model import Model
from kinecue.protocol import Clip
from kinecue.recording import Recording
from kinecue_service.errors import ServiceError
from kinecue_service.frames import as_array
from kinecue_service.models import Version

_KEPT_LOADED = 4
_models: dict[str, Model] = {}
"""In the worker, by digest."""


class Classifier:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def classify(self, version: Version, clip: bytes) -> Classification:
        """`clip` is the JSON of a `protocol.Clip`. The first call starts the worker."""
        pool = self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin)
        run, digest = asyncio.get_running_loop().run_in_executor, version.model.digest
        try:
            answer = await run(pool, _classify, digest, b"", clip) or await run(
                pool, _classify, digest, version.data, clip
            )
        except BrokenExecutor:
            self._pool = None
            raise ServiceError("busy", "The process that classifies clips has stopped. Try again.") from None
        assert answer
        return answer

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _begin() -> None:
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


def _classify(digest: str, model_file: bytes, text: bytes) -> Classification | None:
    """None if the model is not loaded here, and was not sent."""
    if model_file:
        _models[digest] = Model.from_bytes(model_file)
        if len(_models) > _KEPT_LOADED:
            del _models[next(iter(_models))]
    return _models[digest].classify(_recording(text)) if digest in _models else None


def _recording(text: bytes) -> Recording:
    try:
        clip = Clip.model_validate_json(text)
    except ValidationError as error:
        raise RecordingError(f"This is not a clip: {first_problem(error)}.") from None
    layout = as_layout(clip.layout)
    if len(clip.joints) != len(clip.t) or any(len(frame) != len(layout.joints) for frame in clip.joints):
        raise RecordingError(f"joints must hold the {len(layout.joints)} joints of {layout.name} for each of t.")
    return Recording(np.stack([as_array(frame) for frame in clip.joints]), np.array(clip.t), layout, name=clip.name)
