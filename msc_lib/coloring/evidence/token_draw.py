"""Which tokens a step learns from. Most of a note is plainly no evidence, and a few of those stand for the rest."""

import numpy as np
import torch
from numpy.typing import NDArray

from msc_lib.coloring.evidence.alignment import Marks
from msc_lib.coloring.evidence.sample import Sample

_CHANCES = np.array([0, 0.05, 0.25, 1], np.float32)  # of a token that is excused, plain, beside a warm one, or warm
_WARM_EVIDENCE, _WARM_SHARE = 3.0, 0.2  # a word is warm from this evidence in ICD, or this share of marked mentions
_MOST_TOKENS = 40_000  # about: this bounds a step's memory, whatever an admission holds


class TokenDraw:
    def __init__(self, sample: Sample, marks: Marks, prior: NDArray[np.float32], excused: NDArray[np.bool_]) -> None:
        """`prior` is each word's evidence for the chapters in ICD."""
        word, marked = sample.bags.word, marks.strength > 0
        often_marked = np.bincount(word[marked], minlength=len(prior)) > _WARM_SHARE * sample.present.sum(axis=0)
        warm = (often_marked | (prior.max(axis=1) > _WARM_EVIDENCE))[word] | marked
        near = warm | np.roll(warm, 1) | np.roll(warm, -1)
        self._kind = (np.int8(1) + near + warm) * ~excused

    def __call__(self, positions: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Indices into `positions`, and how many tokens each stands for."""
        chance = _CHANCES.take(self._kind.take(positions))
        chance *= min(1, _MOST_TOKENS / max(chance.sum(), 1))
        at = np.flatnonzero(torch.rand(len(chance)).numpy() < chance)
        return at, np.reciprocal(chance[at])
