"""Lists of distinct words, which compiled code tells apart by a 64-bit hash of their spelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN as UNKNOWN
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.numbering import ODD_MULTIPLIER as ODD_MULTIPLIER
from msc_lib.text.ragged import spread

EMPTY_HASH = np.uint64(0xCBF29CE484222325)
_ZERO, _NINE = map(ord, "09")


@compiled()
def extend_hash(so_far: np.uint64, value: int | np.integer) -> np.uint64:
    """Adds one value to a hash. The high bits are the well-mixed ones, so `KeyIndex` reads those."""
    return np.uint64((((so_far << np.uint64(23)) | (so_far >> np.uint64(41))) ^ np.uint64(value)) * ODD_MULTIPLIER)


@compiled(allocates=False)
def _read_spellings(
    letters: NDArray[np.uint32], bounds: NDArray[np.int64], hashes: NDArray[np.uint64], is_number: NDArray[np.bool_]
) -> None:
    for word in range(len(hashes)):
        value, only_digits = EMPTY_HASH, True
        for at in range(bounds[word], bounds[word + 1]):
            value = extend_hash(value, letters[at])
            only_digits &= (letters[at] >= _ZERO) & (letters[at] <= _NINE)
        hashes[word], is_number[word] = value, only_digits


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

    @property
    def hashes(self) -> NDArray[np.uint64]:
        return self._hashes_and_numbers[0]

    @property
    def is_number(self) -> NDArray[np.bool_]:
        return self._hashes_and_numbers[1]

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def strings(self) -> list[str]:
        text = self.letters.tobytes().decode("utf-32-le")
        return [text[start:end] for start, end in pairwise(self.bounds.tolist())]

    def find(self, words: "Words") -> NDArray[np.int32]:
        """Where each of `words` stands in this list, or UNKNOWN."""
        order, index = self._index
        return order.take(index.find(words.hashes))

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
    def _hashes_and_numbers(self) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
        hashes, is_number = np.empty(len(self), np.uint64), np.empty(len(self), np.bool_)
        _read_spellings(self.letters, self.bounds, hashes, is_number)
        return hashes, is_number

    @cached_property
    def _index(self) -> tuple[NDArray[np.int32], KeyIndex]:
        """The words in order of hash, and an index of them. UNKNOWN is -1, so it is appended to map to itself."""
        order = np.argsort(self.hashes)
        return np.append(order, UNKNOWN).astype(np.int32), KeyIndex(self.hashes[order])
