"""How each tracker orders, scales and orients its joints. A layout is data: one TOML file in this folder."""

import math
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from kinecue.arrays import Floats
from kinecue.errors import LayoutError, first_problem
from kinecue.skeleton import JOINTS

MAX_JOINTS = 256

_MAX_FILE_BYTES = 2**20
_IMAGE_SIZE = re.compile(r"([1-9]\d{0,4})[x:]([1-9]\d{0,4})")
_UNIT = re.compile(r"(\d{1,3}(?:\.\d{1,9})?)?(m|cm|mm|in)")
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_AXES = re.compile(r"(-?)([xyz])(-?)([xyz])(-?)([xyz])")
_FOLDER = Path(__file__).parent
_Name = Annotated[str, StringConstraints(min_length=1, max_length=64)]
_Factor = Annotated[float, Field(ge=-1e3, le=1e3)]


class Layout(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: _Name
    joints: tuple[_Name, ...] = Field(min_length=1, max_length=MAX_JOINTS, fail_fast=True)
    """In the tracker's order. One that is named like a joint of `kinecue.skeleton` stands for it, unless derived."""
    derived: dict[_Name, dict[_Name, _Factor]] = {}
    """Skeleton joints as weighted sums of the tracker's. The weights add up to 1."""
    axes: Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"] = "xyz"
    """Which of a joint's three numbers give the skeleton's x, y and z. "xzy" is for a tracker whose z is vertical."""
    scale: tuple[_Factor, _Factor, _Factor] = (1.0, 1.0, 1.0)
    """What turns those three into the skeleton's x, y and z."""
    depth: bool = True
    """Whether the third coordinate is depth."""
    travel: bool = True
    """Whether the coordinates show where the body is, rather than following its hips."""
    shares: bool = False
    """Whether x and y are shares of an image's width and height, so that `scale` holds for one shape of image."""
    third_is_quality: bool = False
    """Whether the third number of a joint without depth is the tracker's confidence."""
    min_quality: _Factor = 0.5
    """A joint of lower quality is unseen. Kinect's inferred joints, of quality 1, count as seen."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.joints)) < len(self.joints):
            raise ValueError("joint names must differ")
        if not all(self.scale):
            raise ValueError("scale must not hold a zero")
        if self.third_is_quality and self.depth:
            raise ValueError("third_is_quality needs depth = false")
        if not self.depth and self.axes[2] != "z":
            raise ValueError("axes must end in z where depth = false")
        for joint, weights in self.derived.items():
            if joint not in JOINTS or not weights.keys() <= set(self.joints) or abs(sum(weights.values()) - 1) > 1e-3:
                raise ValueError(
                    f"derived.{joint} must be a skeleton joint, made of listed joints whose weights add up to 1"
                )
        return self

    @property
    def order(self) -> list[int]:
        """`axes` as indices."""
        return ["xyz".index(axis) for axis in self.axes]

    @property
    def family(self) -> str:
        """The name without what was added to it, such as `+mirrored`."""
        return self.name.partition("+")[0]

    def matrix(self) -> Floats:
        """Skeleton joints × tracker joints. The row of a joint that this layout lacks is zero."""
        matrix = np.zeros((len(JOINTS), len(self.joints)))
        for row, joint in enumerate(JOINTS):
            for source, weight in self.derived.get(joint, {joint: 1.0} if joint in self.joints else {}).items():
                matrix[row, self.joints.index(source)] = weight
        return matrix

    def tracker_names(self) -> tuple[str, ...]:
        """The joints as the tracker itself names them, which knows nothing of a mirror."""
        return _other_side(self.joints) if self.name.count("+mirrored") % 2 else self.joints

    def seen(self, values: Floats) -> Floats:
        """… × joints × 3 with NaN for the unseen joints, from a tracker's own … × joints × 2, 3 or 4 (with quality)."""
        joints = np.zeros((*values.shape[:-1], 3))
        joints[..., : values.shape[-1]] = values[..., :3]
        x, y, z = np.moveaxis(joints, -1, 0)
        if not self.depth:
            z[~np.isfinite(z)] = 1
        zero = (x == 0) & (y == 0)
        # In 3D one joint may well be the origin, but not all of them.
        unseen = ~(np.isfinite(x) & np.isfinite(y) & np.isfinite(z))
        unseen |= (zero | unseen).all(axis=-1, keepdims=True) if self.depth else zero
        if self.third_is_quality:
            z[z == 0] = 1  # Beside a place, a zero is only a filler: trackers zero all three numbers.
            unseen |= z < self.min_quality
        if values.shape[-1] == 4:
            unseen |= values[..., 3] < self.min_quality
        joints[unseen] = np.nan
        return joints

    def skeleton(self, joints: Floats) -> Floats:
        """… × 20 × 3 on the skeleton's axes, from … × joints × 3. What is unseen or lacking stays NaN."""
        matrix = self.matrix()
        poses: Floats = matrix @ np.nan_to_num(joints[..., self.order]) * self.scale * (1, 1, self.depth)
        poses[(np.isnan(joints[..., 0]) @ (matrix.T != 0)) | ~matrix.any(axis=1)] = np.nan
        return poses

    def check_serves(self, joints: tuple[str, ...], depth: bool) -> None:
        """Refuse a model that needs these joints, or depth, if this layout cannot give them."""
        lacking = [joint for joint in joints if joint not in self.joints and joint not in self.derived]
        if lacking:
            raise LayoutError(f"The layout {self.name} lacks joints that the model needs: {', '.join(lacking)}.")
        if depth and not self.depth:
            raise LayoutError(f"The model needs depth, which the layout {self.name} lacks. Train on 2D recordings.")


@cache
def builtin_layouts() -> dict[str, Layout]:
    return {file.stem: _builtin(file.stem) for file in sorted(_FOLDER.glob("*.toml"))}


def as_layout(layout: str | Layout) -> Layout:
    """A built-in layout by its name, or the layout given. Never opens a file, so the name may come from a client.

    The name may go on with `+mirrored` and with the image's size, as in `mediapipe_image+1280x720+mirrored`.
    A 3D layout takes another unit and other axes, as in `mocap+cm+xz-y`.
    """
    if isinstance(layout, Layout):
        return layout
    name, *changes = layout[:65].strip().lower().split("+")
    if name not in builtin_layouts() or len(layout) > 64:
        raise LayoutError(f"There is no layout {layout[:64]!r}. Choose one of {', '.join(builtin_layouts())}.")
    found = builtin_layouts()[name]
    for change in changes:
        found = changed(found, change)
    return found


def load_layout(name_or_path: str) -> Layout:
    """A built-in layout by its name, or a custom one by the path of its TOML file."""
    path = Path(name_or_path)
    if path.suffix.lower() != ".toml":
        return as_layout(name_or_path)
    with path.open("rb") as file:
        data = file.read(_MAX_FILE_BYTES + 1)
    if len(data) > _MAX_FILE_BYTES:
        raise LayoutError(f"{path} is over the limit of {_MAX_FILE_BYTES >> 20} MiB for a layout.")
    try:
        return _from_fields({"name": path.stem[:64]} | tomllib.loads(data.decode("utf-8-sig")))
    except ValidationError as error:
        raise LayoutError(f"{path} is not a layout: {first_problem(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise LayoutError(f"{path} is not TOML in UTF-8: {error}.") from None


def stored(layout: Layout) -> str | Layout:
    """What a file or a `hello` must hold to give this layout back: its name if it is built in, else all of it."""
    try:
        return layout.name if as_layout(layout.name) == layout else layout
    except LayoutError:
        return layout


def _builtin(name: str) -> Layout:
    fields = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
    return Layout(**(dict(_builtin(fields.pop("like"))) if "like" in fields else {}) | fields | {"name": name})


def _from_fields(fields: dict[str, Any]) -> Layout:
    return Layout(**(dict(as_layout(str(fields.pop("like")))) if "like" in fields else {}) | fields)


def changed(layout: Layout, change: str) -> Layout:
    """The layout whose name goes on with `+` and this change."""
    x, y, z = layout.scale
    update: dict[str, object] = {"name": f"{layout.name}+{change}"[:64]}
    if change == "mirrored":
        # What the tracker takes for a left hand is the right one, and x runs the other way.
        return layout.model_copy(update=update | {"joints": _other_side(layout.joints), "scale": (-x, y, z)})
    size = _IMAGE_SIZE.fullmatch(change)
    aspect = int(size[1]) / int(size[2]) if size else 0
    if layout.shares and 0.1 <= aspect <= 10:
        return layout.model_copy(update=update | {"scale": (math.copysign(y * aspect, x), y, z)})
    unit = _UNIT.fullmatch(change)
    metres = float(unit[1] or 1) * _METRES[unit[2]] if unit else 0
    if layout.depth and metres:
        return layout.model_copy(update=update | {"scale": tuple(math.copysign(metres, old) for old in (x, y, z))})
    axes = _AXES.fullmatch(change)
    if layout.depth and axes and len(set(axes.group(2, 4, 6))) == 3:
        signs = [-1 if minus else 1 for minus in axes.group(1, 3, 5)]
        signs[0] *= (-1) ** layout.name.count("+mirrored")
        scale = tuple(map(math.copysign, layout.scale, signs))
        return layout.model_copy(update=update | {"axes": "".join(axes.group(2, 4, 6)), "scale": scale})
    sized = " or the image's size, such as +1280x720" if layout.shares else ""
    if layout.depth:
        sized = ", a unit such as +cm, or axes such as +xz-y"
    raise LayoutError(f"The layout {layout.name} cannot take +{change}, only +mirrored{sized}.")


def _other_side(joints: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(
        re.sub("^(left|right)", lambda side: "left" if side[0] == "right" else "right", name) for name in joints
    )
