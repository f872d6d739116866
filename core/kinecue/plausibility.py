"""Whether frames can be what their layout says: the one check of clock, unit and axes, for files and live streams.

Only what cannot be right is found. Lying down, bending over and facing away are all things that people do.
"""

import zlib
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.errors import RecordingError
from kinecue.layouts import Layout, builtin_layouts, changed
from kinecue.messages import Doubt
from kinecue.skeleton import (
    BONES,
    HEAD,
    LARGEST,
    LEFT_HIP,
    LEFT_SHOULDER,
    PARENTS,
    RIGHT_HIP,
    RIGHT_SHOULDER,
    SMALLEST,
    size_of,
)

_SLOWEST_STEP_S, _QUICKEST_STEP_S = 0.9, 0.0005
_UNITS = {"millimetres": 1000, "centimetres": 100, "inches": 39.37, "metres": 1}
_MOSTLY = 0.9
_FEWEST_FRAMES = 3
_MOST_FRAMES = 200
_ANKLE = 2  # Counted from its hip.
_NEAREST_M = 0.3  # No depth sensor tracks a joint that is nearer.
_SMALLEST_IN_PICTURE = 0.02  # Of an adult's size: 8 pixels. A body in shares that is taken for pixels has under 0.01.
_OFF_CENTRE_M = 0.25  # World landmarks have the hips within millimetres of 0, and shares have them at about 0.7.
_LEVEL_M = 0.01  # One camera's depths count from the hips, which are then within 0.003 of 0.
_ON_CORNER = 0.03  # Of the picture. No tracker follows a body whose hips are in its very corner.
_LONG_BONES = [root + step for root in (LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_HIP, RIGHT_HIP) for step in (1, 2)]
_MISSHAPEN = 0.2  # See `_misfit`. The clips of Florence 3D Actions have 0.08 on average, and 0.18 at most.


def doubts(layout: Layout, joints: Floats, t: Floats) -> list[Doubt]:
    """About one body's frames × joints × 3, and the times of some consecutive frames."""
    found = body_doubts(layout, joints)
    names = fitting_layouts(layout, joints) if found else []
    if names:
        advice = f"The frames fit the layout {' or '.join(names)}."
        found[-1] = Doubt(code=found[-1].code, message=f"{found[-1].message} {advice}")
    clock = _clock(np.diff(t))
    return [clock, *found] if clock else found


def body_doubts(layout: Layout, joints: Floats) -> list[Doubt]:
    """Why one body's frames × joints × 3 cannot be in this layout."""
    joints = sampled(joints)
    poses = layout.skeleton(joints)
    unit = _unit(layout, size_of(poses)) or _confidence(layout, joints)
    shape = _axes(layout, poses) or _order(layout, joints, poses) or (None if unit else _origin(layout, poses))
    return [doubt for doubt in (unit, shape) if doubt]


def fitting_layouts(layout: Layout, joints: Floats) -> list[str]:
    """The names of other layouts of the same joints, under which the frames are plausible, the likeliest first."""
    joints = sampled(joints)
    thirds = joints[..., 2][~np.isnan(joints[..., 2])]
    has_depth = len(np.unique(thirds)) > 1
    mirrored = "+mirrored" * (layout.name.count("+mirrored") % 2)
    names = [
        other.name + mirrored
        for other in sorted(_relatives(layout), key=lambda other: on_its_side(other, joints))
        if (has_depth or not other.depth) and not body_doubts(other, joints)
    ]
    return names or _turned(layout, joints)


def on_its_side(layout: Layout, joints: Floats) -> bool:
    """Whether one shoulder stays above the other in a picture. People do lie so, but more often x and y are swapped."""
    if layout.depth:
        return False
    poses = layout.skeleton(sampled(joints))
    across, upwards, _ = np.abs(poses[:, RIGHT_SHOULDER] - poses[:, LEFT_SHOULDER]).T
    # Seen from the side, the shoulders almost meet, and their line points anywhere.
    steep = (upwards > 2 * across) & (upwards > size_of(poses) * BONES[LEFT_SHOULDER] / 2)
    return _mostly(steep[~np.isnan(across)])


def is_scrambled(poses: Floats, otherwise: Floats) -> bool:
    """Poor tracking also distorts a body, so this needs another reading of the same numbers that does far better."""
    misfit = _misfit(poses)
    return misfit > _MISSHAPEN and _misfit(otherwise) < min(misfit / 2, _MISSHAPEN)


def sampled(joints: Floats) -> Floats:
    """Enough of the frames that show the body to judge it by."""
    shown = np.flatnonzero(~np.isnan(joints[..., 0]).all(axis=1))
    return joints[shown[:: len(shown) // _MOST_FRAMES + 1]]


def upward_lines(poses: Floats) -> Floats:
    """Unit vectors from the feet to the head, or along as much of that line as is seen. Frames without are left out."""
    shoulders = _between(poses, LEFT_SHOULDER, RIGHT_SHOULDER)
    top = np.where(np.isnan(poses[:, HEAD]), shoulders, poses[:, HEAD])
    lines = top - _between(poses, LEFT_HIP + _ANKLE, RIGHT_HIP + _ANKLE)
    for bottom in (_between(poses, LEFT_HIP, RIGHT_HIP), shoulders):
        lines = np.where(np.isnan(lines), top - bottom, lines)
    lengths = np.linalg.norm(lines, axis=1, keepdims=True)
    seen = lengths[:, 0] > 0
    units: Floats = lines[seen] / lengths[seen]
    return units


def check_plausible(layout: Layout, joints: Floats, t: Floats) -> None:
    found = doubts(layout, joints, t)
    if found:
        raise RecordingError(" ".join(["These frames cannot be used.", *(doubt.message for doubt in found)]))


class Monitor:
    """Looks at a live stream's first frames, and then at a few in every so many, which costs next to nothing."""

    _LOOKED_AT, _SKIPPED = 20, 580
    _SKIPPED_IN_DOUBT = 40
    _STAGGER = 100  # Sessions that begin together, as after a restart, must not all be looked at in the same frame.
    _REPEATED_EVERY = 5  # Of the looks that find the same.

    def __init__(self, layout: Layout, session: str) -> None:
        self.doubts: list[Doubt] = []
        """As of the last look."""
        self.skipping = 0
        """How many frames need not be shown to `see`. The caller counts it down."""
        self._layout = layout
        self._pause = self._SKIPPED - zlib.crc32(ascii(session).encode()) % self._STAGGER
        self._times: list[float] = []
        self._joints: list[Floats] = []
        self._unchanged = 0

    def see(self, t: float, bodies: Mapping[str, Floats]) -> Sequence[Doubt]:
        """Returns the doubts to tell now: those that are new, and lasting ones now and then."""
        self._times.append(t)
        self._joints += [joints for joints in bodies.values() if not np.isnan(joints).all()][:1]
        if len(self._times) < self._LOOKED_AT:
            return ()
        joints = np.array(self._joints).reshape(-1, len(self._layout.joints), 3)
        found = doubts(self._layout, joints, np.array(self._times))
        same = [doubt.code for doubt in found] == [doubt.code for doubt in self.doubts]
        self._unchanged = self._unchanged + 1 if same else 0
        self.skipping = self._SKIPPED_IN_DOUBT if found or len(joints) < _FEWEST_FRAMES else self._pause
        self.doubts, self._times, self._joints = found, [], []
        return tuple(found) if self._unchanged % self._REPEATED_EVERY == 0 else ()


def _clock(steps: Floats) -> Doubt | None:
    if len(steps) < _FEWEST_FRAMES:
        return None
    step = float(np.median(steps))
    if step >= _SLOWEST_STEP_S:
        guess = "the frame's number" if step < 2 else "milliseconds" if step < 900 else "microseconds or less"
        problem = f"t rises by {step:.3g} from frame to frame, which looks like {guess}."
    elif np.mean(steps < _QUICKEST_STEP_S) >= _MOSTLY:
        problem = "t goes back from frame to frame." if step < 0 else "t hardly changes from frame to frame."
    else:
        return None
    return Doubt(code="bad_clock", message=f"{problem} Give the capture time in seconds, for several frames a second.")


def _unit(layout: Layout, size: float) -> Doubt | None:
    if layout.shares and size > 25:  # Even a face that fills the picture is smaller.
        message = f"The coordinates look like pixels, but the layout {layout.name} takes shares of the image."
        return Doubt(code="bad_unit", message=f"{message} Divide them by its width and height.")
    if not layout.depth and not layout.shares and size < _SMALLEST_IN_PICTURE:
        message = f"The coordinates look like shares of the image, but the layout {layout.name} takes pixels."
        return Doubt(code="bad_unit", message=message)
    if not layout.depth or np.isnan(size) or SMALLEST <= size <= LARGEST:
        return None
    expected = 1 / abs(layout.scale[1])
    message = f"The body is {size:.3g} times an adult's size. The layout {layout.name} takes {_unit_near(expected)}"
    return Doubt(code="bad_unit", message=f"{message}, and these look like {_unit_near(expected * size)}.")


def _confidence(layout: Layout, joints: Floats) -> Doubt | None:
    """Metres pass for shares, but their depth is more than any confidence. YOLO's labels have a 2 for "visible"."""
    thirds = joints[..., 2][~np.isnan(joints[..., 2])]
    if not (layout.shares and layout.third_is_quality and _mostly((thirds > 1.2) & (thirds % 1 > 0))):
        return None
    return Doubt(code="bad_unit", message=f"The third number looks like depth, but {layout.name} takes a confidence.")


def _unit_near(per_metre: float) -> str:
    return next((name for name, own in _UNITS.items() if own / 1.6 < per_metre < own * 1.6), "another unit")


def _between(poses: Floats, left: int, right: int) -> Floats:
    return (poses[:, left] + poses[:, right]) / 2


def _mostly(holds: Array) -> bool:
    return len(holds) >= _FEWEST_FRAMES and bool(holds.mean() >= _MOSTLY)


def _axes(layout: Layout, poses: Floats) -> Doubt | None:
    _, upwards, away = upward_lines(poses).T
    depths = np.fmin.reduce(poses[..., 2], axis=1)
    depths = depths[~np.isnan(depths)]
    # Only a depth sensor is at the origin. In a capture volume, people lie wherever they like.
    has_sensor = layout.travel and layout.family not in ("mocap", "opencap", "mediapipe_room")
    if _mostly(upwards < -0.7):
        problem = "The body is upside down."
    elif has_sensor and _mostly(np.abs(away) > 0.9) and _mostly(depths < _NEAREST_M):
        problem = "The body lies along z and reaches into the sensor, so z seems to be the vertical."
    else:
        return None
    way = "up" if layout.scale[1] > 0 else "down"
    return Doubt(code="bad_axes", message=f"{problem} In the layout {layout.name}, {layout.axes[1]} points {way}.")


def _origin(layout: Layout, poses: Floats) -> Doubt | None:
    """MediaPipe gives two lists of the same landmarks, of about the same size. Only their origins tell them apart."""
    hips = _between(poses, LEFT_HIP, RIGHT_HIP)[:, :2]
    hips = hips[~np.isnan(hips[:, 0])]
    heights = _between(poses, LEFT_SHOULDER, RIGHT_SHOULDER)[:, 1]
    heights = heights[~np.isnan(heights)]
    # At a desk the hips are hidden, but then the shoulders are above them.
    at_desk = len(hips) < _FEWEST_FRAMES and _mostly(upward_lines(poses)[:, 1] > 0.5)
    if layout.family == "mediapipe":
        if _mostly(np.linalg.norm(hips, axis=1) > _OFF_CENTRE_M) or (at_desk and _mostly(heights < 0)):
            message = f"The hips are not at the origin, as they are in the world landmarks that {layout.name} takes."
            return Doubt(code="bad_axes", message=message)
    elif layout.family == "mediapipe_room":
        depths = _between(poses, LEFT_HIP, RIGHT_HIP)[:, 2]
        if _mostly(np.abs(depths[~np.isnan(depths)]) < _LEVEL_M) or _mostly(upward_lines(poses)[:, 1] < 0):
            message = f"These are the landmarks of one camera, but the layout {layout.name} takes places in a room."
            return Doubt(code="bad_axes", message=message)
    elif layout.shares:
        in_corner = np.abs(hips / layout.scale[:2]).max(axis=1) < _ON_CORNER
        if _mostly(in_corner) or (at_desk and _mostly(heights > 0)):
            message = f"The hips are at the origin, but the layout {layout.name} takes shares of the image."
            return Doubt(code="bad_axes", message=message)
    return None


def _order(layout: Layout, joints: Floats, poses: Floats) -> Doubt | None:
    others = [other for other in _relatives(layout) if other.joints != layout.tracker_names()]
    if not (layout.depth and any(is_scrambled(poses, other.skeleton(joints)) for other in others)):
        return None
    message = f"The limbs have no human proportions, so the joints are not in the order of the layout {layout.name}."
    return Doubt(code="bad_axes", message=message)


def _misfit(poses: Floats) -> float:
    """How far the long bones are from an adult's proportions: the deviation of the logarithms of their sizes."""
    sizes = (np.linalg.norm(poses - poses[:, PARENTS], axis=2)[:, _LONG_BONES]) / BONES[_LONG_BONES]
    sizes = sizes[(sizes > 0).all(axis=1)]
    return float(np.log(np.median(sizes, axis=0)).std()) if len(sizes) >= _FEWEST_FRAMES else np.nan


def _relatives(layout: Layout) -> list[Layout]:
    joints = set(layout.joints)
    return [other for other in builtin_layouts().values() if set(other.joints) == joints and other != layout]


def _turned(layout: Layout, joints: Floats) -> list[str]:
    """The layout with other axes, if there are some on which the body stands upright and faces the sensor."""
    if not (layout.depth and layout.travel and layout.family in builtin_layouts()):
        return []
    for (up, away), x_sign, up_sign in product((("y", "z"), ("z", "y")), ("", "-"), ("", "-")):
        other = changed(layout, f"{x_sign}x{up_sign}{up}{away}")
        poses = other.skeleton(joints)
        across = poses[:, RIGHT_SHOULDER, 0] - poses[:, LEFT_SHOULDER, 0]
        upright = _mostly(upward_lines(poses)[:, 1] > 0.7)
        if upright and _mostly(across[~np.isnan(across)] > 0) and not body_doubts(other, joints):
            return [other.name]
    return []
