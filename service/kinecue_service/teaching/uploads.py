"""Files as people drop them on the console: a recording, perhaps with its file of labels, or a ZIP of many."""

import io
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, NonNegativeInt, StringConstraints

from kinecue.errors import KinecueError, RecordingError
from kinecue.formats import READABLE, read_bytes, read_found
from kinecue.formats.folders import Found
from kinecue.recording import Recording
from kinecue_service.teaching import material
from kinecue_service.teaching.material import Stored
from kinecue_service.teaching.questions import Question, labels_question, question_for
from kinecue_service.teaching.schema import MAX_EXAMPLES, MAX_SET_BYTES, Example, FileOptions

ARCHIVE = ".zip"
COMPANIONS = (".sep",)
"""The extensions of files that hold the labels of the recording with the same name."""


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
    question: Question | None = None


@dataclass
class Contents:
    examples: list[Stored] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    question: Question | None = None


class _File(NamedTuple):
    path: PurePosixPath
    data: bytes
    companions: dict[str, bytes]
    """By extension."""


def contents(body: bytes, options: UploadOptions) -> Contents:
    """Of a ZIP file, those recordings that can be read. A folder in it gives the class of files without labels."""
    found = Contents()
    for file in _files(body, options):
        label = options.label or file.path.parent.name or None
        own = options.model_copy(update={"name": file.path.name, "label": label})
        try:
            found.examples += material.from_people(_read(file, own), own)
        except KinecueError as error:
            if question := question_for(str(error)):
                return Contents(question=question)
            found.problems.append(str(error))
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


def _files(body: bytes, options: UploadOptions) -> Iterator[_File]:
    path = PurePosixPath(PurePosixPath(options.name.replace("\\", "/")).name)
    if path.suffix.lower() == ARCHIVE:
        yield from _unpacked(body, options.name)
    elif options.companion:
        end, suffix = len(body) - options.companion_bytes, PurePosixPath(options.companion).suffix.lower()
        if end < 0 or suffix not in COMPANIONS:
            raise RecordingError(f"A companion ends in {' or '.join(COMPANIONS)}, and follows the file in the body.")
        yield _File(path, body[:end], {suffix: body[end:]})
    else:
        yield _File(path, body, {})


def _unpacked(body: bytes, name: str) -> Iterator[_File]:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            # Names that start with a dot are a system's clutter, such as the ._ files of macOS.
            members = {PurePosixPath(member.filename): member for member in archive.infolist()}
            paths = sorted(path for path in members if path.suffix.lower() in READABLE and path.name[0] != ".")
            if not paths:
                raise RecordingError(f"{name} holds no recordings. Their names end in {', '.join(READABLE)}.")
            if len(paths) > MAX_EXAMPLES or sum(member.file_size for member in members.values()) > 2 * MAX_SET_BYTES:
                raise material.too_many(name)
            for path in paths:
                beside = {suffix: members.get(path.with_suffix(suffix)) for suffix in COMPANIONS}
                companions = {suffix: archive.read(member) for suffix, member in beside.items() if member}
                yield _File(path, archive.read(members[path]), companions)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):  # The last: a password.
        raise RecordingError(f"{name} is damaged, or has a password. Unpack it, and add its files.") from None


def _read(file: _File, options: FileOptions) -> list[Recording]:
    reading = material.read_options(options)
    if not file.companions:
        return read_bytes(file.data, file.path.name, reading)
    # The readers look for labels beside a file on disk, and in the folder above. Both hold only what came.
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "upload", Path(file.path.name).name)
        try:
            path.parent.mkdir()
            path.write_bytes(file.data)
            for suffix, data in file.companions.items():
                path.with_suffix(suffix).write_bytes(data)
        except (OSError, ValueError):
            raise RecordingError(f"{file.path.name} cannot be unpacked under that name. Rename it.") from None
        try:
            return read_found(Found(path, path.stem, None), reading)
        except RecordingError as error:
            raise RecordingError(str(error).replace(f"{path.parent}{os.sep}", "")) from None
