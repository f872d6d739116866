"""The names of classes, as people type them."""

import unicodedata
from collections.abc import Sequence

from kinecue.recording import Span

NO_ACTION = "none"
"""As a label or a folder's name, in any letter case."""


def tidy(name: str) -> str:
    """A label or a subject, the same however the system or the typist spelled its accents and spaces."""
    return unicodedata.normalize("NFC", name).strip().strip("\0")


def is_action(label: str) -> bool:
    return tidy(label).lower() != NO_ACTION


def labelled(spans: Sequence[tuple[int, int, str]]) -> tuple[Span, ...]:
    return tuple(Span(start, end, tidy(label)) for start, end, label in spans if is_action(label))
