"""Gathers the commands, and turns what a user can put right into one sentence."""

import io
import logging
import pkgutil
import sys
from importlib import import_module

import typer

from kinecue.errors import KinecueError
from kinecue_cli import commands
from kinecue_cli.output import printable

app = typer.Typer(
    help="Recognise human actions in live skeleton streams. Start with `kinecue play jump=space` or `kinecue demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    command = import_module(f"{commands.__name__}.{module.name}").command
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=module.name)
    else:
        app.command(module.name)(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has an encoding that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stderr.isatty():  # Someone is waiting.
        compiling = logging.getLogger("kinecue.compiled")
        compiling.setLevel(logging.INFO)
        compiling.addHandler(logging.StreamHandler())
        compiling.propagate = False
    try:
        app(prog_name="kinecue")
    except KinecueError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(printable(f"{error.filename}: {error.strerror}." if error.filename else f"{error}."))
