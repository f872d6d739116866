import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import RecordingError, SettingError
from kinecue_cli.options import Paths, with_reading
from kinecue_cli.output import printable, say

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions
    from kinecue.recording import Recording

_log = logging.getLogger(__name__)


@with_reading
def command(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help="The file or the folder to write.")],
    reading: "ReadOptions",
    kind: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help="For a folder: npz (the default), csv, jsonl or skeleton."),
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="CLASS", help="The class of clips without labels.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write recordings in another format, or import a data set."""
    from kinecue.formats import find_files, read_found, write_recordings

    files = find_files(*paths)
    targets = _targets(paths, [file.path for file in files], output, kind)
    written = failed = 0
    for file, target in zip(files, targets, strict=True):
        try:
            # The folders are kept, so a folder's name is never written into a file as its class.
            people = read_found(file._replace(folder=label), reading)
            target.parent.mkdir(parents=True, exist_ok=True)
            for path, part in _parts(target, people).items():
                write_recordings(path, part, overwrite=force)
                written += 1
            if target.suffix == ".skeleton" and any(person.spans for person in people):
                _log.warning("%r lacks the labels, which that format cannot hold.", str(target))
        except RecordingError as error:
            _log.error("%s", printable(str(error)))
            failed += 1
    if written:
        say(f"Wrote {written} {'file' if written == 1 else 'files'} to {output}.")
    if failed:
        if files[1:]:
            _log.error("Not converted: %d of %d files.", failed, len(files))
        raise typer.Exit(1)


def _targets(paths: list[Path], files: list[Path], output: Path, kind: str | None) -> list[Path]:
    """Where each file goes. In a folder, it keeps its place below the folder that all the paths share."""
    from kinecue.formats import ENCODERS
    from kinecue.formats.datasets import short_name

    suffix = f".{(kind or 'npz').lower().lstrip('.')}"
    is_file = bool(output.suffix[1:].isalpha() and not output.is_dir() and (not kind or output.suffix in ENCODERS))
    if is_file and not kind:
        suffix = output.suffix.lower()
    if suffix not in ENCODERS or (is_file and suffix != output.suffix.lower()):
        raise SettingError(f"{output} cannot be written as {suffix}. Choose one of {', '.join(ENCODERS)}.")
    if is_file:
        if files[1:]:
            raise SettingError(f"{len(files)} files cannot all become {output}. Give a folder, and --format.")
        return [output]
    root = os.path.commonpath(
        [_absolute(path) if path.is_dir() and path not in files else _absolute(path).parent for path in paths]
    )
    sources: dict[Path, Path] = {}
    for file in files:
        target = output / _absolute(file).relative_to(root).with_name(short_name(_absolute(file)) + suffix)
        if sources.setdefault(target, file) != file:
            raise RecordingError(f"{sources[target]} and {file} would both become {target}. Rename one.")
    return list(sources)


def _absolute(path: Path) -> Path:
    """Unlike `resolve`, this leaves a link where it stands."""
    return Path(os.path.normpath(path.absolute()))


def _parts(target: Path, people: list["Recording"]) -> dict[Path, list["Recording"]]:
    """An archive holds one person, so several get numbered files."""
    if target.suffix.lower() != ".npz" or len(people) == 1:
        return {target: people}
    return {target.with_stem(f"{target.stem}-{number}"): [person] for number, person in enumerate(people, 1)}
