"""Finds hashed keys in a sorted list, several times faster than bisection."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.compiled import njit
from msc_lib.text.ragged import bounds_of

UNKNOWN = -1
_FEWEST_BITS = 12  # with far more buckets than keys, few searches take a second step


class KeyIndex:
    """Groups the keys into buckets by their leading bits, and stores where each begins. Most hold one key or none."""

    def __init__(self, ascending: NDArray[np.uint64]) -> None:
        bits = max(len(ascending).bit_length() + 1, _FEWEST_BITS)
        self._shift = np.uint64(64 - bits)
        buckets = (ascending >> self._shift).astype(np.intp)
        self._starts = bounds_of(np.bincount(buckets, minlength=1 << bits)).astype(np.uint32)
        self._keys = np.append(ascending, np.uint64(2**64 - 1))  # the last one ends every search

    def find(self, wanted: NDArray[np.uint64]) -> NDArray[np.int32]:
        """Each one's place in the list, or UNKNOWN."""
        return _find(self._keys, self._shift, self._starts, wanted)


@njit(cache=True, nogil=True)
def _find(
    keys: NDArray[np.uint64], shift: np.uint64, starts: NDArray[np.uint32], wanted: NDArray[np.uint64]
) -> NDArray[np.int32]:
    places = np.empty(len(wanted), np.int32)
    # A loop with no branch lets the processor wait for many of these scattered reads at once.
    for index in range(len(wanted)):
        place = starts[wanted[index] >> shift]
        places[index] = place + (keys[place] < wanted[index])
    for index in range(len(wanted)):
        place = places[index]
        while keys[place] < wanted[index]:
            place += 1
        places[index] = place if (keys[place] == wanted[index]) & (place < len(keys) - 1) else UNKNOWN
    return places
