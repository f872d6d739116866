"""People in pictures. `pictures` and `tracker` need the extra `webcam`, so import them only when they are wanted."""

import os

from kinecue.errors import KinecueError

VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv")
INSTALL = 'In a clone of Kinecue, run: pip install ".[webcam]"'

# OpenCV reads these as it loads. What it would print, our errors say in a sentence.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class VisionError(KinecueError):
    """MediaPipe cannot start, or a video cannot be decoded."""
