"""The clip methods as scikit-learn classifiers.

    clips, labels, subjects = labelled_clips(kinecue.read_recordings("people/"))
    scores = cross_val_score(EnsembleClassifier(), clips, labels, groups=subjects, cv=LeaveOneGroupOut())

A parameter is the method's setting of that name, and is checked in `fit`. None of them trains a live detector.
"""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d
from threadpoolctl import threadpool_limits

from kinecue.arrays import Array, Floats
from kinecue.classification import performer
from kinecue.errors import RecordingError, SettingError
from kinecue.evaluation.streams import clips_of, label_of
from kinecue.layouts import Layout, as_layout
from kinecue.recording import Recording, Span
from kinecue.training import train

Clips = Iterable[Recording | ArrayLike]
"""Each a recording of one action, or an array of frames × joints × 3. They may differ in length."""


def labelled_clips(recordings: Iterable[Recording]) -> tuple[list[Recording], Array, Array]:
    """Each labelled action, its class and its subject: scikit-learn's `X`, `y` and `groups`.

    A recording without a subject counts as a person of its own.
    """
    clips, subjects = [], []
    for recording in recordings:
        if recording.spans is None:
            raise RecordingError(
                f"{recording.name} has no labels. Give it spans and labels, or put it in a folder of its class."
            )
        for clip in clips_of([recording]):
            clips.append(clip)
            subjects.append(recording.subject or recording.name)
    return clips, np.array([label_of(clip) for clip in clips]), np.array(subjects)


@dataclass(kw_only=True, repr=False, eq=False)
class ClipClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What the classifiers share. After `fit`, `classes_` holds the labels, and `model_` the `kinecue.Model`."""

    method: ClassVar[str]

    layout: str | Layout | None = None
    fps: float = 30.0
    """The layout and the frame rate of clips that are arrays. Recordings have their own."""
    seed: int = 0

    def fit(self, X: Clips, y: ArrayLike) -> Self:  # noqa: N803
        """The labels may be texts or whole numbers, and replace any that the recordings hold."""
        clips, labels = self._recordings(X), column_or_1d(y, warn=True)
        check_consistent_length(clips, labels)
        check_classification_targets(labels)
        examples = [
            replace(clip, spans=(Span(0, len(clip.t), str(label)),)) for clip, label in zip(clips, labels, strict=True)
        ]
        settings = self.get_params(deep=False) | {"clips_only": True}
        del settings["layout"], settings["fps"]
        self.model_ = train(examples, self.method, settings)
        self.classes_: Array = np.unique(labels)
        return self

    def predict_proba(self, X: Clips) -> Floats:  # noqa: N803
        """Clips × `classes_`. A clip that shows no action gets a warning, and the same share for every class."""
        check_is_fitted(self)
        clips = self._recordings(X)
        # The model sorts its classes as text, where 10 comes before 2.
        columns = [self.model_.classes.index(str(label)) for label in self.classes_]
        shares = np.full((len(clips), len(columns)), 1 / len(columns))
        with threadpool_limits(1):  # The matrices are too small to gain from more.
            for row, clip in enumerate(clips):
                _, motion, refusal = performer(self.model_, [clip])
                if refusal:
                    warnings.warn(f"{clip.name} cannot be judged, so its class is a guess. {refusal}", stacklevel=2)
                else:
                    shares[row] = self.model_.judge.judge(motion).scores[columns]
        return shares

    def predict(self, X: Clips) -> Array:  # noqa: N803
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[likeliest]
        return labels

    def _recordings(self, clips: Clips) -> list[Recording]:
        recordings = []
        for index, clip in enumerate(clips):
            recording = clip if isinstance(clip, Recording) else self._from_array(clip, f"Clip {index}")
            if len(recording.spans or ()) > 1:
                raise RecordingError(f"{recording.name} holds several actions. Cut them apart with `labelled_clips`.")
            recordings.append(recording)
        return recordings

    def _from_array(self, clip: ArrayLike, name: str) -> Recording:
        if self.layout is None:
            raise SettingError("Clips that are arrays need the parameter `layout`, such as layout='kinect_v2'.")
        if not 0 < self.fps < math.inf:
            raise SettingError(f"fps must be a number above 0, but is {self.fps}.")
        joints = np.atleast_1d(np.asarray(clip, np.float32))
        return Recording(joints, np.arange(len(joints)) / self.fps, as_layout(self.layout), name=name)


@dataclass(kw_only=True, repr=False, eq=False)
class EnsembleClassifier(ClipClassifier):
    """The default model's judge: kernel ridge regression on elastic shapes and covariances."""

    method = "multiscale"

    body: str = "whole"
    mirror: tuple[str, ...] = ()


@dataclass(kw_only=True, repr=False, eq=False)
class ElasticClassifier(ClipClassifier):
    """Nearest neighbours among the elastic shapes of the joints' trajectories (Devanne et al.)."""

    method = "elastic"

    smoothing: float = 0.2
    alignment: str = "facing"
    travel: float = 0.5
    feet: bool = False
    steady: bool = True
    posture: float = 0.6
    points: int = 32
    registration: bool = True
    parts: str = "body"
    templates: str = "examples"
    either_side: bool = True
    neighbours: int = 8
    vote: str = "weighted"
    crowding: float = 0.3
    examples: int = 40


@dataclass(kw_only=True, repr=False, eq=False)
class InformativeJointsClassifier(ClipClassifier):
    """Covariances of each class's most informative joints, under one SVM for each class (Nguyen)."""

    method = "informative-joints"

    features: str = "crossed"
    levels: int = 2
    spacing: str = "distance"
    overlap: bool = True
    descriptor: str = "root"
    selection: str = "adaptive"
    count: int = 12
    share: float = 0.9
    either_side: bool = True
    svm: str = "rbf"
    penalty: float = 10.0
    examples: int = 40


@dataclass(kw_only=True, repr=False, eq=False)
class WeightedCovarianceClassifier(ClipClassifier):
    """The nearest example by its projected, weighted covariance (Tang et al.)."""

    method = "weighted-covariance"

    frame_weights: bool = True
    ridge: float = 0.003
    projection: str = "learned"
    dimensions: int = 14
    metric: str = "stein"
    neighbours: int = 3
    iterations: int = 30
    templates: int = 1000
