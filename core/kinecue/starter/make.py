"""Makes the built-in model from synthetic people alone: `python -m kinecue.starter.make`."""

import io
import zipfile
from collections import Counter

import numpy as np
from threadpoolctl import threadpool_limits

from kinecue.files import write_atomically
from kinecue.methods.ensemble import train_judge
from kinecue.methods.multiscale import MultiscaleSettings, train_detector
from kinecue.model import FLAT, STARTER_FILE, Model
from kinecue.model_file import Manifest, Section
from kinecue.recording import Recording
from kinecue.starter.repertoire import GESTURES, everyday, flurry, performance
from kinecue.synthetic.views import in_a_picture, pinned
from kinecue.training import training_set

# These were chosen on the odd subjects of MSRC-12, MSR Action3D, ReActIdle and the webcam clips.
_PEOPLE = 60
_JUDGED_PEOPLE = 10  # The judge of clips keeps every take that it learns from, and so trades accuracy against size.
_ONE_FLURRY_IN = 3
_VARIED = ["kick", "wave"]  # People differ most in these, so twice as many do them.
_PINNED = 0.4  # The share of people whose tracker does not show the body's travel.
_SETTINGS = {"sensitivity.kick": 0.55}  # Kicks to the side differ most from the made-up ones. More fires on walking.


def make(people: int = _PEOPLE, effort: float = 1.0) -> Model:
    settings = MultiscaleSettings.parse({"effort": effort, **_SETTINGS})
    rng = np.random.default_rng(settings.seed)
    shown = [performance(rng.permutation(list(GESTURES)).tolist(), one, f"synthetic{one}") for one in range(people)]
    judged = min(people, _JUDGED_PEOPLE)
    shown += [performance(_VARIED, one, f"synthetic{one}") for one in range(people, 2 * people)]
    shown += [*map(flurry, range(0, people, _ONE_FLURRY_IN)), *map(everyday, range(people))]
    examples = Counter(span.label for recording in shown for span in recording.spans or ())
    manifest = Manifest(
        method="multiscale",
        settings=settings.model_dump(mode="json"),
        classes=tuple(sorted(examples)),
        examples=dict(sorted(examples.items())),
        depth=True,
    )
    deep = [pinned(recording) if rng.random() < _PINNED else recording for recording in shown]
    # Shares of a 16:9 picture that is taken for 4:3 make a person a quarter narrower.
    flat = [in_a_picture(each, stretch=rng.uniform(0.75, 1.15), above=rng.uniform(-0.4, 0.7)) for each in shown]
    sections = _sections(deep, judged, settings)
    sections |= {FLAT + name: section for name, section in _sections(flat, judged, settings).items()}
    return Model(manifest, sections)


def _sections(recordings: list[Recording], judged: int, settings: MultiscaleSettings) -> dict[str, Section]:
    """As `kinecue.train` would give them, but the judge learns only from the first `judged` recordings."""
    joints = settings.joints()
    with threadpool_limits(1):
        # The forecast is dropped: synthetic people say nothing of how real ones will fare.
        sections, _ = train_detector(training_set(recordings, joints, settings.any_view), settings, _quiet)
        data = training_set(recordings[:judged], joints, settings.any_view)
        sections["judge"] = train_judge(data, joints, frozenset(), settings.seed, _quiet)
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
