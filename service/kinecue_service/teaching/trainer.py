"""What the training process runs."""

from collections.abc import Mapping

from kinecue.recipes import DEFAULT_METHOD, method_named
from kinecue.training import train
from kinecue_service.processes import report_progress
from kinecue_service.teaching.material import Stored, recordings


def load_kernels() -> None:
    method_named(DEFAULT_METHOD)


def train_on(method: str, settings: Mapping[str, object], *examples: Stored) -> bytes:
    """The model's file."""
    labelled = [recording for _, recording in recordings(examples)]
    return train(labelled, method, settings, report_progress).to_bytes()
