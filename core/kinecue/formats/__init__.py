"""Reading recordings from files, folders and bytes, and writing them."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from kinecue.errors import RecordingError
from kinecue.files import write_atomically
from kinecue.formats.csv import encode_csv, read_csv
from kinecue.formats.datasets import read_native, short_name
from kinecue.formats.folders import Found, find, labelled_as
from kinecue.formats.jsonl import encode_jsonl, read_jsonl
from kinecue.formats.npz import encode_npz, read_npz
from kinecue.formats.ntu import encode_ntu, read_ntu
from kinecue.formats.options import ReadOptions
from kinecue.formats.source import Source
from kinecue.recording import Recording

__all__ = [
    "ENCODERS",
    "READABLE",
    "ReadOptions",
    "find_files",
    "read_bytes",
    "read_files",
    "read_found",
    "read_recordings",
    "write_recordings",
]

_READERS: dict[str, Callable[[Source], list[Recording]]] = {
    ".npz": read_npz,
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_csv),
    **dict.fromkeys((".jsonl", ".ndjson"), read_jsonl),
    ".skeleton": read_ntu,
}
READABLE = tuple(_READERS)
ENCODERS: dict[str, Callable[[Sequence[Recording]], bytes]] = {
    ".npz": encode_npz,
    ".csv": encode_csv,
    ".jsonl": encode_jsonl,
    ".skeleton": encode_ntu,
}
_DEFAULTS = ReadOptions()


def read_files(*paths: str | PathLike[str], options: ReadOptions = _DEFAULTS) -> Iterator[list[Recording]]:
    """File by file, its people's recordings, named by the file's path below the folder given, without the extension."""
    for file in find_files(*paths):
        yield read_found(file, options)


def read_recordings(*paths: str | PathLike[str], options: ReadOptions = _DEFAULTS) -> list[Recording]:
    return [recording for people in read_files(*paths, options=options) for recording in people]


def find_files(*paths: str | PathLike[str]) -> list[Found]:
    """With `read_found`, for a caller that goes on after a broken file."""
    return find([Path(path) for path in paths], READABLE)


def read_found(file: Found, options: ReadOptions) -> list[Recording]:
    return _read(Source.of_file(file.path, file.name, options), file.folder)


def read_bytes(data: bytes, file_name: str, options: ReadOptions = _DEFAULTS) -> list[Recording]:
    """The people of one file, in the format that its name says. Opens nothing, so both may come from a client."""
    path = Path(file_name[-255:].replace("\\", "/").rpartition("/")[2])
    source = Source(data, path, short_name(path), options)
    source.check_size(len(data), "takes")
    return _read(source, None)


def write_recordings(path: str | PathLike[str], people: Sequence[Recording], overwrite: bool = False) -> None:
    """Write the people of one file, in the format that its extension says."""
    path = Path(path)
    if not (encode := ENCODERS.get(path.suffix.lower())):
        raise RecordingError(f"{path} names no format that can be written. End it in {', '.join(ENCODERS)}.")
    if not overwrite and path.exists():
        raise RecordingError(f"{path} exists. Choose another name, or replace it with --force.")
    write_atomically(path, encode(people))


def _read(source: Source, folder: str | None) -> list[Recording]:
    if not (read := _READERS.get(source.path.suffix.lower())):
        raise source.error(f"is in no format that can be read. Save it as one of {', '.join(READABLE)}.")
    if native := read_native(source):
        return [native]
    people = read(source)
    return labelled_as(people, folder) if folder else people
