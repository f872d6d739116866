import sys
from typing import TYPE_CHECKING

from kinecue_cli.options import Assignments, Jsonl, ModelPath, Paths, settings_from, with_reading
from kinecue_cli.output import describe_transition, say

if TYPE_CHECKING:
    from kinecue.formats import ReadOptions


@with_reading
def command(
    model_path: ModelPath, paths: Paths, reading: "ReadOptions", jsonl: Jsonl = False, assignments: Assignments = None
) -> None:
    """Print what a server would say about recordings."""
    import numpy as np

    from kinecue.formats import read_files
    from kinecue.messages import Transition
    from kinecue.model import Model
    from kinecue.plausibility import doubts
    from kinecue.recognizer import recognize

    model = Model.load(model_path)
    if assignments:
        model = model.adjusted(settings_from(assignments))
    for people in read_files(*paths, options=reading):
        for doubt in doubts(people[0].layout, people[0].joints, people[0].t):
            print(f"Warning: {people[0].name!r}: {doubt.message}", file=sys.stderr)
        messages = recognize(model, people)
        if jsonl:
            sys.stdout.buffer.writelines(f"{message.to_json()}\n".encode() for message in messages)
            continue
        transitions = [message for message in messages if isinstance(message, Transition)]
        # A sensor's clock starts anywhere, and a reader looks for a place in the file.
        seconds = np.diff(people[0].t, prepend=people[0].t[0]).clip(min=0).cumsum()
        for transition in transitions:
            say(describe_transition(transition.model_copy(update={"t": float(seconds[transition.seq])})))
        if not transitions:
            say(f"{people[0].name}: no action in {len(people[0].t)} frames")
