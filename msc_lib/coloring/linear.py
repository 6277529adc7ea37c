"""A linear layer for serving. Unlike a BLAS product, it rounds a row the same way whatever else is in the batch."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.compiled import compiled

Floats = NDArray[np.float32]
_VECTOR_STEP = 32  # a compiled loop runs in vector instructions for each 32 numbers, and slowly for the remainder


def linear(rows: Floats, weight: Floats, bias: Floats) -> Floats:
    """`rows @ weight + bias`."""
    outputs = len(bias)
    if outputs == 1 and len(rows) > 1:  # turned round, the vector instructions run along the rows
        return linear(weight.T, rows.T, bias.repeat(len(rows))).T
    padded_weight = np.zeros((len(weight), -(-outputs // _VECTOR_STEP) * _VECTOR_STEP), np.float32)
    padded_weight[:, :outputs] = weight
    result, sums = np.empty((len(rows), outputs), np.float32), np.empty(padded_weight.shape[1], np.float32)
    _multiply(np.ascontiguousarray(rows), padded_weight, bias, sums, result)
    return result


@compiled(allocates=False, fastmath={"contract"})
def _multiply(rows: Floats, weight: Floats, bias: Floats, sums: Floats, result: Floats) -> None:
    for row in range(len(rows)):
        for output in range(len(sums)):
            sums[output] = 0
        for column in range(len(weight)):
            value = rows[row, column]
            for output in range(len(sums)):
                sums[output] += value * weight[column, output]
        for output in range(len(bias)):
            result[row, output] = sums[output] + bias[output]


def sigmoid(logits: Floats) -> Floats:
    """Written with tanh, which cannot overflow. scipy has one too, but is slow to import."""
    return np.asarray((1 + np.tanh(logits / 2)) / 2, np.float32)
