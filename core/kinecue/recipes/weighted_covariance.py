"""`weighted-covariance`: the method of Tang et al., live and on clips."""

from collections.abc import Mapping

from kinecue.method import Detector, Judge, Method, Progress, Trained
from kinecue.methods.weighted_covariance.detector import CovarianceDetector
from kinecue.methods.weighted_covariance.judge import CovarianceJudge
from kinecue.methods.weighted_covariance.settings import CovarianceSettings
from kinecue.model_file import Section
from kinecue.motion import TrainingSet


def _train(data: TrainingSet, settings: CovarianceSettings, progress: Progress) -> Trained:
    from kinecue.methods.weighted_covariance.training import train  # Serving never loads the optimiser.

    return train(data, settings, progress)


def _build(
    sections: Mapping[str, Section], settings: CovarianceSettings, classes: tuple[str, ...]
) -> tuple[Detector, Judge]:
    count = len(classes)
    return CovarianceDetector(sections["detector"], settings, count), CovarianceJudge(
        sections["judge"], settings, count
    )


METHOD = Method(CovarianceSettings, _train, _build)
