"""The one way to compile a kernel.

A kernel on the live path states its signature, so that importing its module leaves it ready to run. numba's cache
notices a change only in a kernel's own file, although it freezes the constants and the kernels of other files into the
machine code. So each kernel's cache is named after all that the kernel reads.
"""

import inspect
import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching

from kinecue.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Enough freedom to vectorise sums, without the promise that nothing is NaN or infinite.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    # A call that is not inlined reaches other machine code after compiling than after loading the cache, and so rounds
    # differently.
    "forceinline": True,
    "no_cfunc_wrapper": True,  # Nothing calls a kernel from C, and the wrapper takes time to compile.
}


class _Prepared(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """NUMBA_CACHE_DIR, even if it can only be read, as in a read-only container. numba itself would pass it by."""

    def ensure_cache_path(self) -> None:
        if not os.access(self.get_cache_path(), os.R_OK):
            super().ensure_cache_path()


class _Finder(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Prepared, *caching.CompileResultCacheImpl._locator_classes)


@cache
def _explain_wait() -> None:
    logging.getLogger(__name__).info("Compiling for this processor. That happens once, and can take a minute.")


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Finder

    def save_overload(self, signature: object, result: object) -> None:
        _explain_wait()
        with suppress(OSError):  # The folder is read-only or full. The kernel works all the same.
            super().save_overload(signature, result)


def kernel(signature: str | None = None, inline: bool = False) -> Callable[[Function], Function]:
    """Compile a function that releases the interpreter lock and does not check bounds.

    The constants and kernels that it uses must be defined above it. Each kernel is optimised anew with all that it
    calls, so one that only passes on to large kernels should be `inline`, which makes it a part of its caller.
    """

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{zlib.crc32(_fingerprint(function).encode()):x}"  # It names the cache's files.
        compiled = numba.njit(inline="always" if inline else "never", **_OPTIONS)(function)
        with suppress(RuntimeError):  # No folder can hold the cache, so every start compiles anew.
            compiled._cache = _Cache(function)
        if signature:
            compiled.compile(signature)
            compiled.disable_compile()
        return cast(Function, compiled)

    return decorate


def _fingerprint(function: Callable[..., Any]) -> str:
    """The function's code, and the value of each global that it names, directly or as `module.name`."""
    code, scope = function.__code__, function.__globals__
    named = [scope[name] for name in code.co_names if name in scope]
    modules = [vars(value) for value in named if isinstance(value, ModuleType) and value is not np]
    named += [module[name] for module in modules for name in code.co_names if name in module]
    return repr([_described(value) for value in (code, *named)])


def _described(value: object) -> object:
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [_described(constant) for constant in value.co_consts]
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, int | float | str | tuple | np.generic):
        return value
    # A kernel's name holds its own fingerprint.
    return getattr(inspect.unwrap(value), "__qualname__", None) if callable(value) else None


@kernel()
def copy_matrix(source: Floats, target: Floats) -> None:
    """For use in kernels, where an assignment to a slice takes seconds to compile."""
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]
