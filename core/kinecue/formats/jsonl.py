"""Recordings as JSON lines: the `hello` and the frames that a producer would send."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from kinecue.arrays import Floats
from kinecue.errors import first_problem
from kinecue.formats.source import Source
from kinecue.labels import labelled, tidy
from kinecue.layouts import Layout, stored
from kinecue.recording import Recording, frames

_STAMPS = TypeAdapter(list[Annotated[float, Field(gt=-1e30, lt=1e30)]])


class _Person(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    subject: str | None = None
    spans: Sequence[tuple[int, int, str]] | None = None


class _Hello(BaseModel):
    type: str = "hello"
    layout: str | Layout | None = None
    people: dict[str, _Person] = {}
    """By body id. A server ignores this."""


class _Sightings:
    """The bodies of all frames, in the order of the file."""

    def __init__(self) -> None:
        self.numbers: list[Floats] = []
        self.frames: list[int] = []
        self.bodies: list[str] = []
        self.lines: list[int] = []

    def add(self, message: dict[str, Any], frame: int, line: int) -> None:
        """Raises one of Python's own errors if the frame has another shape than it should."""
        bodies = [message] if "joints" in message else message["bodies"]
        for place, body in enumerate(bodies):
            joints = body["joints"]
            if None in joints:
                if not any(joints):
                    continue
                gap = [None] * len(next(filter(None, joints)))
                joints = [joint or gap for joint in joints]
            if not 2 <= len(joints[0]) <= 4 or len(set(map(len, joints))) > 1:
                raise ValueError(line)
            self.numbers.append(np.fromiter(chain.from_iterable(joints), np.float64).reshape(len(joints), -1))
            self.frames.append(frame)
            self.bodies.append(str(body.get("id", place)))
            self.lines.append(line)


def read_jsonl(source: Source) -> list[Recording]:
    hello, sightings = None, _Sightings()
    stamps: dict[int, object] = {}
    for line, text in enumerate(source.lines, 1):
        if not text.strip():
            continue
        message = _parse(source, text, line)
        kind = str(message.get("type") or ("frame" if "t" in message else "hello")).strip().lower()
        if "bodies" in message or "joints" in message:
            kind = "frame"
        if kind == "hello":
            hello = _hello(source, message, line, hello)
        elif kind == "frame":
            try:
                sightings.add(message, len(stamps), line)
            except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError):
                example = '"bodies": [{"id": "7", "joints": [[0.1, 0.4, 2.5], null, ...]}]'
                raise source.error(f"a frame needs {example}, with numbers for coordinates.", line) from None
            stamps[line] = message.get("t")
    if not stamps:
        raise source.error("has no frames. Export it again, or remove it.")
    if not sightings.numbers:
        raise source.nobody(np.empty(0))
    hello = hello or _Hello()
    count, each = shape = sightings.numbers[0].shape
    layout = source.layout(hello.layout, count)
    for line, joints in zip(sightings.lines, sightings.numbers, strict=True):
        if joints.shape != shape or each < 2 + layout.depth:
            wanted = f"{count} joints of {max(each, 2 + layout.depth)} numbers"
            raise source.error(f"a body has {len(joints)} joints of {joints.shape[1]} numbers, not {wanted}.", line)
    seen, rows = source.seen(layout, np.array(sightings.numbers), sightings.lines), np.array(sightings.frames)
    people = source.people(layout, _times(source, stamps), seen, rows, sightings.bodies, sightings.lines)
    return [_described(person, hello.people.get(person.body, _Person())) for person in people]


def encode_jsonl(people: Sequence[Recording]) -> bytes:
    described = {person.body: _Person(subject=person.subject, spans=person.spans) for person in people}
    lines = [_Hello(layout=stored(people[0].layout), people=described).model_dump_json(exclude_none=True).encode()]
    for seq, t, bodies in frames(people):
        seen = [{"id": body, "joints": joints.round(6).tolist()} for body, joints in bodies.items()]
        frame = to_json({"type": "frame", "seq": seq, "t": t, "bodies": seen}, inf_nan_mode="null")
        lines.append(frame.replace(b"[null,null,null]", b"null"))
    return b"\n".join([*lines, b""])


def _parse(source: Source, text: str, line: int) -> dict[str, Any]:
    try:
        message = from_json(text)
    except ValueError as error:
        reason = str(error).replace("line 1 ", "")
        raise source.error(f"this is not JSON ({reason}). Each line must be one whole object.", line) from None
    if not isinstance(message, dict):
        raise source.error("this is not a JSON object. Put each frame on a line of its own, in no array.", line)
    return message


def _hello(source: Source, message: dict[str, Any], line: int, earlier: _Hello | None) -> _Hello:
    try:
        hello = _Hello.model_validate(message)
    except ValidationError as error:
        raise source.error(f"the hello is broken: {first_problem(error)}.", line) from None
    # A producer that reconnects says hello again.
    if earlier and (hello.layout != earlier.layout or hello.people):
        raise source.error("a second recording starts here. Give each its own file.", line)
    return earlier or hello


def _times(source: Source, stamps: dict[int, object]) -> Floats:
    if all(stamp is None for stamp in stamps.values()):
        return source.counted_seconds(np.arange(len(stamps)))
    try:
        return source.seconds(np.array(_STAMPS.validate_python(list(stamps.values()))), "s")
    except ValidationError as error:
        line = list(stamps)[int(error.errors()[0]["loc"][0])]
        raise source.error("`t` must be a finite number of seconds.", line) from None


def _described(recording: Recording, person: _Person) -> Recording:
    spans = None if person.spans is None else labelled(person.spans)
    return replace(recording, spans=spans, subject=tidy(person.subject or "") or None)
