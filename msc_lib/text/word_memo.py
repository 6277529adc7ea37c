"""Remembers what a stage has worked out about each word, since most words of a batch were in earlier batches too."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.numbering import Numbering
from msc_lib.text.words import Words

Value = TypeVar("Value", bound=np.generic)


class WordMemo(Generic[Value]):
    """`describe` gives a row for each word, which depends on that word alone. Past `most` words, all are forgotten."""

    def __init__(self, describe: Callable[[Words], NDArray[Value]], most: int = 200_000) -> None:
        self._describe, self._most, self._lock = describe, most, Lock()
        self._forget()

    def __call__(self, words: Words) -> NDArray[Value]:
        with self._lock:
            if self._count > self._most or self._count != len(self._numbering):  # they differ after an interruption
                self._forget()
            number, new = self._numbering.add(words.hashes)
            if len(new) or self._rows is None:
                self._append(self._describe(words.take(new)))
            assert self._rows is not None
            return self._rows.take(number, axis=0)

    def _forget(self) -> None:
        self._numbering, self._count = Numbering(), 0
        self._rows: NDArray[Value] | None = None

    def _append(self, rows: NDArray[Value]) -> None:
        count, old = self._count + len(rows), rows[:0] if self._rows is None else self._rows
        if self._rows is None or count > len(self._rows):
            self._rows = np.empty((2 * count, *rows.shape[1:]), rows.dtype)
            self._rows[: self._count] = old[: self._count]
        self._rows[self._count : count] = rows
        self._count = count
