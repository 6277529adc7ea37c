"""Short vectors as values in compiled code, with `+`, `-` and `*`. Numba would run a loop this short as scalar code."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.machine_type = ir.VectorType(ir.FloatType(), count)
        super().__init__(f"Lanes({count})")


register_model(_Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, lanes.machine_type))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, lanes: _Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(cgutils.gep(builder, data, arguments[1]), lanes.machine_type.as_pointer())


def _load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """`array[at : at + count]`, of a flat float32 array and for a constant count. Bounds are not checked."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = _Lanes(count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, lanes), align=4)

    return lanes(array, types.intp, count), generate


def _store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments, lanes), align=4)

    return types.void(array, types.intp, lanes), generate


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Lanes) and left == right else None

    @lower_builtin(operation, _Lanes, _Lanes)  # type: ignore[untyped-decorator]
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
load: Callable[..., Any] = intrinsic(prefer_literal=True)(_load)
store: Callable[..., None] = intrinsic(_store)
