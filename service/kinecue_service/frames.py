"""From a producer's JSON to arrays."""

from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from kinecue.arrays import Floats
from kinecue.errors import FrameError, first_problem
from kinecue.protocol import Bye, Frame, Joints

Parsed = tuple[int, float, dict[str, Floats], float]
"""`seq`, `t`, the joints by body, and `held`."""

_MESSAGE: TypeAdapter[Frame | Bye] = TypeAdapter(Annotated[Frame | Bye, Field(discriminator="type")])
_UNSEEN = (np.nan,) * 3


def as_array(joints: Joints) -> Floats:
    return np.array([joint or _UNSEEN for joint in joints], np.float64).reshape(-1, 3)


def parse_frame(text: bytes) -> Parsed | None:
    """None for `bye`."""
    try:
        message = _MESSAGE.validate_json(text)
    except ValidationError as error:
        raise FrameError(f"{first_problem(error).removeprefix('frame.')[:200]}.") from None
    if isinstance(message, Bye):
        return None
    bodies = {body.id: as_array(body.joints) for body in message.bodies}
    if len(bodies) < len(message.bodies):
        raise FrameError("bodies holds the same id twice.")
    return message.seq, message.t, bodies, message.held
