"""Reading recordings from files, folders and bytes, and writing them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from kinecue.errors import RecordingError
from kinecue.files import write_atomically
from kinecue.formats.bare_array import read_npy
from kinecue.formats.bvh import read_bvh
from kinecue.formats.checking import checked
from kinecue.formats.csv import encode_csv, read_csv
from kinecue.formats.datasets import is_native, read_native, short_name
from kinecue.formats.folders import Found, find, labelled_as
from kinecue.formats.jsonl import encode_jsonl, read_jsonl
from kinecue.formats.keypoints import FRAME_FILE, read_frame_files, read_json
from kinecue.formats.label_files import label_file_of, with_labels
from kinecue.formats.npz import encode_npz, read_npz
from kinecue.formats.ntu import encode_ntu, read_ntu
from kinecue.formats.options import ReadOptions
from kinecue.formats.source import Source
from kinecue.formats.trc import read_trc
from kinecue.formats.video import VIDEO_SUFFIXES, read_video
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
    ".json": read_json,
    ".bvh": read_bvh,
    ".trc": read_trc,
    ".npy": read_npy,
    **dict.fromkeys(VIDEO_SUFFIXES, read_video),
}
READABLE = tuple(_READERS)
ENCODERS: dict[str, Callable[[Sequence[Recording]], bytes]] = {
    ".npz": encode_npz,
    ".csv": encode_csv,
    ".jsonl": encode_jsonl,
    ".skeleton": encode_ntu,
}
_DEFAULTS = ReadOptions()
_Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


def read_files(*paths: _Paths, options: ReadOptions = _DEFAULTS) -> Iterator[list[Recording]]:
    """File by file, its people's recordings, named by the file's path below the folder given, without the extension."""
    for file in find_files(*paths):
        yield read_found(file, options)


def read_recordings(*paths: _Paths, options: ReadOptions = _DEFAULTS) -> list[Recording]:
    """Everybody in these files and folders, which may also come as a list."""
    return [recording for people in read_files(*paths, options=options) for recording in people]


def find_files(*paths: _Paths) -> list[Found]:
    """With `read_found`, for a caller that goes on after a broken file."""
    lists = ([given] if isinstance(given, str | PathLike) else given for given in paths)
    return find([Path(path) for given in lists for path in given], READABLE)


def read_found(file: Found, options: ReadOptions) -> list[Recording]:
    """With the labels of the label file beside it, or else its own, or else its folder's."""
    source = Source(b"", file.path, file.name, options, on_disk=True)
    if file.path.is_dir() or (FRAME_FILE.fullmatch(file.path.name) and file.path.exists()):
        people = checked(source, read_frame_files(source))
    elif file.path.suffix.lower() in VIDEO_SUFFIXES and file.path.exists():
        people = read_video(source)  # A video is decoded from the disk, and has limits of its own.
    else:
        people = _read(Source.of_file(file.path, file.name, options))
    label_file = label_file_of(file.path, short_name(file.path))
    if label_file:
        return with_labels(people, label_file, options)
    return labelled_as(people, file.folder) if file.folder and not is_native(file.path) else people


def read_bytes(data: bytes, file_name: str, options: ReadOptions = _DEFAULTS) -> list[Recording]:
    """The people of one file, in the format that its name says. Opens nothing, so both may come from a client."""
    path = Path(file_name[-255:].replace("\\", "/").rpartition("/")[2])
    source = Source(data, path, short_name(path), options)
    source.check_size(len(data), "takes")
    return _read(source)


def write_recordings(path: str | PathLike[str], people: Sequence[Recording], overwrite: bool = False) -> None:
    """Write the people of one file, in the format that its extension says."""
    path = Path(path)
    encode = ENCODERS.get(path.suffix.lower())
    if not encode:
        raise RecordingError(f"{path} names no format that can be written. End it in {', '.join(ENCODERS)}.")
    if not overwrite and path.exists():
        raise RecordingError(f"{path} exists. Choose another name, or replace it with --force.")
    write_atomically(path, encode(people))


def _read(source: Source) -> list[Recording]:
    read = _READERS.get(source.path.suffix.lower())
    if not read:
        raise source.error(f"is in no format that can be read. Save it as one of {', '.join(READABLE)}.")
    native = read_native(source)
    if native:
        return [native]
    return read(source) if read is read_video else checked(source, read(source))
