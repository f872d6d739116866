from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinecue.errors import RecordingError, SettingError
from kinecue_cli.options import with_reading
from kinecue_cli.output import say
from kinecue_cli.sources import People, PoseModel, Source, sensor_of

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions
    from kinecue.recording import Recording
    from kinecue.takes import Attempt
    from kinecue_client.capture import Frame, Sensor

_ATTEMPTS = 3
_SPLIT = "Cut repetitions apart. Otherwise, all that comes before a pause is one take."


@with_reading
def command(
    source: Source,
    reading: "ReadOptions",
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Gets a folder for each class.")
    ] = Path("takes"),
    labels: Annotated[
        list[str] | None, typer.Option("--label", metavar="CLASS", help="Record this class without asking. Repeatable.")
    ] = None,
    takes: Annotated[int, typer.Option(metavar="N", min=1, help="Takes of each class.")] = 3,
    countdown: Annotated[int, typer.Option(metavar="SECONDS", min=0, max=600, help="The wait before each go.")] = 3,
    seconds: Annotated[
        int, typer.Option("--seconds", metavar="SECONDS", min=1, max=600, help="The longest that a take lasts.")
    ] = 10,
    apart: Annotated[bool, typer.Option("--split/--no-split", help=_SPLIT)] = True,
    subject: Annotated[str | None, typer.Option(metavar="NAME", help="Who performs.")] = None,
    pose_model: PoseModel = None,
    people: People = None,
) -> None:
    """Record examples to train on."""
    sensor = sensor_of(source, reading, pose_model, people)
    output.mkdir(parents=True, exist_ok=True)
    saved = 0
    with closing(sensor.frames()) as opened, suppress(KeyboardInterrupt, typer.Abort):
        frames = chain([next(opened)], opened)  # A missing sensor shows before the first question.
        for label in map(_checked, labels) if labels else _asked_labels():
            for example in _examples(sensor, frames, label, takes, countdown, seconds, apart):
                path = _save(replace(example, subject=subject), output, label)
                saved += 1
                say(f"Saved {example.t[-1]:.1f} s to {path}.")
    if not saved:
        raise RecordingError("No take was saved.")
    say(f"Saved {saved} {'take' if saved == 1 else 'takes'}. Next: kinecue train {output} -o moves.kinecue")


def _asked_labels() -> Iterator[str]:
    question = "Class to record (`none` for no action, empty to finish)"
    while label := typer.prompt(question, default="", show_default=False).strip():
        try:
            yield _checked(label)
        except SettingError as error:
            say(str(error))


def _checked(label: str) -> str:
    from kinecue.labels import tidy
    from kinecue.model_file import MAX_CLASS_NAME

    label = tidy(label)
    if not (0 < len(label) <= MAX_CLASS_NAME and label.isprintable()):
        raise SettingError(f"A class needs a name of 1 to {MAX_CLASS_NAME} printable characters.")
    return label


def _attempt(sensor: "Sensor", frames: Iterator["Frame"], take: "Attempt", countdown: int) -> bool:
    """Count down, and fill the take. False if the frames ran out, or the user pressed Ctrl-C during it."""
    from kinecue.takes import Attempt

    for left in range(countdown, 0, -1):
        say(f"{left}...")
        if sensor.live:  # Reading on keeps the sensor's queue empty. A file loses no frames to the countdown.
            _fill(Attempt(sensor.layout, 1, None), frames)
    say("Go!")
    with suppress(KeyboardInterrupt):  # The repetitions that are whole by then are still saved.
        return _fill(take, frames)
    return False


def _fill(take: "Attempt", frames: Iterator["Frame"]) -> bool:
    for t, bodies in frames:
        take.add(t, bodies)
        if take.is_over():
            return True
    return False


def _examples(
    sensor: "Sensor", frames: Iterator["Frame"], label: str, takes: int, countdown: int, seconds: int, apart: bool
) -> Iterator["Recording"]:
    """The takes of one class. Raises typer.Abort once a file has ended, or the user has pressed Ctrl-C."""
    from kinecue.labels import is_action, labelled
    from kinecue.splitting import describe, take_of
    from kinecue.takes import Attempt

    done = failed = 0
    while done < takes:
        wanted = takes - done if is_action(label) and apart else 1
        if wanted > 1:
            say(f"{label}: do it {wanted} times, from rest. You need not pause between them.")
        else:
            say(f"{label}, take {done + 1} of {takes}. Start at rest.")
        take = Attempt(sensor.layout, seconds, wanted if is_action(label) else None, apart)
        goes_on = _attempt(sensor, frames, take, countdown)
        try:
            recording, cuts = take.recording(), take.cuts()
        except RecordingError as error:
            say(str(error))
            failed += 1
            if goes_on and failed == _ATTEMPTS:
                raise RecordingError(f"{_ATTEMPTS} takes in a row failed. The earlier ones are saved.") from None
        else:
            if len(cuts) > 1:
                say(f"Cut at {describe(recording, cuts)}. If that was all one performance, give --no-split.")
            for cut in (cut for cut in cuts if not cut.flaw):
                example = take_of(recording, cut, label)
                yield replace(example, spans=labelled(example.spans or ()))
                done, failed = done + 1, 0
        if not goes_on:
            if done < takes:
                say(f"{label} ends with {done} of {takes} takes.")
            raise typer.Abort


def _save(example: "Recording", output: Path, label: str) -> Path:
    from kinecue.formats import write_recordings
    from kinecue.formats.folders import folder_name

    folder = output / folder_name(label)
    folder.mkdir(exist_ok=True)
    numbered = (folder / f"{number:03}.npz" for number in count(1))
    path = next(path for path in numbered if not path.exists())
    write_recordings(path, [example])
    return path
