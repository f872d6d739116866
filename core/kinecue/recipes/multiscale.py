"""`multiscale`, the default: its own detector live, and the ensemble on clips."""

from collections.abc import Mapping

from kinecue import method
from kinecue.methods.ensemble import build_judge, train_judge
from kinecue.methods.multiscale import Detector, MultiscaleSettings, train_detector
from kinecue.model_file import Section
from kinecue.motion import TrainingSet


def _train(data: TrainingSet, settings: MultiscaleSettings, progress: method.Progress) -> method.Trained:
    sections, forecast = train_detector(data, settings, progress)
    judge = train_judge(data, settings.joints(), settings.mirrored(data.classes), settings.seed, progress)
    return method.Trained({**sections, "judge": judge}, forecast)


def _build(
    sections: Mapping[str, Section], settings: MultiscaleSettings, classes: tuple[str, ...]
) -> tuple[method.Detector, method.Judge]:
    return Detector(sections["detector"], settings, classes), build_judge(sections["judge"], classes)


METHOD = method.Method(MultiscaleSettings, _train, _build, fewest_classes=1)
