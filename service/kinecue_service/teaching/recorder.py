"""Recording a take from a live session, on whichever replica it streams to."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from kinecue.errors import RecordingError
from kinecue.labels import is_action
from kinecue.layouts import Layout, as_layout
from kinecue.protocol import View
from kinecue.splitting import describe
from kinecue.takes import Attempt
from kinecue_service.broadcast.views import view_channel
from kinecue_service.store.bus import Bus
from kinecue_service.teaching.material import Stored, from_cuts
from kinecue_service.teaching.schema import NewSeries
from kinecue_service.wire.frames import as_array

_LOOK_EVERY_S = 0.1
_PATIENCE_S = 5.0
_MAX_VIEW_BYTES = 32 * 2**20


class Recorded(NamedTuple):
    examples: list[Stored]
    cuts: str


class _Recorder:
    """Ends the take by capture time alone, however the frames are bunched on their way."""

    def __init__(self, request: NewSeries) -> None:
        self._request = request
        self._take: Attempt | None = None
        self._layout: str | Layout = ""

    def add(self, texts: list[bytes]) -> Recorded | None:
        """Take more views. Returns the examples once the take is over."""
        request = self._request
        for view in map(View.model_validate_json, texts):
            if self._take is None:
                wanted = request.count if is_action(request.label) else None
                self._take = Attempt(as_layout(view.layout), request.seconds, wanted, request.split)
                self._layout = view.layout
            if view.layout != self._layout:
                raise RecordingError("The session changed its layout during the take. Record it again.")
            self._take.add(view.t, {body.id: as_array(body.joints) for body in view.bodies})
            if self._take.is_over():
                whole, cuts = self._take.recording(), self._take.cuts()
                return Recorded(from_cuts(whole, cuts, request.label, request.session), describe(whole, cuts))
        return None


async def record(bus: Bus, request: NewSeries, check_wanted: Callable[[], Awaitable[None]]) -> Recorded:
    """`check_wanted` is called as the take goes on, and raises to end it with nothing stored."""
    recorder, waiting, size = _Recorder(request), list[bytes](), 0
    began = heard = time.monotonic()

    def hear(text: bytes) -> None:
        nonlocal size, heard
        size, heard = size + len(text), time.monotonic()
        if size <= _MAX_VIEW_BYTES:
            waiting.append(text)

    with bus.listening(view_channel(request.session), hear):
        while True:
            await asyncio.sleep(_LOOK_EVERY_S)
            texts, waiting[:] = waiting[:], []
            recorded = await asyncio.to_thread(recorder.add, texts)
            await check_wanted()
            if recorded:
                return recorded
            if size > _MAX_VIEW_BYTES and not waiting:
                raise RecordingError(f"The take is over the limit of {_MAX_VIEW_BYTES >> 20} MiB. Make it shorter.")
            now = time.monotonic()
            if now - heard > _PATIENCE_S or now - began > 2 * (request.count * request.seconds + _PATIENCE_S):
                raise RecordingError(f"{request.session!r} stopped sending new frames. Check its sensor.")
