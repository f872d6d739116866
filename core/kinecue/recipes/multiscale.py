"""`multiscale`, the default: its own detector live, and the ensemble on clips."""

from collections.abc import Mapping
from functools import partial

from kinecue import method
from kinecue.methods.ensemble import build_judge, train_judge
from kinecue.methods.multiscale import Detector, MultiscaleSettings, train_detector
from kinecue.model_file import Section
from kinecue.motion import TrainingSet
from kinecue.recipes.clips_only import NoDetector
from kinecue.recipes.together import train_together


def _train(data: TrainingSet, settings: MultiscaleSettings, progress: method.Progress) -> method.Trained:
    detector = partial(train_detector, data, settings)
    judge = partial(train_judge, data, settings.joints(), settings.mirrored(data.classes), settings.seed)
    return train_together(detector, judge, settings, progress)


def _build(
    sections: Mapping[str, Section], settings: MultiscaleSettings, classes: tuple[str, ...]
) -> tuple[method.Detector, method.Judge]:
    detector = NoDetector() if settings.clips_only else Detector(sections["detector"], settings, classes)
    return detector, build_judge(sections["judge"], classes)


METHOD = method.Method(MultiscaleSettings, _train, _build, fewest_classes=1)
