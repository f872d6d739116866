"""A value of sixteen float32 lanes for kernels, with + − × ÷ lane by lane.

numba vectorises only long loops, and factoring a small matrix is many short ones. LLVM lowers these values to whatever
vector registers the processor has. numba's cache does not notice a change here: clear it after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

WIDTH = 16

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ROWS = types.float32[:, ::1]


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("kinecue.lanes")
extending.register_model(_LanesType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, rows: Any, index: Any) -> Any:
    data = context.make_array(_ROWS)(context, builder, rows).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [index])


def _load(_: object, rows: object, index: object) -> Any:
    """One row of a C-ordered float32 array of WIDTH columns."""
    return _LANES(_ROWS, types.intp), lambda context, builder, _, given: builder.load(
        _address(context, builder, *given), align=4
    )


def _store(_: object, rows: object, index: object, value: object) -> Any:
    def emit(context: Any, builder: Any, _: object, given: Any) -> None:
        builder.store(given[2], _address(context, builder, *given[:2]), align=4)

    return types.void(_ROWS, types.intp, _LANES), emit


def _spread(_: object, value: object) -> Any:
    """The same number in every lane."""

    def emit(context: object, builder: Any, _: object, given: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), given[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _LANES(types.float32), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    extending.type_callable(operation)(lambda _: lambda left, right: _LANES if left == right == _LANES else None)
    extending.lower_builtin(operation, _LanesType, _LanesType)(
        lambda context, builder, _, given: getattr(builder, instruction)(*given, flags=["contract"])
    )


load, store, spread = map(extending.intrinsic, (_load, _store, _spread))
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
