"""A model's classes, and how well each should do."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kinecue_cli.output import print_table, say

if TYPE_CHECKING:
    from kinecue.forecast import Budget
    from kinecue.model_file import Manifest


def print_classes(manifest: "Manifest") -> None:
    from kinecue.forecast import advice

    if not manifest.forecast:
        print_table(["class", "examples"], manifest.examples.items())
        return
    print_table(
        ["class", "examples", "held back and found", "false triggers"],
        [
            (
                row.label,
                manifest.examples[row.label],
                f"{row.found} of {row.tried}",
                "not tried" if row.false_triggers is None else f"{row.false_triggers} in {row.none_s:.0f} s of none",
            )
            for row in manifest.forecast
        ],
    )
    for line in advice(manifest.forecast):
        say(line)
    if manifest.budget:
        say()
        print_budget(manifest.budget)


def print_budget(budget: "Budget") -> None:
    def change(values: Sequence[float] | None, form: str) -> str:
        return " to ".join(dict.fromkeys(format(value, form) for value in values)) if values else "unknown"

    say(f"For a budget of {budget.per_hour:g} false triggers an hour:")
    print_table(
        ["class", "sensitivity", "false triggers", "found of held-back takes, varied"],
        [
            (row.label, change(row.sensitivity, "g"), change(row.false_triggers, "d"), change(row.recall, ".0%"))
            for row in budget.classes
        ],
    )
    for line in budget.summary():
        say(line)
