"""This replica's sessions: how one begins, takes over from another, and is given a model."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from weakref import WeakValueDictionary

from pydantic import TypeAdapter

from kinecue.errors import LayoutError, ModelError
from kinecue.protocol import Hello
from kinecue_service.errors import ServiceError, StoreError
from kinecue_service.models.catalog import NO_MODEL, Models, unknown_model
from kinecue_service.sessions.committer import Committer
from kinecue_service.sessions.connection import Connection, Surroundings, model_names
from kinecue_service.sessions.ledger import Ledger
from kinecue_service.sessions.saved import SavedSession
from kinecue_service.sessions.state import TAKEN_OVER, Choice, Phase, Session
from kinecue_service.settings import Settings
from kinecue_service.store import Outcome, Record, Store

CLAIMS, CHOICES = "claims", "choices"

_OPENING_S = 5.0
_CLAIM = TypeAdapter(tuple[str, int])
_CHOICE = TypeAdapter(tuple[str, str | None])


class Registry:
    def __init__(
        self, settings: Settings, store: Store, models: Models, committer: Committer, around: Surroundings
    ) -> None:
        self.models_changed = asyncio.Event()
        self._settings, self._store, self._models = settings, store, models
        self._committer, self._around = committer, around
        self._live: dict[str, Connection] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def live(self) -> Mapping[str, Connection]:
        """The sessions that are connected, or have something left to commit."""
        return self._live

    async def open(self, name: str, hello: Hello) -> Connection:
        """Claim the session, and commit its beginning. A hello that is refused leaves the earlier connection alone."""
        limit = self._settings.max_sessions
        if name not in self._live and len(self._live.keys() | self._turns.keys()) >= limit:
            raise ServiceError("busy", f"This server has its limit of {limit} sessions. Try again, or add a replica.")
        proof = int(hello.proof) if hello.resume and hello.proof else None
        async with self._turns.setdefault(name, asyncio.Lock()):
            record = await self._store.record(name)
            if proof and record.owner > proof:
                raise _taken_over()
            earlier, resume = SavedSession.from_bytes(name, record.state), hello.resume and _may_resume(record, proof)
            (await self._choose(hello, earlier, resume)).version.model.recognizer(hello.layout)
            old = self._live.get(name)
            if old:
                old.close(*TAKEN_OVER)
                await self.settle(old)
            connection = await self._claim(name, hello, proof)
            try:
                await self.settle(connection)
            except BaseException:
                connection.detach()
                raise
            if connection.session.phase is not Phase.OPENING:
                raise ServiceError("busy", "The session moved while it was opening. Try again.")
        return connection

    @staticmethod
    async def settle(connection: Connection) -> None:
        try:
            async with asyncio.timeout(_OPENING_S):
                while not connection.session.settled:
                    await connection.next_commit()
        except TimeoutError:
            raise StoreError from None

    def choose_model(self, session: str, model: str | None) -> None:
        self._around.bus.publish(CHOICES, _CHOICE.dump_json((session, model)))

    def hear_choice(self, data: bytes) -> None:
        name, model = _CHOICE.validate_json(data)
        connection = self._live.get(name)
        if connection and connection.session.attached:
            connection.session.choose(model)
            if model is None:
                connection.session.follow(NO_MODEL)
            self.models_changed.set()

    def hear_claim(self, data: bytes) -> None:
        name, fence = _CLAIM.validate_json(data)
        connection = self._live.get(name)
        if connection and connection.session.ledger.fence < fence:
            connection.settle(Outcome.TAKEN)

    async def follow_models(self) -> None:
        """Offer each session what its model's name stands for now. One whose model was deleted keeps it."""
        missing, epoch = [], self._committer.epoch
        for name in model_names(self._live):
            try:
                found = await self._models.find(name)
            except ModelError:  # It is damaged, or a later Kinecue on another replica has stored it.
                continue
            if found is None:
                missing.append(name)
            for connection in self._live.values():
                if found and connection.session.choice.name == name:
                    connection.session.follow(found[1])
        if missing:
            await self._models.forget_deleted(missing, epoch)

    def sweep(self) -> list[Session]:
        """Let go of the sessions that have ended and committed everything."""
        detached = [each.session for each in self._live.values() if each.session.phase is Phase.DETACHED]
        ended = [session for session in detached if session.settled and session.name not in self._turns]
        for session in ended:
            del self._live[session.name]
        return ended

    async def _choose(self, hello: Hello, earlier: SavedSession | None, resume: bool) -> Choice:
        """A session that resumes goes on with the very version that it had, so that its answers are the same.

        One that starts afresh keeps a model that it was given, if its hello asks for the same as before.
        """
        if earlier and not resume and earlier.model and earlier.model != earlier.asked == hello.model:
            with suppress(ModelError, LayoutError):
                found = await self._models.find(earlier.model)
                if found:
                    found[1].model.recognizer(hello.layout)
                    return Choice(hello.model, earlier.model, found[1])
        saved = earlier if resume else None
        asked = hello.model or (saved.asked if saved else None)
        name = saved.model if saved and asked == saved.asked else hello.model
        if not name:
            return Choice(asked, None, NO_MODEL)
        with suppress(ModelError):  # That version may be damaged, or an upgrade of Kinecue may have left it behind.
            version = await self._models.version(saved.snapshot.model) if saved and name == saved.model else None
            if version:
                return Choice(asked, name, version)
        found = await self._models.find(name)
        if found:
            return Choice(asked, name, found[1])
        if hello.resume and await self._committer.is_healing():
            raise ServiceError("busy", "The store has restarted, and its models are being put back. Try again.")
        raise unknown_model(name)

    async def _claim(self, name: str, hello: Hello, proof: int | None) -> Connection:
        record = await self._store.claim(name, proof)
        if not record:
            raise _taken_over()
        self._around.bus.tell_others(CLAIMS, _CLAIM.dump_json((name, record.fence)))
        earlier, resume = await self._committer.read_state(record), hello.resume and _may_resume(record, proof)
        choice = await self._choose(hello, earlier, resume)
        ledger = Ledger(record._replace(owner=proof or record.fence))
        session = Session(name, hello.layout, choice, ledger, self._settings)
        session.begin(earlier, resume, time.time(), self._committer.ready_s)
        self._live[name] = Connection(session, self._around, self._settings.max_bodies)
        if resume:
            self.models_changed.set()
        return self._live[name]


def _may_resume(record: Record, proof: int | None) -> bool:
    """A store that has come back older may hold the state of an earlier owner."""
    return proof in (None, record.owner)


def _taken_over() -> ServiceError:
    return ServiceError("conflict", "Another producer has had this session since. Give each its own name.")
