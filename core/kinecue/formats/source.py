"""One file on its way to becoming recordings, and the steps that every format shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.errors import LayoutError, RecordingError
from kinecue.formats.options import RATES, TIME_UNITS, ReadOptions
from kinecue.labels import second_spelling
from kinecue.layouts import Layout, as_layout, builtin_layouts
from kinecue.messages import MAX_COORDINATE
from kinecue.recording import Recording


def listed(names: Sequence[str], most: int = 8) -> str:
    """A file's own names for a message: quoted, and only so many."""
    more = f" and {len(names) - most} more" if names[most:] else ""
    return ", ".join(repr(name[:40]) for name in names[:most]) + more


@dataclass(frozen=True)
class Source:
    data: bytes
    path: Path
    """What messages call the file."""
    name: str
    """What its recordings are called."""
    options: ReadOptions
    on_disk: bool = False
    """Whether files beside `path` may be opened."""

    @classmethod
    def of_file(cls, path: Path, name: str, options: ReadOptions) -> Self:
        source = cls(b"", path, name, options, on_disk=True)
        source.check_size(path.stat().st_size, "takes")
        return replace(source, data=path.read_bytes())

    def error(self, problem: str, line: int | None = None) -> RecordingError:
        return RecordingError(f"{self.path}, line {line}: {problem}" if line else f"{self.path} {problem}")

    def note(self, note: str) -> None:
        self.options.on_note(self.path, note)

    def check_spelling(self, role: str, names: Sequence[str], lines: Sequence[int]) -> None:
        """Two spellings of one name would silently become two classes or two people."""
        pair = second_spelling(names)
        if pair:
            problem = f"the {role} {pair[0][:64]!r} is also spelled {pair[1][:64]!r}. Spell it in one way."
            raise self.error(problem, lines[names.index(pair[0])])

    def nobody(self, values: Floats) -> RecordingError:
        cause = "all its coordinates are zero" if values.size and not values[..., :2].any() else "no joint is seen"
        return self.error(f"shows nobody: {cause}, as when a tracker finds no body. Remove it.")

    def check_size(self, size: int, verb: str) -> None:
        limit = self.options.max_bytes
        if size > limit:
            raise self.error(f"{verb} more than the limit of {limit / 2**20:g} MiB. Split it into shorter recordings.")

    @property
    def text(self) -> str:
        try:
            return self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise self.error('this is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).', line) from None

    @cached_property
    def lines(self) -> list[str]:
        text = self.text
        return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")

    def layout(self, stated: str | Layout | None, joints: int) -> Layout:
        """The layout that the file states, or else the one of the options, for bodies of this many joints."""
        chosen = stated or self.options.layout
        if not chosen:
            fitting = [name for name, layout in builtin_layouts().items() if len(layout.joints) == joints]
            raise self.layout_needed(f"{joints} joints", fitting)
        layout = self.named_layout(chosen)
        if len(layout.joints) != joints:
            raise self.error(
                f"has {joints} joints, but the layout {layout.name} has {len(layout.joints)}. Choose another layout."
            )
        return layout

    def named_layout(self, name: str | Layout) -> Layout:
        """The options may hold the custom layout that a file names, or add `+mirrored` to the one that it names."""
        given = self.options.layout
        try:
            if given and name in (as_layout(given).name, as_layout(given).family):
                return as_layout(given)
            return as_layout(name)
        except LayoutError as error:
            raise self.error(f"needs a built-in layout, or a custom one's file as --layout. {error}") from None

    def layout_needed(self, contents: str, fitting: Sequence[str]) -> RecordingError:
        if not fitting:
            return self.error(f"has {contents}, which fits no built-in layout. Give a layout's file with --layout.")
        names = " and ".join(filter(None, (", ".join(fitting[:-1]), fitting[-1])))
        advice = "Choose one with --layout" if fitting[1:] else f"If that is its order, give --layout {fitting[0]}"
        return self.error(f"has {contents}, which fits {names}. {advice}.")

    def counted_seconds(self, frames: Floats | Integers, problem: str = "has no time stamps") -> Floats:
        if self.options.fps is None:
            raise self.error(f"{problem}. Give its frame rate with --fps.")
        return np.asarray(frames / self.options.fps, np.float64)

    def seconds(self, stamps: Floats, unit: str | None) -> Floats:
        """Time stamps in seconds. `unit` is the one that the file or its format states."""
        if len(stamps) < 2:
            return stamps / TIME_UNITS[unit or self.options.time_unit or "s"]
        steps = np.diff(stamps)
        step = float(np.partition(steps, len(steps) // 2)[len(steps) // 2])
        if step < 0:
            raise self.error("has time stamps that mostly fall. Sort its frames from the earliest to the latest.")
        if step == 0:
            problem = "has time stamps that mostly repeat, as when a spreadsheet has rounded them"
            return self.counted_seconds(np.arange(len(stamps)), problem)
        rates = {name: count / step for name, count in TIME_UNITS.items() if RATES[0] <= count / step <= RATES[1]}
        # A step below 1 is no guess: in any other unit it would be thousands of frames a second.
        for candidate in (unit, "s" if step < 1 else self.options.time_unit):
            if candidate in rates:
                return stamps / TIME_UNITS[candidate]
        if step == 1:
            return self.counted_seconds(stamps, "has time stamps that count frames")
        choices = " or ".join(f"{name} ({rate:.3g} frames a second)" for name, rate in rates.items())
        advice = f"Give --time-unit {choices}" if rates else "No --time-unit makes a frame rate of that"
        raise self.error(f"has time stamps that rise by {step:g} a frame. {advice}.")

    def seen(self, layout: Layout, values: Floats, lines: Sequence[int] = ()) -> Floats:
        """`Layout.seen` for sightings × joints × numbers, which must show somebody. Some formats have no lines."""
        joints = layout.seen(values)
        wild = (np.abs(joints) > MAX_COORDINATE).any(axis=(1, 2))
        if wild.any():
            problem = f"a coordinate is beyond ±{MAX_COORDINATE:g}. Check the layout and the numbers."
            raise self._broken(problem, int(wild.argmax()), lines)
        if np.isnan(joints[..., 0]).all():
            raise self.nobody(values)
        return joints

    def people(
        self,
        layout: Layout,
        t: Floats,
        joints: Floats,
        frames: Integers,
        bodies: Sequence[str],
        lines: Sequence[int] = (),
    ) -> list[Recording]:
        """A recording for each body, from sightings: their joints as `seen` gives them, frames, ids and lines."""
        seen = np.flatnonzero(~np.isnan(joints[..., 0]).all(axis=1))
        numbers: dict[str, int] = {}
        owners = np.array([numbers.setdefault(bodies[row], len(numbers)) for row in seen.tolist()])
        self.check_size(len(numbers) * len(t) * joints[0].nbytes, f"has {len(numbers)} bodies, whose frames take")
        places, first = np.unique(owners * len(t) + frames[seen], return_index=True)
        if len(places) < len(seen):
            row = np.delete(seen, first)[0]
            problem = f"the body {bodies[row][:64]!r} is in its frame twice. Give each its own id."
            raise self._broken(problem, row, lines)
        tracks = np.full((len(numbers), len(t), *joints.shape[1:]), np.nan)
        tracks[owners, frames[seen]] = joints[seen]
        return [Recording(tracks[number], t, layout, name=self.name, body=body) for body, number in numbers.items()]

    def _broken(self, problem: str, sighting: int, lines: Sequence[int]) -> RecordingError:
        return self.error(problem, lines[sighting]) if lines else self.error(f"cannot be used: {problem}")
