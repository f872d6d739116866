"""Each model's examples, in the store. They are kept apart from the model, and outlive it."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from kinecue_service.errors import ServiceError
from kinecue_service.store import Change, Store
from kinecue_service.store.records import parse, report_damage
from kinecue_service.teaching import material
from kinecue_service.teaching.material import Stored
from kinecue_service.teaching.schema import MAX_EXAMPLES, MAX_SET_BYTES, MAX_SETS, Example, ExampleChange, ExampleSet

_SETS = "example-sets"


class Examples:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counting = asyncio.Lock()

    async def models(self) -> list[str]:
        return sorted(await self._store.blobs(_SETS))

    async def sets(self) -> list[ExampleSet]:
        return [
            ExampleSet(model=model, examples=Counter(example.label for example in await self.of(model)))
            for model in await self.models()
        ]

    async def of(self, model: str) -> list[Example]:
        """Oldest first."""
        metas = sorted((await self._store.blobs(_space(model))).items())
        return [example for id, meta in metas if (example := _example(model, id, meta))]

    async def get(self, model: str, id: str) -> Stored:
        meta, data = await self._store.meta(_space(model), id), await self._store.blob(_space(model), id)
        example = _example(model, id, meta) if meta else None
        if example and data:
            stored = Stored(example, data)
            if await asyncio.to_thread(_is_sound, model, stored):
                return stored
        raise _missing(model, id)

    async def load(self, model: str) -> list[Stored]:
        """All of them with their frames, in the order in which `kinecue train` reads the exported folders."""
        examples = sorted(await self.of(model), key=lambda example: example.label)
        found = [Stored(each, data) for each in examples if (data := await self._store.blob(_space(model), each.id))]
        found = await asyncio.to_thread(lambda: [stored for stored in found if _is_sound(model, stored)])
        if not found:
            raise ServiceError("not_found", f"{model!r} has no examples. Record some, or add files.")
        return found

    async def add(self, model: str, new: Sequence[Stored]) -> list[Example]:
        """All of them, or none."""
        added = [stored.example for stored in new]
        async with self._counting:
            sets, examples = await self._store.blobs(_SETS), [*await self.of(model), *added]
            if model not in sets and len(sets) >= MAX_SETS:
                raise ServiceError("conflict", f"The server keeps examples for at most {MAX_SETS} models. Delete some.")
            if len(examples) > MAX_EXAMPLES or sum(example.size for example in examples) > MAX_SET_BYTES:
                limit = f"{MAX_EXAMPLES} examples and {MAX_SET_BYTES >> 20} MiB"
                raise ServiceError("conflict", f"A model has at most {limit}. Delete some, or use `kinecue train`.")
            changes = [Change(_space(model), example.id, _meta(example), data) for example, data in new]
            await self._store.change_blobs([Change(_SETS, model, b"1"), *changes])
        return added

    async def add_unknown(self, model: str, new: Sequence[Stored]) -> list[Example]:
        """As `add`, but without the takes that the model has, or that come twice."""
        outlines = {_outline(stored.example) for stored in new}
        alike = [await self.get(model, each.id) for each in await self.of(model) if _outline(each) in outlines]
        unknown = await asyncio.to_thread(_without, new, alike)
        return await self.add(model, unknown) if unknown else []

    async def change(self, model: str, id: str, change: ExampleChange) -> Example:
        meta, stored = await self._store.meta(_space(model), id), await self.get(model, id)
        example = await asyncio.to_thread(material.changed, stored, change)
        if not await self._store.put_blob(_space(model), id, _meta(example), expected=meta):
            raise ServiceError("conflict", "The example changed meanwhile. Try again.")
        return example

    async def delete(self, model: str, id: str | None = None) -> None:
        """Without an id, all of them."""
        async with self._counting:
            deleted = await self._delete(model, [id] if id else await self._store.blobs(_space(model)))
        if id and not deleted:
            raise _missing(model, id)

    async def delete_counted(self, model: str, label: str | None, expected: int) -> None:
        """Those of one class, or else all, but only if they are as many as the user was told."""
        async with self._counting:
            ids = [example.id for example in await self.of(model) if label in (None, example.label)]
            if len(ids) != expected:
                raise ServiceError("conflict", f"That would delete {len(ids)} examples, not {expected}. Look again.")
            await self._delete(model, ids if label else await self._store.blobs(_space(model)))

    async def _delete(self, model: str, ids: Iterable[str]) -> bool:
        space = _space(model)
        deleted = await self._store.change_blobs([Change(space, id, b"") for id in ids])
        if not await self._store.blobs(space):
            await self._store.delete_blob(_SETS, model)
        return bool(deleted)


def fingerprint(examples: Sequence[Example]) -> str:
    return hashlib.sha256(b"".join(sorted(map(_meta, examples)))).hexdigest()[:16]


def _outline(example: Example) -> tuple[str, float]:
    """Two examples that differ in this are not the same take, so their frames need not be read."""
    return example.label, round(example.end - example.start, 2)


def _without(new: Sequence[Stored], known: Sequence[Stored]) -> list[Stored]:
    seen, unknown = {stored.identity() for stored in known}, []
    for stored in new:
        identity = stored.identity()
        if identity not in seen:
            unknown.append(stored)
        seen.add(identity)
    return unknown


def _example(model: str, id: str, meta: bytes) -> Example | None:
    example = parse(Example, "example", f"{model}/{id}", meta)
    return example and example.model_copy(update={"id": id})


def _is_sound(model: str, stored: Stored) -> bool:
    sound = stored.is_sound()
    if not sound:
        report_damage("example", f"{model}/{stored.example.id}")
    return sound


def _missing(model: str, id: str) -> ServiceError:
    return ServiceError("not_found", f"{model!r} has no example {id}. It may have been deleted.")


def _space(model: str) -> str:
    """A space is part of a key in Redis, which is no place for a user's text."""
    return f"examples-{hashlib.sha256(model.encode()).hexdigest()[:32]}"


def _meta(example: Example) -> bytes:
    return example.model_dump_json().encode()
