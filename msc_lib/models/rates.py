"""Precision, recall and F1 from counts, for both kinds of model."""

import numpy as np
from numpy.typing import NDArray


def precision_recall_f1(
    right: NDArray[np.integer], predicted: NDArray[np.integer], true: NDArray[np.integer]
) -> dict[str, NDArray[np.float64]]:
    return {
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(true, 1),
        "f1": 2 * right / np.maximum(predicted + true, 1),
    }
