"""Covariances over a hierarchy of windows (Hussein et al.'s Cov3DJ), of positions and of velocities (Nguyen).

A descriptor is laid out by pairs of joints, so that one serves every class, whichever joints each has chosen.
"""

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.geometry.body import Body
from kinecue.geometry.scatter import scatter_function, unit, unit_root
from kinecue.methods.informative_joints.settings import JointsSettings
from kinecue.motion import Motion, interpolate
from kinecue.skeleton import JOINTS, MIRRORED, STANDING

POINTS = 33

_BODY = Body()
_SMOOTHING_S = 0.2
_DRIFT = 0.1  # Standing still counts as this share of the mean speed.
_POSTURE = 0.4  # The share of a window's mean that the root descriptor keeps. A covariance keeps none.
_FIRST, _SECOND = np.triu_indices(len(JOINTS))
# The block of a pair off the diagonal also stands for its transpose.
_WEIGHTS = np.where(_FIRST == _SECOND, 1, np.sqrt(2)).astype(np.float32)[:, None, None]


def poses_of(clip: Motion, settings: JointsSettings) -> Floats:
    """POINTS poses, evenly spaced in time or in the distance that the joints cover."""
    if settings.spacing == "time":
        return _BODY.aligned(clip, POINTS, _SMOOTHING_S)
    poses = _BODY.aligned(clip, 3 * POINTS - 2, _SMOOTHING_S)
    steps = np.linalg.norm(np.diff(poses, axis=0), axis=(1, 2))
    covered = np.r_[0, (steps + _DRIFT * steps.mean()).cumsum()]
    return interpolate(poses, np.interp(np.linspace(0, covered[-1], POINTS), covered, np.arange(len(poses))))


def windows(frames: int, levels: int, overlap: bool) -> list[slice]:
    """Level l has 2ˡ windows end to end, and with `overlap` one more across each boundary."""
    return [
        slice(half * frames >> level + 1, (half + 2) * frames >> level + 1)
        for level in range(levels)
        for half in range(0, (2 << level) - 1, 1 if overlap else 2)
    ]


def descriptors(poses: Floats, settings: JointsSettings, whole_weight: float = 1) -> Floats:
    """Pairs of joints × clips × values, from clips × POINTS × joints × 3. Every kind of feature weighs the same.

    `whole_weight` scales the window that spans the whole clip.
    """
    if settings.descriptor == "plain":
        poses = poses / np.ptp(poses, axis=(1, 2), keepdims=True).clip(1e-6)
    else:  # Where a joint is and where its bone points, both against a person at rest.
        poses = poses - STANDING + _BODY.limbs(poses) - _BODY.limbs(STANDING)
    spans = windows(POINTS - 1, settings.levels, settings.overlap)
    positions, velocities = poses[:, 1:], np.diff(poses, axis=1)
    kinds = []
    for signals in {
        "position": [[positions]],
        "velocity": [[velocities]],
        "both": [[positions], [velocities]],
        "crossed": [[positions, velocities]],
    }[settings.features]:
        blocks = [_blocks([signal[:, span] for signal in signals], settings) for span in spans]
        blocks[0] *= whole_weight
        values = np.concatenate(blocks, axis=2)
        values /= np.sqrt(np.vecdot(values, values).sum(axis=0)).clip(1e-12)[:, None]
        kinds.append(values)
    return np.concatenate(kinds, axis=2)


def pairs_of(joints: list[int]) -> Array:
    """For each pair, whether both of its joints are among these."""
    return np.isin(_FIRST, joints) & np.isin(_SECOND, joints)


def mirrored_pairs_of(joints: list[int]) -> Array:
    return pairs_of([MIRRORED[joint] for joint in joints])


def with_mirror_images(plain: Floats, one_mirrored: Floats, both_mirrored: Floats, share: Floats | float) -> Floats:
    """The kernel of clips that each hold a share s of their mirror image.

    That is k(x, y) + s (k(x', y) + k(x, y')) + s² k(x', y'), and `one_mirrored` is the sum in brackets.
    """
    alike: Floats = plain + share * one_mirrored + share**2 * both_mirrored
    return alike


def similarity(products: Floats, squares: Floats, other_squares: Floats, settings: JointsSettings) -> Floats:
    """The SVM's kernel on descriptors scaled to length 1, from their inner products and squared lengths."""
    cosines: Floats = products / np.sqrt(squares * other_squares).clip(1e-12)
    return cosines if settings.svm == "linear" else np.exp(cosines - 1)


def _blocks(signals: list[Floats], settings: JointsSettings) -> Floats:
    """One covariance of all the signals (each clips × frames × joints × 3), as pairs × clips × values."""
    clips, frames, joints, _ = signals[0].shape
    removed = 1 - _POSTURE if settings.descriptor == "root" else 1
    parts = [(signal - removed * signal.mean(axis=1, keepdims=True)).reshape(clips, frames, -1) for signal in signals]
    if len(parts) > 1:  # Metres and metres per step can only be mixed at the same size.
        parts = [unit(part) for part in parts]
    mixed = np.concatenate([part.reshape(signals[0].shape) for part in parts], axis=3).reshape(clips, frames, -1)
    matrices = scatter_function(mixed, unit_root) if settings.descriptor == "root" else mixed.mT @ mixed / frames
    blocks = matrices.reshape(clips, joints, 3 * len(parts), joints, -1)[:, _FIRST, :, _SECOND]
    weighted: Floats = blocks.reshape(len(_FIRST), clips, -1) * _WEIGHTS
    return weighted
