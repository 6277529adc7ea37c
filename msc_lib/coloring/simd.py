"""Compiled building blocks that run on whole vector registers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from msc_lib.text.compiled import njit

Floats = NDArray[np.float32]
# Multiplies and adds may fuse, but no sum is reordered: so no result depends on its batch.
OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}

_LANES = 16
_HALF, _SATURATED = np.float32(0.5), np.float32(9)
# Lambert's continued fraction for tanh, to 12 levels, as a ratio of polynomials in the square: right to 1e-6.
_SCALE = 316234143225
_ABOVE = tuple(np.float32(term / _SCALE) for term in (78, 75075, 18378360, 1571349780, 45831035250, _SCALE))
_BELOW = tuple(np.float32(term / _SCALE) for term in (1, 3003, 1351350, 192972780, 9820936125, 151242416325, _SCALE))


def padded(width: int) -> int:
    return -(-width // _LANES) * _LANES


def pad_rows(array: Floats) -> Floats:
    wider = np.zeros((*array.shape[:-1], padded(array.shape[-1])), np.float32)
    wider[..., : array.shape[-1]] = array
    return wider


@njit(forceinline=True, **OPTIONS)
def tanh(value: np.float32) -> np.float32:
    """A loop over the C library's would not be vectorized."""
    value = min(max(value, -_SATURATED), _SATURATED)
    square, above, below = value * value, _ABOVE[0], _BELOW[0]
    for place in range(1, len(_ABOVE)):
        above = above * square + _ABOVE[place]
    for place in range(1, len(_BELOW)):
        below = below * square + _BELOW[place]
    return value * above / below


@njit(forceinline=True, **OPTIONS)
def sigmoid(value: np.float32) -> np.float32:
    return _HALF + _HALF * tanh(_HALF * value)


def _affine(_: Any, rows: Any, width: Any, values: Any, weight: Any, bias: Any, result: Any) -> Any:
    """`result[:width] = bias[:width] + values[:rows] @ weight`, for flat arrays and constant sizes.

    Left to itself, the compiler unrolls loops this short into scalar code.
    """
    if not isinstance(rows, types.IntegerLiteral) or not isinstance(width, types.IntegerLiteral):
        return None
    vector = ir.VectorType(ir.FloatType(), width.literal_value)
    zero, zeros = ir.IntType(32)(0), ir.VectorType(ir.IntType(32), vector.count)(None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = zip(signature.args[2:], arguments[2:], strict=True)
        values, weight, bias, result = (context.make_array(kind)(context, builder, each).data for kind, each in arrays)

        def vector_at(array: Any, row: int) -> Any:
            return builder.bitcast(cgutils.gep(builder, array, row * vector.count), vector.as_pointer())

        # Two running sums halve the wait for each multiply-add.
        sums = [builder.load(vector_at(bias, 0), align=4), vector(None)]
        for row in range(rows.literal_value):
            value = builder.insert_element(vector(None), builder.load(cgutils.gep(builder, values, row)), zero)
            weights = builder.load(vector_at(weight, row), align=4)
            product = builder.fmul(builder.shuffle_vector(value, value, zeros), weights, flags=["contract"])
            sums[row % 2] = builder.fadd(sums[row % 2], product, flags=["contract"])
        builder.store(builder.fadd(*sums), vector_at(result, 0), align=4)

    return types.void(rows, width, values, weight, bias, result), generate


affine: Callable[..., None] = intrinsic(prefer_literal=True)(_affine)
