import json
import logging
import zipfile
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kinecue.errors import RecordingError, SettingError
from kinecue_cli.forecast import print_classes
from kinecue_cli.options import Jsonl, with_reading
from kinecue_cli.output import print_table, printable, say

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions

_log = logging.getLogger(__name__)


@with_reading
def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Models, recordings, or folders of those.")],
    reading: "ReadOptions",
    jsonl: Jsonl = False,
    draw: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="Draw one recording to a .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """Describe recordings or a model."""
    from kinecue.formats import find_files, read_found
    from kinecue.summary import summarize

    models = [path for path in paths if _is_model(path)]
    files = find_files(*(path for path in paths if path not in models))
    if draw and len(files) != 1:
        raise SettingError(f"--draw takes one recording, but got {len(files)}.")
    for path in models:
        _show_model(path, jsonl)
    summaries, failed = [], False
    for file in files:
        try:
            people = read_found(file._replace(folder=None), reading)
        except RecordingError as error:
            _log.error("%s", printable(str(error)))
            failed = True
            continue
        summaries += [summarize(person) | {"folder": file.folder} for person in people]
        if draw:
            from kinecue_cli.drawing import draw_recording

            draw_recording(people, draw)
    _show_recordings(summaries, jsonl)
    if failed:
        raise typer.Exit(1)


def _is_model(path: Path) -> bool:
    """A model is a ZIP archive of any name. Other files go to the readers, which say what formats there are."""
    from kinecue.formats import READABLE

    if path.is_dir() or path.suffix.lower() in (*READABLE, ".xlsx", ".ods"):
        return False
    from kinecue.model import file_of  # Only now, since it takes a second to load.

    file = file_of(path)
    return file.is_file() and (file.suffix.lower() == ".kinecue" or zipfile.is_zipfile(file))


def _show_model(path: Path, jsonl: bool) -> None:
    from kinecue.errors import LayoutError
    from kinecue.layouts import builtin_layouts
    from kinecue.model import Model

    model, layouts = Model.load(path), []
    for name, layout in builtin_layouts().items():
        try:
            model.tracker(layout)
        except LayoutError:
            continue
        layouts.append(name)
    facts = model.describe() | {"digest": model.digest, "layouts": layouts}
    if jsonl:
        print(json.dumps(facts))
        return
    say(f"{path}: a model of the method {model.manifest.method}")
    print_classes(model.manifest)
    shown = {key: facts[key] for key in ("layouts", "joints", "settings", "adjustable", "digest")}
    for key, value in (shown | model.judge.describe()).items():
        if isinstance(value, dict) and any(isinstance(item, list) for item in value.values()) and key != "settings":
            say(f"{key}:")
            for label, item in value.items():
                say(f"  {label}: {_plain(item)}")
        elif value:
            say(f"{key}: {_plain(value)}")


def _show_recordings(summaries: list[dict[str, Any]], jsonl: bool) -> None:
    if jsonl:
        for summary in summaries:
            print(json.dumps(summary))
    elif len(summaries) == 1:
        for key, value in (summaries[0] | {"actions": _actions(summaries[0]), "folder": None}).items():
            if value not in (None, {}, []):
                say(f"{key}: {_plain(value)}")
    elif summaries:
        varied = [key for key in ("body", "layout", "subject") if len({row[key] for row in summaries}) > 1]
        keys = ["name", *varied, "seconds", "rate"]
        print_table([*keys, "actions"], [[*(row[key] or "" for key in keys), _actions(row)] for row in summaries])
        totals = sum((Counter(_classes(row)) for row in summaries), Counter[str]())
        layouts = sorted({row["layout"] for row in summaries})
        say(f"{len(summaries)} recordings in {_plain(layouts)}. Examples: {_plain(dict(sorted(totals.items()))) or 0}")
        for row in summaries:
            for doubt in row["doubts"]:
                say(f"{row['name']}: {doubt}")


def _classes(summary: dict[str, Any]) -> dict[str, int]:
    """As training would count them."""
    from kinecue.labels import is_action

    if summary["actions"] is None and summary["folder"]:
        return {summary["folder"]: 1} if is_action(summary["folder"]) else {}
    return summary["actions"] or {}


def _actions(summary: dict[str, Any]) -> str:
    if summary["actions"] is None:
        return f"no labels, in the folder {summary['folder']}" if summary["folder"] else "no labels"
    return _plain(summary["actions"]) or "no action"


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
