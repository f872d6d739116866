"""Models by name. A name points at a version, which is kept by its hash and outlives the name for saved sessions.

The name `starter` stands for the built-in model whenever the store has none of that name.
"""

import asyncio
import hashlib
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from weakref import WeakValueDictionary

from kinecue import no_model
from kinecue.errors import ModelError
from kinecue.model import STARTER, STARTER_FILE, Model
from kinecue.protocol import ModelSummary
from kinecue_service.errors import ServiceError, StoreError
from kinecue_service.store import Change, Store
from kinecue_service.store.bus import Bus
from kinecue_service.store.records import parse, report_damage
from kinecue_service.telemetry import log

CHANGED = "models"
"""The channel on which a change of any name is told."""

MAX_MODELS = 1000

_NAMES, _VERSIONS, _USED = "models", "model-versions", "model-use"
_KEPT_LOADED = 2  # Beside those that sessions hold.


@dataclass(frozen=True, eq=False)
class Version:
    model: Model
    data: bytes
    counting: Model
    """The model as the console's counter uses it."""

    @classmethod
    def of(cls, data: bytes) -> "Version":
        model = Model.from_bytes(data)
        model.digest = hashlib.sha256(data).hexdigest()  # Of the file as it came, which also saves packing it again.
        _ = model.lineage  # Hashed here, off the event loop.
        return cls(model, data, model.for_counting())


NO_MODEL = Version(no_model.NO_MODEL, b"", no_model.NO_MODEL)


def unknown_model(name: str) -> ServiceError:
    return ServiceError("unknown_model", f"There is no model {name!r}. Upload it with `kinecue models upload`.")


class Models:
    def __init__(self, store: Store, bus: Bus, in_use: Callable[[], set[str]]) -> None:
        """`in_use` gives the digests of the versions that this replica's sessions run."""
        self.adjusting = asyncio.Lock()
        """Dials that are turned at once take turns, so that neither is refused for the other."""
        self._in_use = in_use
        self._store = store
        self._bus = bus
        self._loaded: WeakValueDictionary[str, Version] = WeakValueDictionary()
        self._recent: deque[Version] = deque(maxlen=_KEPT_LOADED)
        self._loading = asyncio.Lock()
        self._checking = asyncio.Semaphore(2)  # A model takes several times its file's size while it is unpacked.
        self._known: dict[str, ModelSummary] = {}
        """What the names in use last pointed at, in case the store forgets."""
        self._starter_stored_in = ""
        """The store's epoch when a stored model last had the built-in one's name."""

    async def listing(self) -> list[ModelSummary]:
        """The stored models, and then the built-in one unless it is hidden."""
        stored = await self.summaries()
        if any(summary.name == STARTER for summary in stored):
            return stored
        return [*stored, (await asyncio.to_thread(_built_in))[0]]

    async def summaries(self) -> list[ModelSummary]:
        metas = sorted((await self._store.blobs(_NAMES)).items())
        return [summary for name, meta in metas if (summary := _summary(name, meta))]

    async def get(self, name: str) -> tuple[ModelSummary, Version]:
        found = await self.find(name)
        if found is None:
            raise unknown_model(name)
        return found

    async def find(self, name: str) -> tuple[ModelSummary, Version] | None:
        """Raises ModelError if it is there, but cannot be used."""
        meta = await self._store.meta(_NAMES, name)
        if meta is None:
            return await self._find_built_in() if name == STARTER else None
        summary = _summary(name, meta)
        if not summary:
            raise _damaged()
        if name == STARTER:
            self._starter_stored_in = await self._epoch()
        self._known[name] = max(summary, self._known.get(name, summary), key=lambda known: known.uploaded)
        version = await self.version(summary.digest)
        return (summary, version) if version else None

    async def version(self, digest: str) -> Version | None:
        version = self._loaded.get(digest)
        if version:
            return version
        async with self._loading:
            version = self._loaded.get(digest)
            data = None if version else await self._store.blob(_VERSIONS, digest)
            if data:
                version = self._remember(await asyncio.to_thread(_checked, digest, data))
        if version:
            return version
        summary, starter = await asyncio.to_thread(_built_in)
        return starter if summary.digest == digest else None

    async def put(self, name: str, data: bytes, replacing: ModelSummary | None = None) -> ModelSummary:
        """Check a model file, and serve it under this name. With `replacing`, only in place of that one."""
        names = await self._store.blobs(_NAMES)
        if name not in names and len(names) >= MAX_MODELS:
            raise ServiceError("conflict", f"The server holds its limit of {MAX_MODELS} models. Delete one first.")
        async with self._checking:
            version = self._remember(await asyncio.to_thread(Version.of, data))
        model = version.model
        summary = _summarized(name, version, uploaded=time.time())
        meta = names.get(name, b"")
        stale = replacing and (_summary(name, meta) != replacing if name in names else not replacing.built_in)
        changes = [_kept(version), Change(_NAMES, name, _meta(summary), expected=meta if replacing else None)]
        if stale or not await self._change(changes):
            raise ServiceError("conflict", f"The model {name!r} changed meanwhile. Try again.")
        self._known[name] = summary
        if name == STARTER:
            self._starter_stored_in = await self._epoch()
        self._bus.publish(CHANGED, b"")
        log("Model stored", model=name, digest=model.digest)
        return summary

    async def delete(self, name: str) -> None:
        if not await self._store.delete_blob(_NAMES, name):
            if name == STARTER:
                raise ServiceError("conflict", f"{name!r} is built in, and stays. Upload a model to take its name.")
            raise unknown_model(name)
        self._known.pop(name, None)
        self._bus.publish(CHANGED, b"")
        log("Model deleted", model=name)

    async def forget_deleted(self, names: Iterable[str], epoch: str) -> None:
        """These names were not found. Unless the store has restarted since `epoch`, someone deleted them."""
        if await self._epoch() == epoch:
            for name in names:
                self._known.pop(name, None)

    async def put_back(self, names: Iterable[str]) -> None:
        """After the store has restarted, give it the loaded versions, and these names unless it has later ones."""
        for version in list(self._loaded.values()):
            await self._store.change_blobs([_kept(version)])
        for name in names:
            known = self._known.get(name)
            if known and known.digest in self._loaded:
                meta = await self._store.meta(_NAMES, name)
                stored = _summary(name, meta) if meta else None
                if stored is None or stored.uploaded < known.uploaded:
                    await self._store.put_blob(_NAMES, name, _meta(known), expected=meta or b"")

    async def expire(self, keep_s: float) -> None:
        """Delete the versions that neither a name nor a session has needed for `keep_s`."""
        now, used = time.time(), await self._store.blobs(_USED)
        named = {summary.digest for summary in await self.summaries()}
        needed = named | self._in_use()
        for digest, meta in (await self._store.blobs(_VERSIONS)).items():
            if digest in named:
                if digest in used:
                    await self._store.delete_blob(_USED, digest)
            elif digest in needed or digest not in used:
                await self._store.put_blob(_USED, digest, str(now).encode())
            elif now - max(_seconds(used[digest]), _seconds(meta)) > keep_s:
                await self._store.delete_blob(_VERSIONS, digest, expected=meta)
                await self._store.delete_blob(_USED, digest)

    async def make_room(self) -> bool:
        """The store is full. Delete the versions that were kept only in case a session resumes. This writes nothing."""
        versions = await self._store.blobs(_VERSIONS)
        needed = self._in_use().union(summary.digest for summary in await self.summaries())
        spare = [
            Change(_VERSIONS, digest, b"", None, meta) for digest, meta in versions.items() if digest not in needed
        ]
        return bool(spare) and await self._store.change_blobs(spare + [Change(_USED, each.name, b"") for each in spare])

    async def _find_built_in(self) -> tuple[ModelSummary, Version] | None:
        """None while sessions run a stored `starter` that a restart of the store has lost, and `put_back` restores."""
        known = self._known.get(STARTER)
        if known and known.digest in self._in_use() and await self._epoch() != self._starter_stored_in:
            return None
        self._known.pop(STARTER, None)
        return await asyncio.to_thread(_built_in)

    async def _epoch(self) -> str:
        return (await self._store.head())[0].epoch

    async def _change(self, changes: list[Change]) -> bool:
        try:
            return await self._store.change_blobs(changes)
        except StoreError as error:
            if not (error.full and await self.make_room()):
                raise
        return await self._store.change_blobs(changes)

    def _remember(self, version: Version) -> Version:
        version = self._loaded.setdefault(version.model.digest, version)
        self._recent.append(version)
        return version


@cache
def _built_in() -> tuple[ModelSummary, Version]:
    version = Version.of(STARTER_FILE.read_bytes())
    return _summarized(STARTER, version, uploaded=0, built_in=True), version


def _summarized(name: str, version: Version, uploaded: float, built_in: bool = False) -> ModelSummary:
    return ModelSummary(
        name=name,
        digest=version.model.digest,
        size=len(version.data),
        uploaded=uploaded,
        method=version.model.manifest.method,
        classes=list(version.model.classes),
        built_in=built_in,
    )


def _meta(summary: ModelSummary) -> bytes:
    return summary.model_dump_json().encode()


def _kept(version: Version) -> Change:
    return Change(_VERSIONS, version.model.digest, str(time.time()).encode(), version.data)


def _summary(name: str, meta: bytes) -> ModelSummary | None:
    summary = parse(ModelSummary, "model", name, meta)
    return summary and summary.model_copy(update={"name": name})


def _checked(digest: str, data: bytes) -> Version:
    if hashlib.sha256(data).hexdigest() != digest:
        report_damage("model file", digest)
        raise _damaged()
    return Version.of(data)


def _damaged() -> ModelError:
    return ModelError("The server's copy of this model is damaged. Upload or train it again.")


def _seconds(meta: bytes) -> float:
    """A time that is damaged lies long ago."""
    try:
        return float(meta) if float(meta) <= time.time() + 86400 else 0.0
    except ValueError:
        return 0.0
