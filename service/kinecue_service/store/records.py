"""Reading what the store holds, which may be damaged or come from a later Kinecue. Neither may stop the server."""

import logging
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter

from kinecue.messages import Transition
from kinecue_service.telemetry import DAMAGED, log

Parsed = TypeVar("Parsed", bound=BaseModel)

_VERSION = b"\x02"
_FIRST_FORM = b"[", b"{"  # It was bare JSON, with neither a version nor a checksum.
_TRANSITIONS = TypeAdapter(list[Transition])


def seal(payload: bytes) -> bytes:
    """With the version and a checksum in front."""
    return _VERSION + zlib.crc32(payload).to_bytes(4) + payload


def is_first_form(data: bytes) -> bool:
    return data.startswith(_FIRST_FORM)


def unseal(data: bytes) -> bytes:
    """Raises ValueError if the record is damaged, or of another version."""
    if is_first_form(data):
        return data
    if seal(data[5:]) != data:
        raise ValueError("The version or the checksum is wrong.")
    return data[5:]


@lru_cache(maxsize=4096)
def report_damage(kind: str, name: str, data: bytes = b"") -> None:
    """Once for each record, however often it is read. `data` is any short part that tells one damage from the next."""
    DAMAGED.inc()
    log("A stored record cannot be read, and is set aside", logging.ERROR, kind=kind, name=name)


def parse(shape: type[Parsed], kind: str, name: str, meta: bytes) -> Parsed | None:
    """None if it is damaged. It stays in the store until it is replaced or deleted."""
    try:
        return shape.model_validate_json(meta)
    except ValueError:
        report_damage(kind, name, meta[:1024])
        return None


def seal_actions(starts: Iterable[Transition]) -> bytes:
    """The transitions that began a session's open actions. Empty if there are none."""
    listed = list(starts)
    return seal(_TRANSITIONS.dump_json(listed)) if listed else b""


def read_actions(session: str, data: bytes) -> dict[str, Transition]:
    """By body. Empty if the record is damaged."""
    try:
        return {start.body: start for start in _TRANSITIONS.validate_json(unseal(data))} if data else {}
    except ValueError:
        report_damage("open actions", session, data[:1024])
        return {}


def read_transition(session: str, data: bytes) -> Transition | None:
    try:
        transition = Transition.model_validate_json(unseal(data))
        if transition.session == session:
            return transition
    except ValueError:
        pass
    report_damage("transition", session, data[:1024])
    return None
