"""The network in torch, for training: a word's evidence, corrected by its phrase, and pooled over the admission."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import hardtanh, pad

from msc_lib.coloring.bags import Bags
from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.evidence.shape import (
    BOUNDARIES,
    CEILING,
    CHAPTER_COUNT,
    EVIDENCE_SCALE,
    FEATURES,
    FLOOR,
    HIDDEN,
    NEGATION_COST,
    OUTSIDE_NAME,
    REACH,
    RESTING_LOGIT,
    ROLES,
    TITLE_SHARE,
    WHOLE_TITLE,
    WINDOW,
    NetworkInput,
)
from msc_lib.coloring.evidence.word_rows import WordRows
from msc_lib.coloring.settings import Settings

_ONE_HOT_PAIRS = np.eye(BOUNDARIES, dtype=np.float32)[list(np.ndindex(BOUNDARIES, BOUNDARIES))].reshape(
    BOUNDARIES**2, -1
)


class EvidenceNetwork(nn.Module):
    prior: Tensor
    traits: Tensor

    def __init__(self, bags: Bags, lexicon: Lexicon, settings: Settings) -> None:
        super().__init__()
        self._settings, training = settings.network, settings.training
        self.rows = WordRows(bags.subwords, ROLES, training.subword_dropout)
        familiarity = 1 + bags.bags_using / training.familiar_admissions
        self._word_dropout = training.word_dropout + training.rare_word_dropout / familiarity
        for name, array in zip(("prior", "traits"), lexicon.describe(bags.subwords, settings.network), strict=True):
            self.register_buffer(name, torch.from_numpy(array), persistent=False)
        self.hidden = nn.Linear(WINDOW * FEATURES + 2 * BOUNDARIES, HIDDEN)
        self.mixing = nn.Linear(HIDDEN, WINDOW + 1)
        nn.init.zeros_(self.mixing.weight)
        nn.init.zeros_(self.mixing.bias)
        self.negation_cost = nn.Parameter(torch.tensor([training.first_negation_cost]))

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array, device=self.prior.device)

    def forward(self, tokens: NetworkInput, at: NDArray[np.intp]) -> Tensor:
        """The logits of the tokens `at`. Only the words in their windows are looked up, each once."""
        padding = len(self.prior)
        windows = tokens.windows(at, padding)
        seen, place = np.zeros(padding + 1, np.bool_), np.empty(padding + 1, np.int64)
        seen[windows] = seen[padding] = True
        words = np.flatnonzero(seen)
        place[words] = np.arange(len(words))
        evidence, features = self._word_stage(words[:-1])
        boundaries = self.tensor(_ONE_HOT_PAIRS.take(tokens.boundary_pairs(at), axis=0))
        windows_of_seen = self.tensor(place.take(windows))
        return self._phrase_stage(evidence, features, windows_of_seen, boundaries, tokens.name_chapter[at])

    def _word_stage(self, words: NDArray[np.integer]) -> tuple[Tensor, Tensor]:
        """Each word's evidence for the chapters, and what the phrase stage sees of it."""
        # Training treats some words as unseen, rare ones most often. So the phrase stage learns how far ICD alone
        # can be trusted, and does not lean on the site's stock phrases.
        dropped = (torch.rand(len(words)).numpy() < self._word_dropout[words]) & self.training
        index = self.tensor(words).long()
        own, roles = self.rows(words, dropped).split([CHAPTER_COUNT, ROLES], dim=1)
        evidence, traits = self.prior.index_select(0, index) + own, self.traits.index_select(0, index)
        traits[:, 0] *= self.tensor(~dropped)
        strongest = evidence.max(dim=1, keepdim=True).values.relu() * EVIDENCE_SCALE
        return evidence, torch.cat([roles, traits, strongest], dim=1)

    def _phrase_stage(
        self, evidence: Tensor, features: Tensor, windows: Tensor, boundaries: Tensor, name_chapter: NDArray[np.int8]
    ) -> Tensor:
        """Each token takes a learned share of its neighbors' evidence.

        The shares are the same for every chapter, so what is learned of "renal failure" holds for "placental failure".
        A word in a known name gives all that it has to the name's chapter.
        """
        count = len(name_chapter)
        seen = pad(features, (0, 0, 0, 1)).index_select(0, windows.T.flatten()).view(count, WINDOW * FEATURES)
        shares, shift = self.mixing(self.hidden(torch.cat([seen, boundaries], dim=1)).relu()).T.split([WINDOW, 1])
        support = pad(evidence.relu(), (0, 0, 0, 1)).index_select(0, windows.flatten())
        change = shift.T + (shares.contiguous()[:, :, None] * support.view(WINDOW, count, CHAPTER_COUNT)).sum(dim=0)
        # A whole title is lowered only so far. This is arithmetic because `where` and `clamp` are slow on a CPU.
        whole_title = seen.detach()[:, REACH * FEATURES + TITLE_SHARE, None] > WHOLE_TITLE
        change = change.addcmul(whole_title.float(), (-self._settings.most_lowering - change).relu())
        logits: Tensor = (evidence + RESTING_LOGIT).index_select(0, windows[REACH]) + change
        in_name = np.flatnonzero(name_chapter >= 0)
        tokens, name = self.tensor(in_name), self.tensor(name_chapter[in_name, None]).long()
        best = logits.index_select(0, tokens).max(dim=1, keepdim=True).values
        outside = logits.new_full((len(tokens), CHAPTER_COUNT), OUTSIDE_NAME)
        return logits.index_copy(0, tokens, outside.scatter(1, name, best))

    def note_stage(self, logits: Tensor, negated: Tensor, text: Tensor, texts: int) -> Tensor:
        """A negated finding counts for less, by as much as the site's codes show. Its words get no gradient."""
        counted = logits.lerp(logits.detach() - self.negation_cost.abs(), negated[:, None].float())
        return pool(counted, text, texts, self._settings.pooling_sharpness)

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        dense = {
            NEGATION_COST if name == "negation_cost" else name: value.detach().cpu().numpy().copy()
            for name, value in self.state_dict().items()
            if name != "rows.weight"
        }
        return dense | self.rows.to_table().to_tensors("words")


def pool(logits: Tensor, text: Tensor, texts: int, sharpness: float) -> Tensor:
    """Texts x chapters: a log-sum-exp, so that a text speaks for a chapter about as strongly as its best word."""
    start = logits.new_full((texts, logits.shape[1]), math.exp(sharpness * FLOOR))
    return start.index_add(0, text, (hardtanh(logits, -CEILING, CEILING) * sharpness).exp()).log() / sharpness
