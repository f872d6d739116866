import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import SettingError
from kinecue_cli.options import Assignments, Jsonl, ModelPath, Paths, settings_from, with_reading
from kinecue_cli.output import print_table, say

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions


@with_reading
def command(
    model_path: ModelPath,
    paths: Paths,
    reading: "ReadOptions",
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a row for each repetition.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with their curves.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace those files if they exist.")] = False,
    jsonl: Jsonl = False,
    assignments: Assignments = None,
) -> None:
    """Count, time and judge the repetitions in recordings.

    It also counts tired ones. With --set counting=false, it counts just what the model's own sensitivity fires.
    """
    from kinecue.files import write_atomically
    from kinecue.formats import read_files
    from kinecue.model import Model
    from kinecue.repetitions import count_repetitions, totals
    from kinecue.repetitions.page import html_page
    from kinecue.repetitions.tables import as_csv, repetitions_table, totals_table

    for output in filter(None, (csv, html)):
        if output.is_dir() or not output.parent.is_dir():
            raise SettingError(f"{output} cannot be written. Name a file in a folder that exists.")
        if output.exists() and not force:
            raise SettingError(f"{output} exists. Choose another name, or replace it with --force.")
    model = Model.load(model_path).for_counting()
    if assignments:
        model = model.adjusted(settings_from(assignments))
    repetitions = [each for people in read_files(*paths, options=reading) for each in count_repetitions(model, people)]
    if jsonl:
        sys.stdout.buffer.writelines(
            f"{row.model_dump_json()}\n".encode() for row in (*repetitions, *totals(repetitions))
        )
    elif repetitions:
        for _, headings, rows in (repetitions_table(repetitions), totals_table(totals(repetitions))):
            print_table(headings, rows)
            say()
    else:
        say(f"No repetition of {', '.join(model.classes)} was found.")
    if csv:
        write_atomically(csv, as_csv(repetitions))
    if html:
        caption = f"{', '.join(path.resolve().name for path in paths[:8])}, judged by {model_path.name}."
        write_atomically(html, html_page(repetitions, caption).encode(errors="replace"))
