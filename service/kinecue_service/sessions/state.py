"""One producer's stream: its frames go through its recogniser, and its transitions wait for their commit."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

from msgspec.json import encode

from kinecue.errors import FrameError, LayoutError
from kinecue.layouts import Layout
from kinecue.messages import Label, Transition
from kinecue.protocol import STREAM_LOST_AFTER_S, CloseCode, Error, Hello
from kinecue.recognizer import Answer
from kinecue.snapshot import Snapshot
from kinecue_service.broadcast.bus import Bus
from kinecue_service.broadcast.presence import BodyReport, Report
from kinecue_service.broadcast.views import (
    ALL_LABELS,
    ALL_MEASURES,
    label_channel,
    measures_channel,
    view,
    view_channel,
)
from kinecue_service.errors import refusal
from kinecue_service.models.catalog import Version
from kinecue_service.sessions.capture_clock import CaptureClock
from kinecue_service.sessions.counter import Counter
from kinecue_service.sessions.ledger import Ledger, SavedSession
from kinecue_service.settings import Settings
from kinecue_service.store import Commit
from kinecue_service.telemetry import BAD_FRAMES, FRAMES, log
from kinecue_service.transport.direct import Socket
from kinecue_service.wire.frames import Parsed, parse_frame

SAVE_EVERY_S = 1.4

_RENEW_EVERY_S = 10.0
_UNSAVED_S = 1.75  # Frames may have come for this long after the last commit of a replica that has died.
_LONGEST_WAIT_FOR_REST_S = 30.0  # The model that is being replaced may be one that never sees rest.


class Surroundings(NamedTuple):
    settings: Settings
    bus: Bus
    threads: Executor
    commit_soon: Callable[["Session"], None]


class Session:
    def __init__(self, name: str, hello: Hello, version: Version, ledger: Ledger, around: Surroundings) -> None:
        self.name, self.ledger, self.version = name, ledger, version
        self.asked = self.model_name = hello.model
        self.socket: Socket | None = None
        self.changed = True
        """Whether there is something that the newest commit lacks."""
        self._layout = hello.layout
        self._settings, self._bus, self._threads, self._commit_soon = around
        self._recognizer = version.model.recognizer(hello.layout, name, self._settings.max_bodies)
        self._channels = frozenset(
            (ALL_LABELS, label_channel(name), ALL_MEASURES, measures_channel(name), view_channel(name))
        )
        self._counter: Counter | None = None
        self._clock = CaptureClock()
        self._labels: list[Label] = []
        self._next: tuple[Version, float] | None = None
        self._unfit: Version | None = None
        self._before_step: tuple[Snapshot, list[BodyReport]] | None = None
        """Stands in for the recogniser while a thread has it."""
        self._confirmed = asyncio.Event()
        self._arrived = self._heard = self._ticked = time.time()
        self._quiet_s = self._unsaved_s = 0.0
        self._frames = 0
        self._leaving = False

    @property
    def settled(self) -> bool:
        return not self.changed and self.ledger.sent is None

    def resume(self, saved: SavedSession, quiet_s: float) -> None:
        self._recognizer.restore(saved.snapshot)
        self.ledger.recent = saved.recent
        self._clock.captured, self._heard, self._quiet_s = saved.captured, saved.heard, quiet_s

    async def run(self, socket: Socket) -> None:
        """Answer frames until the socket closes."""
        self.socket, socket.shortcut = socket, self._answer_at_once
        while (text := await socket.receive()) is not None:
            if self._leaving:
                continue
            try:
                if (frame := parse_frame(text)) is None:
                    self._leave()
                    continue
                while self._held_back() and socket.open:
                    await self.next_commit()
                    socket.behind = True
                if socket.open:
                    await self._answer(socket, frame)
            except FrameError as error:
                self._reject(socket, error)

    async def next_commit(self) -> None:
        self._confirmed.clear()
        await self._confirmed.wait()

    def detach(self) -> Socket | None:
        """Take no more frames. What is unsaved is still committed."""
        socket, self.socket = self.socket, None
        self._confirmed.set()
        if socket:
            socket.shortcut, self._leaving = None, True
            self._save_now()
        return socket

    def abandon(self, code: CloseCode, reason: str) -> None:
        """The fence is no longer valid, so nothing more can be committed."""
        if socket := self.detach():
            socket.close(code, reason)
        self.changed, self.ledger.sent = False, None

    def follow(self, version: Version) -> None:
        """Move to this version once the bodies are at rest, or at once if only its dials differ."""
        if version in (self.version, self._unfit):
            self._next = None
        elif not self._next or version is not self._next[0]:
            self._next = version, time.monotonic() + _LONGEST_WAIT_FOR_REST_S

    def tick(self, seconds: float, now: float) -> None:
        """Let some seconds pass, in which the server was running."""
        FRAMES.inc(self._frames)
        self._frames = 0
        self._unsaved_s += seconds
        if self._heard > self._ticked:
            self._quiet_s = 0.0
        elif not self._held_back():
            self._quiet_s += seconds
        self._ticked = now
        chain = self._recognizer.chain
        if self.socket and not self._before_step:
            if self._quiet_s >= STREAM_LOST_AFTER_S:
                self._labels = []
                self._tell(self._recognizer.interrupt("stream_lost"))
            if self._next:
                self._change_model(*self._next)
        renew_s = min(_RENEW_EVERY_S, self._settings.keep_sessions_s)
        if self.socket and self._unsaved_s >= (SAVE_EVERY_S if self.changed or chain.open else renew_s):
            self._save_now()

    def commit(self) -> Commit:
        if self.ledger.sent:
            return self.ledger.sent
        snapshot = self._before_step[0] if self._before_step else self._recognizer.snapshot()
        state = SavedSession(
            snapshot, self.asked, self.model_name, self._clock.captured, self._heard, self.ledger.recent
        )
        quiet_s = 0.0 if self._heard > self._ticked else self._quiet_s
        self.changed, self._unsaved_s = False, 0.0
        return self.ledger.draft(state, max(STREAM_LOST_AFTER_S - quiet_s, 0) + (_UNSAVED_S if self.socket else 0))

    def confirm(self) -> None:
        self.ledger.confirm()
        self._confirmed.set()
        if self.socket and (self.ledger.seq >= 0 or self._leaving):
            self.socket.send(self.ledger.saved_message())
            if self._leaving and self.settled:
                self.socket.close(CloseCode.DONE)

    def report(self) -> Report:
        bodies = self._before_step[1] if self._before_step else self._bodies()
        layout = self._layout.name if isinstance(self._layout, Layout) else self._layout
        connected = self.socket is not None
        return Report(self.name, self.ledger.fence, self.model_name, layout, connected, self._arrived, bodies)

    def _bodies(self) -> list[BodyReport]:
        position = self._recognizer.position
        return [BodyReport(last.body, position(last.body), last.label, last.progress) for last in self._labels]

    def _held_back(self) -> bool:
        return self.socket is not None and len(self.ledger.waiting) >= self._settings.max_waiting

    def _answer_at_once(self, text: bytes) -> bool:
        """The usual frame, straight from the socket's callback. Anything else is left to `run`."""
        socket, recognizer = self.socket, self._recognizer
        if not socket or recognizer.model.detector.slow or (self.ledger.waiting and self._held_back()):
            return False
        try:
            if (frame := parse_frame(text)) is None:
                return False
            self._deliver(socket, frame, recognizer.chain.t, recognizer.advance(frame[0], frame[1], frame[2]))
        except FrameError as error:
            self._reject(socket, error)
        return True

    async def _answer(self, socket: Socket, frame: Parsed) -> None:
        recognizer = self._recognizer
        last_t = recognizer.chain.t
        if not self.socket:
            return
        if not recognizer.model.detector.slow:
            self._deliver(socket, frame, last_t, recognizer.advance(*frame[:3]))
            return
        self._before_step = recognizer.snapshot(), self._bodies()
        try:
            answer = await asyncio.get_running_loop().run_in_executor(self._threads, recognizer.advance, *frame[:3])
        finally:
            if self.socket:  # Otherwise the session ends as it was before this frame.
                self._before_step = None
        if self.socket:
            self._deliver(socket, frame, last_t, answer)

    def _deliver(self, socket: Socket, frame: Parsed, last_t: float, answer: Answer) -> None:
        self._arrived = now = time.time()
        self._clock.advance(dt := frame[1] - last_t, now - frame[3], socket.behind)
        if dt:
            self._heard = now
        self._labels, self.changed = answer.labels, True
        self._frames += 1
        if answer.transitions:
            self._tell(answer.transitions)
        for doubt in answer.warnings:
            log("Frames look wrong", logging.WARNING, session=self.name, code=doubt.code, cause=doubt.message)
            socket.tell(doubt)
        if answer.skipped:
            limit, skipped = self._settings.max_bodies, len(answer.skipped)
            message = f"A session follows at most {limit} bodies at once, so {skipped} of this frame's were skipped."
            socket.tell(Error(code="too_many_bodies", message=message))
        for label in answer.labels:
            socket.send(encode(label))
        if not self._channels.isdisjoint(self._bus.wanted):
            self._show(frame, answer)
        else:
            self._counter = None
        if self._next:
            self._change_model(*self._next)

    def _show(self, frame: Parsed, answer: Answer) -> None:
        bus = self._bus
        for label in answer.labels:
            for channel in (ALL_LABELS, label_channel(self.name)):
                if channel in bus.wanted:
                    bus.publish(channel, encode(label))
        measured = [channel for channel in (ALL_MEASURES, measures_channel(self.name)) if channel in bus.wanted]
        for measures in self._recognizer.measures() if measured else ():
            for channel in measured:
                bus.publish(channel, encode(measures))
        if view_channel(self.name) not in bus.wanted:
            self._counter = None
            return
        if not self._counter or self._counter.version is not self.version:
            self._counter = Counter(self.version, self._layout, self._recognizer, self._settings.max_bodies)
        counted = self._counter.closed(frame, answer)
        bus.publish(
            view_channel(self.name), view(self._recognizer, self.model_name, self._layout, frame, answer, counted)
        )

    def _tell(self, transitions: list[Transition]) -> None:
        for text in self.ledger.add(transitions, self._clock.captured):
            self._save_now()
            if self.socket:
                self.socket.send(text)

    def _reject(self, socket: Socket, error: FrameError) -> None:
        BAD_FRAMES.inc()
        socket.tell(Error(code="bad_frame", message=str(error)))

    def _leave(self) -> None:
        if self.socket:
            self.socket.shortcut, self._leaving, self._labels = None, True, []
            self._tell(self._recognizer.end())
            self._save_now()

    def _save_now(self) -> None:
        self.changed = True
        self._commit_soon(self)

    def _change_model(self, version: Version, deadline: float) -> None:
        old = self._recognizer
        adjusted = version.model.lineage == old.model.lineage  # The bodies then go on as they are.
        acting = old.chain.open or any(label.label for label in self._labels)
        if acting and not adjusted and time.monotonic() < deadline:
            return
        self._next = None
        try:
            self._recognizer = version.model.recognizer(self._layout, self.name, self._settings.max_bodies)
        except LayoutError as error:
            self._unfit = version
            if self.socket:
                self.socket.tell(refusal(error).error)
            return
        if adjusted:
            log("Model adjusted", session=self.name, model=self.model_name)
        else:
            self._tell(old.interrupt("reset"))
        self._recognizer.restore(old.snapshot())
        self.version = version
        self._save_now()
