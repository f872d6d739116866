"""What a recogniser says about a frame, as the library returns it and as it goes over the wire."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

MAX_COORDINATE = 1e6

Position = tuple[float, float, float]
Place = tuple[float, float]
"""In a picture, as shares of its width from the left and of its height from the top."""
Reason = Literal["finished", "body_lost", "reset", "stream_ended", "stream_lost"]


@dataclass(slots=True)
class Label:
    """The best estimate for one body at one frame. It may waver."""

    # Not a pydantic model: one is made for every body of every frame, from values that need no checking.
    session: str
    body: str
    seq: int
    t: float
    label: str | None
    confidence: float
    progress: float | None
    type: Literal["label"] = "label"

    def to_json(self) -> str:
        return _serialize_label(self).decode()


ANGLES = tuple(f"{side}_{joint}" for joint in ("elbow", "shoulder", "hip", "knee") for side in ("left", "right"))

Offset = tuple[float, float, float | None]


@dataclass(slots=True)
class Measures:
    """One body's posture at one frame, smoothed. Whatever the tracker cannot tell is null."""

    session: str
    body: str
    seq: int
    t: float
    lean_side: float | None
    """Degrees of the trunk from the vertical, towards the person's own right."""
    lean_forward: float | None
    crouch: float | None
    """How far the hips have sunk, as a share of the legs' length."""
    left_hand: Offset | None
    right_hand: Offset | None
    """The wrist from between the shoulders, in metres on an adult: to the person's right, up and forwards."""
    angles: dict[str, float | None]
    """Degrees, for each of ANGLES. All are about 0 for someone who stands with hanging arms."""
    type: Literal["measures"] = "measures"

    def to_json(self) -> str:
        return _serialize_measures(self).decode()


_serialize_measures = TypeAdapter(Measures).serializer.to_json
_serialize_label = TypeAdapter(Label).serializer.to_json


class Doubt(BaseModel):
    """The frames count, but their clock, unit or axes cannot be right."""

    model_config = ConfigDict(frozen=True)

    type: Literal["warning"] = "warning"
    code: Literal["bad_clock", "bad_unit", "bad_axes"]
    message: str


class Performance(BaseModel):
    """One performance, as the transition that closes it describes it."""

    model_config = ConfigDict(frozen=True)

    began: float
    ended: float
    """The capture times of the movement itself, so `began` lies before its trigger."""
    similarity: float
    """From 0 to 1, how like the taught takes it was, in extent as well as in shape."""


class Transition(BaseModel):
    """A commitment to act on: a start, an end, a switch or a repetition."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    type: Literal["transition"] = "transition"
    session: str
    body: str
    seq: int
    t: float
    from_: str | None = Field(validation_alias="from", serialization_alias="from")
    to: str | None
    confidence: float
    position: Position | None
    """The hips, in metres on Kinect's axes."""
    place: Place | None = None
    """The hips in a camera's picture, as shares of its width and height."""
    reason: Reason | None = None
    """Why the action ended, where `to` is null."""
    performance: Performance | None = None
    """Of the action `from`, where the method can tell."""

    def to_json(self) -> str:
        return self.model_dump_json()
