"""What a method is made of: settings, a way to train, a detector for live poses and a judge for finished clips."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from kinecue.arrays import Floats
from kinecue.errors import SettingError, first_problem
from kinecue.forecast import ClassForecast
from kinecue.layouts import Layout
from kinecue.model_file import Section
from kinecue.motion import Motion, TrainingSet
from kinecue.skeleton import JOINTS
from kinecue.tracking import Tracker

NO_CLASS = -1
BUDGET = "false_per_hour"
"""The setting that holds a wanted rate of false triggers, in a method that can set each class's sensitivity."""

Progress = Callable[[str, float], None]
"""Told the stage of some long work, and the share of that stage that is done."""

Estimate = tuple[int, float, float, int, bool]
"""A detector's answer to one pose. A plain tuple, because kernels return it.

1. The likeliest class now, or NO_CLASS. It may waver.
2. The confidence in that, from 0 to 1.
3. The progress through the action, from 0 to 1, or negative where the method cannot tell.
4. The class that the detector is committed to, or NO_CLASS.
5. Whether it committed at this pose. That is a trigger, also if the class is the same as before.
"""


class Measured(NamedTuple):
    """A performance, by the seconds from its beginning and its end to the body's last pose."""

    began_ago: float
    ended_ago: float
    similarity: float


class Comparison(NamedTuple):
    """A finished repetition beside its class's takes."""

    limb: str
    """The part that differs most."""
    angle: str
    """The one that moves most in the takes. The curves are its degrees, evenly over each movement."""
    curve: list[float]
    takes: list[list[float]]


class Detector(Protocol):
    """Recognises actions one pose at a time. It is shared and never changes: all about a body is in its state."""

    slow: bool
    """Whether a step can take a millisecond, so that a server should run it in a thread."""

    def start(self) -> Floats:
        """The state of a body that has just appeared: one flat array, of the same size and type every time."""

    def step(self, state: Floats, pose: Floats, unseen: int, dt: float) -> Estimate:
        """Update `state` with a pose (20 × 3, float32) seen `dt` seconds after the last. At the first, `dt` is 0.

        `unseen` has a bit for each joint that tracking had to place.
        """

    def performance(self, state: Floats, previous: bool) -> Measured | None:
        """The performance that fired last or, with `previous`, the one before it. None if the method cannot tell."""

    def compare(self, label: int, motion: Motion) -> Comparison | None:
        """None if the method keeps no takes for that."""

    def upgraded(self, state: Floats) -> Floats:
        """Today's form of a state that was saved with a model of format 1. If it cannot be one, a fresh state."""

    def scores(self, state: Floats) -> tuple[Floats, Floats]:
        """For each class, its score now and the score that would trigger it, from 0 to 1."""


class Verdict(NamedTuple):
    scores: Floats
    """For each class, its probability."""
    nearest: str | None = None
    """The name of the nearest example, where the method keeps examples."""
    distance: float | None = None


class Judge(Protocol):
    """Classifies finished clips."""

    def judge(self, clip: Motion) -> Verdict:
        """The clip has at least three frames, and lasts some time."""

    def describe(self) -> dict[str, JsonValue]:
        """What a person who inspects the model may like to know."""


class Settings(BaseModel):
    """What `--set` can change. Each method adds its own fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    adjustable: ClassVar[tuple[str, ...]] = ()
    """The settings that can change on a trained model."""
    any_view: ClassVar[bool] = False
    """Whether the method works with whatever part of a body is in view."""

    seed: int = Field(0, ge=0, description="The same seed gives the same model.")
    clips_only: bool = Field(False, description="Train no live detector. The model then classifies only clips.")

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Values may be text, as they are on a command line."""
        for key in values:
            if key.partition(".")[0] not in cls.model_fields:
                raise SettingError(f"This method has no setting {key!r}. It has {', '.join(cls.model_fields)}.")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise SettingError(f"Bad setting, {first_problem(error)}.") from None

    def joints(self) -> tuple[str, ...]:
        """The skeleton joints that the method reads."""
        return JOINTS

    def check_classes(self, classes: tuple[str, ...]) -> None:
        """Raise SettingError if a setting names a class that is not among these."""


OwnSettings = TypeVar("OwnSettings", bound=Settings)


class Parts(Protocol):
    """What recognising and classifying need of a model."""

    classes: tuple[str, ...]
    settings: Settings
    detector: Detector
    judge: Judge

    @property
    def digest(self) -> str: ...

    @property
    def lineage(self) -> str: ...

    def for_layout(self, layout: str | Layout) -> "Parts": ...

    def tracker(self, layout: str | Layout) -> Tracker: ...


class Trained(NamedTuple):
    sections: dict[str, Section]
    forecast: tuple[ClassForecast, ...] = ()


@dataclass(frozen=True)
class Method(Generic[OwnSettings]):
    """A recipe. Training yields only data, so a fresh model and a loaded one are built, and checked, the same way."""

    settings: type[OwnSettings]
    train: Callable[[TrainingSet, OwnSettings, Progress], Trained]
    build: Callable[[Mapping[str, Section], OwnSettings, tuple[str, ...]], tuple[Detector, Judge]]
    """From sections, settings and classes. Raises ModelError if the arrays do not fit together."""
    fewest_classes: int = 2


AnyMethod = Method[Any]
