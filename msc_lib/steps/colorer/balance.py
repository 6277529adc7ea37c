"""Decides how often training draws each bag."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from msc_lib.coloring.balancing import balanced_weights, chapter_counts
from msc_lib.coloring.params import ColorerParams
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.models.metric import Metric
from msc_lib.steps.colorer.sample import SPLITS_OF, Fit, fits, read_bags, weights_file
from msc_lib.store.workspace import Counts, Workspace

_SWEEP = range(1, 11)


def balance(work: Workspace, params: ColorerParams) -> Counts:
    chapters = {fit: read_bags(work, params, SPLITS_OF[fit]).chapters for fit in fits(params)}
    weights: dict[Fit, NDArray[np.float64]] = {}
    for fit in chapters:
        weights[fit] = balanced_weights(chapters[fit], params.balance_multiplier, params.schedule.balance_strength)
        work.write_table(weights_file(fit), pa.table({"weight": weights[fit]}))

    masks, drawn = chapters["train"], weights["train"]
    counts = {"before": chapter_counts(masks, np.ones(len(masks))), "after": chapter_counts(masks, drawn)}
    metrics = [
        Metric(f"chapter_count_{when}", float(count), "train", label=label)
        for when in counts
        for label, count in zip(CHAPTER_RANGES, counts[when], strict=True)
    ]
    work.write_metrics("balance", metrics + _sweep(masks))
    return {"bags": len(masks), "effective_bags": round(drawn.sum() ** 2 / (drawn @ drawn))}


def _sweep(chapters: NDArray[np.int32]) -> list[Metric]:
    """The paper's Figure 3 E and F: the chapters' shares at each multiplier, beside a uniform law over their range."""
    metrics = []
    for multiplier in _SWEEP if chapters.any() else ():
        counts = chapter_counts(chapters, balanced_weights(chapters, multiplier, strength=1))
        shares = counts[counts > 0] / counts.sum()
        figures = {
            "mean": shares.mean(),
            "midpoint": (shares.max() + shares.min()) / 2,
            "std": shares.std(),
            "variance": shares.var(),
            "uniform_variance": np.ptp(shares) ** 2 / 12,
        }
        metrics += [
            Metric(f"balance_{name}", float(value), "train", step=multiplier) for name, value in figures.items()
        ]
    return metrics
