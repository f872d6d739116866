"""What the benchmarks share: their options, a timer, a memory gauge and one table."""

import argparse
import timeit
import tracemalloc
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    """One measurement. Times are in seconds, and `peak` is in bytes."""

    what: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    peak: int | None = None


def options(description: str | None) -> argparse.ArgumentParser:
    """A parser with the one option that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="a folder of labelled recordings, in place of synthetic people")
    return parser


def seconds(work: Callable[[], object], repeat: int = 3) -> float:
    """The shortest of `repeat` runs, which is the one least disturbed by other processes and cold caches."""
    return min(timeit.repeat(work, number=1, repeat=repeat))


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that Python and numpy hold at once for `work`."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(value: float) -> str:
    scale, unit = (1, "s") if value >= 0.9995 else (1e3, "ms") if value >= 0.9995e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def report(title: str, rows: Iterable[Row]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n")
    print("| What | Time | Peak memory | Beside | Its time | Its time ÷ ours |\n|---|---|---|---|---|---|")
    for row in rows:
        peak = "" if row.peak is None else f"{row.peak / 2**20:,.1f} MiB"
        beside = " | " if row.theirs is None else f"{duration(row.theirs)} | {row.theirs / row.ours:,.2f}"
        print(f"| {row.what} | {duration(row.ours)} | {peak} | {row.peer} | {beside} |", flush=True)
