"""The one way to compile a kernel.

A kernel on the live path states its signature, so that importing its module leaves it ready to run. numba's cache
notices a change only in a kernel's own file, so a kernel that calls into other modules must name them.
"""

import inspect
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, without the promise that nothing is NaN or infinite.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(signature: str | None = None, calls: Iterable[ModuleType] = ()) -> Callable[[Function], Function]:
    """Compile a function that releases the interpreter lock and does not check bounds."""

    def decorate(function: Function) -> Function:
        for module in calls:  # The cache's files are named after the function.
            function.__qualname__ += f"_{zlib.crc32(Path(inspect.getfile(module)).read_bytes()):x}"
        options = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
        try:
            return cast(Function, numba.njit(signature, cache=True, **options)(function))
        except RuntimeError:  # No folder can hold the cache, so every start compiles anew.
            return cast(Function, numba.njit(signature, **options)(function))

    return decorate
