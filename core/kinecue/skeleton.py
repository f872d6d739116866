"""The skeleton that every method sees, whatever the tracker.

A pose is 20 joints × 3, in metres, with y up and z away from the sensor. A person who faces the sensor has their
right side at +x. Each joint comes after its parent.
"""

import numpy as np

from kinecue.arrays import Floats

_TRUNK = {
    "hips": ("hips", (0.0, 0.0, 0.0)),
    "spine": ("hips", (0.0, 0.2, 0.0)),
    "neck": ("spine", (0.0, 0.48, 0.0)),
    "head": ("neck", (0.0, 0.67, -0.02)),
}
_ARM = {
    "shoulder": (0.18, 0.42, 0.0),
    "elbow": (0.23, 0.15, 0.0),
    "wrist": (0.24, -0.09, -0.04),
    "hand": (0.24, -0.17, -0.05),
}
_LEG = {
    "hip": (0.09, -0.05, 0.0),
    "knee": (0.11, -0.5, 0.0),
    "ankle": (0.12, -0.88, 0.02),
    "foot": (0.13, -0.94, -0.07),
}


def _limb(
    side: str, root: str, joints: dict[str, tuple[float, float, float]]
) -> dict[str, tuple[str, tuple[float, ...]]]:
    names = [f"{side}_{joint}" for joint in joints]
    sign = 1 if side == "right" else -1
    places = [(sign * x, y, z) for x, y, z in joints.values()]
    return dict(zip(names, zip([root, *names], places, strict=False), strict=True))


_TREE = {
    **_TRUNK,
    **_limb("left", "neck", _ARM),
    **_limb("right", "neck", _ARM),
    **_limb("left", "hips", _LEG),
    **_limb("right", "hips", _LEG),
}

JOINTS = tuple(_TREE)
PARENTS = np.array([JOINTS.index(parent) for parent, _ in _TREE.values()])
STANDING = np.array([place for _, place in _TREE.values()], np.float32)
"""An adult at rest, facing the sensor, with the hips at the origin."""

HIPS, SPINE, NECK, HEAD = range(4)
LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_HIP, RIGHT_HIP = range(4, 20, 4)
LIMBS = {
    name: np.arange(root, root + 4)
    for name, root in zip(("left_arm", "right_arm", "left_leg", "right_leg"), range(4, 20, 4), strict=True)
}
MIRRORED = np.r_[0:4, 8:12, 4:8, 16:20, 12:16]
"""For each joint, its twin on the other side."""
UPPER_BODY = JOINTS[NECK:LEFT_HIP]
"""The head, the shoulders and the arms."""
BONES = np.linalg.norm(STANDING - STANDING[PARENTS], axis=1)
"""For each joint, an adult's length of the bone that ends there."""
SMALLEST, LARGEST = 0.2, 2.5
"""The sizes that a body can have, against an adult's. A toddler's is about 0.45."""


def size_of(poses: Floats) -> float:
    """The body's size against an adult's, from frames × 20 × 3 with NaN where unseen. NaN if no bone is seen."""
    ratios = np.linalg.norm(poses - poses[:, PARENTS], axis=2)[:, 1:] / BONES[1:]
    seen = ratios[ratios > 0]
    return float(np.median(seen)) if len(seen) else np.nan
