"""Kinect v1 motion in the files of other programs. Written from their descriptions, with no code of our readers."""

import io
import json

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.conventions import converted

TURNS = {
    "y up, facing z": np.diag([-1, 1, -1]),
    "y up, facing x": np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "z up, facing -y": np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]]),
}
"""Rotations from the axes of a Kinect, which the person faces, to those of a file."""


def _limb(parent, names, joints, direction):
    return [
        (name, above, joint, direction) for name, above, joint in zip(names, [parent, *names], joints, strict=False)
    ]


# As in the CMU's rig: name, parent, the Kinect's joint at that place, and the direction of the offset in a T pose.
_RIG = [
    ("Hips", None, 0, (0, 0, 0)),
    *_limb("Hips", ["LowerBack", "Spine", "Spine1"], [0, 1, 2], (0, 1, 0)),
    *_limb("Spine1", ["Neck", "Head"], [2, 3], (0, 1, 0)),
    *_limb("Spine1", ["LeftShoulder", "LeftArm", "LeftForeArm", "LeftHand"], [2, 4, 5, 6], (1, 0, 0)),
    *_limb("Spine1", ["RightShoulder", "RightArm", "RightForeArm", "RightHand"], [2, 8, 9, 10], (-1, 0, 0)),
    *_limb("Hips", ["LHipJoint", "LeftUpLeg", "LeftLeg", "LeftFoot"], [0, 12, 13, 14], (0, -1, 0)),
    *_limb("Hips", ["RHipJoint", "RightUpLeg", "RightLeg", "RightFoot"], [0, 16, 17, 18], (0, -1, 0)),
]
_MARKERS = {
    **{"Neck": 2, "Head": 3, "midHip": 0},
    **{"RShoulder": 8, "RElbow": 9, "RWrist": 10, "LShoulder": 4, "LElbow": 5, "LWrist": 6},
    **{"RHip": 16, "RKnee": 17, "RAnkle": 18, "LHip": 12, "LKnee": 13, "LAnkle": 14, "LBigToe": 15, "RBigToe": 19},
}


def bvh(recording, per_metre=100, turn="y up, facing z", order="ZXY", prefix=""):
    """Bones keep their median length, and only the root has a position."""
    points = recording.joints @ TURNS[turn].T * per_metre
    lines, columns = ["HIERARCHY"], [points[:, 0]]

    def write(bone, offset, outer):
        name, parent, joint, _ = bone
        children = [child for child in _RIG if child[1] == name]
        bones = [points[:, child[2]] - points[:, joint] for child in children]
        # Where limbs branch, each starts with a bone of no length, so any rotation will do.
        own = Rotation.from_rotvec(np.outer(np.sin(recording.t), (0.2, 0.5, -0.3)))
        if len(children) == 1:
            own = _turning(children[0][3], bones[0])
        channels = " ".join(f"{axis}rotation" for axis in order)
        lines.extend(
            [f"{'JOINT' if parent else 'ROOT'} {prefix}{name}", "{", "OFFSET {:.5f} {:.5f} {:.5f}".format(*offset)]
        )
        lines.append(f"CHANNELS 3 {channels}" if parent else f"CHANNELS 6 Xposition Yposition Zposition {channels}")
        columns.append((outer.inv() * own).as_euler(order, degrees=True))
        for child, along in zip(children, bones, strict=True):
            write(child, np.median(np.linalg.norm(along, axis=1)) * np.array(child[3]), own)
        lines.extend(["}"] if children else ["End Site", "{", "OFFSET 0 0 1", "}", "}"])

    write(_RIG[0], (0, 0, 0), Rotation.identity())
    lines += ["MOTION", f"Frames: {len(points)}", f"Frame Time: {np.median(np.diff(recording.t)):.7f}"]
    return "\n".join([*lines, *_rows(np.hstack(columns), " "), ""]).encode()


def trc(recording, unit="mm", turn="y up, facing x", without=()):
    markers = {name: joint for name, joint in _MARKERS.items() if name not in without}
    points = recording.joints[:, list(markers.values())] @ TURNS[turn].T * {"m": 1, "cm": 100, "mm": 1000}[unit]
    rows = _rows(np.column_stack([recording.t, points.reshape(len(points), -1)]), "\t")
    lines = [
        "PathFileType\t4\t(X/Y/Z)\ttake.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        f"30\t30\t{len(points)}\t{len(markers)}\t{unit}\t30\t1\t{len(points)}",
        "Frame#\tTime\t" + "".join(f"{name}\t\t\t" for name in markers),
        "\t\t" + "\t".join(f"{axis}{number + 1}" for number in range(len(markers)) for axis in "XYZ"),
        "",
        *(f"{frame}\t{row.replace('nan', '')}" for frame, row in enumerate(rows, 1)),
    ]
    return "\n".join([*lines, ""]).encode()


def openpose_frames(*people):
    """One JSON object a frame. Nobody has an id, and the order of the people changes."""
    tracks = [converted(person, "openpose25").joints.round(3) for person in people]
    frames = [[joints for joints in bodies if not np.isnan(joints).all()] for bodies in zip(*tracks, strict=True)]
    return [
        {
            "version": 1.3,
            "people": [
                {"person_id": [-1], "pose_keypoints_2d": joints.ravel().tolist(), "face_keypoints_2d": []}
                for joints in bodies[:: -1 if frame % 3 == 1 else 1]
            ],
        }
        for frame, bodies in enumerate(frames)
    ]


def openpose(*people):
    return json.dumps(openpose_frames(*people)).encode()


def alphapose(*people):
    """Sorted by the pictures' names, so that 10.jpg comes before 2.jpg."""
    found = [
        {"image_id": f"{frame}.jpg", "category_id": 1, "keypoints": joints.ravel().tolist(), "score": 2.9, "idx": [0.0]}
        for person in people
        for frame, joints in enumerate(converted(person, "coco17").joints.round(3))
    ]
    return json.dumps(sorted(found, key=lambda person: person["image_id"])).encode()


def k4abt(recording):
    frames = [
        {
            "bodies": [{"body_id": 1, "joint_orientations": [[1, 0, 0, 0]] * 32, "joint_positions": joints.tolist()}],
            "frame_id": frame,
            "num_bodies": 1,
            "timestamp_usec": 200_000 + round(recording.t[frame] * 1e6),
        }
        for frame, joints in enumerate(converted(recording, "azure_kinect").joints.round(2))
    ]
    return json.dumps({"frames": frames, "k4abt_sdk_version": "1.1.2", "source_file": "take.mkv"}).encode()


def long_table(recording, header=True):
    rows = [
        f"{frame},{joint},{x:.5f},{y:.5f},{z:.5f},0.9"
        for frame, joints in enumerate(converted(recording, "mediapipe").joints)
        for joint, (x, y, z) in enumerate(joints)
    ]
    return "\n".join([*["frame,landmark,x,y,z,visibility"] * header, *rows, ""]).encode()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def _rows(numbers, separator):
    return [separator.join(f"{number:.5f}" for number in row) for row in numbers.tolist()]


def _turning(rest, directions):
    """The shortest rotations from one direction to many."""
    axes = np.cross(rest, directions)
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    return Rotation.from_rotvec(axes / lengths.clip(1e-12) * np.arctan2(lengths, directions @ np.array(rest)[:, None]))
