import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import SettingError
from kinecue_cli.options import Jsonl
from kinecue_cli.output import printable
from kinecue_cli.remote import Server, print_message

if TYPE_CHECKING:
    from kinecue.messages import Measures
    from kinecue_client import Gap, Subscriber
    from kinecue_client.osc import OscSender

_OSC_MAX_AGE_S = 1.0
_ALIVE_EVERY_S = 0.5
_SILENT_AFTER_S = 1.5


def command(
    sessions: Annotated[
        list[str] | None, typer.Argument(metavar="[SESSION]...", help="The sessions to follow. By default, all.")
    ] = None,
    server: Server = None,
    osc: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Also send them there as OSC.")] = None,
    max_age: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="Skip starts that are older, but never ends. With --osc it is 1."),
    ] = None,
    after: Annotated[str | None, typer.Option(metavar="CURSOR", help="First replay what came after this.")] = None,
    measures: Annotated[
        bool, typer.Option("--measures", help="Also give lean, crouch, hands and angles, as OSC or JSON lines.")
    ] = False,
    jsonl: Jsonl = False,
) -> None:
    """Print a server's transitions as they happen, until Ctrl-C."""
    from kinecue_client import Client
    from kinecue_client.osc import OscSender

    def report(gap: "Gap") -> None:
        _note("Some transitions may have been missed here.")
        if jsonl:
            print('{"type":"gap"}', flush=True)
        if sender:
            sender.send_gap()

    def measure(message: "Measures") -> None:
        if sender:
            sender.send_measures(message)
        print_message(message, jsonl)

    if measures and osc is None and not jsonl:
        raise SettingError("Measures come with every frame, so they need --osc or --jsonl.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Open actions must be ended for OSC listeners.
    client = Client(server)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        sender = stack.enter_context(closing(OscSender(osc))) if osc is not None else None
        max_age = _OSC_MAX_AGE_S if sender and max_age is None else max_age
        events = client.subscribe(
            sessions or None, max_age=max_age, after=after, on_gap=report, on_measures=measure if measures else None
        )
        stack.enter_context(events)
        _follow(events, sender, jsonl, f"Watching {', '.join(sessions or ['every session'])} at {client.url}.")


def _follow(events: "Subscriber", sender: "OscSender | None", jsonl: bool, greeting: str) -> None:
    due, greeted = 0.0, False
    while True:
        event = events.receive(timeout=0.1)
        if events.connected and not greeted:
            _note(greeting)
            greeted = True
        if event:
            if sender:
                sender.send(event)
            print_message(event, jsonl)
        if sender and time.monotonic() >= due:
            due = time.monotonic() + _ALIVE_EVERY_S
            known = [each.session for each in events.status.sessions] if events.status else []
            sender.send_alive(name for name in known if events.silence(name) < _SILENT_AFTER_S)


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
