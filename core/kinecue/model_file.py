"""The model file: a ZIP archive of `manifest.json` and each section's arrays as `.npy`. It holds data only."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import Annotated, Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from pydantic import BaseModel, ConfigDict, Field, JsonValue, StringConstraints, ValidationError

from kinecue.arrays import Array
from kinecue.errors import ModelError, first_problem
from kinecue.forecast import Budget, ClassForecast
from kinecue.npy import read_array

FORMAT = 2
MAX_PACKED_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 128 * 2**20
MAX_CLASSES = 500
MAX_CLASS_NAME = 128

_MANIFEST = "manifest.json"
_MAX_MANIFEST_BYTES = 8 * 2**20
_MAX_MEMBERS = 2048
_MAX_MAGNITUDE = 1e12  # Far above any learned value, and low enough that products stay finite in float32.

Facts = TypeVar("Facts", bound=BaseModel)


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = Field(FORMAT, ge=1)
    method: str
    settings: dict[str, JsonValue]
    classes: tuple[Annotated[str, StringConstraints(min_length=1, max_length=MAX_CLASS_NAME)], ...] = Field(
        min_length=1, max_length=MAX_CLASSES
    )
    examples: dict[str, int]
    """How many examples taught each class."""
    depth: bool
    forecast: tuple[ClassForecast, ...] = ()
    budget: Budget | None = None
    """Until the sensitivity is next changed."""


class Section:
    """One part of a model: arrays, and facts that fit JSON. Both are checked as they are taken out."""

    def __init__(self, arrays: Mapping[str, Array], facts: Mapping[str, JsonValue] | None = None) -> None:
        self.arrays = dict(arrays)
        self.raw_facts = dict(facts or {})

    def facts(self, shape: type[Facts]) -> Facts:
        try:
            return shape.model_validate(self.raw_facts)
        except ValidationError as error:
            raise broken(first_problem(error)) from None

    def array(self, name: str, dtype: DTypeLike, *shape: int | None, below: int | None = None) -> Array:
        """A finite, non-empty, C-ordered array of this type and shape, in which None is any length.

        With `below`, its values are safe as indices into something of that length.
        """
        array = self.arrays.get(name)
        if array is None or array.dtype != dtype or array.ndim != len(shape) or not array.size:
            raise broken(f"the array {name} is missing, or of the wrong kind")
        if any(wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)):
            raise broken(f"the array {name} has the shape {array.shape}, which does not fit the rest")
        least, most = (-_MAX_MAGNITUDE, _MAX_MAGNITUDE) if below is None else (0, below - 1)
        if not least <= array.min() <= array.max() <= most:
            raise broken(f"the array {name} holds values out of range")
        return np.require(array, requirements=["C", "A", "W"])


class Sections(dict[str, Section]):
    def __missing__(self, name: str) -> NoReturn:
        raise broken(f"it lacks the section {name}")


class _Index(Manifest):
    sections: dict[str, dict[str, JsonValue]]


def broken(cause: str) -> ModelError:
    return ModelError(f"The model file is broken: {cause}. Copy it again, or train it anew.")


def pack(manifest: Manifest, sections: Mapping[str, Section]) -> bytes:
    """The same model always gives the same bytes."""
    index = _Index(**dict(manifest), sections={name: section.raw_facts for name, section in sections.items()})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), index.model_dump_json(), zipfile.ZIP_DEFLATED)
        for section_name, section in sections.items():
            for name, array in sorted(section.arrays.items()):
                with archive.open(zipfile.ZipInfo(f"{section_name}/{name}.npy"), "w") as member:
                    np.save(member, np.asarray(array, order="C"), allow_pickle=False)
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[Manifest, Sections]:
    if len(data) > MAX_PACKED_BYTES:
        raise ModelError(f"The model file is over the limit of {MAX_PACKED_BYTES >> 20} MiB.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_members(archive)
            index = _read_index(archive)
            sections = Sections({name: Section({}, facts) for name, facts in index.sections.items()})
            for member in archive.infolist():
                if member.filename != _MANIFEST:
                    section, _, name = member.filename.removesuffix(".npy").partition("/")
                    sections[section].arrays[name] = _read_array(archive, member)
    except ValidationError as error:
        raise broken(first_problem(error)) from None
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, OverflowError, RuntimeError):
        raise ModelError("This is not a Kinecue model, or it is damaged. `kinecue train` makes one.") from None
    return Manifest(**{name: getattr(index, name) for name in Manifest.model_fields}), sections


def _check_members(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if (
        len(members) > _MAX_MEMBERS
        or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES
        or archive.getinfo(_MANIFEST).file_size > _MAX_MANIFEST_BYTES
    ):
        raise ModelError(f"The model unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB.")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise broken("it is compressed in an unknown way")


def _read_index(archive: zipfile.ZipFile) -> _Index:
    with archive.open(_MANIFEST) as file:
        fields = json.loads(file.read(_MAX_MANIFEST_BYTES))
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ModelError(f"The model has format {version}, and this Kinecue reads up to {FORMAT}. Upgrade Kinecue.")
    return _Index.model_validate(fields)


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    def check(dtype: np.dtype[Any], count: int) -> None:
        if dtype.kind not in "fiub" or count * dtype.itemsize > member.file_size:
            raise ValueError(member.filename)

    with archive.open(member) as file:
        return read_array(file, check)
