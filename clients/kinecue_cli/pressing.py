"""What the commands that press keys share."""

import signal
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue_cli.output import printable

if TYPE_CHECKING:
    from kinecue_client.keys import Binding, Keyboard, Setup

PauseKey = Annotated[
    str | None, typer.Option(metavar="KEY", help="Pauses and resumes the keys, from any window. By default f8.")
]

# Ctrl-C, a polite kill, a closed terminal, Ctrl-\, Ctrl-Z and Windows' Ctrl-Break.
_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def setup_from(arguments: Sequence[str]) -> tuple["Setup", list[str]]:
    """The set-up that is among the arguments, or else the default one, and the bindings that are written out."""
    from kinecue_client.keys import KeysError, Setup, load_setup

    files = [argument for argument in arguments if argument.lower().endswith(".toml")]
    if len(files) > 1:
        raise KeysError(f"Give one set-up, not {' and '.join(files)}.")
    return load_setup(Path(files[0])) if files else Setup(), [each for each in arguments if each not in files]


def bindings_from(setup: "Setup", written: Sequence[str], classes: Collection[str] | None) -> list["Binding"]:
    """Those that are written out replace the set-up's for the same player and cause."""
    from kinecue_client.keys import KeysError, parse_binding

    own = [parse_binding(text, classes) for text in written]
    replaced = {(binding.side, binding.cause) for binding in own}
    kept = [parse_binding(text, classes) for text in setup.bindings()]
    bindings = [binding for binding in kept if (binding.side, binding.cause) not in replaced] + own
    if not bindings:
        known = f" The model knows {', '.join(classes)}." if classes else ""
        raise KeysError(f"Say which gesture presses which key, such as jump=space, or give a .toml set-up.{known}")
    return bindings


@contextmanager
def keyboard_for(bindings: Sequence["Binding"], pause_key: str, dry_run: bool = False) -> Iterator["Keyboard"]:
    """Every signal that would end or stop the process now acts as Ctrl-C, so that the keys come up."""
    from kinecue_client.keys import Keyboard, KeysError
    from kinecue_client.keys.bindings import parse_keys
    from kinecue_client.keys.desktop import desktop_keyboard

    hot_key = parse_keys(pause_key)
    if any(set(hot_key) <= set(binding.keys) for binding in bindings):
        raise KeysError(f"{pause_key} pauses the keys, so no gesture can press it. Choose another --pause-key.")
    for name in _ENDINGS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)

    def show(key: str, down: bool) -> None:
        note(f"{'Press' if down else 'Release'} {key}")

    def announce(paused: bool) -> None:
        note(f"Paused. {pause_key} resumes." if paused else "Resumed.")

    with Keyboard(show) if dry_run else desktop_keyboard(hot_key, announce) as keyboard:
        yield keyboard
