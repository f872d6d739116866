"""What `--set` can change in `multiscale`."""

from typing import ClassVar, Literal

from pydantic import ConfigDict, Field, field_validator

from kinecue.errors import SettingError
from kinecue.method import Settings
from kinecue.skeleton import JOINTS, LEFT_HIP, NECK

Sensitivity = Literal["strict", "balanced", "eager"]

_PER_CLASS = "sensitivity."


class MultiscaleSettings(Settings):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Sensitivity] = Field(init=False)  # Keyed `sensitivity.CLASS`.

    adjustable: ClassVar[tuple[str, ...]] = ("sensitivity",)

    sensitivity: Sensitivity = Field("balanced", description="Sure against early. `sensitivity.CLASS` sets one class.")
    mirror: tuple[str, ...] = Field((), description="Classes, with commas between, that accept their mirror image.")
    body: Literal["whole", "upper"] = Field("whole", description="`upper` reads only the head, shoulders and arms.")
    effort: float = Field(1.0, ge=0.01, le=20, description="Scales the time spent on training.")

    @field_validator("mirror", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value

    def joints(self) -> tuple[str, ...]:
        return JOINTS if self.body == "whole" else JOINTS[NECK:LEFT_HIP]

    def sensitivity_of(self, label: str) -> Sensitivity:
        return self.__pydantic_extra__.get(_PER_CLASS + label, self.sensitivity)

    def mirrored(self, classes: tuple[str, ...]) -> frozenset[int]:
        return frozenset(map(classes.index, self.mirror))

    def check_classes(self, classes: tuple[str, ...]) -> None:
        for key in self.__pydantic_extra__:
            if not key.startswith(_PER_CLASS):
                raise SettingError(f"{key!r} is no setting: only sensitivity can be set for one class.")
        for name in (*self.mirror, *(key.removeprefix(_PER_CLASS) for key in self.__pydantic_extra__)):
            if name not in classes:
                raise SettingError(f"A setting names {name!r}, which is not among the classes: {', '.join(classes)}.")
