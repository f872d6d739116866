"""A recogniser's state, as bytes and back. Its chain can be read and ended without a model."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pydantic import TypeAdapter

from kinecue.chain import Chain


class SavedBody(NamedTuple):
    name: str
    link: str | None
    seen: float


@dataclass(slots=True)
class Snapshot:
    chain: Chain
    model: str = ""
    """The digest of the model that `states` belong to."""
    bodies: list[SavedBody] = field(default_factory=list)
    states: bytes = b""
    lineage: str = ""
    """That model's. A model of another lineage ignores the states. It is empty in the first form of a snapshot."""

    def to_bytes(self) -> bytes:
        """One line of JSON, then the states."""
        return b"\n".join((_HEADER.dump_json((self.chain, self.model, self.bodies, self.lineage)), self.states))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header, _, states = data.partition(b"\n")
        chain, model, bodies, *lineage = _READ_HEADER.validate_json(header)
        return cls(chain, model, [SavedBody(*body[:3]) for body in bodies], states, *lineage)


_Header = tuple[Chain, str, list[SavedBody], str]
_HEADER = TypeAdapter(_Header)
# In the first form of a snapshot, a body had a fourth field: a time until which it could not trigger.
_FirstForm = tuple[Chain, str, list[tuple[str, str, float, float | None]]]
_READ_HEADER: TypeAdapter[_Header | _FirstForm] = TypeAdapter(_Header | _FirstForm)
