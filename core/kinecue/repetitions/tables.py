"""Repetitions as rows of text: for the terminal and the page, and as CSV."""

from collections.abc import Sequence

from kinecue.formats.csv import csv_bytes, csv_row
from kinecue.markup import Table
from kinecue.messages import ANGLES
from kinecue.repetitions import Repetition, Total


def repetitions_table(repetitions: Sequence[Repetition]) -> Table:
    rows = [
        [
            each.recording if each.person == each.recording else f"{each.recording} ({each.person})",
            each.label,
            str(each.number),
            f"{each.began:.1f}",
            f"{each.ended:.1f}",
            share(each.similarity),
            (each.limb or "–").replace("_", " "),
            ranges(each),
        ]
        for each in repetitions
    ]
    return Table(
        "Repetitions", ["recording", "class", "#", "began", "ended", "similarity", "differs most", "angles"], rows
    )


def totals_table(totals: Sequence[Total]) -> Table:
    rows = [
        [each.person, each.label, str(each.count), f"{each.mean_seconds:.1f}", share(each.mean_similarity)]
        for each in totals
    ]
    return Table("Totals", ["person", "class", "count", "mean seconds", "mean similarity"], rows)


def share(similarity: float | None) -> str:
    return "–" if similarity is None else f"{similarity:.2f}"


def ranges(repetition: Repetition) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {low:.0f}–{high:.0f}°" for name, (low, high) in repetition.ranges.items()
    )


def as_csv(repetitions: Sequence[Repetition]) -> bytes:
    """A row for each. An angle's two cells are empty unless it moved."""
    headings = ["person", "recording", "body", "class", "number", "began", "ended", "seconds", "similarity", "limb"]
    lines = [csv_row([*headings, *(f"{angle}_{end}" for angle in ANGLES for end in ("least", "most"))])]
    for each in repetitions:
        numbers = each.number, each.began, each.ended, round(each.ended - each.began, 3), each.similarity
        angles = (value for angle in ANGLES for value in each.ranges.get(angle, (None, None)))
        cells = ("" if value is None else str(value) for value in (*numbers, each.limb, *angles))
        lines.append(",".join([csv_row([each.person, each.recording, each.body, each.label]), *cells]))
    return csv_bytes(lines)
