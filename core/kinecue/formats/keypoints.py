"""The JSON that OpenPose, AlphaPose and the Azure Kinect's offline processor write."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.following import followed
from kinecue.formats.joints import body_only, by_place
from kinecue.formats.names import matched
from kinecue.formats.source import Source
from kinecue.formats.timing import frame_number
from kinecue.layouts import Layout
from kinecue.recording import Recording

FRAME_FILE = re.compile(r"(?P<video>.*?)[_-]?(?P<frame>[0-9]{1,15})_keypoints\.json", re.IGNORECASE)
"""OpenPose writes such a file for each frame."""
SIGNATURE = re.compile(rb'"(people|keypoints|bone_list|bodies|k4abt_sdk_version)"', re.IGNORECASE)
"""A key near the start of each of these formats."""

_OPENPOSE = {25: "openpose25", 18: "openpose18"}
_ALPHAPOSE = {17: "coco17", 26: "coco17", 133: "coco17", 136: "coco17", 18: "openpose18"}
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_T = TypeVar("_T")


class _OpenPosePerson(msgspec.Struct):
    pose_keypoints_2d: list[float | None] = []
    pose_keypoints: list[float | None] = []
    """Before OpenPose 1.3."""
    person_id: list[float] | float = -1


class _OpenPoseFrame(msgspec.Struct):
    people: list[_OpenPosePerson]


class _AlphaPosePerson(msgspec.Struct):
    image_id: str | _Count
    keypoints: list[float | None]
    idx: Any = None


class _AzureBody(msgspec.Struct):
    body_id: int
    joint_positions: list[tuple[float | None, float | None, float | None]]


class _AzureFrame(msgspec.Struct):
    timestamp_usec: _Count
    bodies: list[_AzureBody]


class _Azure(msgspec.Struct):
    frames: list[_AzureFrame]
    joint_names: list[str] = []


def read_json(source: Source) -> list[Recording]:
    """An OpenPose recording is one frame's file, or an array of those."""
    signature = SIGNATURE.search(source.data)
    kind = signature[1].lower() if signature else None
    is_array = source.data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    if kind == b"people":
        frames = (
            _decoded(source, list[_OpenPoseFrame], "OpenPose")
            if is_array
            else [_decoded(source, _OpenPoseFrame, "OpenPose")]
        )
        return _read_openpose(source, frames, range(len(frames)))
    if kind == b"keypoints":
        return _read_alphapose(source, _decoded(source, list[_AlphaPosePerson], "AlphaPose"))
    if kind:
        return _read_azure(source, _decoded(source, _Azure, "the Azure Kinect's offline processor"))
    raise source.error(
        "holds no frames of OpenPose, AlphaPose or the Azure Kinect's offline processor. If it has a frame on each "
        "line, end its name in .jsonl."
    )


def frame_files(path: Path) -> list[tuple[int, Path]]:
    """The numbers and files of an OpenPose recording, from its folder or from one of its files."""
    own = FRAME_FILE.fullmatch(path.name)
    names = ((FRAME_FILE.fullmatch(file.name), file) for file in (path.parent if own else path).iterdir())
    return sorted(
        (int(name["frame"]), file)
        for name, file in names
        if name and not file.name.startswith(".") and (not own or name["video"] == own["video"])
    )


def read_frame_files(source: Source) -> list[Recording]:
    """The source has no data of its own. The limit on size is for all the files together."""
    files = frame_files(source.path)
    source.check_size(sum(file.stat().st_size for _, file in files), "takes")
    parts = (replace(source, data=file.read_bytes(), path=file) for _, file in files)
    frames = [_decoded(part, _OpenPoseFrame, "OpenPose") for part in parts]
    return _read_openpose(source, frames, [number for number, _ in files])


def _decoded(source: Source, shape: type[_T], writer: str) -> _T:
    text = source.text.replace("NaN", "null")  # Python's json writes it for an unseen joint.
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise source.error(f"is not as {writer} writes it: {str(error)[:200]}. Export it again.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise source.error(f"is not valid JSON ({str(error)[:200]}). Export it again.") from None


def _read_openpose(source: Source, frames: list[_OpenPoseFrame], numbers: Sequence[int]) -> list[Recording]:
    people = [(index, person) for index, frame in enumerate(frames) for person in frame.people]
    keypoints = [person.pose_keypoints_2d or person.pose_keypoints for _, person in people]
    layout, joints = _joints(source, keypoints, _OPENPOSE)
    t = source.counted_seconds(np.array(numbers) - numbers[0])
    return _people(
        source, layout, t, joints, [index for index, _ in people], [person.person_id for _, person in people]
    )


def _read_alphapose(source: Source, people: list[_AlphaPosePerson]) -> list[Recording]:
    layout, joints = _joints(source, [person.keypoints for person in people], _ALPHAPOSE)
    numbers = [frame_number(str(person.image_id)) for person in people]
    if None in numbers or len(set(numbers)) < len({person.image_id for person in people}):
        raise source.error("has pictures whose `image_id` does not end in a frame number of its own. Track a video.")
    distinct, frames = np.unique(np.array(numbers), return_inverse=True)
    t = source.counted_seconds(distinct - distinct[0])
    return _people(source, layout, t, joints, frames.tolist(), [person.idx for person in people])


def _read_azure(source: Source, file: _Azure) -> list[Recording]:
    layout = source.named_layout("azure_kinect")
    count = len(layout.joints)
    bodies = [(index, body) for index, frame in enumerate(file.frames) for body in frame.bodies]
    odd = [(index, len(body.joint_positions)) for index, body in bodies if len(body.joint_positions) != count]
    if odd:
        raise source.error(
            f"has a body of {odd[0][1]} joints in frame {odd[0][0]}, not {count}. Track it again with version 1.0 "
            "or later of the Body Tracking SDK."
        )
    if any(joint != place for joint, place in matched(file.joint_names[:count], layout.tracker_names()).items()):
        raise source.error("has `joint_names` in another order than the Azure Kinect's. Export it again.")
    values = np.array([body.joint_positions for _, body in bodies], np.float64).reshape(-1, count, 3)
    joints = source.seen(layout, values)
    t = source.seconds(np.array([frame.timestamp_usec for frame in file.frames], np.float64), "us")
    frames = np.array([index for index, _ in bodies])
    return source.people(layout, t, joints, frames, [str(body.body_id) for _, body in bodies])


def _joints(source: Source, keypoints: list[list[float | None]], layouts: dict[int, str]) -> tuple[Layout, Floats]:
    """From x, y and confidence of joint after joint. The format's own layout for that many counts as stated."""
    if not any(keypoints):
        raise source.nobody(np.empty(0))
    lengths = sorted(set(map(len, keypoints)))
    if len(lengths) > 1 or lengths[0] % 3:
        raise source.error(
            f"has people with {' and '.join(map(str, lengths[:4]))} numbers, but each needs the same joints of three "
            "numbers. Export it again."
        )
    values: Floats = np.array(keypoints, np.float64).reshape(len(keypoints), -1, 3)
    stated = layouts.get(values.shape[1])
    if stated:
        layout = source.named_layout(stated)
        values = body_only(source, layout, values)
    else:
        layout, values = by_place(source, values)
    return layout, source.seen(layout, values)


def _people(
    source: Source, layout: Layout, t: Floats, joints: Floats, frames: list[int], ids: list[Any]
) -> list[Recording]:
    """Both trackers write ids even when they do not track: -1 or 0 for everybody."""
    bodies = [str(body).strip("[']").removesuffix(".0")[:64] for body in ids]
    tracked = not {"-1", "None"} & set(bodies) and len(set(zip(frames, bodies, strict=True))) == len(bodies)
    rows = np.array(frames)
    return source.people(layout, t, joints, rows, bodies if tracked else followed(source, joints[..., :2], rows, t))
