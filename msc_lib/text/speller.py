"""Reads an unknown word as the known one that it misspells, such as "pnuemonia"."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.ragged import bounds_of, row_of
from msc_lib.text.words import EMPTY_HASH, UNKNOWN, Words, extend_hash


@dataclass(frozen=True)
class Speller:
    """Two words match if dropping at most one letter from each, never the first, makes them equal."""

    correct_words: Words  # the likeliest first

    def correct(self, words: Words, unknown: NDArray[np.bool_], shortest: int) -> Words:
        doubtful = np.flatnonzero(unknown & (words.lengths >= shortest))
        if not len(doubtful):
            return words
        keys, word = _variants(words.take(doubtful))
        index, correct_word = self._index
        at = index.find(keys)
        found = np.flatnonzero(at != UNKNOWN)
        if not len(found):
            return words
        best = np.full(len(words), len(self.correct_words))
        np.minimum.at(best, doubtful[word[found]], correct_word[at[found]])
        wrong, chosen = np.flatnonzero(best < len(self.correct_words)), np.arange(len(words))
        right = self.correct_words.take(best[wrong])
        chosen[wrong] = len(words) + np.arange(len(wrong))
        both = Words(np.append(words.letters, right.letters), bounds_of(np.append(words.lengths, right.lengths)))
        return both.take(chosen)

    @cached_property
    def _index(self) -> tuple[KeyIndex, NDArray[np.int64]]:
        keys, word = _variants(self.correct_words)
        keys, first = np.unique(keys, return_index=True)
        return KeyIndex(keys), word[first].astype(np.int64)


def _variants(words: Words) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    keys = np.empty(len(words.letters), np.uint64)
    _hash_variants(words.letters, words.bounds, keys)
    return keys, row_of(words.bounds)


@compiled(allocates=False)
def _hash_variants(letters: NDArray[np.uint32], bounds: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:
    """For each letter, the hash of its word without that letter. A first letter is never dropped."""
    for word in range(len(bounds) - 1):
        for dropped in range(bounds[word], bounds[word + 1]):
            key = EMPTY_HASH
            for at in range(bounds[word], bounds[word + 1]):
                if at != dropped or at == bounds[word]:
                    key = extend_hash(key, letters[at])
            keys[dropped] = key
