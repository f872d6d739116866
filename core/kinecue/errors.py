"""The tree of exceptions. Each message is a sentence for the user that names the cause and the way out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class KinecueError(Exception):
    """Something that the user can put right."""


class RecordingError(KinecueError):
    """A recording cannot be read or used."""


class LayoutError(KinecueError):
    """A layout is unknown or broken, or cannot serve a model."""


class ModelError(KinecueError):
    """A model file is broken, too large or of a later version."""


class SettingError(KinecueError):
    """A method or a setting is unknown, or has a value that it cannot take."""


class TrainingError(KinecueError):
    """The recordings cannot teach a model."""


class EvaluationError(KinecueError):
    """The recordings cannot be tested in the way that was asked."""


class FrameError(KinecueError):
    """A frame was refused, and changed nothing."""


def first_problem(error: "ValidationError") -> str:
    """The first field that pydantic refused and why, without the refused value, which may be huge or secret."""
    problem = error.errors(include_url=False, include_input=False)[0]
    field = ".".join(str(part)[:64] for part in problem["loc"])
    reason = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {reason}" if field else reason
