"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from kinecue.errors import SettingError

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
