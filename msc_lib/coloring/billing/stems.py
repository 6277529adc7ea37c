"""Stems, which a word shares with its inflections and often with its translation: "anemias", "anaemia", "anémie"."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.subwords import Subwords, respell, room_for_sounds
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN, KeyIndex
from msc_lib.text.ragged import bounds_of, row_of
from msc_lib.text.words import Words

SHORTEST_STEM = 3
_S, _VOWELS = ord("s"), tuple(map(ord, "aeiou"))
_NGRAMS = (2, 4)


def stems_of(words: Words) -> Words:
    """One for each word, so some repeat. Stored models hold their hashes: a change here changes the model format."""
    letters, bounds = np.empty_like(words.letters), np.zeros_like(words.bounds)
    _cut_endings(words.letters, words.bounds, words.is_number, room_for_sounds(), letters, bounds)
    return Words(letters[: bounds[-1]], bounds)


@compiled(allocates=False)
def _cut_endings(
    letters: NDArray[np.uint32],
    word_bounds: NDArray[np.int64],
    is_number: NDArray[np.bool_],
    sounds: NDArray[np.uint32],
    stems: NDArray[np.uint32],
    bounds: NDArray[np.int64],
) -> None:
    for word in range(len(is_number)):
        stem = letters[word_bounds[word] : word_bounds[word + 1]]
        if len(stem) > SHORTEST_STEM and not is_number[word]:
            end = respell(stem, sounds) - 2  # it puts a blank on each side
            end -= end > SHORTEST_STEM and sounds[end] == _S
            while end > SHORTEST_STEM and sounds[end] in _VOWELS:
                end -= 1
            stem = sounds[1 : end + 1]
        bounds[word + 1] = bounds[word] + len(stem)
        for at in range(len(stem)):
            stems[bounds[word] + at] = stem[at]


class Lookalikes:
    """Finds, among known stems, those that are spelled most like another: "nicturia" is near "nocturia"."""

    def __init__(self, known: Words) -> None:
        self._known = known

    def nearest(self, stems: Words, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """For each stem, the `count` nearest, and the cosine of their letter n-grams. A cosine of 0 means none."""
        index, bounds, holders, sizes = self._index
        ngrams = Subwords.of(stems, *_NGRAMS)
        nearest, cosines = np.zeros((len(stems), count), np.int32), np.zeros((len(stems), count), np.float32)
        shared, close = np.empty(len(sizes), np.int16), np.empty(len(sizes), np.int32)
        _nearest(index.find(ngrams.keys), ngrams.bounds, bounds, holders, sizes, shared, close, nearest, cosines)
        return nearest, cosines

    @cached_property
    def _index(self) -> tuple[KeyIndex, NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]:
        ngrams = Subwords.of(self._known, *_NGRAMS)
        keys, counts = np.unique(ngrams.keys, return_counts=True)
        holders = row_of(ngrams.bounds)[np.argsort(ngrams.keys, kind="stable")]
        return KeyIndex(keys), bounds_of(counts), holders, np.diff(ngrams.bounds)


@compiled(allocates=False)
def _nearest(
    ngram: NDArray[np.int32],
    stem_bounds: NDArray[np.int64],
    holder_bounds: NDArray[np.int64],
    holders: NDArray[np.int32],
    sizes: NDArray[np.int64],
    shared: NDArray[np.int16],
    close: NDArray[np.int32],
    nearest: NDArray[np.int32],
    cosines: NDArray[np.float32],
) -> None:
    """`shared` is room for each known stem's count of shared n-grams, and `close` for the stems that have enough."""
    for stem in range(len(nearest)):
        for known in range(len(shared)):
            shared[known] = 0
        own, found = ngram[stem_bounds[stem] : stem_bounds[stem + 1]], 0
        enough = len(own) // 3 + 1  # with fewer n-grams in common, two stems are not alike
        for each in own:
            if each == UNKNOWN:
                continue
            for other in holders[holder_bounds[each] : holder_bounds[each + 1]]:
                shared[other] += 1
                if shared[other] == enough:
                    close[found] = other
                    found += 1
        for other in close[:found]:
            cosine, worst = min(shared[other] / np.sqrt(len(own) * sizes[other]), 1), 0
            for place in range(cosines.shape[1]):
                worst = place if cosines[stem, place] < cosines[stem, worst] else worst
            if cosine > cosines[stem, worst]:
                nearest[stem, worst], cosines[stem, worst] = other, cosine
