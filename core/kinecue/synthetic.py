"""Made-up people who perform a few gestures, for the demo and the tests. Nothing here was recorded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from kinecue.arrays import Floats
from kinecue.layouts import as_layout
from kinecue.recording import Recording, Span
from kinecue.skeleton import LIMBS, PARENTS, STANDING

Direction = tuple[float, float, float]
"""Outwards, up and forwards."""
Key = dict[str, tuple[Direction, Direction]]
"""For the parts that are not at rest, where their upper and lower halves point."""


class Gesture(NamedTuple):
    seconds: float
    keys: list[Key]
    """Poses, evenly spaced in time, between rest and rest."""


def _both(part: str, upper: Direction, lower: Direction) -> Key:
    return {f"left_{part}": (upper, lower), f"right_{part}": (upper, lower)}


_UP, _DOWN, _OUT, _AHEAD = (0.1, 1, 0), (0.05, -1, 0), (1, 0, 0), (0, 0, 1)
_WAVE: list[Key] = [{"right_arm": ((1, -0.1, 0.3), (side, 1, 0.1))} for side in (0.6, -0.5)]
_CLAP = [_both("arm", (0.2, -0.8, 0.6), (side, 0.3, 1)) for side in (0.4, -0.9)]
_GUARD: Key = {"right_arm": ((0.2, -1, 0), (-0.1, 0.7, 0.8))}
_SEATED = _both("leg", (0.15, -0.1, 1), _DOWN) | _both("arm", (0.1, -1, 0.2), (0, -0.4, 1))
_STRIDE: list[Key] = [
    {f"{a}_leg": ((0, -1, 0.4), _DOWN), f"{b}_leg": ((0, -1, -0.2), (0, -1, -0.6)), f"{b}_arm": ((0.1, -1, 0.3),) * 2}
    for a, b in (("left", "right"), ("right", "left"))
]

GESTURES = {
    "wave": Gesture(2.0, [*_WAVE, *_WAVE, _WAVE[0]]),
    "clap": Gesture(1.6, [*_CLAP, *_CLAP]),
    "punch": Gesture(1.2, [_GUARD, {"right_arm": (_AHEAD, _AHEAD)}, _GUARD]),
    "kick": Gesture(1.3, [{"right_leg": ((0, -1, 0.7), (0, -1, -0.4))}, {"right_leg": ((0, -0.5, 1), (0, -0.4, 1))}]),
    "raise_arms": Gesture(
        1.8, [_both("arm", _AHEAD, (0, 0.6, 1)), _both("arm", _UP, _UP), _both("arm", _AHEAD, _AHEAD)]
    ),
    "bow": Gesture(2.0, [{"trunk": ((0, 1, 0.9), (0, 1, 1.4))}] * 2),
    "squat": Gesture(2.0, [_both("leg", (0.3, -0.5, 1), (0, -1, -0.7)) | {"trunk": ((0, 1, 0.5), (0, 1, 0.4))}]),
    "arms_out": Gesture(1.6, [_both("arm", _OUT, _OUT)] * 2),
    "sit": Gesture(2.4, [_SEATED] * 2),
    "scratch_head": Gesture(2.0, [{"left_arm": ((0.8, 0.4, 0.5), (-1, 0.6, -0.3))}] * 2),
    "walk": Gesture(3.0, _STRIDE * 3),
}

_BONES = STANDING - STANDING[PARENTS]
# For each part, the joints at the ends of the bones of its upper half, and of its lower half.
_HALVES = {"trunk": ([1], [2, 3])} | {
    name: (joints[1:2].tolist(), joints[2:].tolist()) for name, joints in LIMBS.items()
}
_WALKING_SPEED = 0.7


class Person:
    """Someone with their own build, pace, style and place in the room. The same seed gives the same person."""

    def __init__(self, seed: int, rate: float = 30.0) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._name = str(seed)
        self._rate = rate
        self._lengths = np.linalg.norm(_BONES, axis=1, keepdims=True) * rng.uniform(0.85, 1.1)
        self._pace = rng.uniform(0.85, 1.2)
        self._style = rng.normal(0, 0.05, _BONES.shape)
        self._facing = Rotation.from_euler("y", rng.uniform(-15, 15), degrees=True).as_matrix()
        self._place = np.array([rng.uniform(-0.6, 0.6), -1.0, rng.uniform(2.2, 3.2)])

    def perform(self, gestures: Sequence[str], rest: float = 1.0, hold: float = 0.0) -> Recording:
        """The gestures in turn, labelled, in `kinect_v1`, with `rest` seconds around each.

        With `hold`, each stays that long at its middle pose. Without gestures, the person stands for `rest` seconds.
        """
        pause = max(rest, 1e-3)
        times, keys, edges = [0.0, pause], [self._directions({})] * 2, []
        for name in gestures:
            seconds, poses = GESTURES[name]
            step = seconds / self._pace * self._rng.uniform(0.9, 1.1) / (len(poses) + 1)
            start = times[-1]
            for index, pose in enumerate([*poses, {}]):
                times.append(times[-1] + step)
                keys.append(self._directions(pose))
                if hold and index == (len(poses) - 1) // 2:
                    times.append(times[-1] + hold)
                    keys.append(keys[-1])
            edges.append((start, times[-1], name))
            times.append(times[-1] + pause)
            keys.append(keys[-1])
        t = np.arange(0, times[-1], 1 / self._rate)
        joints = self._joints(PchipInterpolator(times, keys)(t))
        for start, end, name in edges:
            if name == "walk":
                joints[..., 2] -= _WALKING_SPEED * (t.clip(start, end) - start)[:, None]
        joints = joints @ self._facing + self._place + self._rng.normal(0, 0.003, joints.shape)
        spans = tuple(Span(int(t.searchsorted(start)), int(t.searchsorted(end)), name) for start, end, name in edges)
        return Recording(joints, t, as_layout("kinect_v1"), spans, self._name, f"person{self._name}")

    def examples(self, gestures: Sequence[str], count: int = 3, hold: float = 0.0) -> list[Recording]:
        """`count` clips of each gesture, with no footage of rest."""
        return self.perform([name for name in gestures for _ in range(count)], hold=hold).clips()

    def _directions(self, key: Key) -> Floats:
        directions: Floats = _BONES / np.linalg.norm(_BONES, axis=1, keepdims=True).clip(1e-9)
        for part, halves in key.items():
            for joints, direction in zip(_HALVES[part], halves, strict=True):
                pointing = np.multiply(direction, [-1 if part.startswith("left") else 1, 1, -1])
                directions[joints] = pointing / np.linalg.norm(pointing) + self._rng.normal(0, 0.05, 3)
        directions += self._style
        return directions

    def _joints(self, directions: Floats) -> Floats:
        """Frames × joints × 3 from the bones' directions, with the lowest joint on the floor."""
        joints: Floats = directions / np.linalg.norm(directions, axis=2, keepdims=True) * self._lengths
        for joint in range(1, len(PARENTS)):
            joints[:, joint] += joints[:, PARENTS[joint]]
        joints[..., 1] -= joints[..., 1].min(axis=1, keepdims=True)
        return joints
