"""What the recipes of the clip methods share: their judge runs live behind a one-class `multiscale`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from kinecue.method import Detector, Judge, Method, Progress, Trained
from kinecue.methods import multiscale
from kinecue.methods.spotted import SpottedDetector, SpottedSettings, history_section
from kinecue.model_file import Section
from kinecue.motion import TrainingSet
from kinecue.recipes.clips_only import NoDetector
from kinecue.recipes.together import train_together

OwnSettings = TypeVar("OwnSettings", bound=SpottedSettings)

_ANY = "action"


def behind_spotter(
    settings_type: type[OwnSettings],
    train_judge: Callable[[TrainingSet, OwnSettings, Progress], Section],
    build_judge: Callable[[Section, OwnSettings, tuple[str, ...]], Judge],
) -> Method[OwnSettings]:
    def train(data: TrainingSet, settings: OwnSettings, progress: Progress) -> Trained:
        spotter, judge = partial(_train_spotter, data, settings), partial(train_judge, data, settings)
        return train_together(spotter, judge, settings, progress)

    def build(
        sections: Mapping[str, Section], settings: OwnSettings, classes: tuple[str, ...]
    ) -> tuple[Detector, Judge]:
        judge = build_judge(sections["judge"], settings, classes)
        if settings.clips_only:
            return NoDetector(), judge
        spotter = multiscale.Detector(sections["spotter"], _spotter_settings(settings), (_ANY,))
        return SpottedDetector(sections["history"], settings, len(classes), spotter, judge), judge

    return Method(settings_type, train, build)


def _train_spotter(data: TrainingSet, settings: SpottedSettings, progress: Progress) -> Trained:
    spotter = multiscale.train_detector(_as_one_class(data), _spotter_settings(settings), progress, checked=False)
    return Trained({"spotter": spotter.sections["detector"], "history": history_section(data)})


def _spotter_settings(settings: SpottedSettings) -> multiscale.MultiscaleSettings:
    return multiscale.MultiscaleSettings(seed=settings.seed, effort=settings.effort)


def _as_one_class(data: TrainingSet) -> TrainingSet:
    motions = (replace(old, spans=tuple(span._replace(label=_ANY) for span in old.spans)) for old in data.motions)
    return TrainingSet((_ANY,), tuple(motions), data.depth)
