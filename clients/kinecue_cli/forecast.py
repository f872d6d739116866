"""A model's classes, and how well each should do."""

from typing import TYPE_CHECKING

from kinecue_cli.output import print_table, say

if TYPE_CHECKING:
    from kinecue.model_file import Manifest

_WORTH_A_WARNING = 0.2  # Of the examples tried.


def print_classes(manifest: "Manifest") -> None:
    if not manifest.forecast:
        print_table(["class", "examples"], manifest.examples.items())
        return
    print_table(
        ["class", "examples", "held back and found", "false triggers"],
        [
            (row.label, manifest.examples[row.label], f"{row.found} of {row.tried}", row.false_triggers)
            for row in manifest.forecast
        ],
    )
    for row in manifest.forecast:
        least = _WORTH_A_WARNING * row.tried
        if not row.tried:
            say(f"Warning: {row.label} has one example, so none could be held back. Add two more.")
        elif rivals := [rival for rival, count in row.confused_with.items() if count >= least]:
            say(
                f"Warning: {row.label} is confused with {' and '.join(rivals)}. Add examples, or make them differ more."
            )
        elif row.tried - row.found >= least:
            say(f"Warning: {row.label} is often missed. Add examples, and remove any that went wrong.")
