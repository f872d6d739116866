"""A trained model: its data, and the detector and judge that are built from it."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from kinecue import model_file
from kinecue.classification import Classification, classify
from kinecue.errors import ModelError, SettingError
from kinecue.files import write_atomically
from kinecue.forecast import Budget, advice
from kinecue.layouts import Layout, as_layout
from kinecue.method import BUDGET, Settings
from kinecue.migrations import up_to_date
from kinecue.model_file import Manifest, Section, Sections
from kinecue.recipes import method_named
from kinecue.recognizer import MAX_BODIES, Recognizer
from kinecue.recording import Recording
from kinecue.tracking import Tracker

STARTER = "starter"
"""The name of the built-in model."""
STARTER_FILE = Path(__file__).parent / "starter" / "starter.kinecue"
FLAT = "flat."
"""Begins the names of a second set of sections, which a model with depth may have for layouts without."""


class Model:
    """Never changes, so any number of recognisers and threads can share one."""

    _flat: "Model | None" = None

    def __init__(self, manifest: Manifest, sections: Mapping[str, Section]) -> None:
        method = method_named(manifest.method)
        self.manifest = manifest
        self.classes = manifest.classes
        if not method.fewest_classes <= len(set(self.classes)) == len(self.classes):
            raise model_file.broken("its classes repeat, or are too few")
        if not manifest.examples.keys() == set(self.classes) >= {row.label for row in manifest.forecast}:
            raise model_file.broken("its examples are of other classes")
        self.settings: Settings = method.settings.parse(manifest.settings)
        self.settings.check_classes(self.classes)
        self._sections = Sections(sections)
        self.detector, self.judge = method.build(self._sections, self.settings, self.classes)
        flat = {name.removeprefix(FLAT): section for name, section in sections.items() if name.startswith(FLAT)}
        if flat and manifest.depth:
            self._flat = Model(manifest.model_copy(update={"depth": False}), flat)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        manifest, sections = model_file.unpack(data)
        try:
            model = cls(*up_to_date(manifest, sections))
        except SettingError as error:
            raise ModelError(f"This Kinecue cannot use the model. {error}") from None
        if manifest.format != model.manifest.format:  # The sessions that were saved with it know it by its file.
            model.digest = hashlib.sha256(data).hexdigest()
        return model

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """`starter` names the built-in model, unless a file has that name."""
        source = file_of(path)
        with source.open("rb") as file:
            data = file.read(model_file.MAX_PACKED_BYTES + 1)
        try:
            model = cls.from_bytes(data)
        except ModelError as error:
            raise ModelError(f"{path}: {error}") from None
        if source == STARTER_FILE:  # It is compressed, so packing it again would give another digest than a server's.
            model.digest = hashlib.sha256(data).hexdigest()
        return model

    def to_bytes(self) -> bytes:
        return model_file.pack(self.manifest, self._sections)

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), self.to_bytes())

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of its file, in hex."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    @cached_property
    def lineage(self) -> str:
        """A hash of what was learned. Models that share it differ only in their dials, and can share bodies' states."""
        fixed = self.settings.model_dump_json(
            include=type(self.settings).model_fields.keys() - self.settings.adjustable
        )
        hashed = hashlib.sha256(repr((self.manifest.method, self.classes, fixed)).encode())
        for _, section in sorted(self._sections.items()):
            for _, array in sorted(section.arrays.items()):
                hashed.update(array.tobytes())
        return hashed.hexdigest()

    def describe(self) -> dict[str, JsonValue]:
        return self.manifest.model_dump(mode="json") | {
            "depth": (self._flat or self).manifest.depth,  # Whether a layout must have it.
            "joints": list(self.settings.joints()),
            "adjustable": {key: type(self.settings).model_fields[key].description for key in self.settings.adjustable},
            "advice": list(advice(self.manifest.forecast)),
            "details": self.judge.describe(),
        }

    def adjusted(self, changes: Mapping[str, object]) -> Self:
        """A copy with other values for settings that need no new training, such as `{"sensitivity": "strict"}`.

        `KEY.CLASS` sets a value for one class. `KEY` sets it for all, and drops their earlier values.
        """
        for key in changes:
            if key == BUDGET:
                raise SettingError(
                    f"{key} needs footage of no action, as in `kinecue adjust MODEL none/ --set {key}=1`."
                )
            if key.partition(".")[0] not in self.settings.adjustable:
                allowed = ", ".join(self.settings.adjustable) or "nothing"
                raise SettingError(f"{key!r} cannot change on a trained {self.manifest.method} model: {allowed} can.")
        kept = {key: value for key, value in self.manifest.settings.items() if key.partition(".")[0] not in changes}
        settings = self.settings.parse({**kept, **changes}).model_dump(mode="json")
        adjusted = type(self)(self.manifest.model_copy(update={"settings": settings, "budget": None}), self._sections)
        adjusted.lineage = self.lineage
        return adjusted

    def for_counting(self) -> Self:
        """The model as `reps` and the console's counter use it: with `counting` set, if the method has that."""
        return self.adjusted({"counting": True}) if "counting" in self.settings.adjustable else self

    def with_budget(self, budget: Budget) -> Self:
        return type(self)(self.manifest.model_copy(update={"budget": budget}), self._sections)

    def for_layout(self, layout: str | Layout) -> "Model":
        """The model that serves this layout: itself, or its flat part if the layout has no depth and it has one."""
        if self._flat is None or as_layout(layout).depth:
            return self
        self._flat.digest = self.digest  # To a server and its clients, the two are one model.
        return self._flat

    def tracker(self, layout: str | Layout) -> Tracker:
        """Raises LayoutError if this layout cannot serve the model."""
        depth = self.for_layout(layout).manifest.depth
        return Tracker(as_layout(layout), self.settings.joints(), depth, self.settings.any_view)

    def recognizer(self, layout: str | Layout, session: str = "", max_bodies: int = MAX_BODIES) -> Recognizer:
        return Recognizer(self, layout, session, max_bodies)

    def classify(self, clip: Recording) -> Classification:
        """Take the whole recording as one finished action."""
        return classify(self, clip)


def file_of(model: str | PathLike[str]) -> Path:
    """The file that a user means by MODEL. A folder named `starter`, as of its takes, does not hide the built-in."""
    path = Path(model)
    return STARTER_FILE if path == Path(STARTER) and not path.is_file() else path
