from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import TrainingError
from kinecue.recipes import DEFAULT_METHOD, METHODS
from kinecue_cli.forecast import print_classes
from kinecue_cli.options import Assignments, Paths, settings_from, with_reading
from kinecue_cli.output import progress_bar, say

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions


@with_reading
def command(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    reading: "ReadOptions",
    method: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = DEFAULT_METHOD,
    assignments: Assignments = None,
) -> None:
    """Learn a model from labelled recordings."""
    from kinecue import read_recordings, train

    if output.is_dir() or not output.parent.is_dir():
        raise TrainingError(f"The model cannot be written to {output}. Name a file in a folder that exists.")
    with progress_bar() as progress:
        model = train(read_recordings(*paths, options=reading), method, settings_from(assignments), progress)
    model.save(output)
    print_classes(model.manifest)
    say(f"Wrote the {method} model to {output}.")
