"""The figures of a model: a row of `model_metrics`, and the rates that both kinds of model report."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Metric:
    """A finite number. The dimensions that do not apply stay None; none of them holds note text."""

    name: str
    value: float
    split: str | None = "test"
    variant: str | None = None  # None is the model itself; else "baseline" or another model of a comparison
    label: str | None = None  # a chapter's range or a topic
    predicted: str | None = None  # the label that was given, in a confusion count
    category: str | None = None  # a note category
    step: float | None = None  # the x of a curve: an epoch, a multiplier, a histogram bin's lower edge
    low: float | None = None  # the 95% interval
    high: float | None = None


def precision_recall_f1(
    right: NDArray[np.integer], predicted: NDArray[np.integer], true: NDArray[np.integer]
) -> dict[str, NDArray[np.float64]]:
    return {
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(true, 1),
        "f1": 2 * right / np.maximum(predicted + true, 1),
    }
