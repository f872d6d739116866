from pathlib import Path
from typing import Annotated

import typer

from kinecue.errors import SettingError
from kinecue_cli.options import Assignments, ModelPath, settings_from
from kinecue_cli.output import say


def command(
    model_path: ModelPath,
    assignments: Assignments = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Write a copy, and leave the model as it is.")
    ] = None,
) -> None:
    """Change a model file's sensitivity, without training again."""
    from kinecue.model import Model

    if not assignments:
        raise SettingError("Name what to change, such as --set sensitivity=strict or --set sensitivity.wave=eager.")
    Model.load(model_path).adjusted(settings_from(assignments)).save(output or model_path)
    say(f"Wrote the adjusted model to {output or model_path}.")
