"""Helpers that tests of every part use."""

import shutil

import pytest

from kinecue.messages import Transition
from kinecue.recognizer import recognize

CLASSES = ["bow", "clap", "kick", "raise_arms", "wave"]


def transitions(model, recording):
    return [message for message in recognize(model, [recording]) if isinstance(message, Transition)]


def triggers(model, recording):
    return [transition.to for transition in transitions(model, recording) if transition.to]


def program(name):
    """The path of a program from outside Python. Without it the test is skipped."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")
