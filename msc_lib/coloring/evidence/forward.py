"""The network's forward pass without torch, for serving."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.evidence.shape import CHAPTER_COUNT, COMPLETENESS, EVIDENCE_SCALE, FLOOR, SHARPNESS
from msc_lib.coloring.evidence.table import Table
from msc_lib.text.compiled import njit
from msc_lib.text.words import Words

_LARGEST_TIP = 1.0
_TOPIC_PRIOR_WORDS = 100  # a few words do not make a topic


@dataclass(frozen=True)
class Logits:
    chapter: NDArray[np.int8]  # each token's likeliest chapter
    token: NDArray[np.float32]  # and that chapter's logit
    text: NDArray[np.float32]  # texts x chapters: the pooled evidence
    topic: NDArray[np.float32]  # texts x chapters: the mean of the words' topics
    share: NDArray[np.float32]  # for each word, the most that it makes up of a diagnosis in ICD

    def with_topic(self, weight: float) -> NDArray[np.float32]:
        """A topic only tips evidence that is there."""
        tip = np.clip(weight * self.topic, -_LARGEST_TIP, _LARGEST_TIP)
        return np.where(self.text > FLOOR + _LARGEST_TIP, self.text + tip, self.text).astype(np.float32)


class ForwardPass:
    def __init__(self, tensors: Mapping[str, NDArray[Any]]) -> None:
        # Training imports this module, also where there is no numba.
        from msc_lib.coloring.evidence.phrase_kernel import PhraseStage

        self._lexicon = Lexicon.from_tensors(tensors)
        self._learned = Table.from_tensors("words", tensors)
        self._phrase_stage = PhraseStage(tensors)

    def __call__(
        self,
        words: Words,
        word: NDArray[np.int32],
        gap: NDArray[np.uint8],
        negated: NDArray[np.bool_],
        named: NDArray[np.int8],
        bounds: NDArray[np.int64],
    ) -> Logits:
        """`named` is the chapter of the name that each token is in, if any. `bounds` parts the tokens into notes."""
        subwords = self._lexicon.read(words)
        (prior, traits), learned = self._lexicon.describe(subwords), self._learned.look_up(subwords)
        evidence = prior + learned[:, :CHAPTER_COUNT]
        strongest = np.maximum(evidence.max(axis=1), 0) * np.float32(EVIDENCE_SCALE)
        features = np.column_stack([learned[:, CHAPTER_COUNT:], traits, strongest])
        chapter, token, pooled = self._phrase_stage(evidence, features, word, gap, negated, named, bounds)
        topic = _mean_rows(self._lexicon.topics.look_up(subwords.whole_words()), word, bounds)
        text = (np.log(pooled) / SHARPNESS).astype(np.float32)
        return Logits(chapter, token, text, topic, (features[:, COMPLETENESS] / 2).astype(np.float32))


@njit(cache=True, nogil=True)
def _mean_rows(rows: NDArray[np.float32], word: NDArray[np.int32], bounds: NDArray[np.int64]) -> NDArray[np.float32]:
    means = np.zeros((len(bounds) - 1, rows.shape[1]), np.float32)
    for text in range(len(means)):
        share = np.float32(1 / (bounds[text + 1] - bounds[text] + _TOPIC_PRIOR_WORDS))
        for each in word[bounds[text] : bounds[text + 1]]:
            for column in range(CHAPTER_COUNT):
                means[text, column] += share * rows[np.uint64(each), column]
    return means
