"""Scores of the table's headers by classifiers that were not shown them, so that accuracy is not circular."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.sections.classifier.contexts import Classifier, Contexts
from msc_lib.text.words import UNKNOWN, Words

FOLDS = 5
Scorer = Callable[[Sequence[str]], NDArray[np.float32]]


def fold_of(headers: Sequence[str]) -> NDArray[np.int64]:
    """By spelling alone: a header keeps its fold from one training to the next."""
    return (Words.of(headers).hashes >> np.uint64(32)).astype(np.int64) % FOLDS


def held_out_tensors(headers: Sequence[str], train_without: Callable[[int], Scorer]) -> dict[str, NDArray[Any]]:
    folds, words = fold_of(headers), Words.of(headers)
    members = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
    scores = np.concatenate([train_without(fold)(words.take(rows).strings) for fold, rows in enumerate(members)])
    return {
        "held_out.headers": words.take(np.concatenate(members)).to_tensor(),
        "held_out.scores": np.maximum(scores - scores.max(axis=1, keepdims=True), -1e4).astype(np.float16),
    }


class HeldOut:
    """A classifier as it would be if it had never met the header that it is asked about."""

    def __init__(self, classifier: Classifier, headers: NDArray[np.uint8], scores: NDArray[np.float16]) -> None:
        self._classifier, self._headers, self._scores = classifier, Words.from_tensor(headers), scores

    def header_scores(self, headers: Sequence[str]) -> NDArray[np.float32]:
        scores, row = self._classifier.header_scores(headers), self._headers.find(Words.of(headers))
        scores[row != UNKNOWN] = self._scores[row[row != UNKNOWN]]
        return scores

    def context_scores(self, contexts: Contexts) -> NDArray[np.float32]:
        return self._classifier.context_scores(contexts)
