"""A made-up person's recording as a worse tracker, or one with a narrower view, would give it."""

from dataclasses import replace

import numpy as np

from kinecue.recording import Recording
from kinecue.skeleton import HIPS, JOINTS, UPPER_BODY

_HANDS = [index for index, joint in enumerate(JOINTS) if joint.endswith(("wrist", "hand"))]
_BELOW_THE_CHEST = [index for index, joint in enumerate(JOINTS) if joint not in UPPER_BODY]


def jittery(recording: Recording, metres: float = 0.015, seed: int = 0) -> Recording:
    """With white noise of this deviation, and of three times that in depth, as from a webcam."""
    noise = np.random.default_rng(seed).normal(0, np.array([1, 1, 3]) * metres, recording.joints.shape)
    return replace(recording, joints=recording.joints + noise)


def hands_from_below(recording: Recording, above_hips: float = 0.1) -> Recording:
    """Wrists and hands are seen only while they are at least so many metres above the hips."""
    joints = recording.joints.copy()
    low = joints[:, _HANDS, 1] < joints[:, [HIPS], 1] + above_hips
    joints[:, _HANDS] = np.where(low[..., None], np.nan, joints[:, _HANDS])
    return replace(recording, joints=joints)


def at_a_desk(recording: Recording) -> Recording:
    """Nothing below the chest is seen, and the hands only when they are raised."""
    joints = hands_from_below(recording).joints
    joints[:, _BELOW_THE_CHEST] = np.nan
    return replace(recording, joints=joints)


def pinned(recording: Recording) -> Recording:
    """With the hips always at one place, as in MediaPipe's world landmarks."""
    hips = recording.joints[:, [HIPS]]
    return replace(recording, joints=recording.joints - hips + hips[0])


def in_a_picture(recording: Recording, stretch: float = 1.0, above: float = 0.0) -> Recording:
    """In perspective and without depth, as from a 2D tracker.

    Its x is `stretch` times too large, and its camera stands `above` metres higher than the sensor did.
    """
    depths = recording.joints[..., 2:]
    joints = (recording.joints - [0, above, 0]) * [stretch, 1, 1] * np.median(depths) / depths
    return replace(recording, joints=joints, layout=recording.layout.model_copy(update={"depth": False}))
