"""The one way to compile a kernel.

A kernel on the live path states its signature, so that importing its module leaves it ready to run. A kernel calls
only kernels of its own file, because numba's cache does not notice a change in another.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, without the promise that nothing is NaN or infinite.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(signature: str | None = None) -> Callable[[Function], Function]:
    """Compile a function that releases the interpreter lock and does not check bounds."""

    def decorate(function: Function) -> Function:
        options = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
        try:
            return cast(Function, numba.njit(signature, cache=True, **options)(function))
        except RuntimeError:  # No folder can hold the cache, so every start compiles anew.
            return cast(Function, numba.njit(signature, **options)(function))

    return decorate
