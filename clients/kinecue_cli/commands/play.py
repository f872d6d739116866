from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue_cli.options import Jsonl, with_reading
from kinecue_cli.pressing import PauseKey, bindings_from, keyboard_for, note, setup_from
from kinecue_cli.remote import print_message
from kinecue_cli.sources import People, PoseModel, in_time, sensor_of

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions
    from kinecue_cli.playing import Play
    from kinecue_client.capture import Frame

_STEADY_S = 0.5  # Who is in view is told once it has been so for this long.


@with_reading
def command(
    reading: "ReadOptions",
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GESTURE=KEY]... [SETUP.toml]", help="Bindings, and a file that keeps a set-up."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--source", metavar="SOURCE", help="webcam[:N] (the default), a Kinect, a video or a recording."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="FILE", help="A model of your own, in place of starter.")] = None,
    pause_key: PauseKey = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the keys, and press none.")] = False,
    pose_model: PoseModel = None,
    people: People = None,
    jsonl: Jsonl = False,
) -> None:
    """Press keys with your body, until Ctrl-C.

    \b
      jump=space                  taps a key, or several: clap=ctrl+z
      duck=hold:down              holds it while the gesture lasts
      lean_left=left              holds it while you lean; also lean_right, lean_forward, lean_back
      "right_hand.up>0.3=w"       holds it while a measure is past a threshold
      left.jump=w right.jump=up   gives two players their own keys
    """
    from kinecue.model import Model
    from kinecue_cli.playing import Play

    setup, written = setup_from(arguments or [])
    loaded = Model.load(model or setup.model)
    bindings = bindings_from(setup, written, loaded.classes)
    sided = any(binding.side for binding in bindings)
    source, pause_key = source or setup.source, pause_key or setup.pause_key
    sensor = sensor_of(source, reading, pose_model, people or setup.people or (2 if sided else 1))
    with keyboard_for(bindings, pause_key, dry_run) as keyboard, closing(sensor.frames()) as frames:
        play = Play(loaded, sensor.layout, bindings, keyboard)
        with suppress(KeyboardInterrupt):
            stream = chain([next(frames)], frames)
            hint = "" if dry_run else f"Keys go to the window in front, and {pause_key} pauses them. "
            note(f"Playing from {source}. {hint}Ctrl-C here stops.")
            _run(play, in_time(sensor, stream), sided, jsonl)
        for transition in play.end():
            print_message(transition, jsonl)


def _run(play: "Play", frames: Iterator["Frame"], sided: bool, jsonl: bool) -> None:
    view, since, told = "", 0.0, ""
    for frame in frames:
        answer = play.step(frame)
        for transition in answer.transitions:
            print_message(transition, jsonl)
        for warning in answer.warnings:
            note(warning.message)
        now = _describe(play.in_view, sided)
        if now != view:
            view, since = now, frame.t
        elif view != told and abs(frame.t - since) >= _STEADY_S:
            note(view)
            told = view


def _describe(in_view: dict[str, str | None], sided: bool) -> str:
    if not in_view:
        return "Nobody is in view. Step back until the camera sees your whole body."
    roles = {body: f" ({side or 'no'} player)" if sided else "" for body, side in in_view.items()}
    return f"In view: {', '.join(f'body {body}{role}' for body, role in sorted(roles.items()))}."
