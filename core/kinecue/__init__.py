"""Recognise human actions in skeleton streams.

Names load on first use, so that a client that needs only the messages never pays for numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kinecue.budget import within_budget as within_budget
    from kinecue.errors import KinecueError as KinecueError
    from kinecue.evaluation.plan import Candidate as Candidate
    from kinecue.evaluation.plan import Plan as Plan
    from kinecue.evaluation.report import html_report as html_report
    from kinecue.evaluation.study import evaluate as evaluate
    from kinecue.formats import read_recordings as read_recordings
    from kinecue.model import Model as Model
    from kinecue.no_model import without_model as without_model
    from kinecue.recognizer import Recognizer as Recognizer
    from kinecue.recording import Recording as Recording
    from kinecue.recording import Span as Span
    from kinecue.repetitions import count_repetitions as count_repetitions
    from kinecue.training import train as train

_HOMES = {
    "Candidate": "evaluation.plan",
    "KinecueError": "errors",
    "Model": "model",
    "Plan": "evaluation.plan",
    "Recognizer": "recognizer",
    "Recording": "recording",
    "Span": "recording",
    "count_repetitions": "repetitions",
    "evaluate": "evaluation.study",
    "html_report": "evaluation.report",
    "read_recordings": "formats",
    "train": "training",
    "within_budget": "budget",
    "without_model": "no_model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kinecue' has no attribute {name!r}")
    return getattr(import_module(f"kinecue.{_HOMES[name]}"), name)
