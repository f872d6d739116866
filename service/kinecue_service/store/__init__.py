"""What the service keeps: one interface, on SQLite and on Redis. Every operation is atomic, or raises StoreError."""

from collections.abc import AsyncIterator, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple, Protocol, Self

PAGE = 256
"""The most entries that one read returns."""

CLAIM_LEASE_S = 12.0
"""The lease that a claim gives, until the first commit sets another."""


class Cursor(NamedTuple):
    """A place in the log. Each run of a store is an epoch, because it may have come back with less than it had."""

    epoch: str
    position: int

    def __str__(self) -> str:
        return f"{self.epoch}-{self.position}"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        epoch, _, position = text.partition("-")
        valid = len(position) < 14 and len(epoch) < 32 and text.isascii() and epoch.isalnum() and position.isdigit()
        return cls(epoch, int(position)) if valid else None


class Entry(NamedTuple):
    position: int
    session: str
    captured: float | None
    """When the frame was captured, in seconds since 1970. None marks a gap: transitions of the session were lost."""
    data: bytes
    """The transition or, at a gap, the session's open actions. A gap in the session "" is a gap for everyone."""


class Page(NamedTuple):
    epoch: str
    end: int
    """The last position that the store has from the epoch that was asked about, or -1."""
    last: int
    last_gap: int
    entries: list[Entry]

    def follows(self, cursor: Cursor) -> bool:
        """Whether this is all that comes next after the cursor, in the same history."""
        count = min(self.last - cursor.position, PAGE)
        whole = len(self.entries) == count and (not count or self.entries[-1].position == cursor.position + count)
        return cursor.position <= self.end and whole


class Record(NamedTuple):
    """A session, as of its last commit."""

    session: str
    fence: int
    """Rises with every claim. It is taken from the store's clock, so it also rises past claims that were lost."""
    number: int
    """Of the last commit under this fence."""
    logged: int
    """How many transitions the session has put in the log."""
    state: bytes


class Commit(NamedTuple):
    record: Record
    """The record as it is to be. Sending a number again changes nothing."""
    open: bytes
    """The transitions that began the open actions, as a JSON list, or empty."""
    events: Sequence[tuple[float, bytes]]
    """The new transitions, each after its time of capture."""
    lease_s: float
    """If an action is open and no commit follows in this time, the session has lapsed."""
    kind: Literal["save", "close", "restore"] = "save"
    """`close` ends the fence. `restore` claims again what the store has lost, unless a later fence has."""


class Outcome(IntEnum):
    SAVED = 0
    TAKEN = 1
    """A later connection has the session."""
    LAPSED = 2
    """The fence was closed, or has expired."""


class Store(Protocol):
    async def head(self) -> tuple[Cursor, dict[str, bytes]]:
        """The end of the log and, by session, the actions that are open there."""

    async def read(self, after: Cursor) -> Page: ...

    async def commit(self, epoch: str, commits: Sequence[Commit], after: Cursor) -> tuple[list[Outcome], Page]:
        """Write, then `read` in the same trip. In any other epoch, nothing is written and there are no outcomes."""

    async def claim(self, session: str) -> Record:
        """Take a new fence. The state of a session that is not known is empty."""

    async def state(self, session: str) -> bytes: ...

    async def lapsed(self) -> list[Record]:
        """Some of the sessions whose lease has run out with an action open."""

    async def expire(self) -> None:
        """Drop idle sessions and old events."""

    async def put_blob(
        self, space: str, name: str, meta: bytes, data: bytes | None = None, expected: bytes | None = None
    ) -> bool:
        """Keep a short, non-empty `meta` and, unless it is None, new `data`. Blobs never expire.

        With `expected`, only if that is the meta now, where b"" stands for no blob. Returns whether it wrote.
        """

    async def blob(self, space: str, name: str) -> bytes | None: ...

    async def meta(self, space: str, name: str) -> bytes | None: ...

    async def blobs(self, space: str) -> dict[str, bytes]:
        """Each name's meta."""

    async def delete_blob(self, space: str, name: str, expected: bytes | None = None) -> bool: ...

    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> None:
        """Hand each message to the other processes that listen on its channel now. Nothing is stored."""

    def listen(self, channels: Sequence[str]) -> AsyncIterator[bytes]: ...

    async def aclose(self) -> None: ...
