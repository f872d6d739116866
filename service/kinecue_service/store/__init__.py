"""What the service keeps: one interface, on SQLite and on Redis. Every operation is atomic, or raises StoreError."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple, Self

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
    open: bytes = b""
    """The transitions that began the open actions, or empty. They are kept apart, and so outlive damage to `state`."""
    owner: int = 0
    """The fence with which its producer first had the session. That producer gives it as its proof on a resume."""


class Commit(NamedTuple):
    record: Record
    """The record as it is to be. Sending a number again changes nothing."""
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


class Change(NamedTuple):
    """Of one blob. Blobs never expire."""

    space: str
    name: str
    meta: bytes
    """Short. If it is empty, the blob is deleted."""
    data: bytes | None = None
    """None keeps what it had."""
    expected: bytes | None = None
    """If given, the meta that the blob must have now, where b"" stands for no blob."""


class Store(ABC):
    @abstractmethod
    async def check(self) -> None:
        """Raises StartError, with the cause, if this store can never work."""

    @abstractmethod
    async def head(self) -> tuple[Cursor, dict[str, bytes]]:
        """The end of the log and, by session, the actions that are open there."""

    @abstractmethod
    async def read(self, after: Cursor) -> Page: ...

    @abstractmethod
    async def commit(self, epoch: str, commits: Sequence[Commit], after: Cursor) -> tuple[list[Outcome], Page]:
        """Write, then `read` in the same trip. In any other epoch, nothing is written and there are no outcomes."""

    @abstractmethod
    async def claim(self, session: str, proof: int | None = None) -> Record | None:
        """Take a new fence, and make `proof` or else that fence the owner. The record gives the owner before.

        None, and nothing changes, if a later producer than that of `proof` has had the session.
        """

    @abstractmethod
    async def record(self, session: str) -> Record:
        """That of a session that is not known is empty."""

    @abstractmethod
    async def lapsed(self) -> list[Record]:
        """Some of the sessions whose lease has run out with an action open."""

    @abstractmethod
    async def expire(self) -> None:
        """Drop idle sessions and old events."""

    @abstractmethod
    async def change_blobs(self, changes: Sequence[Change]) -> bool:
        """Make all the changes or, if any finds another meta than it expects, none. Returns whether a blob changed."""

    async def put_blob(
        self, space: str, name: str, meta: bytes, data: bytes | None = None, expected: bytes | None = None
    ) -> bool:
        return await self.change_blobs([Change(space, name, meta, data, expected)])

    async def delete_blob(self, space: str, name: str, expected: bytes | None = None) -> bool:
        return await self.change_blobs([Change(space, name, b"", None, expected)])

    @abstractmethod
    async def blob(self, space: str, name: str) -> bytes | None: ...

    @abstractmethod
    async def meta(self, space: str, name: str) -> bytes | None: ...

    @abstractmethod
    async def blobs(self, space: str) -> dict[str, bytes]:
        """Each name's meta."""

    @abstractmethod
    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> None:
        """Hand each message to the other processes that listen on its channel now. Nothing is stored."""

    @abstractmethod
    def listen(self, channels: Sequence[str]) -> AsyncIterator[bytes]: ...

    @abstractmethod
    async def follow_primary(self) -> None:
        """Runs in the background, for a store that may move."""

    @abstractmethod
    async def aclose(self) -> None: ...
