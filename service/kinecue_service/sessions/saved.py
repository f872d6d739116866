"""A session as the store keeps it: a line of JSON, a line of recent transitions, and the recogniser's snapshot."""

from typing import NamedTuple, Self

from pydantic import TypeAdapter

from kinecue.messages import Transition
from kinecue.snapshot import Snapshot
from kinecue_service.store.records import is_first_form, report_damage, seal, unseal

_HEADER = TypeAdapter(tuple[str | None, str | None, float, float])


class SavedSession(NamedTuple):
    snapshot: Snapshot
    asked: str | None
    """The model that `hello` named."""
    model: str | None
    """The model that the session follows, which differs if it was given another."""
    captured: float
    heard: float
    """When `t` last changed."""
    recent: list[bytes]
    """The last transitions, as JSON."""

    def to_bytes(self) -> bytes:
        header = _HEADER.dump_json((self.asked, self.model, self.captured, self.heard))
        return seal(b"\n".join((header, b"\t".join(self.recent), self.snapshot.to_bytes())))

    @classmethod
    def from_bytes(cls, session: str, data: bytes) -> Self | None:
        """None if there is no state, or if it cannot be read."""
        if not data:
            return None
        try:
            header, recent, snapshot = unseal(data).split(b"\n", 2)
            texts = recent.split(b"\t") if recent else []
            if is_first_form(data):  # No checksum vouches for it.
                texts = [Transition.model_validate_json(text).to_json().encode() for text in texts]
            return cls(Snapshot.from_bytes(snapshot), *_HEADER.validate_json(header), texts)
        except ValueError:
            report_damage("session", session, data[:1024])
            return None
