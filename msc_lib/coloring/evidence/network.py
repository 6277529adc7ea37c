"""The three stages: a word's evidence, corrected by the phrase around it, and pooled over the admission."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import pad

from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.evidence.pooling import pool
from msc_lib.coloring.evidence.shape import (
    CHAPTER_COUNT,
    COMPLETE,
    COMPLETENESS,
    EVIDENCE_SCALE,
    FEATURES,
    GAPS,
    HIDDEN,
    MOST_DOUBT,
    OUTSIDE_NAME,
    REACH,
    RESTING_LOGIT,
    ROLES,
    SHARPNESS,
    WINDOW,
)
from msc_lib.coloring.evidence.subwords import Subwords
from msc_lib.coloring.evidence.word_rows import WordRows
from msc_lib.text.tokens import PAUSE

_SUBWORD_DROPOUT = 0.5
_LEAST_FORGETTING, _FORGETTING = 0.15, 0.5
_FAMILIAR = 5  # a word in this many admissions is forgotten half as often
_FIRST_DENIAL_COST = 2.0
_GAP_PAIRS = np.eye(GAPS, dtype=np.float32)[list(np.ndindex(GAPS, GAPS))].reshape(GAPS * GAPS, 2 * GAPS)


class EvidenceNetwork(nn.Module):
    prior: Tensor
    traits: Tensor

    def __init__(self, subwords: Subwords, lexicon: Lexicon, admissions_using: NDArray[np.integer]) -> None:
        super().__init__()
        self.rows = WordRows(subwords, ROLES, _SUBWORD_DROPOUT)
        self._forgetting = _LEAST_FORGETTING + _FORGETTING / (1 + admissions_using / _FAMILIAR)
        for name, array in zip(("prior", "traits"), lexicon.describe(subwords), strict=True):
            self.register_buffer(name, torch.from_numpy(array), persistent=False)
        self.hidden = nn.Linear(WINDOW * FEATURES + 2 * GAPS, HIDDEN)
        self.mixing = nn.Linear(HIDDEN, WINDOW + 1)
        nn.init.zeros_(self.mixing.weight)
        nn.init.zeros_(self.mixing.bias)
        self.denial_cost = nn.Parameter(torch.tensor([_FIRST_DENIAL_COST]))

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array, device=self.prior.device)

    def forward(
        self, word: NDArray[np.int32], gap: NDArray[np.uint8], named: NDArray[np.int8], at: NDArray[np.intp]
    ) -> Tensor:
        """The logits of the tokens `at`. Only the words in their reach are looked up, each once."""
        nobody = len(self.prior)
        neighbors, gaps = _windows(word, gap, at, nobody)
        seen, place = np.zeros(nobody + 1, np.bool_), np.empty(nobody + 1, np.int64)
        seen[neighbors] = seen[nobody] = True
        words = np.flatnonzero(seen)
        place[words] = np.arange(len(words))
        evidence, features = self._word_stage(words[:-1])
        return self._phrase_stage(evidence, features, self.tensor(place.take(neighbors)), self.tensor(gaps), named[at])

    def _word_stage(self, words: NDArray[np.integer]) -> tuple[Tensor, Tensor]:
        """Each word's evidence for the chapters, and what the phrase stage sees of it."""
        # Words, most of all rare ones, pass for unseen at times: so the phrase stage learns how far ICD alone can
        # be trusted, and does not lean on the site's stock phrases.
        forgotten = (torch.rand(len(words)).numpy() < self._forgetting[words]) & self.training
        index = self.tensor(words).long()
        own, roles = self.rows(words, forgotten).split([CHAPTER_COUNT, ROLES], dim=1)
        evidence, traits = self.prior.index_select(0, index) + own, self.traits.index_select(0, index)
        traits[:, 0] *= self.tensor(~forgotten)
        strongest = evidence.max(dim=1, keepdim=True).values.relu() * EVIDENCE_SCALE
        return evidence, torch.cat([roles, traits, strongest], dim=1)

    def _phrase_stage(
        self, evidence: Tensor, features: Tensor, neighbors: Tensor, gaps: Tensor, named: NDArray[np.int8]
    ) -> Tensor:
        """Each token takes a learned share of its neighbors' evidence.

        The shares are the same for every chapter, so what is learned of "renal failure" holds for "placental failure".
        A word in a known name gives all that it has to the name's chapter.
        """
        count = len(named)
        seen = pad(features, (0, 0, 0, 1)).index_select(0, neighbors.T.flatten()).view(count, WINDOW * FEATURES)
        shares, shift = self.mixing(self.hidden(torch.cat([seen, gaps], dim=1)).relu()).T.split([WINDOW, 1])
        support = pad(evidence.relu(), (0, 0, 0, 1)).index_select(0, neighbors.flatten())
        change = shift.T + (shares.contiguous()[:, :, None] * support.view(WINDOW, count, CHAPTER_COUNT)).sum(dim=0)
        # On a CPU, `where` and `clamp` take many times as long as arithmetic, forward and back.
        complete = seen.detach()[:, REACH * FEATURES + COMPLETENESS, None] > COMPLETE
        change = change.addcmul(complete.float(), (-MOST_DOUBT - change).relu())
        logits: Tensor = (evidence + RESTING_LOGIT).index_select(0, neighbors[REACH]) + change
        in_name = np.flatnonzero(named >= 0)
        tokens, name = self.tensor(in_name), self.tensor(named[in_name, None]).long()
        best = logits.index_select(0, tokens).max(dim=1, keepdim=True).values
        outside = logits.new_full((len(tokens), CHAPTER_COUNT), OUTSIDE_NAME)
        return logits.index_copy(0, tokens, outside.scatter(1, name, best))

    def document_stage(self, logits: Tensor, negated: Tensor, text: Tensor, texts: int) -> Tensor:
        """A denied finding counts for less, by as much as the site's codes show. It teaches its words nothing."""
        counted = logits.lerp(logits.detach() - self.denial_cost.abs(), negated[:, None].float())
        return pool(counted, text, texts, SHARPNESS)

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        dense = {
            name: value.detach().cpu().numpy().copy()
            for name, value in self.state_dict().items()
            if name != "rows.weight"
        }
        return dense | self.rows.to_table().to_tensors("words")


def _windows(
    word: NDArray[np.integer], gap: NDArray[np.uint8], at: NDArray[np.intp], nobody: int
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """WINDOW x tokens: the words around each, as far as its phrase goes. And the gaps on its two sides, one-hot."""
    neighbors = np.empty((WINDOW, len(at)), np.int64)
    neighbors[REACH] = word[at]
    for way in (-1, 1):
        joined = np.ones(len(at), np.bool_)
        for near in range(way, way * (REACH + 1), way):
            # Past the end comes the first token's gap, which begins a sentence.
            joined &= gap.take(at + (near + (way < 0)), mode="wrap") < PAUSE
            neighbors[REACH + near] = np.where(joined, word.take(at + near, mode="wrap"), np.int32(nobody))
    return neighbors, _GAP_PAIRS.take(gap[at] * GAPS + gap.take(at + 1, mode="wrap"), axis=0)
