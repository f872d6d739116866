"""What `--set` can change in `multiscale`."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, field_validator, model_validator

from kinecue.errors import SettingError
from kinecue.method import Settings
from kinecue.sensitivity import Sensitivity
from kinecue.skeleton import JOINTS, UPPER_BODY

Cooldown = Annotated[float, Field(ge=0, le=3600)]

_PER_CLASS: dict[str, TypeAdapter[str | float]] = {
    "sensitivity": TypeAdapter(Sensitivity),
    "cooldown": TypeAdapter(Cooldown),
}


class MultiscaleSettings(Settings):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Any] = Field(init=False)  # Keyed `SETTING.CLASS`.

    adjustable: ClassVar[tuple[str, ...]] = (*_PER_CLASS, "counting")
    any_view: ClassVar[bool] = True

    sensitivity: Sensitivity = Field("balanced", description="Sure against early. `sensitivity.CLASS` sets one class.")
    cooldown: Cooldown = Field(0.0, description="Seconds in which a class that fired cannot fire again for that body.")
    counting: bool = Field(False, description="For exercises: triggers come later, and for tired repetitions too.")
    false_per_hour: float | None = Field(
        None, ge=0, le=3600, description="Lowers each class's sensitivity until the footage of none keeps to this."
    )
    mirror: tuple[str, ...] = Field((), description="Classes, with commas between, that accept their mirror image.")
    body: Literal["whole", "upper"] = Field("whole", description="`upper` reads only the head, shoulders and arms.")
    effort: float = Field(1.0, ge=0.01, le=20, description="Scales the time spent on training.")

    @field_validator("mirror", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_per_class(self) -> Self:
        for key, value in self.__pydantic_extra__.items():
            setting = key.partition(".")[0]
            if setting not in _PER_CLASS:
                raise ValueError(f"{key!r} is no setting: only {' and '.join(_PER_CLASS)} can be set for one class")
            try:
                self.__pydantic_extra__[key] = _PER_CLASS[setting].validate_python(value)
            except ValidationError as error:
                raise ValueError(f"{key}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
        return self

    def joints(self) -> tuple[str, ...]:
        return JOINTS if self.body == "whole" else UPPER_BODY

    def sensitivity_of(self, label: str) -> str | float:
        sensitivity: str | float = self.__pydantic_extra__.get(f"sensitivity.{label}", self.sensitivity)
        return sensitivity

    def cooldown_of(self, label: str) -> float:
        return float(self.__pydantic_extra__.get(f"cooldown.{label}", self.cooldown))

    def mirrored(self, classes: tuple[str, ...]) -> frozenset[int]:
        return frozenset(map(classes.index, self.mirror))

    def check_classes(self, classes: tuple[str, ...]) -> None:
        for name in (*self.mirror, *(key.partition(".")[2] for key in self.__pydantic_extra__)):
            if name not in classes:
                raise SettingError(f"A setting names {name!r}, which is not among the classes: {', '.join(classes)}.")
