"""The default classifier: one linear model of the header and one of its context, whose scores add up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.models.files import Model
from msc_lib.sections.contexts import Contexts
from msc_lib.sections.features import BUCKETS, Features, context_features, header_features
from msc_lib.text.compiled import njit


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

    def header_scores(self, headers: Sequence[str]) -> NDArray[np.float32]:
        return self._header.scores(header_features(headers))

    def context_scores(self, contexts: Contexts) -> NDArray[np.float32]:
        return self._context.scores(context_features(contexts))


@njit(cache=True, nogil=True)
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
