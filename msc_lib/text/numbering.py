"""Gives equal values the same number, without the sort that `np.unique` needs."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.compiled import CAN_COMPILE, compiled

ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # a product with it has well-mixed high bits
_AT_ONCE = 1 << 14  # hashes: the table needs room for so many new ones, and should still fit the CPU's cache
_FREE = -1


def renumber(values: NDArray[np.integer], limit: int) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """The distinct values in ascending order, and each value's place among them. They lie in `range(limit)`."""
    occurs, place = np.zeros(limit, np.bool_), np.empty(limit, np.int32)
    occurs[values] = True
    distinct = occurs.nonzero()[0]
    place[distinct] = np.arange(len(distinct))
    return distinct, place.take(values)


def intern(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Numbers equal hashes alike, in order of appearance: each one's number, and where each number first appears."""
    if CAN_COMPILE:
        return Numbering().add(hashes)
    numbers: dict[int, int] = {}  # in plain Python, a dict is far quicker than the loop below
    number = np.array([numbers.setdefault(each, len(numbers)) for each in hashes.tolist()], np.int32)
    return number, np.unique(number, return_index=True)[1]


class Numbering:
    """A growing hash table, which numbers the distinct hashes that it is given in order of appearance."""

    def __init__(self) -> None:
        self._count = 0
        self._slots = np.empty(0, np.int32)  # each holds a number, or is _FREE
        self._hashes, self._first = np.empty(0, np.uint64), np.empty(0, np.int64)  # by number

    def __len__(self) -> int:
        return self._count

    def add(self, hashes: NDArray[np.uint64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Each one's number, and where each new number first appears."""
        hashes, number, known = np.ascontiguousarray(hashes), np.empty(len(hashes), np.int32), self._count
        for start in range(0, len(hashes), _AT_ONCE):
            end = min(start + _AT_ONCE, len(hashes))
            if self._count + end - start > len(self._hashes):
                self._grow(self._count + end - start)
            self._count = _number(hashes, start, end, number, self._slots, self._hashes, self._first, self._count)
        return number, self._first[known : self._count].copy()

    def _grow(self, least: int) -> None:
        room, hashes, first = 1 << least.bit_length(), self._hashes, self._first
        self._slots = np.full(2 * room, _FREE, np.int32)
        self._hashes, self._first = np.empty(room, np.uint64), np.empty(room, np.int64)
        if count := self._count:
            _number(hashes, 0, count, np.empty(count, np.int32), self._slots, self._hashes, self._first, 0)
            self._first[:count] = first[:count]


@compiled(allocates=False)
def _number(
    hashes: NDArray[np.uint64],
    start: int,
    end: int,
    number: NDArray[np.int32],
    slots: NDArray[np.int32],
    known: NDArray[np.uint64],
    first: NDArray[np.int64],
    count: int,
) -> int:
    """Numbers the hashes from `start` to `end`, and gives the new count. The slots are a power of two."""
    for at in range(start, end):
        slot = np.int64((hashes[at] * ODD_MULTIPLIER) >> np.uint64(32)) & (len(slots) - 1)
        while slots[slot] != _FREE and known[slots[slot]] != hashes[at]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == _FREE:
            slots[slot], known[count], first[count] = count, hashes[at], at
            count += 1
        number[at] = slots[slot]
    return count
