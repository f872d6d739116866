"""`weighted-covariance`: the method of Tang et al., live and on clips."""

from collections.abc import Mapping

from kinecue.method import Detector, Judge, Method, Progress, Trained
from kinecue.methods.weighted_covariance.detector import CovarianceDetector
from kinecue.methods.weighted_covariance.judge import CovarianceJudge
from kinecue.methods.weighted_covariance.settings import CovarianceSettings
from kinecue.model_file import Section
from kinecue.motion import TrainingSet
from kinecue.recipes.clips_only import NoDetector


def _train(data: TrainingSet, settings: CovarianceSettings, progress: Progress) -> Trained:
    from kinecue.methods.weighted_covariance.training import train  # Serving never loads the optimiser.

    if not settings.clips_only:
        return train(data, settings, progress)
    whole_actions = train(data, settings.model_copy(update={"partial": False}), progress)
    return Trained({"judge": whole_actions.sections["judge"]})


def _build(
    sections: Mapping[str, Section], settings: CovarianceSettings, classes: tuple[str, ...]
) -> tuple[Detector, Judge]:
    count = len(classes)
    detector = NoDetector() if settings.clips_only else CovarianceDetector(sections["detector"], settings, count)
    return detector, CovarianceJudge(sections["judge"], settings, count)


METHOD = Method(CovarianceSettings, _train, _build)
