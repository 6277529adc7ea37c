"""Turns logits into probabilities that mean what they say, and picks the threshold, both on validation data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.shape import CHAPTER_COUNT
from msc_lib.coloring.linear import sigmoid
from msc_lib.coloring.settings import CalibrationSettings

_THRESHOLDS = np.arange(0.25, 0.51, 0.01)
_BIN = 0.01  # logits


@dataclass(frozen=True)
class Scale:
    """How a model's logits are read. It is stored in the model's config."""

    slope: float
    offsets: list[float]  # for each chapter
    cutoffs: list[float]  # for each chapter, the logit from which it is predicted

    def probability(self, logit: NDArray[np.float32], chapter: NDArray[np.integer]) -> NDArray[np.float32]:
        return sigmoid(self.slope * logit + np.array(self.offsets, np.float32)[chapter])

    def passes(self, logit: NDArray[np.float32], chapter: NDArray[np.integer]) -> NDArray[np.bool_]:
        return np.asarray(logit >= np.array(self.cutoffs, np.float32)[chapter])


def fit_scale(
    logit: NDArray[np.floating],
    chapter: NDArray[np.integer],
    truth: NDArray[np.floating],
    limits: tuple[float, float],
    settings: CalibrationSettings,
) -> tuple[Scale, float]:
    """Platt scaling with an offset for each chapter, and its log loss. `truth` may lie between 0 and 1.

    The cutoffs stay within `limits`. Otherwise very regular notes would set a cutoff that no other note reaches, and
    a chapter that nearly every admission has would be predicted for a note that says nothing of it.
    """
    # Serving imports this module, and need not wait for scipy.
    from scipy.optimize import minimize
    from scipy.special import expit

    priors = np.append([settings.slope_prior, settings.offset_prior], np.full(CHAPTER_COUNT, settings.chapter_prior))
    logit, chapter, truth, count = _binned(logit, chapter, truth)
    start = np.append(1.0, np.zeros(1 + CHAPTER_COUNT))

    def penalized_loss(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scaled = values[0] * logit + (values[1] + values[2:])[chapter]
        error, pull = count * expit(scaled) - truth, priors * (values - start)
        gradient = np.append([error @ logit, error.sum()], np.bincount(chapter, error, CHAPTER_COUNT))
        return float(count @ np.logaddexp(0, scaled) - truth @ scaled + pull @ (values - start) / 2), gradient + pull

    bounds = [(settings.lowest_slope, settings.highest_slope), *[(None, None)] * (len(start) - 1)]
    fit = minimize(penalized_loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    slope, offsets = float(fit.x[0]), fit.x[1] + fit.x[2:]
    threshold = _best_threshold(expit(slope * logit + offsets[chapter]), count, float(truth.sum()))
    cutoffs = np.clip((np.log(threshold / (1 - threshold)) - offsets) / slope, *limits)
    return Scale(slope, offsets.tolist(), cutoffs.tolist()), float(fit.fun)


def _binned(
    logit: NDArray[np.floating], chapter: NDArray[np.integer], truth: NDArray[np.floating]
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64], NDArray[np.intp]]:
    """One row for a chapter's nearly equal logits, of which there may be a million: their mean, truth and number."""
    keys = np.rint(logit / _BIN).astype(np.int64) * CHAPTER_COUNT + chapter
    keys, row, count = np.unique(keys, return_inverse=True, return_counts=True)
    logits, truths = (np.bincount(row, each).astype(np.float64) for each in (logit, truth))
    return logits / count, keys % CHAPTER_COUNT, truths, count


def _best_threshold(chances: NDArray[np.float64], count: NDArray[np.intp], positives: float) -> float:
    """The one with the best expected F1, which is steadier than the F1 observed on a small sample."""
    chosen = (count * (chances >= threshold) for threshold in _THRESHOLDS)
    return float(_THRESHOLDS[np.argmax([each @ chances / max(each.sum() + positives, 1) for each in chosen])])
