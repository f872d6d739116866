import sys
from typing import TYPE_CHECKING

from kinecue_cli.options import Jsonl, ModelPath, Paths, with_reading
from kinecue_cli.output import say

if TYPE_CHECKING:
    from kinecue.classification import Classification
    from kinecue.formats import ReadOptions

_RIVALS = 2
_WORTH_NAMING = 0.01


@with_reading
def command(model_path: ModelPath, paths: Paths, reading: "ReadOptions", jsonl: Jsonl = False) -> None:
    """Take each file as one finished action, and say which it is."""
    from kinecue.classification import classify
    from kinecue.formats import read_files
    from kinecue.model import Model

    model = Model.load(model_path)
    for people in read_files(*paths, options=reading):
        answer = classify(model, people)
        if jsonl:
            sys.stdout.buffer.write(f"{answer.model_dump_json()}\n".encode())
        else:
            say(f"{answer.session}{f', body {answer.body}' if len(people) > 1 else ''}: {_in_words(answer)}")


def _in_words(answer: "Classification") -> str:
    if answer.reason:
        return f"no answer. {answer.reason}"
    rivals = [rank for rank in answer.ranking[1 : 1 + _RIVALS] if rank.confidence >= _WORTH_NAMING]
    ranks = ", ".join(f"{rank.label} {rank.confidence:.0%}" for rank in [answer.ranking[0], *rivals])
    return ranks if answer.nearest is None else f"{ranks} (nearest: {answer.nearest}, at {answer.distance:.2f})"
