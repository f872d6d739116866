"""Holds keys down for their owners, and lets every one of them go, whatever happens to the caller."""

import math
import queue
import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Self

from kinecue_client.keys.bindings import Keys, KeysError

TAP_S = 0.06
"""Long enough for a game that looks at the keyboard 30 times a second."""


class Keyboard:
    """A context manager around `send(key, down)`. No method waits, and any thread may call them.

    A thread of its own does the pressing. Ctrl-C cannot cut that short, and it releases keys while the caller is stuck.
    A key is down for as long as any of its owners holds it.
    """

    def __init__(self, send: Callable[[str, bool], object]) -> None:
        self.paused = False
        self._send = send
        self._orders: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="kinecue-keyboard")
        self._failure: Exception | None = None
        # Only that thread touches these: each owner's keys and deadline, and the keys that are down, oldest first.
        self._holds: dict[Hashable, tuple[Keys, float]] = {}
        self._down: list[str] = []

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._orders.put(None)
        self._thread.join()
        self._check()

    def tap(self, keys: Keys) -> None:
        """A tap that comes while the last one is still down is a new press."""
        self.release(keys)
        self.hold(keys, keys, TAP_S)

    def hold(self, owner: Hashable, keys: Keys, seconds: float) -> None:
        """Until it is released, or `seconds` pass without another `hold` or `extend`."""
        self._order(partial(self._hold, owner, keys, seconds))

    def extend(self, owner: Hashable, seconds: float) -> None:
        """Presses nothing, so a hold that has run out or was paused stays over."""
        self._order(partial(self._extend, owner, seconds))

    def release(self, owner: Hashable) -> None:
        self._order(partial(self._release, owner))

    def pause(self, paused: bool) -> None:
        """Releases all keys, and presses none until the pause is over."""
        self.paused = paused
        self._orders.put(self._holds.clear)

    def _order(self, order: Callable[[], None]) -> None:
        self._check()
        self._orders.put(order)

    def _check(self) -> None:
        if self._failure:
            raise KeysError(f"A key could not be pressed ({self._failure!r}). Is it on this keyboard?")

    def _hold(self, owner: Hashable, keys: Keys, seconds: float) -> None:
        if not self.paused:
            self._holds[owner] = keys, time.monotonic() + seconds

    def _extend(self, owner: Hashable, seconds: float) -> None:
        if owner in self._holds:
            self._hold(owner, self._holds[owner][0], seconds)

    def _release(self, owner: Hashable) -> None:
        self._holds.pop(owner, None)

    def _work(self) -> None:
        while (order := self._next_order()) is not None:
            order()
            self._update()
        # A tap from the last frame still gets its length, or a game would miss it.
        if any(owner == keys for owner, (keys, _) in self._holds.items()):
            time.sleep(TAP_S)
        self._holds.clear()
        self._update()

    def _next_order(self) -> Callable[[], None] | None:
        """Or nothing to do, once a deadline has come."""
        due = min((deadline for _, deadline in self._holds.values()), default=math.inf)
        try:
            return self._orders.get(timeout=max(due - time.monotonic(), 0) if self._holds else None)
        except queue.Empty:
            return lambda: None

    def _update(self) -> None:
        now = time.monotonic()
        for owner in [owner for owner, (_, deadline) in self._holds.items() if deadline <= now]:
            del self._holds[owner]
        wanted = list(dict.fromkeys(key for keys, _ in self._holds.values() for key in keys))
        changes = [(key, False) for key in reversed(self._down) if key not in wanted]
        changes += [(key, True) for key in wanted if key not in self._down]
        self._down = wanted
        for key, down in changes:
            try:
                self._send(key, down)
            except Exception as error:  # The other keys must still come up.
                self._failure = error
