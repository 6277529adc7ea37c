"""The codes predicted from an admission's notes against those that it was billed for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.result import NoteCodes
from msc_lib.icd.codes import normalize_code
from msc_lib.models.metric import Metric, precision_recall_f1

_LEVELS = {"code": None, "icd_category": 3}  # how many characters count


class CodeTally:
    def __init__(self) -> None:
        self._predicted: dict[int, set[str]] = defaultdict(set)  # by admission, as in "10:I10"

    def add(self, codes: NoteCodes, admission: NDArray[np.int64]) -> None:
        """`admission` is for each note of the batch."""
        names = [f"{version}:{normalize_code(code)}" for code, version in zip(codes.codes, codes.versions, strict=True)]
        for each, code in zip(admission[codes.note].tolist(), codes.code.tolist(), strict=True):
            self._predicted[each].add(names[code])

    def metrics(self, billed: Mapping[int, Sequence[str]]) -> list[Metric]:
        """Micro averages, over the admissions that were billed in the version of ICD that the model predicts."""
        versions = tuple({code[: code.index(":") + 1] for codes in self._predicted.values() for code in codes})
        scored = {each: own for each, codes in billed.items() if (own := [c for c in codes if c.startswith(versions)])}
        metrics = []
        for level, size in _LEVELS.items() if scored else ():
            true, predicted = (
                {(each, code.partition(":")[2][:size]) for each in scored for code in codes[each]}
                for codes in (scored, self._predicted)
            )
            figures = precision_recall_f1(*np.array([len(true & predicted), len(predicted), len(true)]))
            metrics += [Metric(f"admission_{level}_{name}", float(value)) for name, value in figures.items()]
        return metrics
