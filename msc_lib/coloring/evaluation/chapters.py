"""Each note's predicted chapters against those billed for its admission."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from msc_lib.coloring.balancing import chapter_counts
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.models.gate import BASELINE
from msc_lib.models.metric import Metric, precision_recall_f1

_CALIBRATION_BINS = 10
Truth = NDArray[np.bool_]  # notes x chapters


@dataclass(frozen=True)
class ScoredNotes:
    probabilities: NDArray[np.float32]
    predicted: Truth
    billed: Truth
    admission: NDArray[np.intp]  # numbered from 0
    category: NDArray[np.int32]  # index into `categories`
    categories: Sequence[str]


def common_chapters(chapters: NDArray[np.int32], notes: NDArray[np.integer]) -> NDArray[np.bool_]:
    """The baseline that ignores the text: the one answer with the best micro F1 on these admissions' notes."""
    counts = chapter_counts(chapters, notes.astype(np.float64))
    order = np.argsort(-counts, kind="stable")
    f1 = np.cumsum(counts[order]) / (notes.sum() * np.arange(1, len(counts) + 1) + counts.sum())
    return np.isin(np.arange(len(counts)), order[: f1.argmax() + 1])


def chapter_metrics(notes: ScoredNotes, baseline: NDArray[np.bool_]) -> list[Metric]:
    likeliest, billed = (_highest(each, notes.admission) for each in (notes.probabilities, notes.billed))
    metrics = [
        Metric("calibration_error", calibration_error(notes.probabilities, notes.billed)),
        Metric("admission_calibration_error", calibration_error(likeliest, billed)),
    ]
    always = np.broadcast_to(baseline, notes.billed.shape)
    for variant, predicted, scores in ((None, notes.predicted, notes.probabilities), (BASELINE, always, always)):
        figures = _averages(predicted, notes.billed) | {"macro_auc": macro_auc(scores, notes.billed)}
        by_admission = _averages(_highest(predicted, notes.admission), billed)
        figures |= {f"admission_{name}": value for name, value in by_admission.items()}
        metrics += [Metric(name, value, variant=variant) for name, value in figures.items()]
        for index, category in enumerate(notes.categories):
            rows = notes.category == index
            figures = _averages(predicted[rows], notes.billed[rows])
            metrics += [Metric(name, value, variant=variant, category=category) for name, value in figures.items()]
        by_chapter = precision_recall_f1(*_counts(predicted, notes.billed)) | {"support": notes.billed.sum(axis=0)}
        metrics += [
            Metric(name, float(value), variant=variant, label=label)
            for name, values in by_chapter.items()
            for label, value in zip(CHAPTER_RANGES, values, strict=True)
        ]
    return metrics


def calibration_error(probabilities: NDArray[np.float32], billed: Truth) -> float:
    """The expected calibration error over all pairs of a note and a chapter, in ten bins of equal width."""
    bins = np.minimum(probabilities.ravel() * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int8)
    return float(np.abs(np.bincount(bins, probabilities.ravel() - billed.ravel())).sum() / billed.size)


def macro_auc(scores: NDArray[np.float32] | Truth, billed: Truth) -> float:
    """The mean area under the ROC curve of the chapters that some notes have and some lack. It needs no threshold."""
    areas = []
    for score, truth in zip(scores.T, billed.T, strict=True):
        if 0 < (positives := int(truth.sum())) < len(truth):
            wins = rankdata(score.astype(np.float64))[truth].sum() - positives * (positives + 1) / 2
            areas.append(wins / (positives * (len(truth) - positives)))
    return float(np.mean(areas)) if areas else 0.5


def _counts(predicted: Truth, billed: Truth) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    return (predicted & billed).sum(axis=0), predicted.sum(axis=0), billed.sum(axis=0)


def _averages(predicted: Truth, billed: Truth) -> dict[str, float]:
    """Macro figures are over the chapters that were billed at all."""
    counts, present = _counts(predicted, billed), billed.any(axis=0)
    micro, each = precision_recall_f1(*(count.sum() for count in counts)), precision_recall_f1(*counts)
    macro = {name: values[present].sum() / max(present.sum(), 1) for name, values in each.items()}
    return {
        f"{kind}_{name}": float(figures[name])
        for kind, figures in (("micro", micro), ("macro", macro))
        for name in figures
    }


def _highest(values: NDArray[Any], admission: NDArray[np.intp]) -> NDArray[Any]:
    """For each admission, over its notes."""
    order = np.argsort(admission, kind="stable")
    return np.maximum.reduceat(values[order], np.flatnonzero(np.diff(admission[order], prepend=-1)))
