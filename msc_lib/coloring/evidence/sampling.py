"""Which tokens a training step learns from. Most of a note is no evidence, and a few such tokens stand for the rest."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.settings import SamplingSettings
from msc_lib.coloring.weak_labels.finder import TokenLabels


@dataclass(frozen=True)
class Underbilling:
    """Where coders leave most named diagnoses unbilled, a missing code says little about a word."""

    degree: float  # 0 where they bill most of what the notes name, and 1 where they leave most of it out
    skipped: NDArray[np.bool_]  # tokens not to learn from, or an often unbilled "hypertension" would lose its color

    @classmethod
    def of(
        cls,
        bags: Bags,
        labels: TokenLabels,
        icd_chances: NDArray[np.float32],
        name_chapter: NDArray[np.int8],
        settings: SamplingSettings,
    ) -> "Underbilling":
        """`icd_chances` is words x chapters."""
        chance = icd_chances.max(axis=1)
        sure = (chance > settings.sure_diagnosis)[bags.word] & ~bags.negated
        billed = (labels.strength[sure].sum() + settings.prior_mentions) / (sure.sum() + settings.prior_mentions)
        degree = float(np.interp(billed, (settings.least_billing, settings.full_billing), (1, 0)))
        named = (chance > settings.likely_diagnosis)[bags.word] | (name_chapter >= 0)
        # Negated mentions are never skipped: the cost of a negation is learned from them.
        skipped = named & (labels.strength == 0) & ~bags.negated
        skipped[skipped] = torch.rand(int(skipped.sum())).numpy() < degree
        return cls(degree, skipped)


class TokenSampler:
    """Draws every candidate for evidence, some of their neighbors, and a few of the other tokens."""

    def __init__(
        self,
        bags: Bags,
        labels: TokenLabels,
        icd_evidence: NDArray[np.float32],
        skipped: NDArray[np.bool_],
        settings: SamplingSettings,
    ) -> None:
        """`icd_evidence` is words x chapters."""
        labeled, mentions = labels.strength > 0, bags.word_counts.sum(axis=0)
        often_labeled = np.bincount(bags.word[labeled], minlength=len(mentions)) > settings.candidate_share * mentions
        candidate = (often_labeled | (icd_evidence.max(axis=1) > settings.candidate_evidence))[bags.word] | labeled
        near_candidate = candidate | np.roll(candidate, 1) | np.roll(candidate, -1)
        # One byte for each token, which indexes `_chances`: 0 is skipped, and 3 is a candidate.
        self._level = (np.int8(1) + near_candidate + candidate) * ~skipped
        self._chances = np.array([0, settings.other_chance, settings.neighbor_chance, 1], np.float32)
        self._most_tokens = settings.most_tokens

    def draw(self, positions: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Indices into `positions`, and how many tokens each stands for."""
        chance = self._chances.take(self._level.take(positions))
        chance *= min(1, self._most_tokens / max(chance.sum(), 1))
        at = np.flatnonzero(torch.rand(len(chance)).numpy() < chance)
        return at, np.reciprocal(chance[at])
