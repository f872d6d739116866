"""The files of MediaPipe's pose tracker, which are fetched once, when first needed, or taken from a folder."""

import hashlib
import logging
import os
import threading
import zipfile
from pathlib import Path
from typing import NamedTuple

from kinecue.errors import KinecueError

FOLDER_VARIABLE = "KINECUE_TRACKER_DIR"
POSE_MODEL = "pose_landmarker_full.task"
VISION_VERSION = "1.2.3"
"""Of npm's @mediapipe/tasks-vision, which runs the pose model in a browser."""

_MODELS = "https://storage.googleapis.com/mediapipe-models/pose_landmarker/pose_landmarker_full/float16/1"
_VISION = f"https://cdn.jsdelivr.net/npm/@mediapipe/tasks-vision@{VISION_VERSION}"
_PATIENCE_S = 20

_log = logging.getLogger(__name__)


class DownloadError(KinecueError):
    """A file of the tracker cannot be had, or is not the one expected."""


class TrackerFile(NamedTuple):
    address: str
    """Of the folder that holds it."""
    sha256: str | None
    """None for the model, which holds no code, and has its version in its address."""
    media_type: str


TRACKER_FILES = {
    POSE_MODEL: TrackerFile(_MODELS, None, "application/octet-stream"),
    "vision_bundle.mjs": TrackerFile(
        _VISION, "fb0c02c296f44ce0cc324ba16bd646d8773eb4a7847db4019cc4d0430db7a9b5", "text/javascript"
    ),
    "wasm/vision_wasm_internal.js": TrackerFile(
        _VISION, "2aa5fd3fdd3d8208cd7587df0bb19fb6925c4ea16a76dd025aedc1f64d6a6309", "text/javascript"
    ),
    "wasm/vision_wasm_internal.wasm": TrackerFile(
        _VISION, "225bc06c0f51a9cf31fea0e9e0b0243e9e01fb5ef332cc1a7fa6656dbdfdaabf", "application/wasm"
    ),
    # The same two for a module worker, which cannot load a classic script.
    "wasm/vision_wasm_module_internal.js": TrackerFile(
        _VISION, "d29996249490361715c769c6a49b43ad47e6ac9a28a8e8bce8d02b238e897851", "text/javascript"
    ),
    "wasm/vision_wasm_module_internal.wasm": TrackerFile(
        _VISION, "a269e84b12aefc93c9d6a4d62b01f41e5434a9fa941533bb8e75b1e3d1669e46", "application/wasm"
    ),
}
"""By their paths in the npm package, so that the unpacked package, with the model added, serves as a folder."""

_locks = {name: threading.Lock() for name in TRACKER_FILES}


def tracker_file(name: str, folder: Path | None = None) -> Path:
    """The checked file of this name in `TRACKER_FILES`. It blocks while it downloads, and any thread may call it.

    With `folder`, or else the variable KINECUE_TRACKER_DIR, it is taken from there and nothing is downloaded.
    """
    if name not in TRACKER_FILES:
        raise DownloadError(f"The tracker has no file {name[:80]!r}. It has {', '.join(TRACKER_FILES)}.")
    given = folder or os.environ.get(FOLDER_VARIABLE)
    if given:
        return _from_folder(name, Path(given))
    import pooch  # Slow to import, and most commands never need it.

    return download(name, pooch.os_cache("kinecue") / f"mediapipe-{VISION_VERSION}")


def download(name: str, folder: Path) -> Path:
    """Fetches a file into a folder, unless it is there and whole. A wrong or partial file is never kept."""
    import pooch

    path, url = folder / name, _url(name)

    def fetch(url: str, draft: str, _: object) -> None:
        _log.warning("Fetching %s, once.", url)
        pooch.HTTPDownloader(timeout=_PATIENCE_S, chunk_size=1 << 16)(url, draft, None)
        if not _is_whole(name, Path(draft)):
            raise DownloadError(
                f"{url} gave another file than the one expected, as a network's sign-in page would. "
                f"Try again, or name a folder with the tracker's files in {FOLDER_VARIABLE}."
            )

    pooch.get_logger().setLevel(logging.WARNING)  # Its notes are meant for programmers.
    with _locks[name]:
        try:
            if path.is_file() and _is_whole(name, path):
                return path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            pooch.retrieve(url, TRACKER_FILES[name].sha256, path.name, path.parent, downloader=fetch)
        except OSError as error:  # Which includes every failure of the network.
            raise DownloadError(
                f"{url} cannot be fetched to {folder} ({error.strerror or type(error).__name__}). "
                f"Connect to the internet once, or name a folder with the tracker's files in {FOLDER_VARIABLE}."
            ) from None
    return path


def _from_folder(name: str, folder: Path) -> Path:
    path = folder / name
    if not path.is_file():
        raise DownloadError(f"{path} is missing. Put {_url(name)} there.")
    if not _is_whole(name, path):
        raise DownloadError(f"{path} is damaged, or of another version. Replace it with {_url(name)}.")
    return path


def _url(name: str) -> str:
    return f"{TRACKER_FILES[name].address}/{name}"


def _is_whole(name: str, path: Path) -> bool:
    expected = TRACKER_FILES[name].sha256
    if expected is None:
        return zipfile.is_zipfile(path)  # A `.task` is a ZIP archive, whose index comes last.
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == expected
