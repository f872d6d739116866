"""From the named points of motion capture to a recording: which joint each is, in what unit, and which way is up."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.joints import gathered, note_missing
from kinecue.formats.names import matched
from kinecue.formats.options import LENGTH_UNITS
from kinecue.formats.source import Source, listed
from kinecue.layouts import Layout, as_layout, builtin_layouts, changed
from kinecue.plausibility import sampled, upward_lines
from kinecue.recording import Recording
from kinecue.skeleton import LEFT_SHOULDER, RIGHT_SHOULDER, size_of

_CALLED = {
    "pelvis": ("pelvis", "hips", "mid_hip", "hip", "root"),
    "neck": ("neck", "neck1", "neck_01", "lower_neck", "c7"),
    "head": ("head", "nose", "top_head", "head_top"),
    "shoulder": ("upper_arm", "up_arm", "arm", "humerus", "shldr", "shoulder", "sho"),
    "elbow": ("fore_arm", "lower_arm", "low_arm", "radius", "elbow", "elb"),
    "wrist": ("wrist", "hand", "wra"),
    "hip": ("up_leg", "upper_leg", "femur", "thigh", "hip", "hjc", "asi", "asis"),
    "knee": ("knee", "kne", "low_leg", "lower_leg", "tibia", "shin", "calf", "leg"),
    "ankle": ("ankle", "ank", "foot"),
}
"""What rigs and marker sets call each joint, the surest name first.

A rig names a joint after the bone that starts there. So where it has an upper arm, its `shoulder` is the collarbone.
"""
_NEEDED = ("left_shoulder", "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist")
_USUAL_SIZES = (0.7, 1.3)  # Against an adult's. No two of the units can both give such a size.


def recording_of(source: Source, names: list[str], points: Floats, t: Floats, unit: str | None) -> list[Recording]:
    """From frames × names × 3 on right-handed axes. The numbers stay, and the layout gets the unit and the axes."""
    layout, places = _layout(source, names)
    note_missing(source, layout, places)
    used = set(places.values())
    dropped = [name for place, name in enumerate(names) if place not in used]
    if dropped:
        source.note(
            f"has {len(dropped)} more points than the layout {layout.family}, which are dropped: {listed(dropped, 3)}."
        )
    joints = source.seen(layout, gathered(points, places, layout))
    sample = sampled(joints)
    mirrored = layout.name.count("+mirrored") % 2
    if (
        layout.axes == "xyz"
        and np.sign(layout.scale).tolist() == [(-1) ** mirrored, 1, 1]
        and "+xyz" not in layout.name
    ):
        layout = _upright(source, layout, sample)
    if np.abs(layout.scale).tolist() == [1, 1, 1] and "m" not in layout.name.split("+"):
        layout = changed(layout, unit or source.options.length_unit or _unit(size_of(layout.skeleton(sample))))
    return [Recording(joints, t, layout, name=source.name)]


def _layout(source: Source, names: list[str]) -> tuple[Layout, dict[int, int]]:
    """The layout of the options counts if it can be meant for this file: one of motion capture, or the user's own."""
    given = source.named_layout(source.options.layout) if source.options.layout else None
    if given and given.depth and given.family not in builtin_layouts():
        places = matched(names, given.tracker_names(), shortened=False)
        if 2 * len(places) > len(given.joints):
            return given, places
    aliases = {
        joint: [side + alias for alias in _CALLED[joint.removeprefix(side)]]
        for joint in as_layout("mocap").joints
        for side in [joint[: joint.find("_") + 1]]
    }
    every = [alias for called in aliases.values() for alias in called]
    present = {every[alias]: place for alias, place in matched(names, every, shortened=False).items()}
    offered = {joint: [present[alias] for alias in called if alias in present] for joint, called in aliases.items()}
    found = {joint: known[0] for joint, known in offered.items() if known}
    lacking = [joint for joint in _NEEDED if joint not in found]
    if lacking:
        raise source.error(
            f"has no joint that is known as the {lacking[0].replace('_', ' ')}, among {listed(names, 12)}. "
            "Map its names in a layout's file, and give that with --layout."
        )
    layout = source.named_layout("mocap" if "head" in found else "opencap")
    return layout, {index: found[joint] for index, joint in enumerate(layout.tracker_names()) if joint in found}


def _upright(source: Source, layout: Layout, joints: Floats) -> Layout:
    """Turned by quarter turns, never mirrored, so that the body mostly stands along y and faces the sensor."""
    poses = layout.skeleton(joints) * np.sign(layout.scale)
    upwards = upward_lines(poses)
    across = np.nansum(poses[:, RIGHT_SHOULDER] - poses[:, LEFT_SHOULDER], axis=0)
    across *= np.sign(layout.scale[0])  # A mirrored layout has exchanged the shoulders.
    # Whoever stands for a tenth of the frames along y is taken to lie or bend in the others.
    up = np.eye(3)[1] if not len(upwards) or np.mean(upwards[:, 1] > 0.8) >= 0.1 else _nearest_axis(upwards.sum(axis=0))
    level = across * (up == 0)
    right = _nearest_axis(level) if level.any() else np.roll(np.abs(up), -1)
    axes = "".join(_axis_name(axis) for axis in (right, up, np.cross(right, up)))
    if up[1] != 1:
        source.note(
            f"is taken to have {_axis_name(up)} pointing up. If the body is lying down instead, give the axes, as in "
            f"--layout {layout.family}+xyz."
        )
    return layout if axes == "xyz" else changed(layout, axes)


def _nearest_axis(direction: Floats) -> Floats:
    axis = np.abs(direction).argmax()
    nearest: Floats = np.eye(3)[axis] * (-1 if direction[axis] < 0 else 1)
    return nearest


def _axis_name(axis: Floats) -> str:
    return "-" * int(axis.sum() < 0) + "xyz"[np.abs(axis).argmax()]


def _unit(size: float) -> str:
    """A usual unit that gives a usual body. Rigs also come in units of their own, and then the body is an adult's."""
    if not 1e-2 < size < 1e6:
        return "m"
    usual = (name for name, count in LENGTH_UNITS.items() if _USUAL_SIZES[0] < size / count < _USUAL_SIZES[1])
    return next(usual, f"{np.format_float_positional(1 / size, 3, fractional=False, trim='-')}m")
