"""When a frame was captured, by the server's clock, although the sensor's clock has an origin and a pace of its own."""

from dataclasses import dataclass

_FASTEST_PACE = 1.0005  # The server's seconds per second of `t`. A slower capture clock would seem to fall behind.
_LATE_S = 0.05
_STEADY_S = 5.0
_STALL_S = 0.2  # A pause that is this much longer than usual is a stall, and no mere slowness of the tracker.


@dataclass(slots=True)
class CaptureClock:
    """No frame arrives before it is captured, so the promptest frames pin the two clocks together.

    Frames that were held up come in a rush afterwards. If they stay just as late while the server is keeping up, the
    capture clock must have paused, and the lateness is written off.
    """

    captured: float = 0.0
    """Of the last frame, in seconds since 1970. Zero before the first."""
    _late_since: float = 0.0
    _lateness: float = 0.0
    _arrived: float = 0.0
    _pause: float = 0.0

    def advance(self, dt: float, now: float, queued: bool, stamped: bool = False) -> None:
        """Take a frame whose `t` is `dt` after the last one's. `queued` is whether it had to wait for the server.

        With `stamped`, `now` is when the frame was given to its client. Then `t` need only show whether the program
        stalled before that, and its pace does not matter.
        """
        if stamped:
            usual, self._pause, queued = max(dt, self._pause), now - self._arrived, False
            if 0 <= dt < self._pause < usual + _STALL_S:
                dt = self._pause
        captured = self.captured + dt * _FASTEST_PACE
        lateness = now - captured
        if captured >= now or dt < 0 or not self.captured:
            captured, self._late_since = now, 0.0
        elif queued or lateness < _LATE_S:
            self._late_since = 0.0
        elif not self._late_since or lateness < self._lateness - _LATE_S or now - self._arrived > dt + 1:
            self._late_since, self._lateness = now, lateness
        elif now - self._late_since > _STEADY_S:
            captured, self._late_since = captured + min(lateness, self._lateness), 0.0
        self.captured, self._arrived = captured, now
