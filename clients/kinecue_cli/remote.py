"""What the commands that talk to a server share."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from kinecue_cli.output import describe_transition, say

if TYPE_CHECKING:
    from kinecue.messages import Label, Measures, Transition

T = TypeVar("T")

Server = Annotated[
    str | None,
    typer.Option("--server", metavar="URL", help="The server. By default KINECUE_URL, or http://127.0.0.1:8000."),
]

_LONGEST_PAUSE_S = 5.0


def paced(frames: Iterable[tuple[float, T]], speed: float = 1.0) -> Iterator[tuple[float, T]]:
    """Each frame when its time has come. Where time goes back there is no pause, and a long one is cut short."""
    due, last = time.monotonic(), None
    for t, bodies in frames:
        if last is not None:
            due += min(max(t - last, 0), _LONGEST_PAUSE_S) / speed
        last = t
        early = due - time.monotonic()
        if early > 0:
            time.sleep(early)
        yield t, bodies


def print_message(message: "Label | Measures | Transition", jsonl: bool) -> None:
    if jsonl:
        sys.stdout.buffer.write(f"{message.to_json()}\n".encode())
        sys.stdout.buffer.flush()
    elif message.type == "transition":
        say(describe_transition(message))
