"""What a reader must be told because a file does not say it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinecue.errors import SettingError
from kinecue.layouts import Layout

TIME_UNITS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ticks": 1e7, "ns": 1e9}
"""How many of each make a second. Ticks are the 100 ns of Windows and Kinect v2."""
LENGTH_UNITS = {"m": 1.0, "cm": 1e2, "mm": 1e3, "in": 1 / 0.0254}
RATES = (0.5, 2000.0)
"""The fewest and the most frames a second that a tracker is believed to give."""
ROLES = ("time", "frame", "body", "label", "subject", "take", "joint", "quality")
"""What a column can be said to hold."""

_log = logging.getLogger(__name__)


def log_note(path: Path, note: str) -> None:
    _log.warning("%r %s", str(path), note)


@dataclass(frozen=True)
class ReadOptions:
    """Where a file does say its layout or its times, the file counts. So one folder can mix formats."""

    layout: str | Layout | None = None
    time_unit: str | None = None
    fps: float | None = None
    """For files without time stamps."""
    length_unit: str | None = None
    """For files whose coordinates are not in their layout's own unit."""
    max_bytes: int = 512 * 2**20
    """The limit on a file, and on the arrays that it turns into."""
    columns: Sequence[str] = ()
    """What columns of a table hold, each like "label=class_name". "label=" says that no column does."""
    on_note: Callable[[Path, str], None] = log_note
    """Is told what was left out of a file or assumed about it, in words that go on from the file's name."""

    def __post_init__(self) -> None:
        for option, unit, units in (("time", self.time_unit, TIME_UNITS), ("length", self.length_unit, LENGTH_UNITS)):
            if unit is not None and unit not in units:
                raise SettingError(f"--{option}-unit takes one of {', '.join(units)}, but got {unit[:64]!r}.")
        if self.fps is not None and not RATES[0] <= self.fps <= RATES[1]:
            raise SettingError(f"--fps takes a number from {RATES[0]:g} to {RATES[1]:g}, but got {self.fps:g}.")
        self.named_columns()

    def named_columns(self) -> dict[str, str]:
        """`columns`, by role."""
        named = {}
        for assignment in self.columns:
            role, equals, name = (part.strip() for part in assignment.partition("="))
            if not equals or role.lower() not in ROLES:
                raise SettingError(
                    f"--column takes ROLE=NAME, with a role among {', '.join(ROLES)}, but got {assignment[:64]!r}."
                )
            named[role.lower()] = name
        return named
