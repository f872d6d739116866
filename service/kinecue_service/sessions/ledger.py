"""What a session has yet to commit, and what goes into a commit."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic import TypeAdapter

from kinecue.messages import Transition
from kinecue.protocol import RECENT_TRANSITIONS
from kinecue.snapshot import Snapshot
from kinecue_service.store import Commit, Record

_HEADER = TypeAdapter(tuple[str | None, str | None, float, float])
_TRANSITIONS = TypeAdapter(list[Transition])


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
        return b"\n".join((_HEADER.dump_json(self[1:5]), b"\t".join(self.recent), self.snapshot.to_bytes()))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        if not data:
            return None
        header, recent, snapshot = data.split(b"\n", 2)
        return cls(Snapshot.from_bytes(snapshot), *_HEADER.validate_json(header), recent.split(b"\t") if recent else [])


class Ledger:
    """A commit that got no answer may have been written, so it is sent again unchanged until it gets one."""

    def __init__(self, claimed: Record) -> None:
        self.fence = claimed.fence
        self.waiting: list[tuple[float, bytes]] = []
        """The transitions that are not known to be committed, each after its time of capture."""
        self.recent: list[bytes] = []
        self.sent: Commit | None = None
        self.seq = -1
        """Of the last frame in the newest commit."""
        self._saved = Commit(claimed, b"", (), 0)

    @property
    def confirmed(self) -> bool:
        """Whether any commit has been written under this fence."""
        return self._saved.record.number > 0

    def add(self, transitions: Iterable[Transition], captured: float) -> list[bytes]:
        texts = [transition.to_json().encode() for transition in transitions]
        self.waiting += [(captured, text) for text in texts]
        self.recent += texts
        del self.recent[:-RECENT_TRANSITIONS]
        return texts

    def draft(self, state: SavedSession, lease_s: float) -> Commit:
        session, fence, number, logged, _ = self._saved.record
        chain = state.snapshot.chain
        record = Record(session, fence, number + 1, logged + len(self.waiting), state.to_bytes())
        open_actions = _TRANSITIONS.dump_json(list(chain.open.values())) if chain.open else b""
        self.sent, self.seq = Commit(record, open_actions, tuple(self.waiting), lease_s), chain.seq
        return self.sent

    def confirm(self) -> None:
        assert self.sent
        del self.waiting[: len(self.sent.events)]
        self._saved, self.sent = self.sent, None

    def saved_message(self) -> bytes:
        """A `protocol.Saved` for the newest commit, as JSON."""
        return b'{"type":"saved","seq":%d}' % self.seq

    def restoration(self) -> Commit | None:
        """The last commit that was confirmed, for a store that may have lost it."""
        return self._saved._replace(events=(), kind="restore") if self.confirmed else None
