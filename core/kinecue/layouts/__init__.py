"""How each tracker orders, scales and orients its joints. A layout is data: one TOML file in this folder."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from kinecue.arrays import Floats
from kinecue.errors import LayoutError
from kinecue.skeleton import JOINTS

MAX_JOINTS = 256

_FOLDER = Path(__file__).parent
_Name = Annotated[str, StringConstraints(min_length=1, max_length=64)]
_Factor = Annotated[float, Field(ge=-1e3, le=1e3)]


class Layout(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: _Name
    joints: tuple[_Name, ...] = Field(min_length=1, max_length=MAX_JOINTS)
    """In the tracker's order. One that bears the name of a joint of `kinecue.skeleton` stands for it."""
    derived: dict[_Name, dict[_Name, _Factor]] = {}
    """Skeleton joints as weighted sums of the tracker's. The weights add up to 1."""
    scale: tuple[_Factor, _Factor, _Factor] = (1.0, 1.0, 1.0)
    """What turns each of the tracker's axes into the skeleton's."""
    depth: bool = True
    """Whether the third coordinate is depth."""
    travel: bool = True
    """Whether the coordinates show where the body is, rather than following its hips."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.joints)) < len(self.joints):
            raise ValueError("joint names must differ")
        for joint, weights in self.derived.items():
            if joint not in JOINTS or not weights.keys() <= set(self.joints) or abs(sum(weights.values()) - 1) > 1e-3:
                raise ValueError(
                    f"derived.{joint} must be a skeleton joint, made of listed joints whose weights add up to 1"
                )
        return self

    def matrix(self) -> Floats:
        """Skeleton joints × tracker joints. The row of a joint that this layout lacks is zero."""
        matrix = np.zeros((len(JOINTS), len(self.joints)))
        for row, joint in enumerate(JOINTS):
            for source, weight in self.derived.get(joint, {joint: 1.0} if joint in self.joints else {}).items():
                matrix[row, self.joints.index(source)] = weight
        return matrix

    def check_serves(self, joints: tuple[str, ...], depth: bool) -> None:
        """Refuse a model that needs these joints, or depth, if this layout cannot give them."""
        if lacking := [joint for joint in joints if joint not in self.joints and joint not in self.derived]:
            raise LayoutError(f"The layout {self.name} lacks joints that the model needs: {', '.join(lacking)}.")
        if depth and not self.depth:
            raise LayoutError(f"The model needs depth, which the layout {self.name} lacks. Train on 2D recordings.")


@cache
def builtin_layouts() -> dict[str, Layout]:
    files = sorted(_FOLDER.glob("*.toml"))
    return {file.stem: Layout(name=file.stem, **tomllib.loads(file.read_text("utf-8"))) for file in files}


def as_layout(layout: str | Layout) -> Layout:
    """A built-in layout by its name, or the layout given. Never opens a file, so the name may come from a client."""
    if isinstance(layout, Layout):
        return layout
    if layout not in builtin_layouts():
        raise LayoutError(f"There is no layout {layout[:64]!r}. Choose one of {', '.join(builtin_layouts())}.")
    return builtin_layouts()[layout]
