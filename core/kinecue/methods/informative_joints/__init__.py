"""Covariances of each class's most informative joints, under one SVM for each class (Nguyen, 2019)."""

from kinecue.method import Progress
from kinecue.methods.informative_joints.judge import JointsJudge
from kinecue.methods.informative_joints.settings import JointsSettings
from kinecue.model_file import Section
from kinecue.motion import TrainingSet

__all__ = ["JointsJudge", "JointsSettings", "train_judge"]


def train_judge(data: TrainingSet, settings: JointsSettings, progress: Progress) -> Section:
    from kinecue.methods.informative_joints.training import train  # Serving never loads scikit-learn.

    return train(data, settings, progress)
