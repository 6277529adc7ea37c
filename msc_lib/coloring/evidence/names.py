"""Names of several words, such as "acute kidney injury", which belong to one chapter whatever each word suggests."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.text.compiled import njit
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.ragged import spread
from msc_lib.text.tokens import PAUSE
from msc_lib.text.words import UNKNOWN, Words, extend_hash


@dataclass(frozen=True)
class Found:
    """Names in a text, in order and apart. Each has the tokens from `first` up to `after`."""

    first: NDArray[np.intp]
    after: NDArray[np.intp]
    name: NDArray[np.int32]  # index into `Names.keys`


@dataclass(frozen=True)
class Names:
    keys: NDArray[np.uint64]  # ascending: of each name, and of each beginning of one
    chapter: NDArray[np.int8]  # NO_CHAPTER for a mere beginning

    @classmethod
    def of(cls, chapters: Mapping[tuple[int, ...], int]) -> "Names":
        """From the hashes of each name's words."""
        entries: dict[int, int] = {}
        for name, chapter in chapters.items():
            key = name[0]
            for word in name[1:]:
                entries.setdefault(key, NO_CHAPTER)
                key = int(extend_hash(np.uint64(key), np.uint64(word)))
            entries[key] = chapter
        keys = sorted(entries)
        return cls(np.array(keys, np.uint64), np.array([entries[key] for key in keys], np.int8))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "Names":
        return cls(tensors["names.keys"], tensors["names.chapter"])

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return {"names.keys": self.keys, "names.chapter": self.chapter}

    def chapters(self, words: Words, word: NDArray[np.int32], gap: NDArray[np.uint8]) -> NDArray[np.int8]:
        """The chapter of the name that each token is in, or NO_CHAPTER."""
        found, chapter = self.find(words, word, gap), np.full(len(word), NO_CHAPTER, np.int8)
        chapter[spread(found.first, found.after)[0]] = np.repeat(self.chapter[found.name], found.after - found.first)
        return chapter

    def find(self, words: Words, word: NDArray[np.int32], gap: NDArray[np.uint8]) -> Found:
        """Of two that overlap, the one that begins first wins, and then the longer."""
        first = np.flatnonzero((self._index.find(words.hashes) != UNKNOWN).take(word[:-1]) & (gap[1:] < PAUSE))
        name, after = np.full(len(first), UNKNOWN, np.int32), first.copy()
        alive, at, keys = np.arange(len(first)), first, words.hashes[word[first]]
        while len(alive):
            at = at + 1
            entry = self._index.find(_extend(keys, words.hashes, word, gap, at))
            known = np.flatnonzero(entry != UNKNOWN)
            alive, at, keys, entry = alive[known], at[known], keys[known], entry[known]
            whole = self.chapter[entry] >= 0
            name[alive[whole]], after[alive[whole]] = entry[whole], at[whole] + 1
        found = np.flatnonzero(name != UNKNOWN)
        found = found[first[found] >= np.append(0, np.maximum.accumulate(after[found]))[:-1]]
        return Found(first[found], after[found], name[found])

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)


@njit(cache=True, nogil=True)
def _extend(
    keys: NDArray[np.uint64],
    hashes: NDArray[np.uint64],
    word: NDArray[np.int32],
    gap: NDArray[np.uint8],
    at: NDArray[np.intp],
) -> NDArray[np.uint64]:
    """Adds the tokens `at` to the keys, in place. Punctuation leaves a key that no name has."""
    for index, token in enumerate(at):
        joined = token < len(word) and gap[token] < PAUSE
        keys[index] = extend_hash(keys[index], hashes[word[token]]) if joined else np.uint64(0)
    return keys
