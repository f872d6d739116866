"""Everything else that goes over the wire: the WebSocket messages, their codes, and the bodies of REST calls."""

from enum import IntEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Discriminator, Field, JsonValue, StringConstraints, Tag

from kinecue.layouts import MAX_JOINTS, Layout
from kinecue.messages import MAX_COORDINATE, Doubt, Label, Measures, Place, Position, Transition

MAX_MESSAGE_BYTES = 2**20
MAX_REQUEST_BYTES = 2**16  # Of a first message or a JSON body, which are parsed before their token is checked.
MAX_CLIP_BYTES = 16 * 2**20
MAX_NAME = 128
MAX_BODIES_PER_FRAME = 64
MAX_FOLLOWED_SESSIONS = 256
MAX_SEQ = 2**53 - 1  # The largest whole number that JavaScript can count to.
MAX_HELD_S = 1e9
RECENT_TRANSITIONS = 16
STREAM_LOST_AFTER_S = 10.0
STATUS_EVERY_S = 0.5
HEARTBEAT_EVERY_S = 2.0
MAX_SHARE = 10.0  # Of a picture's width or height. A tracker may place the hips outside it.
MOST_LISTED = 64
"""With more sessions than this, a status to a subscriber that named none is not complete."""
STREAMING_S = 0.75
"""A streaming session that a status leaves out has had a frame within this time."""
LATELY_S = 60.0
"""For how long a session that has gone is still listed to those who did not ask for it by name."""

SessionName = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME, pattern=r"^\P{Cc}*$")]
ModelName = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME, pattern=r"^[^\p{Cc}/]*$")]
BodyId = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME)]
Coordinate = Annotated[float, Field(strict=True, ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Share = Annotated[float, Field(strict=True, ge=-MAX_SHARE, le=MAX_SHARE)]
Seconds = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Joints = Annotated[list[tuple[Coordinate, Coordinate, Coordinate] | None], Field(max_length=MAX_JOINTS, fail_fast=True)]
GivenLayout = Annotated[
    Annotated[str, Tag("name")] | Annotated[Layout, Tag("own")],
    Discriminator(lambda given: "name" if isinstance(given, str) else "own"),
]
"""A built-in layout's name, or a layout of your own."""

ErrorCode = Literal[
    "bad_frame",
    "too_many_bodies",
    "bad_request",
    "bad_layout",
    "bad_model",
    "unknown_model",
    "not_found",
    "conflict",
    "unauthorized",
    "forbidden",
    "too_large",
    "timeout",
    "busy",
    "store_unavailable",
]


class CloseCode(IntEnum):
    DONE = 1000
    """After `bye`, with everything committed."""
    TOO_LARGE = 1009
    RESTARTING = 1012
    TRY_LATER = 1013
    """The store is away, or the server is full."""
    BAD_REQUEST = 4400
    UNAUTHORIZED = 4401
    FORBIDDEN = 4403
    UNKNOWN_MODEL = 4404
    TAKEN_OVER = 4409
    NO_GREETING = 4508
    TOO_SLOW = 4529
    """The client stopped reading."""


def should_reconnect(code: int | None) -> bool:
    """False for DONE, TOO_LARGE and 4400 to 4499, after which the same request would fail again, or do harm."""
    return code is None or not (code in (CloseCode.DONE, CloseCode.TOO_LARGE) or 4400 <= code < 4500)


class Error(BaseModel):
    """On a WebSocket, and as the body of every REST answer from 400 up."""

    type: Literal["error"] = "error"
    code: ErrorCode
    message: str


class Hello(BaseModel):
    type: Literal["hello"] = "hello"
    model: ModelName | None = None
    """Without one, labels are null until the session is given a model. A resumed session keeps the one that it had."""
    layout: GivenLayout
    token: str | None = Field(None, repr=False)
    resume: bool = False
    proof: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,15}$")] | None = None
    """On a resume, that of the last `welcome`. Then another producer that has had the session since keeps it."""
    heartbeat: bool = False


class Welcome(BaseModel):
    type: Literal["welcome"] = "welcome"
    resumed: bool
    next_seq: int
    model: str | None = None
    recent: list[Transition] = []
    """On a resume, the session's last transitions. A crash may have kept some from reaching the producer."""
    proof: str | None = None
    clock: float | None = None


class Heartbeat(BaseModel):
    """Every 2 s to a producer that asked for it, whatever the state of the store."""

    type: Literal["heartbeat"] = "heartbeat"
    clock: float
    """The server's, in seconds from an origin that holds for this connection."""


class Body(BaseModel):
    id: BodyId
    joints: Joints
    """In the layout's order, units and axes. Null is a joint that is not seen."""
    place: tuple[Share, Share] | None = None
    """The hips in the picture, where the layout cannot tell."""


class Frame(BaseModel):
    type: Literal["frame"] = "frame"
    seq: int = Field(strict=True, ge=0, le=MAX_SEQ)
    t: Seconds
    bodies: list[Body] = Field(max_length=MAX_BODIES_PER_FRAME, fail_fast=True)
    held: float = Field(0.0, strict=True, ge=0, le=MAX_HELD_S)
    """For how many seconds the frame waited in the client. It counts towards `age`."""
    clock: Seconds | None = None
    """The earliest that the server's clock can have read when the frame left the client."""


class Saved(BaseModel):
    """Frames up to `seq` need never be sent again."""

    type: Literal["saved"] = "saved"
    seq: int


class Bye(BaseModel):
    type: Literal["bye"] = "bye"


class Subscribe(BaseModel):
    type: Literal["subscribe"] = "subscribe"
    token: str | None = Field(None, repr=False)
    sessions: list[SessionName] | None = Field(None, max_length=MAX_FOLLOWED_SESSIONS, fail_fast=True)
    after: str | None = None
    labels: bool = False
    measures: bool = False
    """Also send each body's newest `measures`. This needs the scope `watch` too."""


class Subscribed(BaseModel):
    """The answer to `subscribe`. It comes again, not recovered, whenever the store has lost part of the log."""

    type: Literal["subscribed"] = "subscribed"
    recovered: bool
    cursor: str
    open: list[Transition] | None = None
    """The transitions that began the actions in progress at `cursor`. Left out when recovered."""
    clock: float | None = None


class Ping(BaseModel):
    """A subscriber sends it to learn how its own clock relates to the server's."""

    type: Literal["ping"] = "ping"
    echo: Seconds


class Pong(BaseModel):
    type: Literal["pong"] = "pong"
    echo: float
    clock: float


class Event(Transition):
    """A transition as subscribers get it."""

    cursor: str
    replayed: bool
    age: float
    """Seconds since the frame was captured."""


class SentEvent(Event):
    """An event on the wire. A client adds to `age` the time since `clock`, and then has no more use for it."""

    clock: float | None = None
    """The server's, when `age` was true."""


class BodyStatus(BaseModel):
    id: str
    position: Position | None
    place: Place | None = None
    label: str | None
    progress: float | None


class SessionStatus(BaseModel):
    session: str
    model: str | None
    layout: str
    connected: bool
    idle: float
    """Seconds since the last frame came."""
    bodies: list[BodyStatus]
    refused: str | None = None
    """Why the session's last frame was refused. Null once one is accepted."""


class Status(BaseModel):
    type: Literal["status"] = "status"
    cursor: str
    store_healthy: bool
    sessions: list[SessionStatus]
    """The followed sessions that are connected, or were lately. Any other is not streaming."""
    complete: bool = True
    """If false, `sessions` holds those that have changed, and a few others in turn. The rest are as they were."""
    clock: float | None = None


class Watch(BaseModel):
    """Asks for one session's live skeletons."""

    type: Literal["watch"] = "watch"
    token: str | None = Field(None, repr=False)


class Watching(BaseModel):
    type: Literal["watching"] = "watching"


class BodyPicture(BodyStatus):
    joints: Joints
    """As the producer sent them."""
    pose: list[Position] | None
    """The joints of `kinecue.skeleton`, in metres with y up. Null while too little of the body has been seen."""
    unseen: list[str]
    confidence: float
    action: str | None
    """The action that is open."""
    scores: list[float]
    thresholds: list[float]


class View(BaseModel):
    """One frame as the recogniser saw it. A slow viewer skips some."""

    type: Literal["view"] = "view"
    session: str
    seq: int
    t: float
    model: str | None
    layout: str | Layout
    classes: list[str]
    """What each body's `scores` and `thresholds` stand for."""
    bodies: list[BodyPicture]
    warnings: list[Doubt] = []
    """What looks wrong about the session's frames, as of the last look at them."""
    repetitions: list[Transition] = []
    """Those that closed a repetition in the last two seconds, with the setting `counting`. They are not logged."""


ToProducer = Annotated[Welcome | Label | Transition | Saved | Heartbeat | Doubt | Error, Field(discriminator="type")]
ToSubscriber = Annotated[Subscribed | SentEvent | Label | Measures | Status | Pong | Error, Field(discriminator="type")]
ToViewer = Annotated[Watching | View | Error, Field(discriminator="type")]


class ModelSummary(BaseModel):
    name: str
    digest: str
    """The SHA-256 of the file."""
    size: int
    uploaded: float
    """Seconds since 1970."""
    method: str
    classes: list[str]
    built_in: bool = False
    """Whether it came with Kinecue. Then `uploaded` is 0."""


class ModelDetails(ModelSummary):
    description: dict[str, JsonValue]
    """Its settings, examples per class, forecast, joints, and which settings are adjustable."""


class Adjustment(BaseModel):
    settings: dict[str, JsonValue]
    """Such as `{"sensitivity": "strict"}`, or `{"sensitivity.wave": "strict"}` for one class."""


class ModelChoice(BaseModel):
    model: ModelName | None


class Clip(BaseModel):
    """One finished action of one body."""

    name: SessionName = "clip"
    layout: GivenLayout
    t: list[Seconds] = Field(min_length=1, fail_fast=True)
    joints: list[Joints] = Field(fail_fast=True)
    """One entry for each of `t`."""
