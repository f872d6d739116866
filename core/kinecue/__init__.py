"""Recognise human actions in skeleton streams.

Names load on first use, so that a client that needs only the messages never pays for numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kinecue.errors import KinecueError as KinecueError
    from kinecue.formats import read_recordings as read_recordings
    from kinecue.model import Model as Model
    from kinecue.recognizer import Recognizer as Recognizer
    from kinecue.recording import Recording as Recording
    from kinecue.recording import Span as Span
    from kinecue.training import train as train

_HOMES = {
    "KinecueError": "errors",
    "Model": "model",
    "Recognizer": "recognizer",
    "Recording": "recording",
    "Span": "recording",
    "read_recordings": "formats",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kinecue' has no attribute {name!r}")
    return getattr(import_module(f"kinecue.{_HOMES[name]}"), name)
