import signal
import time
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import SettingError
from kinecue_cli.options import Jsonl
from kinecue_cli.pressing import PauseKey, bindings_from, keyboard_for, note, setup_from
from kinecue_cli.remote import Server, print_message

if TYPE_CHECKING:
    from kinecue.messages import Measures
    from kinecue_cli.following import SessionKeys
    from kinecue_client import Gap, Subscriber
    from kinecue_client.osc import OscSender

_OSC_MAX_AGE_S = 1.0
_KEY_MAX_AGE_S = 0.5
_ALIVE_EVERY_S = 0.5


def command(
    sessions: Annotated[
        list[str] | None, typer.Argument(metavar="[SESSION]...", help="The sessions to follow. By default, all.")
    ] = None,
    server: Server = None,
    osc: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Also send them there as OSC.")] = None,
    max_age: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="Skip older starts, but never ends. 1 for --osc, 0.5 for --key."),
    ] = None,
    after: Annotated[str | None, typer.Option(metavar="CURSOR", help="First replay what came after this.")] = None,
    measures: Annotated[
        bool, typer.Option("--measures", help="Also give lean, crouch, hands and angles, as OSC or JSON lines.")
    ] = False,
    key: Annotated[
        list[str] | None,
        typer.Option("--key", metavar="GESTURE=KEY", help="Press keys as `play` does, or a .toml set-up. Repeatable."),
    ] = None,
    pause_key: PauseKey = None,
    jsonl: Jsonl = False,
) -> None:
    """Print a server's transitions as they happen, until Ctrl-C."""
    from kinecue_client import Client
    from kinecue_client.osc import OscSender

    def report(gap: "Gap") -> None:
        note("Some transitions may have been missed here.")
        if jsonl:
            print('{"type":"gap"}', flush=True)
        if sender:
            sender.send_gap()
        if keys:
            keys.release_all()

    def measure(message: "Measures") -> None:
        if keys:
            keys.measures(message)
        if measures:
            if sender:
                sender.send_measures(message)
            print_message(message, jsonl)

    if measures and osc is None and not jsonl:
        raise SettingError("Measures come with every frame, so they need --osc or --jsonl.")
    if key and not sessions:
        raise SettingError("Name the sessions that may press keys, or anyone who can reach the server could.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Open actions must be ended for OSC listeners.
    client = Client(server)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        sender = stack.enter_context(closing(OscSender(osc))) if osc is not None else None
        key_age = _KEY_MAX_AGE_S if max_age is None else max_age
        keys = _session_keys(sessions, key, pause_key, key_age, stack) if sessions and key else None
        if max_age is None and (sender or keys):
            max_age = _OSC_MAX_AGE_S if sender else _KEY_MAX_AGE_S
        measured = measures or (keys and keys.needs_measures)
        events = client.subscribe(
            sessions or None, max_age=max_age, after=after, on_gap=report, on_measures=measure if measured else None
        )
        stack.enter_context(events)
        _follow(events, sender, keys, jsonl, f"Watching {', '.join(sessions or ['every session'])} at {client.url}.")


def _session_keys(
    sessions: list[str], arguments: list[str], pause_key: str | None, max_age: float, stack: ExitStack
) -> "SessionKeys":
    from kinecue_cli.following import SessionKeys

    setup, written = setup_from(arguments)
    bindings = bindings_from(setup, written, classes=None)
    keyboard = stack.enter_context(keyboard_for(bindings, pause_key or setup.pause_key))
    return SessionKeys(sessions, bindings, keyboard, max_age)


def _follow(
    events: "Subscriber", sender: "OscSender | None", keys: "SessionKeys | None", jsonl: bool, greeting: str
) -> None:
    from kinecue_cli.following import SILENT_AFTER_S

    due, greeted = 0.0, False
    while True:
        event = events.receive(timeout=0.1)
        if events.connected and not greeted:
            note(greeting)
            greeted = True
        if keys:
            keys.update(events)
        if event:
            if keys:
                keys.event(event, events)
            if sender:
                sender.send(event)
            print_message(event, jsonl)
        if sender and time.monotonic() >= due:
            due = time.monotonic() + _ALIVE_EVERY_S
            known = [each.session for each in events.status.sessions] if events.status else []
            sender.send_alive(name for name in known if events.silence(name) < SILENT_AFTER_S)
