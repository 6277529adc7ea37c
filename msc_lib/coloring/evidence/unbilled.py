"""Diagnoses that the notes name and nobody billed. Where they are the rule, a missing code says little of a word."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from msc_lib.coloring.evidence.alignment import Marks
from msc_lib.coloring.evidence.sample import Sample

_SURELY_NAMED, _LIKELY_NAMED = 0.99, 0.8
_PRIOR_MENTIONS = 3
_FULL_BILLING, _LEAST_BILLING = 0.55, 0.3  # of the sure mentions, the share that a code rests on


@dataclass(frozen=True)
class Unbilled:
    prevalence: float  # 0 where coders bill most of what the notes name, and 1 where they pass over most of it
    excused: NDArray[np.bool_]  # tokens not to learn from, or "hypertension" would lose its color for being common

    @classmethod
    def of(cls, sample: Sample, marks: Marks, icd_chances: NDArray[np.float32], named: NDArray[np.int8]) -> "Unbilled":
        """`icd_chances` is words x chapters, and `named` the chapter of the known name that each token is in."""
        chance, word = icd_chances.max(axis=1), sample.bags.word
        sure = (chance > _SURELY_NAMED)[word] & ~sample.negated
        rate = (marks.strength[sure].sum() + _PRIOR_MENTIONS) / (sure.sum() + _PRIOR_MENTIONS)
        prevalence = float(np.interp(rate, (_LEAST_BILLING, _FULL_BILLING), (1, 0)))
        # Denied ones stay: they teach what a denial costs.
        excused = ((chance > _LIKELY_NAMED)[word] | (named >= 0)) & (marks.strength == 0) & ~sample.negated
        excused[excused] = torch.rand(int(excused.sum())).numpy() < prevalence
        return cls(prevalence, excused)
