"""The dial between few false triggers and few misses: a number from 0 to 1, or one of three names."""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator

from kinecue.arrays import Floats

NAMES = {"strict": 0.25, "balanced": 0.5, "eager": 0.75}
MARKS = (0.0, *NAMES.values(), 1.0)
"""The places at which a method states its rules. Between them they are interpolated."""


def _parse(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() in NAMES:
        return value.strip().lower()
    try:
        if isinstance(value, str | int | float) and not isinstance(value, bool) and 0 <= float(value) <= 1:
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise ValueError("it must be strict, balanced, eager, or a number from 0 to 1")


Sensitivity = Annotated[Literal["strict", "balanced", "eager"] | float, BeforeValidator(_parse)]


def as_number(sensitivity: str | float) -> float:
    return NAMES[sensitivity] if isinstance(sensitivity, str) else sensitivity


def rule_at(sensitivity: str | float, rules: ArrayLike) -> Floats:
    """From a table with a row for each of MARKS."""
    return np.array([np.interp(as_number(sensitivity), MARKS, column) for column in np.transpose(rules)])
