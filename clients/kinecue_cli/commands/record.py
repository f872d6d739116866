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
    from kinecue.takes import Take
    from kinecue_client.capture import Frame, Sensor

_ATTEMPTS = 3
_CHECK_EVERY_S = 0.1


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
    countdown: Annotated[int, typer.Option(metavar="SECONDS", min=0, max=600, help="The wait before a take.")] = 3,
    seconds: Annotated[
        int, typer.Option("--seconds", metavar="SECONDS", min=1, max=600, help="The longest that a take lasts.")
    ] = 10,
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
            for number in range(1, takes + 1):
                say(f"{label}, take {number} of {takes}. Start at rest.")
                if not (example := _example(sensor, frames, label, countdown, seconds)):
                    say(f"{source} has ended.")
                    raise typer.Abort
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
    from kinecue.formats.source import tidy
    from kinecue.model_file import MAX_CLASS_NAME

    if not (0 < len(label := tidy(label)) <= MAX_CLASS_NAME and label.isprintable()):
        raise SettingError(f"A class needs a name of 1 to {MAX_CLASS_NAME} printable characters.")
    return label


def _example(
    sensor: "Sensor", frames: Iterator["Frame"], label: str, countdown: int, seconds: int
) -> "Recording | None":
    """One good take, or None if a file ends before it."""
    from kinecue.formats.source import is_action
    from kinecue.takes import Take, trim_rest

    for _ in range(_ATTEMPTS):
        for left in range(countdown, 0, -1):
            say(f"{left}...")
            if sensor.live:  # Reading on keeps the sensor's queue empty. A file loses no frames to the countdown.
                _fill(Take(sensor.layout), frames, 1, until_still=False)
        say("Go!")
        ended = not _fill(take := Take(sensor.layout), frames, seconds, until_still=is_action(label))
        try:
            example = trim_rest(take.recording(), label)
        except RecordingError as error:
            if ended:
                return None
            say(str(error))
            continue
        if is_action(label) and not (ended or take.is_over()):
            say(f"The take reached its limit of {seconds} s before you were still. For a longer one, give --seconds.")
        return example
    raise RecordingError(f"{_ATTEMPTS} takes in a row failed. The earlier ones are saved.")


def _fill(take: "Take", frames: Iterator["Frame"], seconds: int, until_still: bool) -> bool:
    """False if the frames ran out."""
    checked = 0.0
    for t, bodies in frames:
        take.add(t, bodies)
        if take.seconds >= seconds:
            return True
        if until_still and take.seconds - checked >= _CHECK_EVERY_S:
            checked = take.seconds
            if take.is_over():
                return True
    return False


def _save(example: "Recording", output: Path, label: str) -> Path:
    from kinecue.formats import write_recordings
    from kinecue.formats.folders import folder_name

    folder = output / folder_name(label)
    folder.mkdir(exist_ok=True)
    path = next(path for number in count(1) if not (path := folder / f"{number:03}.npz").exists())
    write_recordings(path, [example])
    return path
