"""The names of classes, as people type them."""

import unicodedata
from collections.abc import Iterable, Sequence

from kinecue.recording import Span

NO_ACTION = "none"
"""As a label or a folder's name, in any letter case."""


def tidy(name: str) -> str:
    """A label or a subject, the same however the system or the typist spelled its accents and spaces."""
    return unicodedata.normalize("NFC", name).strip().strip("\0")


def is_action(label: str) -> bool:
    return tidy(label).lower() != NO_ACTION


def second_spelling(names: Iterable[str]) -> tuple[str, str] | None:
    """The first name that differs from an earlier one only in case, width or a full stop, and that earlier one."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if key != NO_ACTION and spellings.setdefault(key, name) != name:
            return name, spellings[key]
    return None


def labelled(spans: Sequence[tuple[int, int, str]]) -> tuple[Span, ...]:
    return tuple(Span(start, end, tidy(label)) for start, end, label in spans if is_action(label))
