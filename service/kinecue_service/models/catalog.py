"""Models by name. A name points at a version, which is kept by its hash and outlives the name for saved sessions."""

import asyncio
import hashlib
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from kinecue import no_model
from kinecue.model import Model
from kinecue.protocol import ModelSummary
from kinecue_service.broadcast.bus import Bus
from kinecue_service.errors import ServiceError
from kinecue_service.store import Store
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
    def __init__(self, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus
        self._loaded: WeakValueDictionary[str, Version] = WeakValueDictionary()
        self._recent: deque[Version] = deque(maxlen=_KEPT_LOADED)
        self._loading = asyncio.Lock()
        self._known: dict[str, ModelSummary] = {}
        """What the names in use last pointed at, in case the store forgets."""

    async def summaries(self) -> list[ModelSummary]:
        return [ModelSummary.model_validate_json(meta) for _, meta in sorted((await self._store.blobs(_NAMES)).items())]

    async def get(self, name: str) -> tuple[ModelSummary, Version]:
        if (found := await self.find(name)) is None:
            raise unknown_model(name)
        return found

    async def find(self, name: str) -> tuple[ModelSummary, Version] | None:
        if (meta := await self._store.meta(_NAMES, name)) is None:
            return None
        summary = ModelSummary.model_validate_json(meta)
        self._known[name] = max(summary, self._known.get(name, summary), key=lambda known: known.uploaded)
        version = await self.version(summary.digest)
        return (summary, version) if version else None

    async def version(self, digest: str) -> Version | None:
        if version := self._loaded.get(digest):
            return version
        async with self._loading:
            if not (version := self._loaded.get(digest)) and (data := await self._store.blob(_VERSIONS, digest)):
                version = self._remember(await asyncio.to_thread(Version.of, data))
            return version

    async def put(self, name: str, data: bytes, replacing: ModelSummary | None = None) -> ModelSummary:
        """Check a model file, and serve it under this name. With `replacing`, only in place of that one."""
        names = await self._store.blobs(_NAMES)
        if name not in names and len(names) >= MAX_MODELS:
            raise ServiceError("conflict", f"The server holds its limit of {MAX_MODELS} models. Delete one first.")
        version = self._remember(await asyncio.to_thread(Version.of, data))
        model = version.model
        summary = ModelSummary(
            name=name,
            digest=model.digest,
            size=len(data),
            uploaded=time.time(),
            method=model.manifest.method,
            classes=list(model.classes),
        )
        await self._keep(version)
        expected = _meta(replacing) if replacing else None
        if not await self._store.put_blob(_NAMES, name, _meta(summary), expected=expected):
            raise ServiceError("conflict", f"The model {name!r} changed meanwhile. Try again.")
        self._known[name] = summary
        self._bus.publish(CHANGED, b"")
        log("Model stored", model=name, digest=model.digest)
        return summary

    async def delete(self, name: str) -> None:
        if not await self._store.delete_blob(_NAMES, name):
            raise unknown_model(name)
        self._known.pop(name, None)
        self._bus.publish(CHANGED, b"")
        log("Model deleted", model=name)

    async def forget_deleted(self, names: Iterable[str], epoch: str) -> None:
        """These names were not found. Unless the store has restarted since `epoch`, someone deleted them."""
        if (await self._store.head())[0].epoch == epoch:
            for name in names:
                self._known.pop(name, None)

    async def put_back(self, names: Iterable[str]) -> None:
        """After the store has restarted, give it the loaded versions, and these names unless it has later ones."""
        for version in list(self._loaded.values()):
            await self._keep(version)
        for name in names:
            if (known := self._known.get(name)) and known.digest in self._loaded:
                meta = await self._store.meta(_NAMES, name)
                if meta is None or ModelSummary.model_validate_json(meta).uploaded < known.uploaded:
                    await self._store.put_blob(_NAMES, name, _meta(known), expected=meta or b"")

    async def expire(self, in_use: Iterable[str], keep_s: float) -> None:
        """Delete the versions that neither a name nor a session has needed for `keep_s`."""
        now, used = time.time(), await self._store.blobs(_USED)
        named = {summary.digest for summary in await self.summaries()}
        needed = named.union(in_use)
        for digest, meta in (await self._store.blobs(_VERSIONS)).items():
            if digest in named:
                if digest in used:
                    await self._store.delete_blob(_USED, digest)
            elif digest in needed or digest not in used:
                await self._store.put_blob(_USED, digest, str(now).encode())
            elif now - max(float(used[digest]), float(meta)) > keep_s:
                await self._store.delete_blob(_VERSIONS, digest, expected=meta)
                await self._store.delete_blob(_USED, digest)

    async def _keep(self, version: Version) -> None:
        await self._store.put_blob(_VERSIONS, version.model.digest, str(time.time()).encode(), version.data)

    def _remember(self, version: Version) -> Version:
        version = self._loaded.setdefault(version.model.digest, version)
        self._recent.append(version)
        return version


def _meta(summary: ModelSummary) -> bytes:
    return summary.model_dump_json().encode()
