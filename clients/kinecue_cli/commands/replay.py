import itertools
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue_cli.options import Jsonl, Paths, with_reading
from kinecue_cli.output import say
from kinecue_cli.remote import Server, paced, print_message

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions


@with_reading
def command(
    paths: Paths,
    reading: "ReadOptions",
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A model on the server. Without one, nothing is recognised.")
    ] = None,
    session: Annotated[str | None, typer.Option(metavar="NAME", help="By default, each file's name.")] = None,
    speed: Annotated[float, typer.Option(metavar="FACTOR", min=0.01, help="Times the recording's own pace.")] = 1.0,
    fast: Annotated[bool, typer.Option("--fast", help="Send as fast as the server takes frames.")] = False,
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end, until Ctrl-C.")] = False,
    server: Server = None,
    jsonl: Jsonl = False,
) -> None:
    """Send recordings to a server as if they were live, and print its answers."""
    from kinecue.formats import read_files
    from kinecue.recording import frames
    from kinecue_client import Client

    client, show = Client(server), partial(print_message, jsonl=jsonl)
    if model is None and not jsonl:
        say("Without --model, the server recognises nothing until the session is given one.")
    for _ in itertools.count() if loop else range(1):
        for people in read_files(*paths, options=reading):
            name, layout = session or people[0].name, people[0].layout
            stream = ((t, bodies) for _, t, bodies in frames(people))
            on_label = show if jsonl else None
            with client.produce(name, layout=layout, model=model, on_label=on_label, require_server=True) as producer:
                for t, bodies in stream if fast else paced(stream, speed):
                    producer.send(bodies, t)
                    producer.drain()
                    while transition := producer.receive(timeout=0):
                        show(transition)
            for transition in producer:
                show(transition)
            if not jsonl:
                say(f"{name}: sent {len(people[0].t)} frames")
