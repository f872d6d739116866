"""What to evaluate, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kinecue.errors import EvaluationError, first_problem
from kinecue.method import BUDGET, Progress
from kinecue.model import Model
from kinecue.recipes import DEFAULT_METHOD, method_named
from kinecue.recording import Recording
from kinecue.training import train

Material = Literal["clips", "recorded", "stitched", "idle", "disturbed"]


class Plan(BaseModel):
    """Unless a split is chosen, or a test set is given, the odd subjects teach and the even ones are tested."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    on: tuple[Material, ...] = Field(("clips", "recorded", "stitched", "idle"), min_length=1)
    subjects: tuple[str, ...] = ()
    """Only these take part: their names, or just `odd` or `even`."""
    test_subjects: tuple[str, ...] = ()
    """These are tested, and the others teach."""
    folds: int | None = Field(None, ge=2)
    leave_one_out: bool = False
    examples: int | None = Field(None, ge=1)
    """Each subject teaches with this many of their own first examples of each class, and is tested on the rest."""
    lessons: int | None = Field(None, ge=1, le=1000)
    """With `examples`: so many times, some subjects teach a few random classes, and everyone else is tested too."""
    lesson_size: int = Field(4, ge=1)
    teachers: int = Field(1, ge=1)
    """How many classes, and how many subjects, one of the `lessons` has."""
    classes: tuple[str, ...] = ()
    untaught: tuple[str, ...] = ()
    """Classes that are kept out of training, to count how often they trigger."""
    observed: tuple[Annotated[float, Field(gt=0, le=1)], ...] = ()
    """Clips are also judged by each of these leading shares. Training always sees them whole."""
    tradeoff: bool = False
    """Whether to stream again at each sensitivity."""
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.splits > 1:
            raise ValueError("choose only one of --test-subjects, --folds, --leave-one-out and --examples")
        if self.lessons and (not self.examples or self.untaught):
            raise ValueError("--lessons needs --examples, and chooses the untaught classes by itself")
        if not self.lessons and self.model_fields_set & {"lesson_size", "teachers"}:
            raise ValueError("--lesson-size and --teachers go with --lessons")
        return self

    @property
    def splits(self) -> int:
        return sum(map(bool, (self.test_subjects, self.folds, self.leave_one_out, self.examples)))

    @classmethod
    def parse(cls, **values: object) -> Self:
        """Values that are None keep their defaults."""
        try:
            return cls.model_validate({key: value for key, value in values.items() if value is not None})
        except ValidationError as error:
            raise EvaluationError(f"Bad option, {first_problem(error)}.") from None


@dataclass(frozen=True)
class Candidate:
    """A method with its settings, to be trained anew for each group of people."""

    method: str = DEFAULT_METHOD
    settings: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        method_named(self.method).settings.parse(self.settings)

    @property
    def clips_only(self) -> bool:
        return bool(method_named(self.method).settings.parse(self.settings).clips_only)

    def for_clips(self) -> Self:
        """The same judge without a live detector, and so without a budget of false triggers."""
        settings = {key: value for key, value in self.settings.items() if key != BUDGET}
        return type(self)(self.method, settings | {"clips_only": True})

    def trained(self, recordings: list[Recording], earlier: dict[str, Model], progress: Progress) -> Model:
        """Candidates that differ only in adjustable settings share one training, which is kept in `earlier`."""
        adjustable = method_named(self.method).settings.adjustable
        changes = {key: value for key, value in self.settings.items() if key.partition(".")[0] in adjustable}
        fixed = {key: value for key, value in sorted(self.settings.items()) if key not in changes}
        key = repr((self.method, fixed))
        if key not in earlier:
            earlier[key] = train(recordings, self.method, fixed, progress)
        return earlier[key].adjusted(changes) if changes else earlier[key]
