"""Rows of unequal length in one flat array: row `i` lies between `bounds[i]` and `bounds[i + 1]`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def bounds_of(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    return bounds


def row_of(bounds: NDArray[np.int64]) -> NDArray[np.int32]:
    """For each item, the row that it lies in."""
    return np.arange(len(bounds) - 1, dtype=np.int32).repeat(bounds[1:] - bounds[:-1])


def spread(starts: NDArray[np.integer], ends: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every position in these ranges, one range after another, and the bounds of the ranges among them."""
    lengths = ends - starts
    bounds = bounds_of(lengths)
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(lengths), bounds


def runs_within(bounds: NDArray[np.int64], limit: int) -> Iterator[slice]:
    """Consecutive rows that hold at most `limit` items together. A longer row comes alone."""
    first = 0
    while first < len(bounds) - 1:
        after = max(first + 1, int(np.searchsorted(bounds, bounds[first] + limit, side="right")) - 1)
        yield slice(first, after)
        first = after
