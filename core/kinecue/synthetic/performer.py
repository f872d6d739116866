"""A made-up person who acts out timed key poses."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from kinecue.arrays import Floats
from kinecue.layouts import as_layout
from kinecue.recording import Recording, Span
from kinecue.skeleton import HEAD, LEFT_HIP, LIMBS, NECK, PARENTS, RIGHT_HIP, SPINE, STANDING
from kinecue.synthetic.poses import CLASPED, GUARD, ON_DESK, ON_HIP, REST, Limb, Movement, Pose, aim, one_of

_RATE = 30.0
_BONES = (STANDING - STANDING[PARENTS]).astype(np.float64)
_PARTS = "right_arm", "left_arm", "right_leg", "left_leg"
_DIRECTIONS = 6 * len(_PARTS)  # A pose as numbers: the limbs' directions, then lean, tilt, twist and hop.
_WITH_HABIT = 0.25


class Performer:
    """Someone with their own build, stance and pace. The same seed gives the same person.

    With a `character` of 0 they follow the poses exactly, facing the sensor. At 1 they stray from them, as people and
    their trackers do.
    """

    def __init__(self, seed: int, character: float = 1.0) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._name, self._character = f"synthetic{seed}", character
        self._bones = _BONES * (1 + character * rng.uniform(-0.15, 0.1))
        # Trackers disagree on where the trunk ends, and a Kinect takes hips that a bow hides for lower than they are.
        self._bones[[SPINE, NECK]] *= 1 + character * rng.uniform(-0.25, 0.1)
        self._bones[HEAD] *= 1 + character * rng.uniform(-0.2, 0.4)
        self._sinking = character * rng.uniform(0, 0.3)
        self._hip_hike = rng.uniform(0, 25)  # Degrees by which a level thigh lifts its side of the pelvis.
        self._pace = np.exp(character * rng.normal(0, 0.12))
        self._facing = Rotation.from_euler("y", character * rng.normal(0, 16), degrees=True)
        self._place = np.array([character * rng.uniform(-0.6, 0.6), -1.0, 2.7 + character * rng.uniform(-0.6, 0.6)])
        # A webcam's tracker guesses depth, and tends to put the hands too far ahead.
        self._arm_depth = 1 + character * rng.uniform(-0.15, 0.45)
        arm: Limb | None = aim(rng.uniform(6, 18), rng.uniform(70, 130)), aim(rng.uniform(5, 30), rng.uniform(-15, 40))
        if rng.random() < _WITH_HABIT * character:
            arm = one_of(rng, CLASPED, GUARD, ON_DESK, ON_HIP)
        stance, give = rng.uniform(0.01, 0.14), character * rng.uniform(0, 0.14)
        leg = (stance, -1.0, give), (stance, -1.0, -give - character * rng.uniform(0, 0.25))
        self._rest = Pose(arm, arm, leg, leg)

    def act(self, movements: Sequence[tuple[str | None, Movement]], name: str) -> Recording:
        """The movements in turn, in `kinect_v1`. Those with a label get a span, and those that end at rest a pause."""
        rng, resting = self._rng, self._numbers(REST)
        times, keys, edges = [0.0, 0.7], [resting, resting], []
        for label, movement in movements:
            start, style = times[-1], self._style()
            for seconds, pose in movement:
                times.append(times[-1] + seconds / self._pace)
                keys.append(self._numbers(pose) + style * (pose != REST))
            if label:
                edges.append((start, times[-1], label))
            if movement[-1][1] == REST:
                times.append(times[-1] + rng.uniform(0.5, 1.2))
                keys.append(resting)
        t = np.arange(0, times[-1], 1 / _RATE)
        numbers = PchipInterpolator(times, keys)(t)
        numbers[:, :_DIRECTIONS] += self._straying(numbers[:, :_DIRECTIONS] - resting[:_DIRECTIONS])
        joints = self._joints(numbers) @ self._facing.as_matrix() + self._place
        joints += rng.normal(0, 0.003 * self._character, joints.shape)
        spans = tuple(Span(int(t.searchsorted(start)), int(t.searchsorted(end)), label) for start, end, label in edges)
        return Recording(joints, t, as_layout("kinect_v1"), spans, self._name, name)

    def _numbers(self, pose: Pose) -> Floats:
        halves = np.array([getattr(pose, part) or getattr(self._rest, part) for part in _PARTS], np.float64)
        halves /= np.linalg.norm(halves, axis=2, keepdims=True)
        numbers: Floats = np.r_[halves.ravel(), pose.lean, pose.tilt, pose.twist, pose.hop]
        return numbers

    def _style(self) -> Floats:
        """How all the poses of one movement are off, in the units of `_numbers`."""
        deviations = np.r_[np.repeat([0.08, 0.03], _DIRECTIONS // 2), 3, 2, 4, 0]
        style: Floats = self._character * self._rng.normal(0, deviations, len(deviations))
        return style

    def _straying(self, moved: Floats) -> Floats:
        """Smooth noise for the limbs' directions. Trackers are least sure of a leg that is bent towards them."""
        noise = gaussian_filter1d(self._rng.standard_normal(moved.shape), 4, axis=0)
        away = np.linalg.norm(moved.reshape(len(moved), -1, 6), axis=2)
        deviations = 0.015 + self._rng.random() * away * np.array([0.02, 0.02, 0.1, 0.1])
        straying: Floats = np.repeat(deviations, 6, axis=1) * noise * self._character / noise.std()
        return straying

    def _joints(self, numbers: Floats) -> Floats:
        """Frames × joints × 3, over a floor at 0."""
        lean, tilt, twist, hop = numbers[:, _DIRECTIONS:].T
        trunk = Rotation.from_euler("yxz", np.c_[twist, -lean, -tilt], degrees=True).as_matrix()
        limbs = numbers[:, :_DIRECTIONS].reshape(-1, len(_PARTS), 2, 3).swapaxes(0, 1)
        right_thigh, left_thigh = limbs[2:, :, 0, 1]
        roll = self._hip_hike * (right_thigh - left_thigh) - tilt / 2
        pelvis = Rotation.from_euler("yz", np.c_[twist / 2, roll], degrees=True).as_matrix()
        bones = np.tile(self._bones, (len(numbers), 1, 1))
        for part, halves in zip(_PARTS, limbs, strict=True):
            is_arm = part.endswith("arm")
            pointing = halves * [-1 if part.startswith("left") else 1, 1, -self._arm_depth if is_arm else -1]
            pointing /= np.linalg.norm(pointing, axis=2, keepdims=True)
            # A hand goes with its forearm, and a foot stays level.
            joints, half = (LIMBS[part][1:], [0, 1, 1]) if is_arm else (LIMBS[part][1:3], [0, 1])
            bones[:, joints] = pointing[:, half] * np.linalg.norm(self._bones[joints], axis=1, keepdims=True)
        bones[:, LEFT_HIP:] *= 1 - self._sinking * np.sin(np.radians(lean))[:, None, None] ** 2
        bones[:, HEAD, 2] -= 0.06 * np.sin(np.radians(lean))  # The head nods into a lean.
        bones[:, :LEFT_HIP] = bones[:, :LEFT_HIP] @ trunk.swapaxes(1, 2)
        bones[:, [LEFT_HIP, RIGHT_HIP]] = bones[:, [LEFT_HIP, RIGHT_HIP]] @ pelvis.swapaxes(1, 2)
        return _on_the_floor(bones, hop)


def _on_the_floor(bones: Floats, hop: Floats) -> Floats:
    """Joints from bones, placed so that the feet that bear the weight do not slide."""
    joints = bones.copy()
    for joint in range(1, len(PARENTS)):
        joints[:, joint] += joints[:, PARENTS[joint]]
    feet = joints[:, [LIMBS["left_leg"][-1], LIMBS["right_leg"][-1]]]
    lowest = feet[..., 1].min(axis=1, keepdims=True)
    load = np.exp((lowest - feet[..., 1]) / 0.03)[..., None]
    slide = (np.diff(feet, axis=0, prepend=feet[:1]) * load).sum(axis=1) / load.sum(axis=1)
    # The person drifts back to their place over a few seconds, rather than leave the room step by step.
    travel = slide.cumsum(axis=0)
    offset = gaussian_filter1d(travel, 3 * _RATE, axis=0) - travel
    offset[:, 1] = hop - lowest[:, 0]
    placed: Floats = joints + offset[:, None]
    return placed
