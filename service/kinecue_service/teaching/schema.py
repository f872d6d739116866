"""The bodies of the calls on examples and jobs, and their limits."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, StringConstraints

from kinecue.labels import NO_ACTION, is_action, tidy
from kinecue.messages import Position
from kinecue.model_file import MAX_CLASS_NAME
from kinecue.protocol import Clip, Seconds, SessionName
from kinecue.recipes import DEFAULT_METHOD

MAX_SETS = 50
MAX_EXAMPLES = 1000
MAX_SET_BYTES = 64 * 2**20
MAX_FILE_BYTES = 16 * 2**20
MAX_TAKE_S = 60
MAX_TAKES = 8
MAX_SERIES = 20
MAX_POSES = 900
MAX_JOBS = 8
MAX_JOB_S = 1800


def _class_name(label: str) -> str:
    if not tidy(label):
        raise ValueError("a class needs a name")
    return tidy(label) if is_action(label) else NO_ACTION


ClassName = Annotated[
    str, StringConstraints(max_length=MAX_CLASS_NAME, pattern=r"^\P{Cc}*$"), AfterValidator(_class_name)
]
"""`none` stands for no action."""
ExampleId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{1,32}$")]


class Example(BaseModel):
    """One performance, or footage of no action. All its frames are kept, so that a trim can be taken back."""

    id: str
    """Ids sort by age."""
    label: str
    source: str
    """The session or file that it came from."""
    layout: str
    size: int
    seconds: float
    start: float
    end: float
    """The part that shows `label`, in seconds from the first frame."""
    margins: bool
    """Whether its file marked the rest as no action, which is then learned as such. Otherwise the rest is left out."""


class ExampleSet(BaseModel):
    model: str
    examples: dict[str, int]
    """How many there are of each class."""


class Poses(BaseModel):
    """An example to draw: the joints of `kinecue.skeleton`, with y up. Null is a joint that is not seen."""

    t: list[float]
    poses: list[list[Position | None]]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewExample(Clip):
    label: ClassName
    trim: bool = True
    """Whether to leave out the rest before and after the movement."""


class NewTake(_Request):
    session: SessionName
    label: ClassName
    seconds: float = Field(10, ge=1, le=MAX_TAKE_S)
    """The longest that it lasts. A take of `none` lasts this long, and any other until its movement is over."""


class NewSeries(NewTake):
    """`seconds` is then the longest that each repetition lasts."""

    count: int = Field(3, ge=1, le=MAX_SERIES)
    split: bool = True
    """Whether to cut repetitions apart. Otherwise, all that comes before a pause is one take."""


class Series(BaseModel):
    examples: list[Example]
    """Fewer than were asked for if the person stopped early."""
    cuts: str
    """How the recording was cut, and what was left out, in words."""


class FileOptions(_Request):
    """As the options of `kinecue train`. What the file itself says counts first."""

    name: Annotated[str, StringConstraints(min_length=1, max_length=255)]
    """The file's name, whose extension gives its format."""
    label: ClassName | None = None
    layout: str | None = None
    fps: float | None = None
    time_unit: str | None = None
    length_unit: str | None = None
    columns: list[Annotated[str, StringConstraints(max_length=255)]] = Field([], max_length=16)
    """What columns of a table hold, each like `label=class_name`."""
    split: bool = True
    """Whether to cut a file without labels into takes, if it holds three or more repetitions."""


class ExampleChange(_Request):
    label: ClassName | None = None
    start: Seconds | None = None
    end: Seconds | None = None


class NewJob(_Request):
    method: str = DEFAULT_METHOD
    settings: dict[str, JsonValue] = {}
    """As `--set`. Adjustable ones that are not given are kept from the model that is replaced."""
    replace: bool = False
    """Needed if the model of this name was uploaded, rather than trained from these examples."""


class Job(BaseModel):
    id: str
    model: str
    method: str
    settings: dict[str, JsonValue]
    examples: str
    """A hash of the examples that it was given."""
    state: Literal["queued", "running", "saving", "done", "failed", "cancelled"] = "queued"
    stage: str = ""
    progress: float = 0
    """The share of `stage` that is done."""
    error: str | None = None
    created: float
    updated: float
    """Seconds since 1970."""
    outdated: bool = False
    """Once it has ended, whether the examples have changed since it began."""

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running", "saving")
