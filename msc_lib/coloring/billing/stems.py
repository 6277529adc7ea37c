"""Stems, which a word shares with its inflections and often with its translation: "anemias", "anaemia", "anémie"."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.subwords import Subwords, respell
from msc_lib.text.compiled import njit
from msc_lib.text.key_index import UNKNOWN, KeyIndex
from msc_lib.text.ragged import bounds_of, row_of
from msc_lib.text.tokens import LONGEST_SPELLING
from msc_lib.text.words import Words

SHORTEST_STEM = 3
_S, _VOWELS = ord("s"), tuple(map(ord, "aeiou"))
_NGRAMS = (2, 4)


def stems_of(words: Words) -> Words:
    """One for each word, so some repeat. Stored models hold their hashes: a change here changes the model format."""
    letters = np.empty_like(words.letters)
    bounds = _cut_endings(words.letters, words.bounds, words.is_number, letters)
    return Words(letters[: bounds[-1]], bounds)


@njit(cache=True, nogil=True)
def _cut_endings(
    letters: NDArray[np.uint32], word_bounds: NDArray[np.int64], is_number: NDArray[np.bool_], stems: NDArray[np.uint32]
) -> NDArray[np.int64]:
    bounds, sounds = np.zeros(len(word_bounds), np.int64), np.empty(LONGEST_SPELLING + 2, np.uint32)
    for word in range(len(is_number)):
        stem = letters[word_bounds[word] : word_bounds[word + 1]]
        if len(stem) > SHORTEST_STEM and not is_number[word]:
            end = respell(stem, sounds) - 2  # it puts a blank on each side
            end -= end > SHORTEST_STEM and sounds[end] == _S
            while end > SHORTEST_STEM and sounds[end] in _VOWELS:
                end -= 1
            stem = sounds[1 : end + 1]
        bounds[word + 1] = bounds[word] + len(stem)
        stems[bounds[word] : bounds[word + 1]] = stem
    return bounds


class Lookalikes:
    """Finds, among known stems, those that are spelled most like another: "nicturia" is near "nocturia"."""

    def __init__(self, known: Words) -> None:
        self._known = known

    def nearest(self, stems: Words, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """For each stem, the `count` nearest, and the cosine of their letter n-grams. A cosine of 0 means none."""
        index, bounds, holders, sizes = self._index
        ngrams = Subwords.of(stems, *_NGRAMS)
        return _nearest(index.find(ngrams.keys), ngrams.bounds, bounds, holders, sizes, count)

    @cached_property
    def _index(self) -> tuple[KeyIndex, NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]:
        ngrams = Subwords.of(self._known, *_NGRAMS)
        keys, counts = np.unique(ngrams.keys, return_counts=True)
        holders = row_of(ngrams.bounds)[np.argsort(ngrams.keys, kind="stable")]
        return KeyIndex(keys), bounds_of(counts), holders, np.diff(ngrams.bounds)


@njit(cache=True, nogil=True)
def _nearest(
    ngram: NDArray[np.int32],
    stem_bounds: NDArray[np.int64],
    holder_bounds: NDArray[np.int64],
    holders: NDArray[np.int32],
    sizes: NDArray[np.int64],
    count: int,
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    shape = (len(stem_bounds) - 1, count)
    nearest, cosines = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    shared, close = np.zeros(len(sizes), np.int16), np.empty(len(sizes), np.int32)
    for stem in range(len(nearest)):
        own, found = ngram[stem_bounds[stem] : stem_bounds[stem + 1]], 0
        enough = len(own) // 3 + 1  # with fewer n-grams in common, two stems are not alike
        for each in own[own != UNKNOWN]:
            for other in holders[holder_bounds[each] : holder_bounds[each + 1]]:
                shared[other] += 1
                if shared[other] == enough:
                    close[found] = other
                    found += 1
        for other in close[:found]:
            cosine, worst = min(shared[other] / np.sqrt(len(own) * sizes[other]), 1), cosines[stem].argmin()
            if cosine > cosines[stem, worst]:
                nearest[stem, worst], cosines[stem, worst] = other, cosine
        shared[:] = 0
    return nearest, cosines
