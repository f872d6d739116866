"""What a recogniser says about a frame, as the library returns it and as it goes over the wire."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

MAX_COORDINATE = 1e6

Position = tuple[float, float, float]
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


_serialize_label = TypeAdapter(Label).serializer.to_json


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
    reason: Reason | None = None
    """Why the action ended, where `to` is null."""

    def to_json(self) -> str:
        return self.model_dump_json()
