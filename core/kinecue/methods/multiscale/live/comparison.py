"""A finished repetition beside its class's takes: the limb that differs most, and the main angle's curves."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.messages import ANGLES
from kinecue.method import Comparison
from kinecue.methods.multiscale.live.alignment import LAST, PASSED, least_cost
from kinecue.methods.multiscale.live.description import (
    CHEST,
    ELBOWS,
    FEATURES,
    FEET,
    HANDS,
    KNEES,
    PLACES,
    describe_all,
)
from kinecue.methods.multiscale.live.performance import WEIGHTS
from kinecue.methods.multiscale.live.sketch import RATE, SIZE, sketch_all
from kinecue.motion import Motion, interpolate

_LANDMARKS = {
    "trunk": [CHEST],
    "left_arm": [ELBOWS, HANDS],
    "right_arm": [ELBOWS + 1, HANDS + 1],
    "left_leg": [KNEES, FEET],
    "right_leg": [KNEES + 1, FEET + 1],
}
_CURVE_POINTS = 32


def compare(motion: Motion, reading: Floats, points: Floats) -> Comparison:
    """`points` are those of one class."""
    sketches = sketch_all(motion.poses, motion.unseen_bits, motion.t, reading).reshape(-1, SIZE)
    rows = np.interp(np.arange(motion.t[0], motion.t[-1] + 1e-9, 1 / RATE), motion.t, np.arange(len(motion.t)))
    described = describe_all(interpolate(sketches, rows))
    costs = {}
    for limb, landmarks in _LANDMARKS.items():
        own = np.isin(np.arange(FEATURES) // 3, landmarks)
        costs[limb] = least_cost(described, WEIGHTS * own, points, LAST)
    takes = [_angles(take) for take in np.split(points, np.flatnonzero(points[:, PASSED] == 1)[1:])]
    main = int(np.mean([np.ptp(take, axis=0) for take in takes], axis=0).argmax())
    curves = [_resampled(angles[:, main]) for angles in (_angles(described), *takes)]
    return Comparison(max(costs, key=costs.__getitem__), ANGLES[main], curves[0], curves[1:])


def _angles(descriptions: Floats) -> Floats:
    """Rows × ANGLES, in degrees."""
    places = descriptions[:, :PLACES].reshape(len(descriptions), -1, 3)
    upper, thigh = places[:, ELBOWS : ELBOWS + 2], places[:, KNEES : KNEES + 2]
    down = np.where(places[:, :1].any(), -places[:, [CHEST, CHEST]], [0, -1, 0])  # An upper body has no trunk.
    firsts = np.concatenate([upper, upper, thigh, thigh], axis=1)
    seconds = np.concatenate(
        [places[:, HANDS : HANDS + 2] - upper, down, down, places[:, FEET : FEET + 2] - thigh], axis=1
    )
    angles: Floats = np.degrees(
        np.arctan2(np.linalg.norm(np.cross(firsts, seconds), axis=2), (firsts * seconds).sum(axis=2))
    )
    return angles


def _resampled(curve: Floats) -> list[float]:
    resampled: list[float] = interpolate(curve, np.linspace(0, len(curve) - 1, _CURVE_POINTS)).round(1).tolist()
    return resampled
