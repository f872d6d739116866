"""Reading recordings from files and folders."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from kinecue.errors import RecordingError
from kinecue.formats.npz import read_npz
from kinecue.recording import Recording


def read_files(*paths: str | PathLike[str]) -> Iterator[list[Recording]]:
    """File by file, its people's recordings, named by the file's path below the folder given, without the extension."""
    for path in map(Path, paths):
        files = sorted(path.rglob("*.npz")) if path.is_dir() else [path]
        if not files:
            raise RecordingError(f"There are no recordings in {path}.")
        for file in files:
            yield [read_npz(file, file.relative_to(path if path.is_dir() else path.parent).with_suffix("").as_posix())]


def read_recordings(*paths: str | PathLike[str]) -> list[Recording]:
    return [recording for people in read_files(*paths) for recording in people]
