"""Files as people drop them on the console: a recording, perhaps with its file of labels, or a ZIP of many."""

import io
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, NonNegativeInt, StringConstraints

from kinecue.errors import KinecueError, RecordingError
from kinecue.formats import READABLE, ReadOptions, find_files, read_bytes, read_found
from kinecue.recording import Recording
from kinecue_service.teaching import material
from kinecue_service.teaching.material import Stored
from kinecue_service.teaching.questions import Question, labels_question, question_for, without_options
from kinecue_service.teaching.schema import MAX_EXAMPLES, MAX_SET_BYTES, Example, FileOptions

ARCHIVE = ".zip"
COMPANIONS = (".sep", *(f"{mark}labels{suffix}" for mark in "._" for suffix in (".csv", ".tsv", ".txt")))
"""How the names of files end that hold the labels of the recording with the same name."""
MAX_MEMBERS = 20_000  # OpenPose writes a file for each frame, so this is about ten minutes of it.
MAX_UNPACKED_BYTES = 2 * MAX_SET_BYTES


class UploadOptions(FileOptions):
    labels: Literal["own", "given"] | None = None
    """For a file with other labels than `label`: which count. Until this is given, it is asked for."""
    companion: Annotated[str, StringConstraints(max_length=255)] | None = None
    """The name of a file of labels, which follows the recording in the body."""
    companion_bytes: NonNegativeInt = 0


class Upload(BaseModel):
    """What became of a file. With a question, nothing was added: send it again with the answer."""

    added: list[Example] = []
    known: int = 0
    """How many of its takes were left out, because the model has them."""
    problems: list[str] = []
    notes: list[str] = []
    """What was left out of the file, or assumed about it."""
    question: Question | None = None


@dataclass
class Contents:
    examples: list[Stored] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    question: Question | None = None


class _File(NamedTuple):
    name: str
    folder: str | None
    """The class that it gets if it has no labels."""
    read: Callable[[ReadOptions], list[Recording]]


def contents(body: bytes, options: UploadOptions) -> Contents:
    """Of a ZIP file, those recordings that can be read."""
    with tempfile.TemporaryDirectory() as scratch:
        # Readers look for labels beside a file, and in the folder above. Both hold only what was uploaded.
        root = Path(scratch, "upload")
        root.mkdir()
        return _read_all(_files(body, options, root), options, root)


def _read_all(files: Iterator[_File], options: UploadOptions, root: Path) -> Contents:
    found = Contents()

    def without_root(text: str) -> str:
        return text.replace(f"{root}{os.sep}", "")

    def note(path: Path, words: str) -> None:
        found.notes.append(without_options(without_root(f"{path} {words}")))

    reading = replace(material.read_options(options), on_note=note)
    for file in files:
        own = options.model_copy(update={"name": file.name, "label": options.label or file.folder})
        try:
            found.examples += material.from_people(file.read(reading), own)
        except KinecueError as error:
            problem = without_root(str(error))
            question = question_for(problem)
            if question:
                return Contents(question=question)
            found.problems.append(without_options(problem))
        if len(found.examples) > MAX_EXAMPLES or sum(len(data) for _, data in found.examples) > MAX_SET_BYTES:
            raise material.too_many(options.name)
    labels = sorted({example.label for example, _ in found.examples})
    if options.label and set(labels) - {options.label}:
        if options.labels is None:
            return Contents(question=labels_question(labels, options.label))
        if options.labels == "given":
            change = {"label": options.label}
            found.examples = [Stored(example.model_copy(update=change), data) for example, data in found.examples]
    return found


def _files(body: bytes, options: UploadOptions, root: Path) -> Iterator[_File]:
    """Those that belong together are put below `root`, where the readers pair them as they do for `kinecue train`."""
    if options.name.lower().endswith(ARCHIVE):
        _unpack(body, options.name, root)
    elif options.companion:
        _part(body, options, root)
    else:
        yield _File(options.name, None, partial(read_bytes, body, options.name))
        return
    try:
        files = find_files(root)
    except RecordingError:
        raise RecordingError(f"{options.name} holds no recordings. Their names end in {', '.join(READABLE)}.") from None
    if len(files) > MAX_EXAMPLES:
        raise material.too_many(options.name)
    for file in files:
        folder = file.folder if root in file.path.parent.parents else None
        yield _File(file.path.name, folder, partial(read_found, file._replace(folder=None)))


def _part(body: bytes, options: UploadOptions, root: Path) -> None:
    end, companion = len(body) - options.companion_bytes, str(options.companion)
    if end < 0 or not companion.lower().endswith(COMPANIONS):
        raise RecordingError(f"A companion follows the file in the body, and ends in {', '.join(COMPANIONS)}.")
    try:
        (root / Path(options.name).name).write_bytes(body[:end])
        (root / Path(companion).name).write_bytes(body[end:])
    except (OSError, ValueError):
        raise RecordingError(f"{options.name} cannot be kept under that name. Rename it.") from None


def _unpack(body: bytes, name: str, root: Path) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                limits = f"{MAX_MEMBERS:,} files or {MAX_UNPACKED_BYTES >> 20} MiB"
                raise RecordingError(f"{name} holds more than the limit of {limits}. Use `kinecue train`.")
            # It drops every `..` and leading slash, makes no links, and writes no more than the stated sizes.
            archive.extractall(root)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError):  # The last: a password.
        raise RecordingError(f"{name} is damaged, or has a password. Unpack it, and add its files.") from None
