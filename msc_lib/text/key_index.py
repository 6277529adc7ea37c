"""Finds hashed keys in a sorted list, several times faster than bisection."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.compiled import compiled
from msc_lib.text.ragged import bounds_of

UNKNOWN = -1
_FEWEST_BITS = 12  # with far more buckets than keys, few searches take a second step
_SIEVE_BITS = np.uint64(3)  # the sieve reads so many more of a key's bits than its bucket does


class Buckets(NamedTuple):
    """The keys, grouped by their leading bits. Most buckets hold one key or none."""

    keys: NDArray[np.uint64]
    shift: np.uint64  # `key >> shift` is the key's bucket
    starts: NDArray[np.uint32]  # where each bucket begins
    # A bit for each eighth of a bucket, set if a key is there. Most unlisted keys are ruled out by that bit alone.
    sieve: NDArray[np.uint8]


class KeyIndex:
    def __init__(self, ascending: NDArray[np.uint64]) -> None:
        bits = max(len(ascending).bit_length() + 1, _FEWEST_BITS)
        shift = np.uint64(64 - bits)
        starts = bounds_of(np.bincount((ascending >> shift).astype(np.intp), minlength=1 << bits)).astype(np.uint32)
        sieve = np.zeros(8 << bits, np.bool_)
        sieve[ascending >> (shift - _SIEVE_BITS)] = True
        keys = np.append(ascending, np.uint64(2**64 - 1))  # no search runs past this highest key
        self.buckets = Buckets(keys, shift, starts, np.packbits(sieve, bitorder="little"))

    def find(self, wanted: NDArray[np.uint64]) -> NDArray[np.int32]:
        """Each one's place in the list, or UNKNOWN."""
        places = np.empty(len(wanted), np.int32)
        _find_each(self.buckets, wanted, places)
        return places


@compiled(forceinline=True)
def may_hold(buckets: Buckets, key: np.uint64) -> bool:
    """True of every listed key, and of at most one other in sixteen."""
    eighth = (key >> (buckets.shift - _SIEVE_BITS)) & np.uint64(7)
    return bool((buckets.sieve[key >> buckets.shift] >> eighth) & np.uint64(1))


@compiled(forceinline=True)
def find_key(buckets: Buckets, key: np.uint64) -> int:
    """`KeyIndex.find` for one key, in compiled code."""
    if not may_hold(buckets, key):
        return UNKNOWN
    place = int(buckets.starts[key >> buckets.shift])
    while buckets.keys[place] < key:
        place += 1
    return place if (buckets.keys[place] == key) & (place < len(buckets.keys) - 1) else UNKNOWN


@compiled(allocates=False)
def _find_each(buckets: Buckets, wanted: NDArray[np.uint64], places: NDArray[np.int32]) -> None:
    for index in range(len(wanted)):
        places[index] = find_key(buckets, wanted[index])
