import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer


def command(
    loop: Annotated[
        bool | None,
        typer.Option("--loop/--once", help="Go on until Ctrl-C, as in a terminal, or end after one round."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="In a terminal, open the console in a browser.")] = True,
) -> None:
    """See it work on synthetic people: train, serve, stream and print. Needs no sensor or download."""
    from kinecue_cli.demo import run_demo

    attended = sys.stdout.isatty()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The server must not outlive the demo.
    with suppress(KeyboardInterrupt):
        run_demo(loop=attended if loop is None else loop, browser=browser and attended)
