"""Hashed features of headers and of contexts. Stored weights depend on every detail here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from msc_lib.sections.contexts import UNTOLD, Contexts
from msc_lib.sections.scanning import read_word
from msc_lib.text.characters import ACCENT
from msc_lib.text.compiled import njit
from msc_lib.text.words import EMPTY_HASH, Words, extend_hash

BITS = 16
BUCKETS = 1 << BITS
_HEADER_WIDTH = 256
_CONTENT_WORDS = 60
_OPENING_WORDS = 3
_TRAITS = 4  # length, category and two neighbors, in the first columns
_TRAIT_VALUE = 0.3
_SPACE = 32


class Features(NamedTuple):
    """One row for each item, padded with zero values."""

    buckets: NDArray[np.uint16]
    values: NDArray[np.float32]

    @classmethod
    def zeros(cls, rows: int, width: int) -> "Features":
        return cls(np.zeros((rows, width), np.uint16), np.zeros((rows, width), np.float32))


def header_features(headers: Sequence[str]) -> Features:
    """Words, the first and the last word again, and character 3- to 5-grams."""
    words = Words.of([f" {header} " for header in headers])
    features = Features.zeros(len(headers), _HEADER_WIDTH)
    _fill_headers(words.letters, words.bounds, features)
    return features


def context_features(contexts: Contexts) -> Features:
    """The content's first words and its length, the note's category, and the neighbors' topics."""
    features = Features.zeros(len(contexts), _TRAITS + _OPENING_WORDS + _CONTENT_WORDS)
    categories = Words.of(contexts.categories).hashes
    _fill_contents(contexts.kinds, contexts.start, contexts.end, features)
    _fill_column(categories, categories != EMPTY_HASH, 1, features)
    for column, topics in ((2, contexts.before), (3, contexts.after)):
        _fill_column((topics - UNTOLD).astype(np.uint64), topics != UNTOLD, column, features)
    return features


@register_jitable
def _bucket(key: np.uint64, group: int) -> np.uint64:
    return extend_hash(key, np.uint32(group)) >> np.uint64(64 - BITS)


@njit(cache=True, nogil=True)
def _fill_headers(letters: NDArray[np.uint32], bounds: NDArray[np.int64], features: Features) -> None:
    buckets, values = features
    for row in range(len(buckets)):
        start, stop, count, word = bounds[row], bounds[row + 1], 0, EMPTY_HASH
        for at in range(start + 1, stop):
            if letters[at] != _SPACE:
                word = extend_hash(word, letters[at])
                continue
            for group, applies in ((0, True), (1, count == 1), (2, at == stop - 1)):
                if applies and count < _HEADER_WIDTH // 4:
                    buckets[row, count] = _bucket(word, group)
                    count += 1
            word = EMPTY_HASH
        words = count
        for at in range(start, stop - 2):
            gram = extend_hash(extend_hash(EMPTY_HASH, letters[at]), letters[at + 1])
            for last in range(at + 2, min(at + 5, stop)):
                gram = extend_hash(gram, letters[last])
                if count < _HEADER_WIDTH:
                    buckets[row, count] = _bucket(gram, 3)
                    count += 1
        for column in range(count):
            values[row, column] = 0.6 / np.sqrt(words) if column < words else 1 / np.sqrt(count - words)


@njit(cache=True, nogil=True)
def _fill_contents(
    kinds: NDArray[np.uint32], starts: NDArray[np.int64], ends: NDArray[np.int64], features: Features
) -> None:
    buckets, values = features
    for row in range(len(buckets)):
        at, end, words, count = starts[row], ends[row], 0, _TRAITS
        while at < end and words < _CONTENT_WORDS:
            if kinds[at] <= ACCENT:
                at += 1
                continue
            at, word, _, _ = read_word(kinds, at, end, EMPTY_HASH)
            if words < _OPENING_WORDS:
                buckets[row, count] = _bucket(word, 1)
                count += 1
            buckets[row, count] = _bucket(word, 0)
            words, count = words + 1, count + 1
        for column in range(_TRAITS, count):
            values[row, column] = 1 / np.sqrt(count - _TRAITS)
        # Counted in words, so that line ends and wrapping change nothing.
        size = int(np.log2(words + 1))
        buckets[row, 0], values[row, 0] = _bucket(np.uint64(size), 2), _TRAIT_VALUE


@njit(cache=True, nogil=True)
def _fill_column(keys: NDArray[np.uint64], is_told: NDArray[np.bool_], column: int, features: Features) -> None:
    for row in range(len(keys)):
        features.buckets[row, column] = _bucket(keys[row], 2 + column)
        features.values[row, column] = _TRAIT_VALUE * is_told[row]
