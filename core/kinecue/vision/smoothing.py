"""Steady landmarks for several people, since MediaPipe smooths only when it looks for one.

This is the 1€ filter (Casiez, Roussel and Vogel 2012), whose cut-off rises with the speed. The constants are those of
MediaPipe's filter for world landmarks, so that what was taught alone looks the same in company.
"""

import numpy as np

from kinecue.arrays import Floats

_LOWEST_HZ = 0.1
_HZ_PER_SPEED = 40.0  # Per metre a second.
_SPEED_HZ = 1.0
_VISIBILITY_HZ = 0.5


class Smoother:
    """For one person's landmarks × (x, y, z, visibility)."""

    def __init__(self, t: float, values: Floats) -> None:
        self.t, self.values = t, values
        self._raw = values
        self._speeds: Floats = np.zeros((len(values), 3))

    def update(self, t: float, values: Floats, metres: float) -> None:
        """Take the landmarks of a later time, whose unit is this many metres."""
        dt = t - self.t
        speeds = (values - self._raw)[:, :3] * metres / dt
        self._speeds = self._speeds + _share(dt, _SPEED_HZ) * (speeds - self._speeds)
        cutoffs = np.full_like(values, _VISIBILITY_HZ)
        cutoffs[:, :3] = _LOWEST_HZ + _HZ_PER_SPEED * np.abs(self._speeds)
        self.values = self.values + _share(dt, cutoffs) * (values - self.values)
        self.t, self._raw = t, values


def _share(dt: float, cutoff_hz: float | Floats) -> float | Floats:
    """How far a low-pass filter moves towards a new value."""
    return dt / (dt + 1 / (2 * np.pi * cutoff_hz))
