from pathlib import Path
from typing import Annotated

import typer

from kinecue.errors import SettingError
from kinecue_cli.output import print_table, say


def command(
    gestures: Annotated[
        list[str] | None, typer.Argument(metavar="[GESTURE]...", help="Those to keep. By default, all.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="Write takes of them into this folder.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace takes that it wrote before.")] = False,
) -> None:
    """List the built-in gestures, or write their takes to train on beside your own."""
    from kinecue import starter
    from kinecue.formats import write_recordings

    takes = starter.takes(gestures or starter.GESTURES)
    if output is None:
        print_table(["gesture", "how"], ((name, starter.GESTURES[name]) for name in gestures or starter.GESTURES))
        return
    files = {output / span.label / f"{take.name}.npz": take for take in takes for span in take.spans or ()}
    existing = [path for path in files if path.exists()]
    if existing and not force:
        raise SettingError(f"{existing[0]} exists. Choose another folder, or replace such takes with --force.")
    for path, take in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_recordings(path, [take], overwrite=True)
    say(f"Wrote {len(files)} takes to {output}. Add your own, and run `kinecue train {output} -o MODEL`.")
