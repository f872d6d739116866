"""This replica's sessions: how one begins, takes over from another, and is given a model."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from pydantic import TypeAdapter

from kinecue.errors import ModelError
from kinecue.messages import Transition
from kinecue.protocol import CloseCode, Hello, Welcome
from kinecue_service.errors import ServiceError, StoreError
from kinecue_service.models.catalog import NO_MODEL, Models, Version, unknown_model
from kinecue_service.sessions.ledger import Ledger, SavedSession
from kinecue_service.sessions.state import Session, Surroundings
from kinecue_service.store import Store

CLAIMS, CHOICES = "claims", "choices"
TAKEN_OVER = "Another connection has taken the session over."

_OPENING_S = 5.0
_CLAIM = TypeAdapter(tuple[str, int])
_CHOICE = TypeAdapter(tuple[str, str | None])


class Sessions:
    def __init__(self, store: Store, models: Models, around: Surroundings, ready_s: Callable[[], float]) -> None:
        self.live: dict[str, Session] = {}
        """Those that are connected, or have something left to commit."""
        self.models_changed = asyncio.Event()
        self._store, self._models, self._around, self._ready_s = store, models, around, ready_s
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def open(self, name: str, hello: Hello) -> tuple[Session, Welcome]:
        """Claim the session, and commit its beginning. A hello that is refused leaves the earlier connection alone."""
        limit = self._around.settings.max_sessions
        if name not in self.live and len(self.live.keys() | self._turns.keys()) >= limit:
            raise ServiceError("busy", f"This server has its limit of {limit} sessions. Try again, or add a replica.")
        async with self._turns.setdefault(name, asyncio.Lock()):
            saved = SavedSession.from_bytes(await self._store.state(name)) if hello.resume else None
            _, version = await self._choose(hello, saved)
            version.model.tracker(hello.layout)
            if old := self.live.get(name):
                if socket := old.detach():
                    socket.close(CloseCode.TAKEN_OVER, TAKEN_OVER)
                await self.settle(old)
            session, resumed = await self._claim(name, hello)
            await self.settle(session)
            if self.live.get(name) is not session or not session.ledger.confirmed:
                raise ServiceError("busy", "The session moved while it was opening. Try again.")
        ledger = session.ledger
        recent = [Transition.model_validate_json(text) for text in ledger.recent]
        return session, Welcome(resumed=resumed, next_seq=ledger.seq + 1, model=session.model_name, recent=recent)

    @staticmethod
    async def settle(session: Session) -> None:
        try:
            async with asyncio.timeout(_OPENING_S):
                while not session.settled:
                    await session.next_commit()
        except TimeoutError:
            raise StoreError from None

    def choose_model(self, session: str, model: str | None) -> None:
        self._around.bus.publish(CHOICES, _CHOICE.dump_json((session, model)))

    def hear_choice(self, data: bytes) -> None:
        name, model = _CHOICE.validate_json(data)
        if (session := self.live.get(name)) and session.socket:
            session.model_name, session.changed = model, True
            if model is None:
                session.follow(NO_MODEL)
            self.models_changed.set()

    def hear_claim(self, data: bytes) -> None:
        name, fence = _CLAIM.validate_json(data)
        if (session := self.live.get(name)) and session.ledger.fence < fence:
            session.abandon(CloseCode.TAKEN_OVER, TAKEN_OVER)

    def model_names(self) -> set[str]:
        return {session.model_name for session in self.live.values() if session.model_name}

    async def follow_models(self, epoch: str) -> None:
        """Offer each session what its model's name stands for now. One whose model was deleted keeps it."""
        missing = []
        for name in self.model_names():
            try:
                found = await self._models.find(name)
            except ModelError:  # A later Kinecue, on another replica, has stored it.
                continue
            if found is None:
                missing.append(name)
            for session in self.live.values():
                if found and session.model_name == name:
                    session.follow(found[1])
        if missing:
            await self._models.forget_deleted(missing, epoch)

    async def _choose(self, hello: Hello, saved: SavedSession | None) -> tuple[str | None, Version]:
        """A session that resumes goes on with the very version that it had, so that its answers are the same."""
        name = saved.model if saved and hello.model in (None, saved.asked) else hello.model
        found = await self._models.find(name) if name else None
        with suppress(ModelError):  # An upgrade of Kinecue may have left that version behind.
            if name and saved and name == saved.model and (version := await self._models.version(saved.snapshot.model)):
                return name, version
        if name and not found:
            raise unknown_model(name)
        return name, found[1] if found else NO_MODEL

    async def _claim(self, name: str, hello: Hello) -> tuple[Session, bool]:
        record = await self._store.claim(name)
        self._around.bus.tell_others(CLAIMS, _CLAIM.dump_json((name, record.fence)))
        earlier = SavedSession.from_bytes(record.state)
        saved = earlier if hello.resume else None
        model_name, version = await self._choose(hello, saved)
        session = self.live[name] = Session(name, hello, version, Ledger(record), self._around)
        session.model_name = model_name
        if saved:
            session.asked = hello.model or saved.asked
            session.resume(saved, min(time.time() - saved.heard, self._ready_s()))
            self.models_changed.set()
        elif earlier:
            session.ledger.add(earlier.snapshot.chain.end_all("reset"), earlier.captured)
            session.ledger.recent = []
        self._around.commit_soon(session)
        return session, saved is not None

    def sweep(self) -> list[Session]:
        """Let go of the sessions that have ended and committed everything."""
        ended = [
            session
            for name, session in self.live.items()
            if session.socket is None and session.settled and name not in self._turns
        ]
        for session in ended:
            del self.live[session.name]
        return ended
