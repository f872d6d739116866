from collections.abc import Iterator
from dataclasses import replace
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
    from kinecue.formats.folders import Found
    from kinecue.recording import Recording

_SPLIT = "Cut a file into takes if only its folder names its class, and it holds three or more repetitions."
_CLIPS_ONLY = "Train no live detector, which takes most of the time. The model then classifies only clips."


@with_reading
def command(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    reading: "ReadOptions",
    method: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = DEFAULT_METHOD,
    assignments: Assignments = None,
    apart: Annotated[bool, typer.Option("--split/--no-split", help=_SPLIT)] = True,
    clips_only: Annotated[bool, typer.Option("--clips-only", help=_CLIPS_ONLY)] = False,
) -> None:
    """Learn a model from labelled recordings."""
    from kinecue import train
    from kinecue.formats import find_files

    if output.is_dir() or not output.parent.is_dir():
        raise TrainingError(f"The model cannot be written to {output}. Name a file in a folder that exists.")
    recordings = [each for file in find_files(*paths) for each in _examples(file, reading, apart)]
    settings = settings_from(assignments) | ({"clips_only": "true"} if clips_only else {})
    with progress_bar() as progress:
        model = train(recordings, method, settings, progress)
    model.save(output)
    print_classes(model.manifest)
    say(f"Wrote the {method} model to {output}.")
    if model.settings.clips_only:
        say("It is for clips only: `kinecue classify` takes it, and it cannot run live.")


def _examples(file: "Found", reading: "ReadOptions", apart: bool) -> Iterator["Recording"]:
    from kinecue.formats import read_found
    from kinecue.formats.folders import labelled_as
    from kinecue.splitting import describe, repetitions_in, take_of

    people = read_found(file._replace(folder=None), reading)
    if file.folder is None or any(person.spans is not None for person in people):
        yield from people
        return
    for person in labelled_as(people, file.folder):
        cuts = repetitions_in(person) if apart and person.spans else []
        if cuts and person.spans:
            good = [cut for cut in cuts if not cut.flaw]
            say(f"{person.name}: {len(good)} takes, at {describe(person, cuts)}. --no-split keeps a file whole.")
            for number, cut in enumerate(good, 1):
                yield replace(take_of(person, cut, person.spans[0].label), name=f"{person.name}#{number}")
        else:
            yield person
