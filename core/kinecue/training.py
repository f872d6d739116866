"""From labelled recordings to a model."""

from collections import Counter
from collections.abc import Iterable, Mapping

from threadpoolctl import threadpool_limits

from kinecue.budget import split_footage, within_budget
from kinecue.classification import FEWEST_FRAMES
from kinecue.errors import SettingError, TrainingError
from kinecue.method import BUDGET, Progress
from kinecue.model import Model
from kinecue.model_file import MAX_CLASS_NAME, MAX_CLASSES, MAX_PACKED_BYTES, Manifest
from kinecue.motion import Motion, TrainingSet
from kinecue.recipes import DEFAULT_METHOD, method_named
from kinecue.recording import Recording
from kinecue.tracking import Tracker


def train(
    recordings: Iterable[Recording],
    method: str = DEFAULT_METHOD,
    settings: Mapping[str, object] | None = None,
    progress: Progress = lambda stage, done: None,
) -> Model:
    recipe = method_named(method)
    chosen = recipe.settings.parse(settings or {})
    taught, per_hour = list(recordings), getattr(chosen, BUDGET, None)
    if per_hour is not None:
        if chosen.clips_only:
            raise SettingError(f"{BUDGET} limits live triggers, which a model for clips only lacks. Drop one of them.")
        taught, kept_back = split_footage(taught)
    data = training_set(taught, chosen.joints(), chosen.any_view)
    if len(data.classes) < recipe.fewest_classes:
        raise TrainingError(
            f"{method} needs at least {recipe.fewest_classes} classes, and the recordings hold only "
            f"{data.classes[0]!r}. Add another, or use the method {DEFAULT_METHOD}."
        )
    chosen.check_classes(data.classes)
    # The matrices are small: more threads are slower, and would make the model depend on the number of cores.
    with threadpool_limits(1):
        sections, forecast = recipe.train(data, chosen, progress)
    manifest = Manifest(
        method=method,
        settings=chosen.model_dump(mode="json"),
        classes=data.classes,
        examples=dict(sorted(Counter(data.classes[example.label] for example in data.examples).items())),
        depth=data.depth,
        forecast=forecast,
    )
    model = Model(manifest, sections)
    if per_hour is not None:
        progress("Setting the budget", 0)
        model = within_budget(model, kept_back, per_hour)
    if len(model.to_bytes()) > MAX_PACKED_BYTES:
        raise TrainingError(f"The model would be over the limit of {MAX_PACKED_BYTES >> 20} MiB. Use fewer examples.")
    return model


def training_set(recordings: list[Recording], joints: tuple[str, ...], any_view: bool = False) -> TrainingSet:
    """If any recording lacks depth, all are flattened."""
    depth = all(recording.layout.depth for recording in recordings)
    motions = tuple(
        _labelled_motion(recording, Tracker(recording.layout, joints, depth, any_view)) for recording in recordings
    )
    classes = tuple(sorted({span.label for motion in motions for span in motion.spans}))
    if not classes:
        raise TrainingError("The recordings hold no labelled action, so there is nothing to learn.")
    if len(classes) > MAX_CLASSES:
        raise TrainingError(f"The recordings hold {len(classes)} classes, and the limit is {MAX_CLASSES}.")
    return TrainingSet(classes, motions, depth)


def _labelled_motion(recording: Recording, tracker: Tracker) -> Motion:
    if recording.spans is None:
        raise TrainingError(
            f"{recording.name} has no labels. Give it spans and labels, or put it in a folder named after its class."
        )
    motion = Motion.of(recording, tracker)
    if not len(motion.t):
        raise TrainingError(f"{recording.name} never shows enough of a body. {tracker.lacking(recording.joints)}")
    for span, (start, end, label) in zip(sorted(recording.spans), motion.spans, strict=True):
        if len(label) > MAX_CLASS_NAME:
            raise TrainingError(f"{recording.name} names a class with more than {MAX_CLASS_NAME} characters.")
        if end - start < FEWEST_FRAMES or not motion.cut(start, end).seconds:
            raise TrainingError(
                f"In {recording.name}, {label!r} at frame {span.start} shows a body in fewer than {FEWEST_FRAMES} "
                "frames. Remove that example."
            )
    return motion
