"""Rows of weights, found by hashed key and kept as bytes, so that a model is small and spells out no word."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.subwords import Subwords
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.words import UNKNOWN

_LEVELS = 127


@dataclass(frozen=True)
class Table:
    keys: NDArray[np.uint64]  # ascending
    rows: NDArray[np.int8]
    steps: NDArray[np.float32]  # for each column, the weight that a stored 1 stands for

    @classmethod
    def of(cls, keys: NDArray[np.uint64], weights: NDArray[np.floating]) -> "Table":
        steps = (np.abs(weights).max(axis=0, initial=1e-6) / _LEVELS).astype(np.float32)
        rows = np.rint(weights / steps).astype(np.int8)
        order = np.argsort(keys)
        order = order[rows.any(axis=1)[order]]
        return cls(keys[order], rows[order], steps)

    @classmethod
    def of_words(cls, subwords: Subwords, weights: NDArray[np.floating]) -> "Table":
        """A row for each whole word. Numbers share one key, which gets the first number's row."""
        keys, first = np.unique(subwords.whole_words().keys, return_index=True)
        return cls.of(keys, weights[first])

    @classmethod
    def from_tensors(cls, name: str, tensors: Mapping[str, NDArray[Any]]) -> "Table":
        return cls(tensors[f"{name}.keys"], tensors[f"{name}.rows"], tensors[f"{name}.steps"])

    def to_tensors(self, name: str) -> dict[str, NDArray[Any]]:
        return {f"{name}.keys": self.keys, f"{name}.rows": self.rows, f"{name}.steps": self.steps}

    def look_up(self, subwords: Subwords) -> NDArray[np.float32]:
        """For each word, the sum of its keys' rows over the root of their number. An unknown key's row is zero."""
        sums, total = (
            np.empty((len(subwords.bounds) - 1, len(self.steps)), np.float32),
            np.empty_like(self.steps, np.int32),
        )
        _add_rows(self.rows, self.steps, self._index.find(subwords.keys), subwords.bounds, total, sums)
        return sums

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)


@compiled(allocates=False)
def _add_rows(
    rows: NDArray[np.int8],
    steps: NDArray[np.float32],
    found: NDArray[np.int32],
    bounds: NDArray[np.int64],
    total: NDArray[np.int32],
    sums: NDArray[np.float32],
) -> None:
    for word in range(len(sums)):
        for column in range(len(total)):
            total[column] = 0
        for row in found[bounds[word] : bounds[word + 1]]:
            if row != UNKNOWN:
                for column in range(len(total)):
                    total[column] += rows[np.uint64(row), column]
        scale = np.float32(1 / np.sqrt(bounds[word + 1] - bounds[word]))
        for column in range(len(total)):
            sums[word, column] = np.float32(total[column]) * steps[column] * scale
