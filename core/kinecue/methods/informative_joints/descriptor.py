"""Covariances over a hierarchy of windows (Hussein et al.'s Cov3DJ), of positions and of velocities (Nguyen).

A descriptor is laid out by pairs of joints, so that one serves every class, whichever joints each has chosen.
"""

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.geometry.body import Body
from kinecue.methods.informative_joints.settings import JointsSettings
from kinecue.motion import Motion
from kinecue.skeleton import JOINTS

POINTS = 33

_BODY = Body()
_SMOOTHING_S = 0.1
_FIRST, _SECOND = np.triu_indices(len(JOINTS))
# Where each pair's 3 × 3 block lies in a flat covariance. A block off the diagonal also stands for its transpose.
_BLOCKS = np.arange((3 * len(JOINTS)) ** 2).reshape(len(JOINTS), 3, len(JOINTS), 3)[_FIRST, :, _SECOND].reshape(-1, 9)
_COPIES = np.where(_FIRST == _SECOND, 1, 2).astype(np.float32)[:, None]


def poses_of(clip: Motion) -> Floats:
    return _BODY.aligned(clip, POINTS, _SMOOTHING_S)


def windows(frames: int, levels: int, overlap: bool) -> list[slice]:
    """Level l has 2ˡ windows end to end, and with `overlap` one more across each boundary."""
    return [
        slice(half * frames >> level + 1, (half + 2) * frames >> level + 1)
        for level in range(levels)
        for half in range(0, (2 << level) - 1, 1 if overlap else 2)
    ]


def descriptors(poses: Floats, settings: JointsSettings) -> Floats:
    """Pairs of joints × clips × values, from clips × POINTS × joints × 3. Every kind of feature weighs the same."""
    if settings.descriptor == "plain":
        poses = poses / np.ptp(poses, axis=(1, 2), keepdims=True).clip(1e-6)
    frames = poses.reshape(len(poses), POINTS, -1)
    kinds = {"position": frames[:, 1:], "velocity": np.diff(frames, axis=1)}
    signals = [signal for kind, signal in kinds.items() if settings.features in (kind, "both")]
    spans = windows(POINTS - 1, settings.levels, settings.overlap)
    values = np.empty((len(_BLOCKS), len(poses), len(signals), len(spans), 9), np.float32)
    for kind, signal in enumerate(signals):
        for window, span in enumerate(spans):
            matrices = _covariances(signal[:, span], settings.descriptor == "root").reshape(len(poses), -1)
            values[:, :, kind, window] = (matrices[:, _BLOCKS] * np.sqrt(_COPIES)).swapaxes(0, 1)
    values /= np.sqrt(np.einsum("pckwv,pckwv->ck", values, values)).clip(1e-12)[..., None, None]
    return values.reshape(*values.shape[:2], -1)


def pairs_of(joints: list[int]) -> Array:
    """For each pair, whether both of its joints are among these."""
    return np.isin(_FIRST, joints) & np.isin(_SECOND, joints)


def similarity(products: Floats, squares: Floats, other_squares: Floats, settings: JointsSettings) -> Floats:
    """The SVM's kernel on descriptors scaled to length 1, from their inner products and squared lengths."""
    cosines: Floats = products / np.sqrt(squares * other_squares).clip(1e-12)
    return cosines if settings.svm == "linear" else np.exp(cosines - 1)


def _covariances(frames: Floats, root: bool) -> Floats:
    """Of clips × frames × dimensions. The square root comes from the smaller matrix of products between frames."""
    centred = (frames - frames.mean(axis=1, keepdims=True)) / frames.shape[1] ** 0.5
    if root:
        values, vectors = np.linalg.eigh(centred @ centred.mT)
        values = values.clip(1e-9)
        centred = (vectors * (values * values.sum(axis=1, keepdims=True))[:, None] ** -0.25).mT @ centred
    covariances: Floats = centred.mT @ centred
    return covariances
