"""A made-up person, who performs gestures, waits and goes about a room."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from kinecue.arrays import Floats
from kinecue.layouts import as_layout
from kinecue.recording import Recording, Span
from kinecue.skeleton import LIMBS, MIRRORED, PARENTS, STANDING
from kinecue.synthetic.gestures import CHORES, GESTURES, HABITS, Key

_BONES = STANDING - STANDING[PARENTS]
_AT_REST = _BONES / np.linalg.norm(_BONES, axis=1, keepdims=True).clip(1e-9)
# For each part, the joints at the ends of the bones of its upper half, and of its lower half.
_HALVES = {"trunk": ([1], [2, 3])} | {
    name: (joints[1:2].tolist(), joints[2:].tolist()) for name, joints in LIMBS.items()
}
_WALKING_SPEED = 0.7


class Person:
    """Someone with their own build, pace, style and place in the room. The same seed gives the same person.

    With a `character` of 0, people do each gesture by the book. At 1 they differ about as much as real people do: in
    how fast and how far they go, where they aim each limb, and what the rest of the body does meanwhile.
    """

    def __init__(self, seed: int, rate: float = 30.0, character: float = 0.0) -> None:
        self._seed, self._character = seed, character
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
            pace, reach, aim = self._way_of(name)
            step = seconds / pace * self._rng.uniform(0.9, 1.1) / (len(poses) + 1)
            start = times[-1]
            for index, pose in enumerate([*poses, {}]):
                times.append(times[-1] + step)
                keys.append(self._styled(self._directions(pose), reach, aim) if pose else self._directions(pose))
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
        spans = tuple(Span(int(t.searchsorted(start)), int(t.searchsorted(end)), name) for start, end, name in edges)
        return self._recording(joints, t, spans)

    def wait(self, seconds: float) -> Recording:
        """Footage of no action, in which the person stands and fidgets."""
        t = np.arange(0, seconds, 1 / self._rate)
        return self._recording(self._joints(self._wander(t, HABITS, (0.6, 1.5), (1, 6), 0.08)), t, ())

    def bustle(self, seconds: float) -> Recording:
        """Footage of no action, in which the person goes about the room and tidies up."""
        t, rng = np.arange(0, seconds, 1 / self._rate), self._rng
        joints = self._joints(self._wander(t, CHORES + HABITS[:2], (0.4, 1.2), (0.01, 0.6), 0.2))
        knots = np.arange(0, seconds + 3, 2.0)
        heading = PchipInterpolator(knots, rng.normal(0, 0.8, len(knots)).cumsum())(t)
        place = PchipInterpolator(knots, rng.uniform(-0.8, 0.8, (len(knots), 3)) * [1, 0, 1])(t)
        turns = Rotation.from_rotvec(heading[:, None] * [0, 1, 0]).as_matrix()
        return self._recording(joints @ turns + place[:, None], t, ())

    def examples(self, gestures: Sequence[str], count: int = 3, hold: float = 0.0) -> list[Recording]:
        """`count` clips of each gesture, with no footage of rest."""
        return self.perform([name for name in gestures for _ in range(count)], hold=hold).clips()

    def _recording(self, joints: Floats, t: Floats, spans: tuple[Span, ...]) -> Recording:
        joints = joints @ self._facing + self._place + self._rng.normal(0, 0.003, joints.shape)
        return Recording(joints, t, as_layout("kinect_v1"), spans, self._name, f"person{self._name}")

    def _way_of(self, gesture: str) -> tuple[float, float, Floats]:
        """This person's pace and reach in a gesture, and how their aim of each bone differs. It never changes."""
        rng = np.random.default_rng([self._seed, *gesture.encode()])
        pace, reach = np.exp(self._character * rng.normal([0, -0.05], [0.25, 0.12]))
        aim = np.zeros(_BONES.shape)
        for part, halves in _HALVES.items():
            for joints in halves:
                aim[joints] = rng.normal(0, 0.16 if part.endswith("arm") else 0.07, 3)
        aim += 0.5 * (aim[MIRRORED] * [-1, 1, 1])  # What one arm does, the other tends to do as well.
        return self._pace * pace, reach, self._character * aim

    def _styled(self, directions: Floats, reach: float, aim: Floats) -> Floats:
        styled: Floats = directions + (reach - 1) * (directions - _AT_REST - self._style) + aim
        return styled

    def _wander(
        self, t: Floats, poses: list[Key], moving_s: tuple[float, float], staying_s: tuple[float, float], spread: float
    ) -> Floats:
        """The bones' directions on the way through random poses, each taken loosely."""
        rng, times, keys = self._rng, [0.0], [self._directions({})]
        while times[-1] <= t[-1]:
            key = self._directions(poses[rng.integers(len(poses))])
            for halves in _HALVES.values():
                for joints in halves:
                    key[joints] += rng.normal(0, spread, 3)
            arrival = times[-1] + rng.uniform(*moving_s)
            times += [arrival, arrival + rng.uniform(*staying_s)]
            keys += [key, key]
        directions: Floats = PchipInterpolator(times, keys)(t)
        return directions

    def _directions(self, key: Key) -> Floats:
        directions: Floats = _AT_REST.copy()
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
