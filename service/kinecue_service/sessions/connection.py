"""The thin shell around a session's state: its socket, the clock, threads, logs, and what others may watch."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import NamedTuple

from kinecue.errors import FrameError
from kinecue.protocol import HEARTBEAT_EVERY_S, CloseCode, Heartbeat
from kinecue_service.broadcast.views import Showing
from kinecue_service.sessions.state import Phase, Session
from kinecue_service.store import Outcome
from kinecue_service.store.bus import Bus
from kinecue_service.telemetry import BAD_FRAMES, FRAMES, log
from kinecue_service.transport import Socket
from kinecue_service.wire.frames import Parsed, parse_frame
from kinecue_service.wire.messages import clock, encode


class Surroundings(NamedTuple):
    bus: Bus
    threads: Executor
    """For the methods whose steps are too slow for the event loop."""
    commit_soon: Callable[["Connection"], None]


class Connection:
    """A session on this replica. It outlives its socket until everything is committed."""

    def __init__(self, session: Session, around: Surroundings, max_bodies: int) -> None:
        self.session = session
        self._bus, self._threads, self._commit_soon = around
        self._showing = Showing(around.bus, session.name, session.layout, max_bodies)
        self._socket: Socket | None = None
        self._version = session.choice.version
        self._settled = asyncio.Event()
        self._frames = 0
        self._silent_s: float | None = None  # Since the last heartbeat, if the producer wants them.
        self._pass_on([])

    async def run(self, socket: Socket, heartbeat: bool, on_welcome: Callable[[], None]) -> None:
        """Welcome the producer, and answer its frames until the socket closes."""
        session = self.session
        self._socket, self._silent_s, socket.shortcut = socket, 0.0 if heartbeat else None, self._answer_at_once
        try:
            self._pass_on(session.welcome())
            on_welcome()
            while (text := await socket.receive()) is not None:
                if session.phase is Phase.STREAMING:
                    await self._answer(socket, text)
        finally:
            self.detach()

    async def next_commit(self) -> None:
        self._settled.clear()
        await self._settled.wait()

    def detach(self) -> Socket | None:
        """Take no more frames, and hand over the socket. What is unsaved is still committed."""
        socket, self._socket = self._socket, None
        self.session.detach()
        self._pass_on([])
        self._settled.set()
        return socket

    def close(self, code: CloseCode, reason: str) -> None:
        socket = self.detach()
        if socket:
            socket.close(code, reason)

    def tick(self, seconds: float, now: float) -> None:
        if self._frames:
            FRAMES.inc(self._frames)
            self._frames = 0
        messages = self.session.tick(seconds, now)
        if self._silent_s is not None:
            self._silent_s += seconds
            if self._silent_s >= HEARTBEAT_EVERY_S and self._socket:
                self._silent_s = 0.0
                self._socket.offer(encode(Heartbeat(clock=clock())))
        self._pass_on(messages)
        self._note_version()

    def settle(self, outcome: Outcome) -> None:
        self._pass_on(self.session.settle(outcome))
        self._settled.set()

    def _pass_on(self, messages: list[bytes]) -> None:
        """Do what the state asks for, after any of its inputs."""
        session, socket = self.session, self._socket
        if session.due:
            self._commit_soon(self)
        if socket:
            for text in messages:
                socket.send(text)
            if session.closing:
                socket.close(*session.closing)

    def _answer_at_once(self, text: bytes) -> list[bytes] | None:
        """The usual frame, straight from the socket's callback. Anything else is left to `_answer`."""
        session, socket = self.session, self._socket
        if not socket or session.phase is not Phase.STREAMING or session.recognizer.model.detector.slow:
            return None
        if session.ledger.waiting and session.held_back:
            return None
        try:
            frame = parse_frame(text)
            if frame is None:
                return None
            messages = session.receive(frame, time.time(), socket.behind)
        except FrameError as error:
            return self._reject(error)
        self._after(frame)
        return messages

    async def _answer(self, socket: Socket, text: bytes) -> None:
        session = self.session
        while session.held_back and socket.open:
            await self.next_commit()
            socket.behind = True
        if not socket.open or session.phase is not Phase.STREAMING:
            return
        try:
            frame = parse_frame(text)
            if frame is None:
                self._pass_on(session.leave())
                return
            if session.recognizer.model.detector.slow:
                self._pass_on(await self._in_a_thread(frame, socket.behind))
            else:
                self._pass_on(session.receive(frame, time.time(), socket.behind))
            if self._socket:
                self._after(frame)
        except FrameError as error:
            self._pass_on(self._reject(error))

    async def _in_a_thread(self, frame: Parsed, queued: bool) -> list[bytes]:
        session, arrived, loop = self.session, time.time(), asyncio.get_running_loop()
        advance = session.lend().advance
        try:
            answer = await loop.run_in_executor(self._threads, advance, frame.seq, frame.t, frame.bodies, frame.places)
        except FrameError:
            session.take_back(frame, None, arrived, queued)
            raise
        frame.held += time.time() - arrived
        return session.take_back(frame, answer, time.time(), queued)

    def _reject(self, error: FrameError) -> list[bytes]:
        BAD_FRAMES.inc()
        return self.session.reject(error)

    def _after(self, frame: Parsed) -> None:
        session, showing = self.session, self._showing
        self._frames += 1
        if session.due:
            self._commit_soon(self)
        for doubt in session.answer.warnings:
            log("Frames look wrong", logging.WARNING, session=session.name, code=doubt.code, cause=doubt.message)
        if showing.counting or not showing.channels.isdisjoint(self._bus.wanted):
            showing.show(session.recognizer, session.choice.name, session.choice.version, frame, session.answer)

    def _note_version(self) -> None:
        _, name, version = self.session.choice
        if version is not self._version:
            adjusted = version.model.lineage == self._version.model.lineage
            log("Model adjusted" if adjusted else "Model changed", session=self.session.name, model=name)
            self._version = version


def model_names(sessions: Mapping[str, Connection]) -> set[str]:
    return {each.session.choice.name for each in sessions.values() if each.session.choice.name}
