"""Each model's examples, in the store. They are kept apart from the model, and outlive it."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Sequence

from kinecue_service.errors import ServiceError
from kinecue_service.store import Store
from kinecue_service.teaching import material
from kinecue_service.teaching.material import Stored
from kinecue_service.teaching.schema import MAX_EXAMPLES, MAX_SET_BYTES, MAX_SETS, Example, ExampleChange, ExampleSet

_SETS = "example-sets"


class Examples:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counting = asyncio.Lock()

    async def sets(self) -> list[ExampleSet]:
        return [
            ExampleSet(model=model, examples=Counter(example.label for example in await self.of(model)))
            for model in sorted(await self._store.blobs(_SETS))
        ]

    async def of(self, model: str) -> list[Example]:
        """Oldest first."""
        return [
            Example.model_validate_json(meta) for _, meta in sorted((await self._store.blobs(_space(model))).items())
        ]

    async def get(self, model: str, id: str) -> Stored:
        meta, data = await self._store.meta(_space(model), id), await self._store.blob(_space(model), id)
        if not (meta and data):
            raise _missing(model, id)
        return Stored(Example.model_validate_json(meta), data)

    async def load(self, model: str) -> list[Stored]:
        """All of them with their frames, in the order in which `kinecue train` reads the exported folders."""
        examples = sorted(await self.of(model), key=lambda example: example.label)
        found = [Stored(each, data) for each in examples if (data := await self._store.blob(_space(model), each.id))]
        if not found:
            raise ServiceError("not_found", f"{model!r} has no examples. Record some, or add files.")
        return found

    async def add(self, model: str, new: Sequence[Stored]) -> list[Example]:
        added = [stored.example for stored in new]
        async with self._counting:
            sets, examples = await self._store.blobs(_SETS), [*await self.of(model), *added]
            if model not in sets and len(sets) >= MAX_SETS:
                raise ServiceError("conflict", f"The server keeps examples for at most {MAX_SETS} models. Delete some.")
            if len(examples) > MAX_EXAMPLES or sum(example.size for example in examples) > MAX_SET_BYTES:
                limit = f"{MAX_EXAMPLES} examples and {MAX_SET_BYTES >> 20} MiB"
                raise ServiceError("conflict", f"A model has at most {limit}. Delete some, or use `kinecue train`.")
            await self._store.put_blob(_SETS, model, b"1")
            for example, data in new:
                await self._store.put_blob(_space(model), example.id, _meta(example), data)
        return added

    async def change(self, model: str, id: str, change: ExampleChange) -> Example:
        stored = await self.get(model, id)
        example = await asyncio.to_thread(material.changed, stored, change)
        if not await self._store.put_blob(_space(model), id, _meta(example), expected=_meta(stored.example)):
            raise ServiceError("conflict", "The example changed meanwhile. Try again.")
        return example

    async def delete(self, model: str, id: str | None = None) -> None:
        """Without an id, all of them."""
        space = _space(model)
        async with self._counting:
            deleted = [
                await self._store.delete_blob(space, each) for each in ([id] if id else await self._store.blobs(space))
            ]
            if not await self._store.blobs(space):
                await self._store.delete_blob(_SETS, model)
        if id and not any(deleted):
            raise _missing(model, id)


def fingerprint(examples: Sequence[Example]) -> str:
    return hashlib.sha256(b"".join(sorted(map(_meta, examples)))).hexdigest()[:16]


def _missing(model: str, id: str) -> ServiceError:
    return ServiceError("not_found", f"{model!r} has no example {id}. It may have been deleted.")


def _space(model: str) -> str:
    """A space is part of a key in Redis, which is no place for a user's text."""
    return f"examples-{hashlib.sha256(model.encode()).hexdigest()[:32]}"


def _meta(example: Example) -> bytes:
    return example.model_dump_json().encode()
