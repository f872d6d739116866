"""Relating this process's clock to the server's, so that no stall can make an old message look fresh."""

import threading
import time

_DRIFT = 0.0005  # The most by which two machines' clocks differ in pace.
_SLEPT_FROM_S = 0.05

_lock = threading.Lock()
_wall_lead, _slept = time.time() - time.monotonic(), 0.0


def now() -> float:
    """Seconds that never go back. Unlike those of `time.monotonic`, they go on while the machine sleeps."""
    global _wall_lead, _slept
    with _lock:
        running = time.monotonic()
        before, _wall_lead = _wall_lead, time.time() - running
        if _wall_lead - before > _SLEPT_FROM_S:
            _slept += _wall_lead - before
        return running + _slept


class LowerBound:
    """The earliest that one clock can have read, at a reading of another.

    A message arrives after it has left, so each gives such a bound. The promptest give the tightest.
    """

    def __init__(self, given: float, at_least: float) -> None:
        self._given, self._at_least = given, at_least

    def at(self, given: float) -> float:
        return self._at_least + given - self._given - _DRIFT * abs(given - self._given)

    def note(self, given: float, at_least: float) -> None:
        if at_least > self.at(given):
            self._given, self._at_least = given, at_least
