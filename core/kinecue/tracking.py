"""From a tracker's joints to a whole, steady pose of the skeleton.

Unseen joints move with their seen neighbours, and a body that the tracker turns round is turned back. Live frames and
recordings go through the same kernel.
"""

import numpy as np

from kinecue.arrays import Array, Floats, Integers
from kinecue.compiled import copy_matrix, kernel
from kinecue.layouts import Layout
from kinecue.messages import MAX_COORDINATE, Place, Position
from kinecue.skeleton import (
    BONES,
    HEAD,
    HIPS,
    JOINTS,
    LARGEST,
    LEFT_HIP,
    LEFT_SHOULDER,
    MIRRORED,
    NECK,
    PARENTS,
    RIGHT_HIP,
    RIGHT_SHOULDER,
    SMALLEST,
    STANDING,
    UPPER_BODY,
)

LOST_AFTER_S = 2.0
"""A body that has been absent for longer starts afresh."""

ABSENT, STEADY, JUMPED, LEAPT = range(4)
"""What became of a frame.

JUMPED: a hand came back into view overhead, far from where it was thought to be, so the way there was not seen.
LEAPT: the whole body is farther from its last place than anyone can move. The track is left as it was.
"""

_COUNT = len(JOINTS)
# A track is 3 × joints × 3: the pose, a scratch pose, and clocks. Those are each joint's seconds unseen and, in the
# row _BODY, the seconds that the body has been flipped and its size.
_POSE, _SIGHTING, _CLOCKS = range(3)
_UNSEEN, _FLIPPED, _SIZE = range(3)
_BODY = 0
# `Tracker._terms` has a row for each tracker joint's share in a skeleton joint: the two joints, whether the model needs
# that skeleton joint, the least quality at which a joint of a flat layout is seen, and a factor for each axis.
_JOINT, _SOURCE, _NEEDED, _LEAST_QUALITY, _X_FACTOR, _Y_FACTOR, _Z_FACTOR = range(7)

_ELBOW, _WRIST, _HAND = 1, 2, 3  # Counted from their shoulder.
_SHOULDER_WIDTH = float(STANDING[RIGHT_SHOULDER, 0] - STANDING[LEFT_SHOULDER, 0])

# Lengths are metres on an adult.
_LONGEST_FLIP_S = 3.0  # After this, the body really does face the other way.
_LONGEST_FLIP_TO_FRONT_S = 0.2  # People mostly face the sensor, so this flip is likelier the end of a fault.
_QUICKEST_TURN_S = 0.3  # Nobody turns round between two frames that are closer than this.
_LONGEST_BLINK_S = 0.45
_JUMP = 0.4
_LEAP, _FASTEST = 0.2, 4.0  # A leap is this far, plus what a run at this speed covers.


class Tracker:
    """Maps one layout to the skeleton.

    A body counts as present while half of the `joints` are seen. With `any_view`, the head and shoulders are enough
    too, and the layout needs no legs.
    """

    def __init__(self, layout: Layout, joints: tuple[str, ...], depth: bool, any_view: bool = False) -> None:
        layout.check_serves(UPPER_BODY if any_view else joints, depth)
        self.layout, self.depth = layout, depth
        matrix = layout.matrix()
        rows, columns = np.nonzero(matrix)
        needed = [JOINTS[row] in joints for row in rows]
        factors = np.outer(matrix[rows, columns], layout.scale) * [1, 1, depth]
        least = -1 if layout.depth else max(layout.min_quality, 0) * layout.third_is_quality
        self._terms = np.empty((len(rows), _Z_FACTOR + 1))
        self._terms[:, _JOINT], self._terms[:, _SOURCE], self._terms[:, _NEEDED] = rows, columns, needed
        self._terms[:, _LEAST_QUALITY], self._terms[:, _X_FACTOR:] = least, factors
        self._joints, self._any_view = joints, any_view
        self._order = None if layout.axes == "xyz" else layout.order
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

    def follow(self, track: Floats, joints: Floats, dt: float, may_leap: bool = True) -> tuple[int, int]:
        """Move the track on to `joints` (C-ordered float64), seen `dt` seconds after its last pose.

        Returns the outcome, and the unseen joints as bits, from the lowest in the order of `JOINTS`.
        """
        if self._order:
            joints = joints.take(self._order, axis=1)
        return _follow(track, joints, dt, self._terms, self._any_view, may_leap)

    def follow_all(self, joints: Floats, t: Floats) -> tuple[Floats, Array, Integers]:
        """The poses of a whole recording, and for each frame whether the body was present and its unseen joints."""
        joints = np.array(joints[..., self.layout.order], np.float64, order="C")
        return _follow_all(joints, np.array(t, np.float64), self._terms, self._any_view)

    def lacking(self, joints: Floats) -> str:
        """Why no frame of these shows enough of a body, and what would."""
        seen = ~np.isnan(self.layout.skeleton(joints)[..., 0])
        if not seen.any():
            return "No joint is seen in it. Remove it, or record it again."
        needed = ("neck", "left_shoulder", "right_shoulder") if self._any_view else self._joints
        names = ", ".join(joint for joint in needed if seen[:, JOINTS.index(joint)].mean() < 0.5)
        wanted = "the head and both shoulders" if self._any_view else "half of the joints"
        return f"These joints are mostly unseen: {names}. Record it again with {wanted} in view."

    def position(self, track: Floats) -> Position | None:
        if not self._locates or track[_CLOCKS, HIPS, _UNSEEN] > LOST_AFTER_S:
            return None
        if not SMALLEST <= track[_CLOCKS, _BODY, _SIZE] <= LARGEST:  # The coordinates are in some other unit.
            return None
        x, y, z = track[_POSE, HIPS].tolist()
        return round(x, 3), round(y, 3), round(z, 3)

    def place(self, track: Floats) -> Place | None:
        """The hips in the picture, for a layout in shares of it. Hips that are out of view are where they would be."""
        if not self.layout.shares:
            return None
        x, y, _ = (track[_POSE, HIPS] / self.layout.scale).tolist()
        return round(x, 3), round(y, 3)

    @staticmethod
    def unseen(track: Floats) -> list[str]:
        return [joint for joint, seconds in zip(JOINTS, track[_CLOCKS, :, _UNSEEN], strict=True) if seconds > 0]

    @staticmethod
    def size(track: Floats) -> float:
        """The body's, against an adult's."""
        return float(track[_CLOCKS, _BODY, _SIZE])

    @staticmethod
    def distance(track: Floats, other: Floats) -> float:
        """The mean distance between two tracks' joints, in metres on an adult."""
        return float(np.linalg.norm(track[_POSE] - other[_POSE], axis=1).mean() / track[_CLOCKS, _BODY, _SIZE])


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
def _sight(sighting: Floats, joints: Floats, terms: Floats, any_view: bool) -> float:
    """Apply the layout. Returns the body's size against an adult's, or 0 if too little of it is seen."""
    sighting[:] = np.nan
    needed = seen = 0
    for i in range(len(terms)):
        row, column = int(terms[i, _JOINT]), int(terms[i, _SOURCE])
        if i == 0 or terms[i - 1, _JOINT] != row:
            sighting[row, 0] = sighting[row, 1] = sighting[row, 2] = 0
        for axis in range(3):
            factor = terms[i, _X_FACTOR + axis]
            sighting[row, axis] += joints[column, axis] * factor if factor else 0.0
        x, y, quality, least = joints[column, 0], joints[column, 1], joints[column, 2], terms[i, _LEAST_QUALITY]
        if least >= 0 and (x == y == 0 or 0 < quality < least):  # As in `Layout.seen`.
            sighting[row, 0] = np.nan
        if i == len(terms) - 1 or terms[i + 1, _JOINT] != row:
            if not np.isfinite(sighting[row, 0] + sighting[row, 1] + sighting[row, 2]):
                sighting[row, 0] = np.nan
            needed += int(terms[i, _NEEDED])
            seen += 0 if np.isnan(sighting[row, 0]) else int(terms[i, _NEEDED])
    length = usual = 0.0
    for joint in range(1, _COUNT):
        bone = _gap(sighting, joint, sighting, PARENTS[joint])
        if not np.isnan(bone):
            length += bone
            usual += BONES[joint]
    bust = not np.isnan(sighting[NECK, 0] + sighting[LEFT_SHOULDER, 0] + sighting[RIGHT_SHOULDER, 0])
    return length / usual if (2 * seen >= needed or (any_view and bust)) and length > 1e-5 else 0.0


@kernel()
def _leapt(pose: Floats, sighting: Floats, dt: float, size: float) -> bool:
    """Whether the middle of the shoulders has gone too far over the floor. A flip leaves it in place."""
    shift = 0.0
    for axis in (0, 2):
        before = pose[LEFT_SHOULDER, axis] + pose[RIGHT_SHOULDER, axis]
        shift += ((sighting[LEFT_SHOULDER, axis] + sighting[RIGHT_SHOULDER, axis] - before) / 2) ** 2
    return bool(shift > ((_LEAP + _FASTEST * dt) * size) ** 2)


@kernel()
def _flipped(pose: Floats, sighting: Floats, size: float) -> bool:
    """Whether both the shoulders and the hips, as far as they are seen, point the other way.

    In a flat picture, a real turn reverses them too, but only after they have shrunk to nothing.
    """
    pairs = reversed_pairs = 0
    for left, right in ((LEFT_SHOULDER, RIGHT_SHOULDER), (LEFT_HIP, RIGHT_HIP)):
        agreement = 0.0
        for axis in range(3):
            agreement += (pose[right, axis] - pose[left, axis]) * (sighting[right, axis] - sighting[left, axis])
        pairs += not np.isnan(agreement)
        reversed_pairs += agreement < (-0.2 * (_SHOULDER_WIDTH * size) ** 2 if left == LEFT_SHOULDER else 0)
    return 0 < pairs == reversed_pairs


@kernel()
def _turn_back(pose: Floats, sighting: Floats) -> None:
    """Undo a flip. Trackers either exchange left and right, or turn the whole body: the nearer to `pose` wins."""
    exchanged, turned = np.empty_like(sighting), np.empty_like(sighting)
    pivot = HIPS if not np.isnan(sighting[HIPS, 0]) else NECK
    lead = 0.0
    for joint in range(_COUNT):
        for axis in range(3):
            exchanged[joint, axis] = sighting[MIRRORED[joint], axis]
            turned[joint, axis] = 2 * sighting[pivot, axis] - sighting[joint, axis]
        turned[joint, 1] = sighting[joint, 1]
        difference = _gap(pose, joint, turned, joint) - _gap(pose, joint, exchanged, joint)
        lead += 0.0 if np.isnan(difference) else difference
    copy_matrix(exchanged if lead >= 0 else turned, sighting)


@kernel()
def _carry(pose: Floats, sighting: Floats, joint: int) -> None:
    """Place an unseen joint: it moves as its neighbours did or, without any, as the shoulders did."""
    x = y = z = total = 0.0
    for other in range(_COUNT):
        if not np.isnan(sighting[other, 0]):
            weight = 1e-3 if other in (LEFT_SHOULDER, RIGHT_SHOULDER) else 1e-6
            if PARENTS[other] == joint or PARENTS[joint] == other:
                weight = 1 / BONES[max(joint, other)] ** 2
            x += weight * (sighting[other, 0] - pose[other, 0])
            y += weight * (sighting[other, 1] - pose[other, 1])
            z += weight * (sighting[other, 2] - pose[other, 2])
            total += weight
    for axis, shift in enumerate((x, y, z)):
        sighting[joint, axis] = pose[joint, axis] + shift / total


@kernel()
def _bend_elbow(sighting: Floats, shoulder: int, size: float, depth: bool) -> None:
    """Place an unseen elbow between its seen shoulder and wrist, as low as the bones' lengths let it hang."""
    elbow, wrist = shoulder + _ELBOW, shoulder + _WRIST
    upper, lower = BONES[elbow] * size, BONES[wrist] * size
    reach = _gap(sighting, wrist, sighting, shoulder) + 1e-9
    along = min(max((upper**2 - lower**2 + reach**2) / (2 * reach), 0.0), reach * upper / (upper + lower) + 0.1 * size)
    direction = (sighting[wrist] - sighting[shoulder]) / reach
    sag = (sighting[shoulder] - sighting[NECK]) * np.float32(0.5 / size)
    sag[1], sag[2] = -1, sag[2] + 0.2 * depth
    sag -= direction * (sag * direction).sum()
    away = np.sqrt(max(upper**2 - along**2, 0.0) / ((sag * sag).sum() + 1e-9))
    for axis in range(3):
        sighting[elbow, axis] = sighting[shoulder, axis] + along * direction[axis] + away * sag[axis]


@kernel()
def _fill(pose: Floats, sighting: Floats, unseen: int, size: float, depth: bool) -> None:
    """Place every unseen joint."""
    for shoulder in (LEFT_SHOULDER, RIGHT_SHOULDER):
        if (unseen >> shoulder) & 0b111 == 1 << _ELBOW and not (unseen >> NECK) & 1:
            _bend_elbow(sighting, shoulder, size, depth)
        if (unseen >> shoulder) & 0b1110 == 1 << _HAND:  # A hand goes on from its forearm.
            elbow, wrist, hand = shoulder + _ELBOW, shoulder + _WRIST, shoulder + _HAND
            for axis in range(3):
                forearm = sighting[wrist, axis] - sighting[elbow, axis]
                sighting[hand, axis] = sighting[wrist, axis] + forearm * BONES[hand] / BONES[wrist]
    for joint in range(_COUNT):
        if np.isnan(sighting[joint, 0]):
            _carry(pose, sighting, joint)


@kernel("UniTuple(i8, 2)(f4[:, :, ::1], f8[:, ::1], f8, f8[:, ::1], b1, b1)")
def _follow(track: Floats, joints: Floats, dt: float, terms: Floats, any_view: bool, may_leap: bool) -> tuple[int, int]:
    pose, sighting, clocks = track[_POSE], track[_SIGHTING], track[_CLOCKS]
    size = _sight(sighting, joints, terms, any_view)
    if size == 0:
        return ABSENT, 0
    first, depth, flipped_s = clocks[_BODY, _SIZE] == 0, terms[0, _Z_FACTOR] != 0, 0.0
    if first:  # Joints that have never been seen are taken to be at rest.
        for joint in range(_COUNT):
            for axis in range(3):
                pose[joint, axis] = STANDING[joint, axis] * size * (depth or axis < 2)
    elif not may_leap and _leapt(pose, sighting, dt, size):
        return LEAPT, 0
    elif dt < _QUICKEST_TURN_S and _flipped(pose, sighting, size):
        to_front = sighting[RIGHT_SHOULDER, 0] - sighting[LEFT_SHOULDER, 0] > _SHOULDER_WIDTH * size / 2
        if clocks[_BODY, _FLIPPED] + dt <= (_LONGEST_FLIP_TO_FRONT_S if to_front else _LONGEST_FLIP_S):
            flipped_s = clocks[_BODY, _FLIPPED] + dt
            _turn_back(pose, sighting)
    clocks[_BODY, _FLIPPED], clocks[_BODY, _SIZE] = flipped_s, size
    outcome, unseen = STEADY, 0
    for joint in range(_COUNT):
        if np.isnan(sighting[joint, 0]):
            unseen |= 1 << joint
            clocks[joint, _UNSEEN] += LOST_AFTER_S + 1 if first else max(dt, 1e-6)
        else:
            if clocks[joint, _UNSEEN] > _LONGEST_BLINK_S and sighting[joint, 1] > sighting[HEAD, 1]:
                outcome = JUMPED if _gap(pose, joint, sighting, joint) > _JUMP * size else outcome
            clocks[joint, _UNSEEN] = 0
    if unseen:
        _fill(pose, sighting, unseen, size, depth)
    copy_matrix(sighting, pose)
    return outcome, unseen


@kernel("Tuple((f4[:, :, ::1], b1[::1], i8[::1]))(f8[:, :, ::1], f8[::1], f8[:, ::1], b1)")
def _follow_all(joints: Floats, t: Floats, terms: Floats, any_view: bool) -> tuple[Floats, Array, Integers]:
    poses, present = np.empty((len(t), _COUNT, 3), np.float32), np.empty(len(t), np.bool_)
    unseen = np.empty(len(t), np.int64)
    track, last = np.zeros((3, _COUNT, 3), np.float32), -np.inf
    for frame in range(len(t)):
        if not 0 <= t[frame] - last <= LOST_AFTER_S:
            track[:], last = 0, t[frame]
        outcome, unseen[frame] = _follow(track, joints[frame], t[frame] - last, terms, any_view, True)
        present[frame] = outcome != ABSENT
        if present[frame]:
            last = t[frame]
        copy_matrix(track[_POSE], poses[frame])
    return poses, present, unseen
