"""Makes the built-in model from synthetic people alone: `python -m kinecue.starter.make`."""

import io
import zipfile
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from kinecue.files import write_atomically
from kinecue.methods.ensemble import train_judge
from kinecue.methods.multiscale import MultiscaleSettings, train_detector
from kinecue.model import FLAT, STARTER_FILE, Model
from kinecue.model_file import Manifest, Section
from kinecue.recording import Recording
from kinecue.starter.repertoire import GESTURES, everyday, performance
from kinecue.synthetic.views import in_a_picture, pinned
from kinecue.training import training_set

_PEOPLE = 48
_JUDGED_PEOPLE = 12  # The judge of clips keeps every take that it learns from, and is most of the file.
_EFFORT = 0.2


def make(people: int = _PEOPLE, effort: float = _EFFORT) -> Model:
    settings = MultiscaleSettings(effort=effort)
    manifest = Manifest(
        method="multiscale",
        settings=settings.model_dump(mode="json"),
        classes=tuple(sorted(GESTURES)),
        examples=dict.fromkeys(sorted(GESTURES), people),
        depth=True,
    )
    flat = {FLAT + name: section for name, section in _sections(people, settings, _without_depth).items()}
    return Model(manifest, _sections(people, settings, _with_depth) | flat)


def _with_depth(recording: Recording, rng: np.random.Generator) -> Recording:
    return pinned(recording) if rng.random() < 0.4 else recording


def _without_depth(recording: Recording, rng: np.random.Generator) -> Recording:
    # Shares of a 16:9 picture that is taken for 4:3 make a person a quarter narrower.
    return in_a_picture(recording, stretch=rng.uniform(0.75, 1.15))


def _sections(
    people: int, settings: MultiscaleSettings, view: Callable[[Recording, np.random.Generator], Recording]
) -> dict[str, Section]:
    rng, joints = np.random.default_rng(settings.seed), settings.joints()
    shown = [
        view(performance(rng.permutation(list(GESTURES)).tolist(), person, f"synthetic{person}"), rng)
        for person in range(people)
    ]
    footage = [view(everyday(person), rng) for person in range(people)]
    with threadpool_limits(1):
        sections, _ = train_detector(training_set(shown + footage, joints, True), settings, _quiet)
        judged = training_set(shown[:_JUDGED_PEOPLE], joints, True)
        sections["judge"] = train_judge(judged, joints, frozenset(), settings.seed, _quiet)
    return {name: _rounded(section) for name, section in sections.items()}


def _quiet(stage: str, done: float) -> None:
    pass


def _rounded(section: Section) -> Section:
    """To half precision, which is finer than any tracker, and halves the compressed file."""
    arrays = {
        name: array.astype(np.float16).astype(np.float32) if array.dtype == np.float32 else array
        for name, array in section.arrays.items()
    }
    return Section(arrays, section.raw_facts)


def compressed(model: Model) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as source, zipfile.ZipFile(packed, "w") as target:
        for member in source.namelist():
            target.writestr(zipfile.ZipInfo(member), source.read(member), zipfile.ZIP_DEFLATED, 9)
    return packed.getvalue()


if __name__ == "__main__":
    write_atomically(STARTER_FILE, compressed(make()))
    print(f"Wrote {STARTER_FILE}.")
