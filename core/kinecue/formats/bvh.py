"""Biovision's BVH: a tree of bones, and for each frame the angles of its joints."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.mocap import recording_of
from kinecue.formats.options import RATES
from kinecue.formats.source import Source
from kinecue.recording import Recording

MAX_BONES = 1024
_CHANNEL = re.compile(r"([xyz])(position|rotation)")
_FRAMES = re.compile(r"\s*frames\s*:\s*([0-9]{1,9})\s*", re.IGNORECASE)
_FRAME_TIME = re.compile(r"\s*frame\s+time\s*:(.*)", re.IGNORECASE)


@dataclass
class _Bone:
    name: str
    parent: int | None
    offset: list[float] = field(default_factory=list)
    channels: list[tuple[int, bool]] = field(default_factory=list)
    """Each one's axis, and whether it is a rotation."""


def read_bvh(source: Source) -> list[Recording]:
    lines = ((line, text) for line, text in enumerate(source.lines, 1) if text and not text.isspace())
    bones = _hierarchy(source, lines)
    line, text = next(lines, (None, ""))
    frames = _FRAMES.fullmatch(text)
    if not frames:
        raise source.error("needs a line like `Frames: 120` after MOTION.", line)
    line, text = next(lines, (None, ""))
    frame_time = _FRAME_TIME.fullmatch(text)
    if not frame_time:
        raise source.error("needs a line like `Frame Time: 0.0333` after the number of frames.", line)
    (step,) = _numbers(source, frame_time[1], 1, line)
    if not 1 / RATES[1] <= step <= 1 / RATES[0]:
        raise source.error(f"a frame cannot last {step:g} s. Correct the Frame Time.", line)
    rows = list(lines)
    if not rows:
        raise source.error("has no frames. Export it again, or remove it.")
    source.check_size(len(rows) * len(bones) * 24, "unpacks to")
    motion = _motion(source, rows, sum(len(bone.channels) for bone in bones))
    if len(rows) != int(frames[1]):
        source.note(f"says that it has {frames[1]} frames, but has {len(rows)}.")
    t = np.arange(len(rows)) * step
    return recording_of(source, [bone.name for bone in bones], _positions(bones, motion), t, None)


def _hierarchy(source: Source, lines: Iterator[tuple[int, str]]) -> list[_Bone]:
    """Reads up to MOTION. An End Site has no name, so it is no joint."""
    bones: list[_Bone] = []
    opened: list[int | None] = []
    for line, text in lines:
        word, *rest = text.replace("{", " ").split() or ["{"]
        word, bone = word.upper(), bones[opened[-1]] if opened and opened[-1] is not None else None
        if word == "MOTION" and bones and not opened:
            return bones
        if (word == "ROOT" and not bones) or (word == "JOINT" and bone):
            if len(bones) == MAX_BONES:
                raise source.error(
                    f"the rig has more than the limit of {MAX_BONES} joints. Export only the body.", line
                )
            bones.append(_Bone(" ".join(rest), opened[-1] if opened else None))
            opened.append(len(bones) - 1)
        elif word == "END" and bone:
            opened.append(None)
        elif word == "}" and opened and (bone is None or bone.offset):
            opened.pop()
        elif word == "OFFSET" and opened:
            offset = _numbers(source, " ".join(rest), 3, line)
            if bone:
                bone.offset = offset
        elif word == "CHANNELS" and bone:
            channels = [channel for name in rest[1:7] if (channel := _CHANNEL.fullmatch(name.lower()))]
            if rest[:1] != [str(len(channels))] or len(rest) != len(channels) + 1:
                raise source.error("CHANNELS needs their number, and as many names like Xrotation.", line)
            bone.channels = [("xyz".index(channel[1]), channel[2] == "rotation") for channel in channels]
        elif word == "ROOT":
            raise source.error("a second skeleton starts here. Export each to its own file.", line)
        elif word not in ("HIERARCHY", "{"):
            raise source.error(f"{text.strip()[:40]!r} cannot stand here in a BVH hierarchy. Export it again.", line)
    raise source.error("ends before its MOTION. Export it again, or remove it.")


def _numbers(source: Source, text: str, count: int, line: int | None) -> list[float]:
    """Exporters follow the locale, so a comma is a decimal mark."""
    cells, numbers = text.split(), []
    if len(cells) != count:
        raise source.error(f"this line has {len(cells)} numbers, not {count}. Export the file again.", line)
    for cell in cells:
        try:
            numbers.append(float(cell.replace(",", ".")))
        except ValueError:
            raise source.error(f"{cell[:40]!r} is not a number like -1.25. Correct it.", line) from None
    return numbers


def _motion(source: Source, rows: list[tuple[int, str]], channels: int) -> Floats:
    with suppress(ValueError):
        motion = np.loadtxt([text for _, text in rows], comments=None, ndmin=2)
        if motion.shape == (len(rows), channels):
            return motion
    return np.array([_numbers(source, text, channels, line) for line, text in rows])


def _positions(bones: list[_Bone], motion: Floats) -> Floats:
    """Frames × bones × 3, by forward kinematics. Rotations are in degrees, each about the axes that the last has left.

    A position channel takes the place of that part of the offset.
    """
    columns = iter(motion.T)
    positions = np.empty((len(bones), 3, len(motion)))
    # From the root to the latest bone: each one's index, and its own x, y and z axes of 3 × frames.
    chain: list[tuple[int | None, list[Floats]]] = [(None, list(np.eye(3)[..., None]))]
    with np.errstate(invalid="ignore", over="ignore"):
        for index, bone in enumerate(bones):
            while chain[-1][0] != bone.parent:
                chain.pop()
            outer = chain[-1][1]
            axes, offset = list(outer), np.array(bone.offset)[:, None].repeat(len(motion), axis=1)
            for (axis, is_rotation), values in zip(bone.channels, columns, strict=False):
                if is_rotation:
                    first, second = (axis + 1) % 3, (axis + 2) % 3
                    cos, sin = np.cos(np.radians(values)), np.sin(np.radians(values))
                    axes[first], axes[second] = (
                        cos * axes[first] + sin * axes[second],
                        cos * axes[second] - sin * axes[first],
                    )
                else:
                    offset[axis] = values
            start = 0 if bone.parent is None else positions[bone.parent]
            positions[index] = start + outer[0] * offset[0] + outer[1] * offset[1] + outer[2] * offset[2]
            chain.append((index, axes))
    return positions.transpose(2, 0, 1)
