"""The default classifier: one linear model of the header and one of its context, whose scores add up.

Their features are hashed. Stored weights depend on every detail of them, so a change is a change of the model format.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.models.files import Model
from msc_lib.sections.classifier.contexts import UNTOLD, Contexts
from msc_lib.sections.finder.phrases import read_word
from msc_lib.text.characters import ACCENT, SPACE_BAR, Text
from msc_lib.text.compiled import compiled
from msc_lib.text.words import EMPTY_HASH, Words, extend_hash

BUILTIN_WEIGHTS = Path(__file__).with_name("builtin.safetensors.gz")
BITS = 16
BUCKETS = 1 << BITS
_HEADER_WIDTH = 256
_CONTENT_WORDS = 60
_OPENING_WORDS = 3
_TRAITS = 4  # length, category and two neighbors, in the first columns
_TRAIT_VALUE = 0.3


class Features(NamedTuple):
    """One row for each item, padded with zero values."""

    buckets: NDArray[np.uint16]
    values: NDArray[np.float32]

    @classmethod
    def zeros(cls, rows: int, width: int) -> "Features":
        return cls(np.zeros((rows, width), np.uint16), np.zeros((rows, width), np.float32))


class Linear:
    """Holds weights for the buckets that training saw."""

    def __init__(self, buckets: NDArray[np.uint16], weights: NDArray[np.floating], bias: NDArray[np.floating]) -> None:
        stored, self._bias = weights.astype(np.float16), bias.astype(np.float32)
        self.tensors: dict[str, NDArray[Any]] = {"buckets": buckets, "weights": stored, "bias": self._bias}
        self._weights = stored.astype(np.float32)
        self._row = np.full(BUCKETS, -1, np.int32)
        self._row[buckets] = np.arange(len(buckets))

    def scores(self, features: Features) -> NDArray[np.float32]:
        scores = np.tile(self._bias, (len(features.values), 1))
        _add_rows(features, self._row, self._weights, scores)
        return scores


class LinearClassifier:
    def __init__(self, model: Model) -> None:
        self._header, self._context = (
            Linear(*(model.tensors[f"{part}.{name}"] for name in ("buckets", "weights", "bias")))
            for part in ("header", "context")
        )
        self._leading_word = 1 if model.config["format"] == 1 else 0  # format 1 was trained on the second word

    def header_scores(self, headers: Sequence[str]) -> NDArray[np.float32]:
        return self._header.scores(header_features(headers, self._leading_word))

    def context_scores(self, contexts: Contexts) -> NDArray[np.float32]:
        return self._context.scores(context_features(contexts))


def header_features(headers: Sequence[str], leading_word: int = 0) -> Features:
    """Words, the leading and the last word again, and character 3- to 5-grams."""
    words = Words.of([f" {header} " for header in headers])
    features = Features.zeros(len(headers), _HEADER_WIDTH)
    _fill_headers(words.letters, words.bounds, leading_word, features)
    return features


def context_features(contexts: Contexts) -> Features:
    """The content's first words and its length, the note's category, and the neighbors' topics."""
    features = Features.zeros(len(contexts), _TRAITS + _OPENING_WORDS + _CONTENT_WORDS)
    categories = Words.of(contexts.categories).hashes
    _fill_contents(contexts.text, contexts.start, contexts.end, features)
    _fill_column(categories, categories != EMPTY_HASH, 1, features)
    for column, topics in ((2, contexts.before), (3, contexts.after)):
        _fill_column((topics - UNTOLD).astype(np.uint64), topics != UNTOLD, column, features)
    return features


@compiled()
def _bucket(key: np.uint64, group: int) -> np.uint64:
    return extend_hash(key, np.uint32(group)) >> np.uint64(64 - BITS)


@compiled(allocates=False)
def _fill_headers(
    letters: NDArray[np.uint32], bounds: NDArray[np.int64], leading_word: int, features: Features
) -> None:
    buckets, values = features
    for row in range(len(buckets)):
        start, stop, count, position, word = bounds[row], bounds[row + 1], 0, 0, EMPTY_HASH
        for at in range(start + 1, stop):
            if letters[at] != SPACE_BAR:
                word = extend_hash(word, letters[at])
                continue
            for group, applies in ((0, True), (1, position == leading_word), (2, at == stop - 1)):
                if applies and count < _HEADER_WIDTH // 4:
                    buckets[row, count] = _bucket(word, group)
                    count += 1
            position, word = position + 1, EMPTY_HASH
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


@compiled(allocates=False)
def _fill_contents(text: Text, starts: NDArray[np.int64], ends: NDArray[np.int64], features: Features) -> None:
    buckets, values = features
    for row in range(len(buckets)):
        at, end, words, count = starts[row], ends[row], 0, _TRAITS
        while at < end and words < _CONTENT_WORDS:
            if text.classes[at] <= ACCENT:
                at += 1
                continue
            at, word, _, _ = read_word(text, at, end, EMPTY_HASH)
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


@compiled(allocates=False)
def _fill_column(keys: NDArray[np.uint64], is_given: NDArray[np.bool_], column: int, features: Features) -> None:
    for row in range(len(keys)):
        features.buckets[row, column] = _bucket(keys[row], 2 + column)
        features.values[row, column] = _TRAIT_VALUE * is_given[row]


@compiled(allocates=False)
def _add_rows(
    features: Features, rows: NDArray[np.int32], weights: NDArray[np.float32], scores: NDArray[np.float32]
) -> None:
    buckets, values = features
    for item in range(len(scores)):
        for column in range(buckets.shape[1]):
            value, row = values[item, column], rows[buckets[item, column]]
            if value != 0 and row >= 0:
                for topic in range(scores.shape[1]):
                    scores[item, topic] += value * weights[row, topic]
