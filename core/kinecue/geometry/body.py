"""Clips freed of what is not the action: the length, the jitter, and the person's place, facing and size."""

from typing import Literal

import numpy as np

from kinecue.arrays import Floats
from kinecue.motion import Motion
from kinecue.skeleton import (
    JOINTS,
    LEFT_HIP,
    LEFT_SHOULDER,
    MIRRORED,
    PARENTS,
    RIGHT_HIP,
    RIGHT_SHOULDER,
    SPINE,
    STANDING,
)

Alignment = Literal["facing", "hips", "none"]

REACH = 100.0
"""No aligned coordinate is farther from the origin, in metres, whatever the tracker or a model file says."""

_JITTER_S = 0.1
_FIDGET = 0.03  # A joint with this share of the liveliest one's variance keeps half of its movement.
_TAPS = (np.arange(7) - 3) / 7
_ACROSS = ((LEFT_SHOULDER, RIGHT_SHOULDER), (LEFT_HIP, RIGHT_HIP))


class Body:
    """Some of the skeleton's joints. The first is the root, and stands in for any parent that is left out."""

    def __init__(self, joints: tuple[str, ...] = JOINTS) -> None:
        self.rows = rows = [row for row, joint in enumerate(JOINTS) if joint in joints]
        place = {row: index for index, row in enumerate(rows)}
        self._parents = np.array([place.get(PARENTS[row], 0) for row in rows], int)
        self._twins = np.array([place.get(MIRRORED[row], place[row]) for row in rows])
        self._across = np.zeros(len(rows), np.float32)
        for left, right in _ACROSS:
            if left in place and right in place:
                self._across[[place[left], place[right]]] = -1, 1
        self.lengths = np.linalg.norm(self.bones(STANDING[rows]), axis=-1)
        """Of an adult's bones, in metres."""

    def bones(self, poses: Floats) -> Floats:
        """Each joint of poses (... × joints × 3) as seen from its parent."""
        bones: Floats = poses - poses[..., self._parents, :]
        return bones

    def limbs(self, poses: Floats) -> Floats:
        """The root's position, then where each bone points, which is the same for every build.

        Short bones are the ones that trackers place worst, so each direction is scaled by the root of its length.
        """
        bones = self.bones(poses)
        limbs: Floats = bones / np.linalg.norm(bones, axis=-1, keepdims=True).clip(1e-6)
        limbs *= np.sqrt(self.lengths * self.lengths.max())[:, None]
        limbs[..., 0, :] = poses[..., 0, :]
        return limbs

    def mirrored(self, poses: Floats) -> Floats:
        mirrored: Floats = poses[..., self._twins, :] * np.array([-1, 1, 1], np.float32)
        return mirrored

    def size(self, poses: Floats) -> float:
        """The height of the person in these poses (frames × joints × 3), against an adult's."""
        length = np.median(np.linalg.norm(self.bones(poses), axis=-1).sum(axis=-1))
        return max(float(length), 1e-9) / max(float(self.lengths.sum()), 1e-9)

    def movement(self, clip: Motion) -> float:
        """How far the liveliest joint ranges, in metres on an adult, once jitter is averaged out."""
        _, starts, counts = np.unique(clip.t // _JITTER_S, return_index=True, return_counts=True)
        poses = np.add.reduceat(clip.poses, starts)[:, self.rows] / counts[:, None, None]
        return float(np.linalg.norm(np.ptp(poses, axis=0), axis=-1).max()) / self.size(poses)

    def aligned(self, clip: Motion, points: int, smoothing: float, alignment: Alignment = "facing") -> Floats:
        """`points` × joints × 3, evenly spaced in time, on an adult whose root starts at the origin.

        Each pose is the mean over `smoothing` seconds (Devanne et al., Eq. 3). `facing` turns the clip about the
        vertical until on average it faces the sensor, and `hips` turns the first pose's hips onto a standing person's
        (their section II-A), which needs the whole body. A flat clip is never turned.
        """
        times = np.linspace(clip.t[0], clip.t[-1], points) + smoothing * _TAPS[:, None]
        poses = clip.at(times.ravel()).reshape(*times.shape, -1, 3)[:, :, self.rows].mean(axis=0)
        poses = (poses - poses[0, 0]) / self.size(poses)
        if alignment != "none" and poses[..., 2].any():
            poses = poses @ (_onto_standing(poses[0]) if alignment == "hips" else self._to_face(poses))
        aligned: Floats = poses.clip(-REACH, REACH).astype(np.float32)
        return aligned

    def steadied(self, poses: Floats) -> Floats:
        """An aligned clip on an adult's proportions, in which the joints that only fidget are nearly still."""
        bones = self.bones(poses)
        bones *= (self.lengths / np.median(np.linalg.norm(bones, axis=-1), axis=0).clip(1e-3))[:, None]
        adult = poses.copy()
        for joint, parent in enumerate(self._parents):
            adult[:, joint] = adult[:, parent] + bones[:, joint]
        mean, variance = adult.mean(axis=0), adult.var(axis=0).sum(axis=1, keepdims=True)
        steady: Floats = mean + (adult - mean) * (variance / (variance + _FIDGET * variance.max() + 1e-12))
        return steady.clip(-REACH, REACH)

    def _to_face(self, poses: Floats) -> Floats:
        x, _, z = self._across @ poses.mean(axis=0)
        angle = np.arctan2(z, x)
        return np.array([[np.cos(angle), 0, -np.sin(angle)], [0, 1, 0], [np.sin(angle), 0, np.cos(angle)]])


def _hip_basis(pose: Floats) -> Floats:
    left, right = pose[[LEFT_HIP, RIGHT_HIP]] - pose[SPINE]
    basis = np.array([left, right, np.cross(left, right)])
    unit: Floats = basis / np.linalg.norm(basis, axis=1, keepdims=True).clip(1e-9)
    return unit


def _onto_standing(pose: Floats) -> Floats:
    """The rotation that best maps one basis to the other. Both are right-handed, so it is no reflection."""
    left, _, right = np.linalg.svd(_hip_basis(pose).T @ _hip_basis(STANDING))
    rotation: Floats = left @ right
    return rotation
