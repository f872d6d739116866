import socket
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue_cli.options import Jsonl, with_reading
from kinecue_cli.output import say
from kinecue_cli.remote import Server, print_message
from kinecue_cli.sources import People, PoseModel, Source, in_time, sensor_of

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions


@with_reading
def command(
    source: Source,
    reading: "ReadOptions",
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The server's model to recognise with.")] = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The stream's name. By default, this computer's and the source's."),
    ] = None,
    server: Server = None,
    pose_model: PoseModel = None,
    people: People = None,
    jsonl: Jsonl = False,
) -> None:
    """Stream a sensor to a server, until Ctrl-C."""
    from kinecue.protocol import MAX_NAME
    from kinecue_client import Client

    sensor = sensor_of(source, reading, pose_model, people)
    session = session or f"{socket.gethostname()}-{Path(source).stem}"[-MAX_NAME:]
    with closing(sensor.frames()) as frames:
        # A sensor that does not start must not take the session over.
        stream = chain([next(frames)], frames)
        with (
            suppress(KeyboardInterrupt),
            Client(server).produce(session, layout=sensor.layout, model=model) as producer,
        ):
            if not jsonl:
                say(f"Capturing {source} as the session {session}. Ctrl-C stops.")
            for frame in in_time(sensor, stream):
                producer.send(frame.bodies, frame.t, frame.places)
                if not sensor.live:
                    producer.drain()
                for transition in producer.poll():
                    print_message(transition, jsonl)
        for transition in producer.poll():
            print_message(transition, jsonl)
