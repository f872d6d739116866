"""Sends one session's frames, and gets each of their transitions once."""

import asyncio
import time
from collections.abc import Callable, Mapping

from pydantic import TypeAdapter, ValidationError
from websockets.asyncio.client import ClientConnection

from kinecue.errors import first_problem
from kinecue.layouts import Layout, as_layout, stored
from kinecue.messages import Label, Place, Transition
from kinecue.protocol import MAX_NAME, Bye, CloseCode, Hello, SessionName
from kinecue_client.address import Address, segment
from kinecue_client.clocks import LowerBound
from kinecue_client.errors import ClientError, UnreachableError
from kinecue_client.link import Message, log
from kinecue_client.outbox import Bodies, Outbox, Repeats, encode
from kinecue_client.stream import Awaiting, Blocking, Stream, block

BUFFER_BYTES = 16 * 2**20
CLOSE_PATIENCE_S, HURRIED_PATIENCE_S = 30.0, 2.0
MOST_WAITING = 50_000

_WARN_EVERY_S = 10.0
_FRAMES_PER_TURN = 32
_as_label = TypeAdapter(Label).validate_python
_check_session = TypeAdapter[str](SessionName).validate_python


class _Producer(Stream[Transition]):
    """Keeps each frame until the server has saved it, within `buffer_bytes`, and sends it again after a break.

    `on_label` gets each body's label for each frame, within `poll`, `receive` or iteration. With `require_server`,
    opening waits for the server's welcome, and raises if there is none.
    """

    _greeted_by = "welcome"
    _patience = 10.0

    def __init__(
        self,
        address: Address,
        session: str,
        *,
        layout: str | Layout,
        model: str | None = None,
        on_label: Callable[[Label], object] | None = None,
        buffer_bytes: int = BUFFER_BYTES,
        require_server: bool = False,
    ) -> None:
        super().__init__(address, f"/v1/sessions/{segment(session)}/frames", require_server, MOST_WAITING)
        self._layout = as_layout(layout)
        try:
            _check_session(session)
        except ValidationError:
            raise ClientError(f"A session's name has 1 to {MAX_NAME} characters, and no control codes.") from None
        try:
            self._hello = Hello(model=model, layout=stored(self._layout), token=address.token, heartbeat=True)
        except ValidationError as error:
            raise ClientError(f"The session cannot start: {first_problem(error)}.") from None
        self._on_label = on_label
        self._server_clock: LowerBound | None = None
        self._outbox = Outbox(buffer_bytes)
        self._transitions, self._labels = Repeats(), Repeats()
        self._open_actions: dict[str, Transition] = {}
        self._saved = self._asleep = self._finishing = self._said_bye = False
        self._wake = asyncio.Event()
        self._quiet_until: dict[str, float] = {}
        self.warnings: dict[str, str] = {}
        """By code, what the server has found wrong with the frames' clock, unit or axes. Each is logged too."""

    @property
    def dropped(self) -> int:
        """How many frames were pushed out of a full buffer before the server had saved them."""
        return self._outbox.dropped

    def send(self, bodies: Bodies, t: float, places: Mapping[str, Place] | None = None) -> int:
        """Queue a frame and return its `seq`. Never waits.

        `bodies` is one body's joints × 3, or several by id, or `{}` for nobody. An unseen joint is NaN or None.
        `t` is the capture time in seconds. `places` gives by id where the bodies are in the picture.
        """
        if not self._running() or self._finishing:
            raise ClientError("This producer is closed. Ask the client for a new one.")
        dropped = self.dropped
        seq = self._outbox.add(encode(bodies, t, self._layout, places))
        if self.dropped > dropped:
            self._warn("The buffer is full of frames that the server has not saved, so the oldest are dropped.")
        if self._asleep:
            self._asleep = False
            self._started().get_loop().call_soon_threadsafe(self._wake.set)
        return seq

    def _has_room(self) -> bool:
        return self._outbox.size <= self._outbox.limit // 2

    def _greeting(self) -> Hello:
        return self._hello

    async def _speak(self, socket: ClientConnection) -> None:
        sent = 0
        while self._hello.resume:
            self._wake.clear()
            self._asleep, finishing = True, self._finishing
            clock = self._server_clock.at(time.monotonic()) if self._server_clock else None
            message = self._outbox.next_message(clock)
            if message:
                self._asleep = False
                await socket.send(message, text=True)
                sent += 1
                if sent % _FRAMES_PER_TURN == 0:
                    await asyncio.sleep(0)  # Sending yields only when the socket is full, and answers must be read.
            elif finishing and not self._said_bye:
                self._said_bye = True
                await socket.send(Bye().model_dump_json())
            else:
                await self._wake.wait()

    def _hear(self, message: Message) -> None:
        match message["type"]:
            case "label" if self._on_label and self._labels.is_new(message["seq"], message["body"]):
                self._put(_as_label(message))
            case "transition":
                self._pass_on(Transition.model_validate(message))
            case "saved":
                self._saved = True
                self._outbox.forget_before(message["seq"] + 1)
                self._changed.set()
            case "heartbeat" if self._server_clock:
                self._server_clock.note(time.monotonic(), message["clock"])
            case "welcome":
                self._welcomed(message)
            case "warning":
                self.warnings[message["code"]] = message["message"]
                self._warn(message["message"], message["code"])
            case "error" if self.connected and message["code"] in ("bad_frame", "too_many_bodies"):
                self._warn(message["message"])

    def _welcomed(self, welcome: Message) -> None:
        self._hello.proof, clock = welcome.get("proof"), welcome.get("clock")
        self._server_clock = None if clock is None else LowerBound(time.monotonic(), clock)
        # A state that is ahead of all we sent cannot be ours, so the session must start afresh.
        ours = welcome["next_seq"] <= self._outbox.sent_until
        if self._saved and not (ours and welcome["resumed"]):
            for start in list(self._open_actions.values()):
                self._put(
                    start.model_copy(update={"from_": start.to, "to": None, "reason": "reset", "performance": None})
                )
            self._open_actions.clear()
            self._saved = False
        if ours:
            for missed in welcome.get("recent") or ():
                self._pass_on(Transition.model_validate(missed))
            self._outbox.rewind(welcome["next_seq"])
        self._hello.resume = ours

    def _pass_on(self, transition: Transition) -> None:
        if self._transitions.is_new(transition.seq, (transition.body, transition.to)):
            self._open_actions[transition.body] = transition
            if transition.to is None:
                del self._open_actions[transition.body]
            self._put(transition)

    def _deliver(self, waiting: Transition | Label) -> Transition | None:
        if not isinstance(waiting, Label):
            return waiting
        if self._on_label:
            self._on_label(waiting)
        return None

    async def _again(self, code: int | None) -> bool:
        said_bye, self._said_bye = self._said_bye, False
        return not (said_bye and code == CloseCode.DONE)

    async def _finish(self, hurried: bool) -> None:
        task, heard = self._started(), None
        self._finishing = True
        self._wake.set()
        if not (self.connected or len(self._outbox) or self._open_actions):
            return
        if hurried:
            await asyncio.wait([task], timeout=HURRIED_PATIENCE_S)
            return
        while self._running():
            before, heard = heard, (self._heard if self.connected else None, len(self._outbox))
            if heard == before:
                raise UnreachableError(
                    f"{self._address.url} stopped answering before the session's end, "
                    f"with {len(self._outbox)} frames unsaved."
                )
            await asyncio.wait([task], timeout=CLOSE_PATIENCE_S)

    def _warn(self, text: str, kind: str = "") -> None:
        now = time.monotonic()
        if now >= self._quiet_until.get(kind, 0.0):
            self._quiet_until[kind] = now + _WARN_EVERY_S
            log.warning("%s", text if text.isprintable() else ascii(text))


class AsyncProducer(_Producer, Awaiting[Transition]):
    async def drain(self) -> None:
        """Wait for room in the buffer. A sender that is faster than real time calls this to lose no frame."""
        if not self._has_room():
            await self._until(self._has_room)
        elif not len(self._outbox) % _FRAMES_PER_TURN:
            await asyncio.sleep(0)


class Producer(_Producer, Blocking[Transition]):
    def drain(self) -> None:
        """Wait for room in the buffer. A sender that is faster than real time calls this to lose no frame."""
        if not self._has_room():
            block(self._until(self._has_room))
