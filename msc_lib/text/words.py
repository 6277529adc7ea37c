"""Lists of distinct words, which compiled code tells apart by a 64-bit hash of their spelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import njit
from msc_lib.text.key_index import UNKNOWN as UNKNOWN
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.ragged import spread

EMPTY_HASH = np.uint64(0xCBF29CE484222325)
ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@njit(cache=True, nogil=True)
def extend_hash(so_far: np.uint64, value: int | np.integer) -> np.uint64:
    """Adds one value to a hash. The high bits are the well-mixed ones, so `KeyIndex` reads those."""
    return np.uint64((((so_far << np.uint64(23)) | (so_far >> np.uint64(41))) ^ np.uint64(value)) * ODD_MULTIPLIER)


@njit(cache=True, nogil=True)
def _hash_spellings(letters: NDArray[np.uint32], bounds: NDArray[np.int64]) -> NDArray[np.uint64]:
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for word in range(len(hashes)):
        value = EMPTY_HASH
        for at in range(bounds[word], bounds[word + 1]):
            value = extend_hash(value, letters[at])
        hashes[word] = value
    return hashes


def intern(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Numbers equal hashes alike, in order of appearance: each one's number, and where each number first appears."""
    try:
        import pyarrow as pa
    except ImportError:  # as on a GPU machine that has only torch and scipy
        numbers: dict[int, int] = {}
        number = np.array([numbers.setdefault(each, len(numbers)) for each in hashes.tolist()], np.int32)
    else:
        # Through buffers, because `pa.array` imports pandas, which takes longer than annotating a note.
        column = pa.Array.from_buffers(pa.uint64(), len(hashes), [None, pa.py_buffer(np.ascontiguousarray(hashes))])
        number = np.frombuffer(column.dictionary_encode().indices.buffers()[1], np.int32, len(hashes)).copy()
    return number, np.searchsorted(np.maximum.accumulate(number), np.arange(number.max(initial=-1) + 1, dtype=np.int32))


@dataclass(frozen=True)
class Words:
    """Word `i` is `letters[bounds[i]:bounds[i + 1]]`, in code points."""

    letters: NDArray[np.uint32]
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Words":
        batch = TextBatch(strings)
        return cls(batch.code_points.copy(), batch.bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return _hash_spellings(self.letters, self.bounds)

    @cached_property
    def strings(self) -> list[str]:
        lines = np.insert(self.letters, self.bounds[1:], ord("\n"))
        return lines.tobytes().decode("utf-32-le").split("\n")[:-1]

    @cached_property
    def is_number(self) -> NDArray[np.bool_]:
        others = np.append(0, np.cumsum((self.letters < ord("0")) | (self.letters > ord("9"))))
        return np.asarray(np.diff(others[self.bounds]) == 0)

    def find(self, words: "Words") -> NDArray[np.int32]:
        """Where each of `words` stands in this list, or UNKNOWN."""
        order, index = self._index
        return order[index.find(words.hashes)]

    def take(self, indices: NDArray[np.integer]) -> "Words":
        positions, bounds = spread(self.bounds[indices], self.bounds[indices + 1])
        return Words(self.letters[positions], bounds)

    def to_tensor(self) -> NDArray[np.uint8]:
        """As a model stores them: lines of UTF-8."""
        return np.frombuffer("\n".join(self.strings).encode(), np.uint8)

    @classmethod
    def from_tensor(cls, tensor: NDArray[np.uint8]) -> "Words":
        return cls.of(tensor.tobytes().decode().splitlines())

    @cached_property
    def _index(self) -> tuple[NDArray[np.int32], KeyIndex]:
        """The words in order of hash, and an index of them. UNKNOWN is -1, so it is appended to map to itself."""
        order = np.argsort(self.hashes)
        return np.append(order, UNKNOWN).astype(np.int32), KeyIndex(self.hashes[order])
