"""One producer's stream, as a state machine without I/O.

Frames, ticks, changes of model and the store's answers go in, and each gives back the messages for the producer. After
any of them, `due` says whether a commit is wanted, and `closing` whether the socket must be closed.
"""

from enum import Enum, auto
from typing import NamedTuple

from msgspec.json import encode as encode_label

from kinecue.errors import FrameError, LayoutError, ModelError
from kinecue.layouts import Layout
from kinecue.messages import Transition
from kinecue.protocol import STREAM_LOST_AFTER_S, CloseCode, Error, Saved, Welcome
from kinecue.recognizer import Answer, Recognizer
from kinecue.snapshot import Snapshot
from kinecue_service.broadcast.presence import BodyReport, Report
from kinecue_service.errors import refusal
from kinecue_service.models.catalog import Version
from kinecue_service.sessions.capture_clock import CaptureClock
from kinecue_service.sessions.ledger import Ledger
from kinecue_service.sessions.saved import SavedSession
from kinecue_service.settings import Settings
from kinecue_service.store import Commit, Outcome
from kinecue_service.wire.frames import Parsed
from kinecue_service.wire.messages import clock, encode

SAVE_EVERY_S = 1.4
LONGEST_WAIT_FOR_REST_S = 30.0
"""The model that is being replaced may be one that never sees rest."""
TAKEN_OVER = CloseCode.TAKEN_OVER, "Another connection has taken the session over."

_LAPSED = CloseCode.RESTARTING, "The session's lease ran out. Resume it."
_RENEW_EVERY_S = 10.0
_UNSAVED_S = 1.75  # Frames may have come for this long after the last commit of a replica that has died.


class Phase(Enum):
    OPENING = auto()
    """Its first commit is not yet confirmed, so the producer has not been welcomed."""
    STREAMING = auto()
    LEAVING = auto()
    """The producer has said `bye`, and waits for the last commit."""
    DETACHED = auto()
    """The producer has gone. What is unsaved is still committed."""


class Choice(NamedTuple):
    """A session's model."""

    asked: str | None
    """The name that `hello` gave."""
    name: str | None
    """The name that the session follows, which differs if it was given another."""
    version: Version


class Session:
    def __init__(self, name: str, layout: str | Layout, choice: Choice, ledger: Ledger, settings: Settings) -> None:
        """Its attributes are for reading. Only its own methods change them."""
        self.name, self.layout, self.choice, self.ledger = name, layout, choice, ledger
        self.recognizer: Recognizer = choice.version.model.recognizer(layout, name, settings.max_bodies)
        self.answer = Answer([], [], [])
        """To the last frame."""
        self.phase = Phase.OPENING
        self.due = True
        self.closing: tuple[CloseCode, str] | None = None
        self._settings = settings
        self._changed = True  # Whether there is something that the newest commit lacks.
        self.resumed = False
        self._clock = CaptureClock()
        self._refused: str | None = None
        self._next: Version | None = None
        self._unfit: Version | None = None
        self._lent: tuple[Snapshot, list[BodyReport], float] | None = None
        self._arrived = self._heard = self._ticked = 0.0
        self._quiet_s = self._unsaved_s = self._waited_for_rest_s = 0.0

    @property
    def settled(self) -> bool:
        """Whether the store has all that it will get."""
        return not self._changed and self.ledger.sent is None

    @property
    def attached(self) -> bool:
        return self.phase in (Phase.STREAMING, Phase.LEAVING)

    @property
    def held_back(self) -> bool:
        """Whether so many transitions wait for the store that no frame may be taken."""
        return len(self.ledger.waiting) >= self._settings.max_waiting and self.attached

    def begin(self, earlier: SavedSession | None, resume: bool, now: float, ready_s: float) -> None:
        """Go on from the state that the claim found, or else end what that left open.

        `ready_s` is for how long the producer could have come back to this server.
        """
        self._arrived = self._heard = self._ticked = now
        if earlier and resume:
            self.resumed = True
            self.recognizer.restore(earlier.snapshot)
            self.ledger.recent = earlier.recent
            self._clock.captured, self._heard = earlier.captured, earlier.heard
            self._quiet_s = min(now - earlier.heard, ready_s)
        else:
            self.ledger.end_actions(earlier, "reset")
            self.ledger.recent = []

    def welcome(self) -> list[bytes]:
        """Once the first commit is confirmed."""
        self.phase, ledger = Phase.STREAMING, self.ledger
        message = Welcome(
            resumed=self.resumed,
            next_seq=ledger.seq + 1,
            model=self.choice.name,
            recent=[Transition.model_validate_json(text) for text in ledger.recent],
            proof=str(ledger.owner),
            clock=clock(),
        )
        return [encode(message)]

    def receive(self, frame: Parsed, now: float, queued: bool) -> list[bytes]:
        """`queued` is whether the frame had to wait for the server. Raises FrameError, and then nothing has changed."""
        recognizer = self.recognizer
        last_t = recognizer.chain.t
        return self._take(
            frame, recognizer.advance(frame.seq, frame.t, frame.bodies, frame.places), last_t, now, queued
        )

    def reject(self, error: FrameError) -> list[bytes]:
        self._refused = str(error)
        return [encode(Error(code="bad_frame", message=str(error)))]

    def lend(self) -> Recognizer:
        """In place of `receive`, let another thread advance the recogniser. A snapshot stands in for it meanwhile."""
        self._lent = self.recognizer.snapshot(), self._bodies(), self.recognizer.chain.t
        return self.recognizer

    def take_back(self, frame: Parsed, answer: Answer | None, now: float, queued: bool) -> list[bytes]:
        """`answer` is None if the frame was refused. A session that has ended meanwhile stays as it was before it."""
        if self.phase is Phase.DETACHED or not self._lent:
            return []
        last_t, self._lent = self._lent[2], None
        return self._take(frame, answer, last_t, now, queued) if answer else []

    def leave(self) -> list[bytes]:
        """The producer has said `bye`."""
        self.phase, self.answer = Phase.LEAVING, Answer([], [], [])
        self._save_now()
        return self._log(self.recognizer.end())

    def detach(self) -> None:
        """Take no more frames."""
        if self.attached:
            self._save_now()
        self.phase = Phase.DETACHED

    def choose(self, name: str | None) -> None:
        """Follow another name. `follow` brings what it stands for."""
        self.choice, self._changed = self.choice._replace(name=name), True

    def follow(self, version: Version) -> None:
        """Move to this version once the bodies are at rest, or at once if only its dials differ."""
        if version in (self.choice.version, self._unfit):
            self._next = None
        elif version is not self._next:
            self._next, self._waited_for_rest_s = version, 0.0

    def tick(self, seconds: float, now: float) -> list[bytes]:
        """Let some seconds pass, in which the server was running."""
        self._unsaved_s += seconds
        self._waited_for_rest_s += seconds
        if self._heard > self._ticked:
            self._quiet_s = 0.0
        elif not self.held_back:
            self._quiet_s += seconds
        self._ticked = now
        messages: list[bytes] = []
        if not self.attached:
            return messages
        if self._quiet_s >= STREAM_LOST_AFTER_S and not self._lent:
            self.answer = Answer([], [], [])
            messages += self._log(self.recognizer.interrupt("stream_lost"))
        if self._next and not self._lent:
            messages += self._change_model(self._next)
        if (
            self._unsaved_s >= SAVE_EVERY_S and (self._changed or self.recognizer.chain.open)
        ) or self._unsaved_s >= min(_RENEW_EVERY_S, self._settings.keep_sessions_s):
            self._save_now()
        return messages

    def commit(self) -> Commit:
        """What to send to the store. Until `settle` has the answer, that is the same commit."""
        self.due = False
        if self.ledger.sent:
            return self.ledger.sent
        snapshot = self._lent[0] if self._lent else self.recognizer.snapshot()
        asked, name, _ = self.choice
        state = SavedSession(snapshot, asked, name, self._clock.captured, self._heard, self.ledger.recent)
        quiet_s = 0.0 if self._heard > self._ticked else self._quiet_s
        self._changed, self._unsaved_s = False, 0.0
        return self.ledger.draft(state, max(STREAM_LOST_AFTER_S - quiet_s, 0) + (_UNSAVED_S if self.attached else 0))

    def settle(self, outcome: Outcome) -> list[bytes]:
        """Take the store's answer to a commit. Unless it is SAVED, the fence is void and the session is over."""
        if outcome is not Outcome.SAVED:
            self.closing = self.closing or (TAKEN_OVER if outcome is Outcome.TAKEN else _LAPSED)
            self.phase, self.due, self._changed, self.ledger.sent = Phase.DETACHED, False, False, None
        if not self.ledger.sent:
            return []
        self.ledger.confirm()
        # A commit that was sent again lacked what had happened since it was first sent.
        self.due = self.due or bool(self.ledger.waiting) or (self._changed and self.phase is not Phase.STREAMING)
        if self.phase is Phase.LEAVING and self.settled:
            self.closing = CloseCode.DONE, ""
        return self.saved() if self.attached else []

    def saved(self) -> list[bytes]:
        """Tell the producer how far the newest commit reaches."""
        return [encode(Saved(seq=self.ledger.seq))] if self.ledger.seq >= 0 or self.phase is Phase.LEAVING else []

    def report(self) -> Report:
        bodies = self._lent[1] if self._lent else self._bodies()
        layout = self.layout.name if isinstance(self.layout, Layout) else self.layout
        return Report(
            self.name, self.ledger.fence, self.choice.name, layout, self.attached, self._arrived, bodies, self._refused
        )

    def _bodies(self) -> list[BodyReport]:
        recognizer = self.recognizer
        return [
            BodyReport(
                last.body, recognizer.position(last.body), recognizer.place(last.body), last.label, last.progress
            )
            for last in self.answer.labels
        ]

    def _take(self, frame: Parsed, answer: Answer, last_t: float, now: float, queued: bool) -> list[bytes]:
        self.answer, self._arrived, self._changed, self._refused = answer, now, True, None
        self._clock.advance(frame.t - last_t, now - frame.held, queued, frame.stamped)
        if frame.t != last_t:
            self._heard = now
        messages = self._log(answer.transitions) if answer.transitions else []
        if answer.warnings:
            messages += map(encode, answer.warnings)
        if answer.skipped:
            limit, skipped = self._settings.max_bodies, len(answer.skipped)
            message = f"A session follows at most {limit} bodies at once, so {skipped} of this frame's were skipped."
            messages.append(encode(Error(code="too_many_bodies", message=message)))
        for label in answer.labels:
            messages.append(encode_label(label))
        if self._next:
            messages += self._change_model(self._next)
        return messages

    def _log(self, transitions: list[Transition]) -> list[bytes]:
        if transitions:
            self._save_now()
        return self.ledger.add(transitions, self._clock.captured)

    def _save_now(self) -> None:
        self._changed = self.due = True

    def _change_model(self, version: Version) -> list[bytes]:
        old = self.recognizer
        adjusted = version.model.lineage == old.model.lineage  # The bodies then go on as they are.
        acting = old.chain.open or any(label.label for label in self.answer.labels)
        if acting and not adjusted and self._waited_for_rest_s < LONGEST_WAIT_FOR_REST_S:
            return []
        self._next = None
        try:
            self.recognizer = version.model.recognizer(self.layout, self.name, self._settings.max_bodies)
        except (LayoutError, ModelError) as error:
            self._unfit = version
            return [encode(refusal(error).error)]
        messages = [] if adjusted else self._log(old.interrupt("reset"))
        self.recognizer.restore(old.snapshot())
        self.choice = self.choice._replace(version=version)
        self._save_now()
        return messages
