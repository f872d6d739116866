import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import ModelError, SettingError
from kinecue_cli.options import Assignments, Jsonl, ModelPath, settings_from
from kinecue_cli.output import print_table, say
from kinecue_cli.remote import Server

if TYPE_CHECKING:
    from kinecue.protocol import ModelSummary
    from kinecue_client import Client

Name = Annotated[str, typer.Argument(metavar="NAME", help="The model's name on the server.")]

command = typer.Typer(help="Manage the models on a server.", no_args_is_help=True, rich_markup_mode=None)


@command.command("list")
def list_models(server: Server = None, jsonl: Jsonl = False) -> None:
    """List the models."""
    models = _client(server).models()
    if jsonl:
        for model in models:
            print(json.dumps(model.model_dump()))
    else:
        rows = ((m.name, m.method, ", ".join(m.classes), f"{m.size / 1024:,.0f} KiB", _when(m)) for m in models)
        print_table(["name", "method", "classes", "size", "uploaded"], rows)


@command.command()
def show(name: Name, server: Server = None, jsonl: Jsonl = False) -> None:
    """Print all that the server knows of a model, as JSON."""
    print(json.dumps(_client(server).model(name).model_dump(), indent=None if jsonl else 2))


@command.command()
def upload(
    path: ModelPath,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="By default, the file's.")] = None,
    server: Server = None,
) -> None:
    """Upload a model file. It replaces any model of that name."""
    from kinecue.model import file_of

    model = _client(server).upload_model(name or path.stem, file_of(path))
    say(f"Uploaded {model.name}, which knows {', '.join(model.classes)}.")


@command.command()
def download(
    name: Name,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    server: Server = None,
) -> None:
    """Save a model to a file."""
    from kinecue.files import write_atomically

    if output.is_dir() or (output.exists() and not force):
        raise ModelError(f"{output} exists. Name another file, or replace a file with --force.")
    write_atomically(output, _client(server).download_model(name))
    say(f"Wrote {name} to {output}.")


@command.command()
def adjust(name: Name, assignments: Assignments = None, server: Server = None) -> None:
    """Change settings that need no new training, such as --set sensitivity=strict."""
    if not assignments:
        raise SettingError("Name what to change, such as --set sensitivity=strict.")
    _client(server).adjust_model(name, settings_from(assignments))
    say(f"Adjusted {name}.")


@command.command()
def delete(name: Name, server: Server = None) -> None:
    """Delete a model."""
    _client(server).delete_model(name)
    say(f"Deleted {name}.")


def _client(server: str | None) -> "Client":
    from kinecue_client import Client

    return Client(server)


def _when(model: "ModelSummary") -> str:
    return "built in" if model.built_in else f"{datetime.fromtimestamp(model.uploaded):%Y-%m-%d %H:%M}"
