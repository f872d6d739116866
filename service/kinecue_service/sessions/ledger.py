"""What a session has yet to commit, and what goes into a commit."""

import time
from collections.abc import Iterable

from kinecue.chain import Chain
from kinecue.messages import Reason, Transition
from kinecue.protocol import RECENT_TRANSITIONS
from kinecue_service.sessions.saved import SavedSession
from kinecue_service.store import Commit, Record
from kinecue_service.store.records import read_actions, seal, seal_actions
from kinecue_service.wire.messages import encode


class Ledger:
    """A commit that got no answer may have been written, so it is sent again unchanged until it gets one."""

    def __init__(self, claimed: Record) -> None:
        self.fence, self.owner = claimed.fence, claimed.owner
        self.waiting: list[tuple[float, bytes]] = []
        """The transitions that are not known to be committed, sealed, each after its time of capture."""
        self.recent: list[bytes] = []
        self.sent: Commit | None = None
        self.seq = -1
        """Of the last frame in the newest commit."""
        self._saved = claimed
        self._lease_s = 0.0

    @property
    def confirmed(self) -> bool:
        """Whether any commit has been written under this fence."""
        return self._saved.number > 0

    def add(self, transitions: Iterable[Transition], captured: float) -> list[bytes]:
        """Returns them as JSON."""
        texts = [encode(transition) for transition in transitions]
        self.waiting += [(captured, seal(text)) for text in texts]
        self.recent += texts
        del self.recent[:-RECENT_TRANSITIONS]
        return texts

    def end_actions(self, saved: SavedSession | None, reason: Reason) -> None:
        """End what the claimed record left open. `saved` is its state, or None if that cannot be read."""
        if saved:
            self.add(saved.snapshot.chain.end_all(reason), saved.captured)
        elif starts := read_actions(self._saved.session, self._saved.open):
            last = max(starts.values(), key=lambda start: start.seq)
            self.add(Chain(last.session, last.seq, last.t, starts).end_all("stream_lost"), time.time())
        elif self._saved.open:  # Nothing says what was open. To the store, a count that runs ahead marks a gap.
            self._saved = self._saved._replace(logged=self._saved.logged + 1)

    def draft(self, state: SavedSession | None, lease_s: float) -> Commit:
        record = self._saved._replace(
            number=self._saved.number + 1,
            logged=self._saved.logged + len(self.waiting),
            state=state.to_bytes() if state else b"",
            open=seal_actions(state.snapshot.chain.open.values()) if state else b"",
        )
        self.sent = Commit(record, tuple(self.waiting), lease_s)
        self.seq = state.snapshot.chain.seq if state else -1
        return self.sent

    def confirm(self) -> None:
        assert self.sent
        del self.waiting[: len(self.sent.events)]
        self._saved, self._lease_s, self.sent = self.sent.record, self.sent.lease_s, None

    def restoration(self) -> Commit | None:
        """The last commit that was confirmed, for a store that may have lost it."""
        return Commit(self._saved, (), self._lease_s, "restore") if self.confirmed else None


def ending(record: Record, saved: SavedSession | None) -> Commit:
    """The commit that ends the open actions of a session whose lease has run out, and closes its fence."""
    ledger = Ledger(record)
    if saved:
        ledger.recent = saved.recent
    ledger.end_actions(saved, "stream_lost")
    return ledger.draft(saved, 0)._replace(kind="close")
