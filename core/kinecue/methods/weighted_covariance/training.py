"""The offline phase (section 3.2.1): a neutral pose, templates and their projection."""

from functools import partial

import numpy as np

from kinecue.arrays import Array, Floats, Integers
from kinecue.method import Progress, Trained
from kinecue.methods.weighted_covariance.decision import departure
from kinecue.methods.weighted_covariance.descriptor import RATE, covariance_of, features_of
from kinecue.methods.weighted_covariance.judge import whole_covariance
from kinecue.methods.weighted_covariance.projection import learn_projection
from kinecue.methods.weighted_covariance.settings import CovarianceSettings
from kinecue.model_file import Section
from kinecue.motion import Motion, TrainingSet

_VIEWS = 8  # The most partial templates of one example.
_EARLIEST = 0.15
_AFTER_REST = 0.4  # The share of partial templates that follow rest, and not another action.
_LEAST_THRESHOLD = 0.15  # trunk units; above a tracker's jitter
_THRESHOLD_SHARE = 0.3


def train(data: TrainingSet, settings: CovarianceSettings, progress: Progress) -> Trained:
    rng = np.random.default_rng(settings.seed)
    clips = [example.motion for example in data.examples]
    labels = np.array([example.label for example in data.examples], np.int64)
    _, performers = np.unique([clip.subject or "" for clip in clips], return_inverse=True)
    # Most actions begin and end at rest, which stands in for the pose that the paper picks by hand.
    neutral = np.median(features_of(np.concatenate([clip.poses[[0, -1]] for clip in clips])), axis=0)

    def project(covariances: Floats, sources: Integers, stage: str) -> dict[str, Array]:
        basis = learn_projection(covariances, labels[sources], performers[sources], settings, partial(progress, stage))
        templates = (basis.T @ covariances @ basis).astype(np.float32)
        return {"neutral": neutral, "axes": basis.T.copy(), "labels": labels[sources], "templates": templates}

    kept = _sample(labels, settings.templates, 1, rng)
    wholes = np.array([whole_covariance(clips[index], neutral, settings) for index in kept])
    judge = detector = project(wholes, kept, "Learning whole actions")
    if settings.partial:
        sources = _sample(labels, settings.templates, _VIEWS, rng)
        # Steps of the golden ratio spread the views of each example, and of each class, evenly over the action.
        shares = _EARLIEST + (1 - _EARLIEST) * (np.arange(len(sources)) * 0.618034 % 1)
        views = []
        for index, share in zip(sources, shares, strict=True):
            rested = settings.afresh and rng.random() < _AFTER_REST
            before = clips[index].cut(0, 1) if rested else clips[rng.integers(len(clips))]
            views.append(_under_way(before, clips[index], share, neutral, settings))
        detector = project(np.array(views), sources, "Learning actions under way")
    threshold = np.array([_movement_threshold(clips, labels)])
    return Trained(
        {
            "detector": Section(detector | {"threshold": threshold}),
            "judge": Section(judge, {"names": [clips[index].name for index in kept]}),
        }
    )


def _sample(labels: Integers, total: int, repeats: int, rng: np.random.Generator) -> Integers:
    """Sorted indices of examples, each up to `repeats` times, with an equal part of `total` for each class."""
    classes = np.unique(labels)
    quotas = np.diff(np.linspace(0, max(total, len(classes)), len(classes) + 1).round().astype(int))
    chosen = [
        np.tile(rng.permutation(np.flatnonzero(labels == label)), repeats)[:quota]
        for label, quota in zip(classes, quotas, strict=True)
    ]
    return np.sort(np.concatenate(chosen))


def _under_way(before: Motion, clip: Motion, share: float, neutral: Floats, settings: CovarianceSettings) -> Floats:
    """The live covariance when `share` of the clip has passed, with the fading trace of the action before it."""
    seen = clip.t.searchsorted(clip.t[0] + share * clip.seconds) + 1
    features = features_of(np.concatenate([before.poses, clip.poses[:seen]]))
    t = np.r_[before.t - before.t[-1] - 1 / RATE, clip.t[:seen] - clip.t[0]]
    if settings.window_s:
        start = t.searchsorted(t[-1] - settings.window_s)
        return covariance_of(features[start:], t[start:], neutral, 1.0, False, settings.ridge)
    return covariance_of(features, t, neutral, settings.eta, settings.frame_weights, settings.ridge)


def _movement_threshold(clips: list[Motion], labels: Integers) -> float:
    """How far from rest a performance begins: a share of how far the smallest class typically goes."""
    tracks = (features_of(clip.poses.copy()) for clip in clips)
    peaks = np.array([max(departure(feature, track[0]) for feature in track) for track in tracks])
    smallest = min(float(np.median(peaks[labels == label])) for label in np.unique(labels))
    return max(_THRESHOLD_SHARE * smallest, _LEAST_THRESHOLD)
