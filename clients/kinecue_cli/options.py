"""Arguments and options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kinecue.errors import SettingError

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Recordings, or folders of them.")]
Jsonl = Annotated[bool, typer.Option("--jsonl", help="Print JSON lines and nothing else.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the method. Repeatable.")
]


def settings_from(assignments: list[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        key, equals, value = assignment.rpartition("=")
        if not equals:
            raise SettingError(f"--set takes KEY=VALUE, but got {assignment!r}.")
        settings[key.strip()] = value.strip()
    return settings


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading recordings. They arrive together, as its parameter `reading`."""
    shared = inspect.signature(_reading).parameters
    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        reading = _reading(**{name: arguments.pop(name) for name in shared})
        command(reading=reading, **arguments)

    with_options.__dict__["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_options


def _reading(
    layout: Annotated[
        str | None, typer.Option(metavar="NAME", help="The layout of files that do not say: a name or a .toml file.")
    ] = None,
    time_unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="The unit of time stamps: s, ms, us, ticks (100 ns) or ns.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(metavar="RATE", help="The frame rate of files without time stamps.")
    ] = None,
    length_unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="The unit of a file, if not its layout's: m, cm, mm or in.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            metavar="ROLE=NAME",
            help="What a column holds: time, frame, body, label, subject, take, joint or quality. Repeatable.",
        ),
    ] = None,
) -> "ReadOptions":
    from kinecue.formats import ReadOptions
    from kinecue.formats.options import log_note
    from kinecue.layouts import load_layout

    told: set[str] = set()

    def tell_once(path: Path, note: str) -> None:
        """The files of one folder mostly earn the same notes."""
        if note not in told:
            told.add(note)
            log_note(path, note)

    chosen = load_layout(layout) if layout else None
    return ReadOptions(chosen, time_unit, fps, length_unit, columns=tuple(columns or ()), on_note=tell_once)
