from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import SettingError
from kinecue_cli.forecast import print_budget
from kinecue_cli.options import Assignments, ModelPath, settings_from, with_reading
from kinecue_cli.output import say

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions

_FOOTAGE = "Recordings in which nothing should fire, for --set false_per_hour=N."


@with_reading
def command(
    model_path: ModelPath,
    reading: "ReadOptions",
    footage: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help=_FOOTAGE)] = None,
    assignments: Assignments = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Write a copy, and leave the model as it is.")
    ] = None,
) -> None:
    """Change a model file's sensitivity or cooldown, without training again."""
    from kinecue import Model, read_recordings, within_budget
    from kinecue.method import BUDGET
    from kinecue.model import file_of

    changes = settings_from(assignments)
    if footage and BUDGET not in changes:
        raise SettingError(f"Say how many false triggers the footage may give, such as --set {BUDGET}=1.")
    if not changes:
        raise SettingError("Name what to change, such as --set sensitivity=strict or --set sensitivity.wave=eager.")
    if output is None and file_of(model_path) != model_path:
        raise SettingError("The built-in model cannot change. Write an adjusted copy with -o MODEL.")
    wanted = changes.pop(BUDGET) if footage else None
    model = Model.load(model_path).adjusted(changes)
    if footage:
        per_hour = getattr(model.settings.parse({BUDGET: wanted}), BUDGET)
        model = within_budget(model, read_recordings(*footage, options=reading), per_hour)
    model.save(output or model_path)
    if model.manifest.budget:
        print_budget(model.manifest.budget)
    say(f"Wrote the adjusted model to {output or model_path}.")
