"""From a producer's JSON to arrays.

`protocol.Frame` says what a frame is, and why one is refused. msgspec reads the good ones four times as fast.
"""

import time
from struct import pack_into
from typing import Annotated

import numpy as np
from msgspec import DecodeError, Meta, Struct
from msgspec.json import Decoder
from pydantic import Field, TypeAdapter, ValidationError

from kinecue.arrays import Floats
from kinecue.errors import FrameError, first_problem
from kinecue.layouts import MAX_JOINTS
from kinecue.messages import MAX_COORDINATE, Place
from kinecue.protocol import MAX_BODIES_PER_FRAME, MAX_HELD_S, MAX_NAME, MAX_SEQ, MAX_SHARE, Bye, Frame, Joints

_Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_Share = Annotated[float, Meta(ge=-MAX_SHARE, le=MAX_SHARE)]


class Parsed(Struct, gc=False):
    seq: int
    t: float
    bodies: dict[str, Floats]
    places: dict[str, Place] | None = None
    held: float = 0.0
    """For how long the frame is known to have been on its way."""
    stamped: bool = False
    """Whether its client said when it left, so that `held` is all of that time."""


class _Body(Struct, gc=False):
    id: Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
    joints: Annotated[list[tuple[_Coordinate, _Coordinate, _Coordinate] | None], Meta(max_length=MAX_JOINTS)]
    place: tuple[_Share, _Share] | None = None


class _Frame(Struct, tag="frame", gc=False):
    seq: Annotated[int, Meta(ge=0, le=MAX_SEQ)]
    t: float
    bodies: Annotated[list[_Body], Meta(max_length=MAX_BODIES_PER_FRAME)]
    held: Annotated[float, Meta(ge=0, le=MAX_HELD_S)] = 0.0
    clock: float | None = None


class _Bye(Struct, tag="bye"):
    pass


_decode = Decoder(_Frame | _Bye).decode
_MESSAGE: TypeAdapter[Frame | Bye] = TypeAdapter(Annotated[Frame | Bye, Field(discriminator="type")])
_UNSEEN = (np.nan,) * 3
_SMALL_BYTES = 2**15  # Up to here, no message can keep either reader busy for long.
_MOST_ARRAYS = 1 + MAX_BODIES_PER_FRAME * (2 + MAX_JOINTS)


def as_array(joints: Joints) -> Floats:
    """Several times as fast as `np.array`, which has to find out what it is given."""
    array = np.empty((len(joints), 3))
    values: list[float] = []
    for joint in joints:
        values += joint or _UNSEEN
    pack_into(f"{len(values)}d", array.data, 0, *values)
    return array


def parse_frame(text: bytes) -> Parsed | None:
    """None for `bye`."""
    message: _Frame | Frame | _Bye
    large = len(text) > _SMALL_BYTES
    if large and text.count(b"[") > _MOST_ARRAYS:
        raise FrameError(f"A frame holds at most {MAX_BODIES_PER_FRAME} bodies of {MAX_JOINTS} joints.")
    try:
        message = _decode(text)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        if large:
            raise FrameError(f"{str(error)[:200]}.") from None
        message = _validate(text)
    if isinstance(message, _Bye):
        return None
    frame = Parsed(message.seq, message.t, {}, None, message.held, message.clock is not None)
    for body in message.bodies:
        if body.id in frame.bodies:
            raise FrameError(f"bodies holds the id {body.id!r} twice.")
        frame.bodies[body.id] = as_array(body.joints)
        if body.place:
            frame.places = (frame.places or {}) | {body.id: body.place}
    if message.clock is not None:
        frame.held += min(max(time.monotonic() - message.clock, 0), MAX_HELD_S)
    return frame


def _validate(text: bytes) -> Frame | _Bye:
    try:
        message = _MESSAGE.validate_json(text)
    except ValidationError as error:
        if error.errors(include_input=False)[0]["loc"]:
            raise FrameError(f"{first_problem(error).removeprefix('frame.')}.") from None
        raise FrameError('A message must be a JSON object, sent as text, whose type is "frame" or "bye".') from None
    return _Bye() if isinstance(message, Bye) else message
