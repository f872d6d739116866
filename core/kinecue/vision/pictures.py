"""The pictures of a video file, through OpenCV."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2

from kinecue.arrays import Array
from kinecue.vision import VisionError

# How MP4 and QuickTime, AVI, Matroska and WebM, WMV and MPEG begin. FFmpeg would also take a playlist under any name,
# and open the files and addresses in it.
_CONTAINER = re.compile(
    rb"....(ftyp|moov|mdat|wide|free|skip)|RIFF|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|\0\0\x01[\xb3\xba]", re.DOTALL
)


class Video:
    """Iterates over seconds and BGR pixels, upright even if a phone was held on its side."""

    def __init__(self, path: Path, name: str) -> None:
        self._undecodable = VisionError(f"{name} holds no video that OpenCV can decode. Convert it to MP4 with H.264.")
        with path.open("rb") as file:
            if not _CONTAINER.match(file.read(8)):
                raise self._undecodable
        self._capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self.frames = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        """As its header claims, or 0."""
        self.pixels = int(self._capture.get(cv2.CAP_PROP_FRAME_WIDTH) * self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT))

    def __iter__(self) -> Iterator[tuple[float, Array]]:
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        step = 1 / rate if 1 <= rate <= 1000 else 1 / 30
        last = None
        while True:
            decoded, picture = self._capture.read()
            if not decoded:
                break
            t = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if last is not None and t <= last:  # Some containers give their last frames no time.
                t = last + step
            last = t
            yield t, picture
        if last is None:
            raise self._undecodable

    def close(self) -> None:
        self._capture.release()
