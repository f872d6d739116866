"""From a tracker's joints to a whole, steady pose of the skeleton.

Unseen joints move with their seen neighbours, and a body that flips for a moment keeps its last pose. Live frames
and recordings go through the same kernel.
"""

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.compiled import kernel
from kinecue.layouts import Layout
from kinecue.messages import MAX_COORDINATE, Position
from kinecue.skeleton import HIPS, JOINTS, LEFT_HIP, LEFT_SHOULDER, PARENTS, RIGHT_HIP, RIGHT_SHOULDER, STANDING

LOST_AFTER_S = 2.0
"""A body that has been absent for longer starts afresh."""

ABSENT, STEADY, JUMPED = range(3)
"""What became of a frame. JUMPED: a joint came back into view far from where it was thought to be."""

_COUNT = len(JOINTS)
# A track is 3 × joints × 3: the pose, a scratch pose, and clocks. Those are each joint's seconds unseen and, in the
# first row, the seconds that the body has been flipped and its size.
_POSE, _SIGHTING, _CLOCKS = range(3)
_UNSEEN, _FLIPPED, _SIZE = range(3)
_BONES = np.linalg.norm(STANDING - STANDING[PARENTS], axis=1)
_LONGEST_FLIP_S = 0.2
_LONGEST_BLINK_S = 0.45
_JUMP = 0.2  # metres, on an adult


class Tracker:
    """Maps one layout to the skeleton. A body counts as present while half of the `joints` are seen."""

    def __init__(self, layout: Layout, joints: tuple[str, ...], depth: bool) -> None:
        layout.check_serves(joints, depth)
        self.layout = layout
        matrix = layout.matrix()
        rows, columns = np.nonzero(matrix)
        needed = [JOINTS[row] in joints for row in rows]
        factors = np.outer(matrix[rows, columns], layout.scale)
        least = -1 if layout.depth else max(layout.min_quality, 0) * layout.third_is_quality
        # A row per term: skeleton joint, tracker joint, whether the model needs it, a factor per axis and, for a flat
        # layout, the least quality of a seen joint.
        self._terms = np.column_stack([rows, columns, needed, factors, np.full(len(rows), least)])
        self._terms[:, 5] *= depth
        self._locates = depth and layout.travel

    @staticmethod
    def start() -> Floats:
        return np.zeros((3, _COUNT, 3), np.float32)

    @staticmethod
    def pose(track: Floats) -> Floats:
        """A view of the track's pose, which `follow` keeps up to date."""
        pose: Floats = track[_POSE]
        return pose

    @staticmethod
    def in_range(joints: Floats) -> bool:
        return _in_range(joints)

    def follow(self, track: Floats, joints: Floats, dt: float) -> int:
        """Move the track on to `joints` (C-ordered float64), seen `dt` seconds after its last pose."""
        return _follow(track, joints, dt, self._terms)

    def follow_all(self, joints: Floats, t: Floats) -> tuple[Floats, Array]:
        """The poses of a whole recording, and for each frame whether the body was present."""
        return _follow_all(np.array(joints, np.float64, order="C"), np.array(t, np.float64), self._terms)

    def position(self, track: Floats) -> Position | None:
        if not self._locates or track[_CLOCKS, HIPS, _UNSEEN] > LOST_AFTER_S:
            return None
        x, y, z = track[_POSE, HIPS].tolist()
        return round(x, 3), round(y, 3), round(z, 3)

    @staticmethod
    def unseen(track: Floats) -> list[str]:
        return [joint for joint, seconds in zip(JOINTS, track[_CLOCKS, :, _UNSEEN], strict=True) if seconds > 0]

    @staticmethod
    def distance(track: Floats, other: Floats) -> float:
        """The mean distance between two tracks' joints, in metres on an adult."""
        return float(np.linalg.norm(track[_POSE] - other[_POSE], axis=1).mean() / track[_CLOCKS, 0, _SIZE])


@kernel("b1(f8[:, ::1])")
def _in_range(joints: Floats) -> bool:
    wild = 0
    for value in joints.flat:
        wild += 1 if abs(value) > MAX_COORDINATE else 0
    return wild == 0


@kernel()
def _gap(first: Floats, i: int, second: Floats, j: int) -> float:
    x, y, z = first[i, 0] - second[j, 0], first[i, 1] - second[j, 1], first[i, 2] - second[j, 2]
    return float(np.sqrt(x * x + y * y + z * z))


@kernel()
def _sight(sighting: Floats, joints: Floats, terms: Floats) -> float:
    """Apply the layout. Returns the body's size against an adult's, or 0 if too little of it is seen."""
    sighting[:] = np.nan
    needed = seen = 0
    for i in range(len(terms)):
        row, column = int(terms[i, 0]), int(terms[i, 1])
        if i == 0 or terms[i - 1, 0] != row:
            sighting[row, 0] = sighting[row, 1] = sighting[row, 2] = 0
        for axis in range(3):
            sighting[row, axis] += joints[column, axis] * terms[i, 3 + axis] if terms[i, 3 + axis] else 0.0
        x, y, quality = joints[column, 0], joints[column, 1], joints[column, 2]
        if terms[i, 6] >= 0 and (x == y == 0 or 0 < quality < terms[i, 6]):  # As in `Layout.seen`.
            sighting[row, 0] = np.nan
        if i == len(terms) - 1 or terms[i + 1, 0] != row:
            if not np.isfinite(sighting[row, 0] + sighting[row, 1] + sighting[row, 2]):
                sighting[row, 0] = np.nan
            needed += int(terms[i, 2])
            seen += 0 if np.isnan(sighting[row, 0]) else int(terms[i, 2])
    length = usual = 0.0
    for joint in range(1, _COUNT):
        bone = _gap(sighting, joint, sighting, PARENTS[joint])
        if not np.isnan(bone):
            length += bone
            usual += _BONES[joint]
    return length / usual if 2 * seen >= needed and length > 1e-5 else 0.0


@kernel()
def _flipped(pose: Floats, sighting: Floats) -> bool:
    """Whether both the shoulders and the hips, as far as they are seen, point the other way."""
    pairs = reversed_pairs = 0
    for left, right in ((LEFT_SHOULDER, RIGHT_SHOULDER), (LEFT_HIP, RIGHT_HIP)):
        agreement = 0.0
        for axis in range(3):
            agreement += (pose[right, axis] - pose[left, axis]) * (sighting[right, axis] - sighting[left, axis])
        pairs += not np.isnan(agreement)
        reversed_pairs += agreement < 0
    return 0 < pairs == reversed_pairs


@kernel()
def _carry(pose: Floats, sighting: Floats, joint: int) -> None:
    """Place an unseen joint: it moves as its neighbours did, the nearer ones counting for more."""
    x = y = z = total = 0.0
    for other in range(_COUNT):
        if not np.isnan(sighting[other, 0]):
            neighbour = PARENTS[other] == joint or PARENTS[joint] == other
            weight = 1 / _BONES[max(joint, other)] ** 2 if neighbour else 1e-6
            x += weight * (sighting[other, 0] - pose[other, 0])
            y += weight * (sighting[other, 1] - pose[other, 1])
            z += weight * (sighting[other, 2] - pose[other, 2])
            total += weight
    for axis, shift in enumerate((x, y, z)):
        sighting[joint, axis] = pose[joint, axis] + shift / total


@kernel("i8(f4[:, :, ::1], f8[:, ::1], f8, f8[:, ::1])")
def _follow(track: Floats, joints: Floats, dt: float, terms: Floats) -> int:
    pose, sighting, clocks = track[_POSE], track[_SIGHTING], track[_CLOCKS]
    size = _sight(sighting, joints, terms)
    if size == 0:
        return ABSENT
    first = clocks[0, _SIZE] == 0
    if first:  # Joints that have never been seen are taken to be at rest.
        for joint in range(_COUNT):
            for axis in range(3):
                pose[joint, axis] = STANDING[joint, axis] * size * (terms[0, 3 + axis] != 0)
    elif clocks[0, _FLIPPED] + dt <= _LONGEST_FLIP_S and _flipped(pose, sighting):
        clocks[0, _FLIPPED] += dt
        return STEADY
    clocks[0, _FLIPPED], clocks[0, _SIZE] = 0, size
    outcome = STEADY
    for joint in range(_COUNT):
        if np.isnan(sighting[joint, 0]):
            _carry(pose, sighting, joint)
            clocks[joint, _UNSEEN] += LOST_AFTER_S + 1 if first else max(dt, 1e-6)
        else:
            if clocks[joint, _UNSEEN] > _LONGEST_BLINK_S and _gap(pose, joint, sighting, joint) > _JUMP * size:
                outcome = JUMPED
            clocks[joint, _UNSEEN] = 0
    for joint in range(_COUNT):
        for axis in range(3):
            pose[joint, axis] = sighting[joint, axis]
    return outcome


@kernel("Tuple((f4[:, :, ::1], b1[::1]))(f8[:, :, ::1], f8[::1], f8[:, ::1])")
def _follow_all(joints: Floats, t: Floats, terms: Floats) -> tuple[Floats, Array]:
    poses, present = np.empty((len(t), _COUNT, 3), np.float32), np.empty(len(t), np.bool_)
    track, last = np.zeros((3, _COUNT, 3), np.float32), -np.inf
    for frame in range(len(t)):
        if not 0 <= t[frame] - last <= LOST_AFTER_S:
            track[:], last = 0, t[frame]
        present[frame] = _follow(track, joints[frame], t[frame] - last, terms) != ABSENT
        if present[frame]:
            last = t[frame]
        for joint in range(_COUNT):
            for axis in range(3):
                poses[frame, joint, axis] = track[_POSE, joint, axis]
    return poses, present
