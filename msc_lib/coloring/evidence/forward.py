"""The network's forward pass without torch, for serving. It mirrors `network.py`, and a test holds the two together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    REACH,
    RESTING_LOGIT,
    TITLE_SHARE,
    WHOLE_TITLE,
    WINDOW,
    NetworkInput,
)
from msc_lib.coloring.evidence.table import Table
from msc_lib.coloring.linear import Floats, linear
from msc_lib.coloring.settings import NetworkSettings
from msc_lib.text.compiled import compiled
from msc_lib.text.tokens import PAUSE
from msc_lib.text.word_memo import WordMemo
from msc_lib.text.words import Words

_NEGLIGIBLE = FLOOR - 2  # a weaker logit adds under 2% of what pooling starts from
_ZERO = np.float32(0)  # a plain 0 would make numba compute in double precision
# The columns of what the word stage says of a word.
_EVIDENCE, _TOPICS, _FEATURES = slice(CHAPTER_COUNT), slice(CHAPTER_COUNT, -FEATURES), slice(-FEATURES, None)
_MOST_REMEMBERED = 100_000  # words, of 200 bytes each


@dataclass(frozen=True)
class Logits:
    chapter: NDArray[np.int8]  # each token's likeliest chapter
    token: Floats  # and that chapter's logit
    note: Floats  # notes x chapters: the tokens' logits, pooled
    topic: Floats  # notes x chapters: the mean of the words' topics
    title_share: Floats  # for each word, the most that it makes up of a diagnosis in ICD

    def with_topic(self, weight: float, settings: NetworkSettings) -> Floats:
        """The notes' logits, moved a little by their topic. A chapter with no evidence is not moved."""
        most = settings.largest_topic_effect
        moved = self.note + np.clip(weight * self.topic, -most, most)
        return np.where(self.note > FLOOR + most, moved, self.note).astype(np.float32)


class _WordRows(NamedTuple):
    """What the phrase stage needs of each distinct word. The last row is the padding word's."""

    evidence: Floats  # words x chapters
    hidden: Floats  # words x WINDOW x HIDDEN: what it adds to the hidden layer from each place in a window
    least_change: Floats  # the lowest that its neighbors can move its logits


class _PhraseWeights(NamedTuple):
    hidden_bias: Floats  # for each pair of boundaries
    mixing: Floats
    mixing_bias: Floats


class ForwardPass:
    def __init__(self, tensors: Mapping[str, NDArray[Any]], settings: NetworkSettings) -> None:
        self._settings = settings
        self.lexicon = Lexicon.from_tensors(tensors)
        self._learned = Table.from_tensors("words", tensors)
        of_features, of_boundaries = np.split(tensors["hidden.weight"].T, [WINDOW * FEATURES])
        self._hidden_weight = np.ascontiguousarray(np.hstack(np.split(of_features, WINDOW)))
        before, after = of_boundaries.reshape(2, BOUNDARIES, HIDDEN)
        hidden_bias = (tensors["hidden.bias"] + before[:, None] + after).reshape(-1, HIDDEN).copy()
        self._phrase_weights = _PhraseWeights(hidden_bias, tensors["mixing.weight"], tensors["mixing.bias"])
        self._negation_cost = np.abs(tensors[NEGATION_COST][0])
        self._described = WordMemo(self._word_stage, _MOST_REMEMBERED)

    def __call__(self, words: Words, tokens: NetworkInput) -> Logits:
        settings = self._settings
        described = np.zeros((len(words) + 1, 2 * CHAPTER_COUNT + FEATURES), np.float32)  # the last word is padding
        described[:-1] = self._described(words)
        evidence, topics, features = described[:, _EVIDENCE], described[:, _TOPICS], described[:, _FEATURES]

        # Most tokens are far from any evidence, and keep a negligible logit.
        has_evidence = (features[:, -1] >= settings.least_evidence * EVIDENCE_SCALE).take(tokens.word)
        at = (_within_reach(has_evidence, tokens.boundary) | (tokens.name_chapter >= 0)).nonzero()[0]
        logits = self._phrase_logits(self._word_rows(evidence, features), tokens, at)
        chapter, logit = np.zeros(len(tokens.word), np.int8), np.full(len(tokens.word), _NEGLIGIBLE, np.float32)
        _choose_chapters(logits, at, tokens.name_chapter, chapter, logit)

        pooled = self._note_logits(logits, tokens, at)
        topic = np.zeros_like(pooled)
        _mean_topics(topics.copy(), tokens, settings.topic_prior_words, topic)
        return Logits(chapter, logit, pooled, topic, features[:-1, TITLE_SHARE] / np.float32(2))

    def _word_stage(self, words: Words) -> Floats:
        """Each word's evidence for the chapters, from ICD and from training, its topics, and its features."""
        subwords = self.lexicon.read(words, self._settings)
        (prior, traits), learned = self.lexicon.describe(subwords, self._settings), self._learned.look_up(subwords)
        evidence, topics = prior + learned[:, :CHAPTER_COUNT], self.lexicon.topics.look_up(subwords.whole_words())
        strongest = np.maximum(evidence.max(axis=1), 0) * np.float32(EVIDENCE_SCALE)
        return np.column_stack([evidence, topics, learned[:, CHAPTER_COUNT:], traits, strongest])

    def _word_rows(self, evidence: Floats, features: Floats) -> _WordRows:
        hidden = linear(features, self._hidden_weight, np.zeros(WINDOW * HIDDEN, np.float32))
        least_change = np.where(features[:, TITLE_SHARE] > WHOLE_TITLE, -self._settings.most_lowering, -np.inf)
        return _WordRows(evidence.copy(), hidden.reshape(-1, WINDOW, HIDDEN), least_change.astype(np.float32))

    def _phrase_logits(self, rows: _WordRows, tokens: NetworkInput, at: NDArray[np.intp]) -> Floats:
        """The tokens `at` x chapters."""
        windows, logits = tokens.windows(at, len(rows.evidence) - 1), np.empty((len(at), CHAPTER_COUNT), np.float32)
        hidden, shares = np.empty(HIDDEN, np.float32), np.empty(WINDOW + 1, np.float32)
        _phrase_stage(self._phrase_weights, rows, windows, tokens.boundary_pairs(at), hidden, shares, logits)
        return logits

    def _note_logits(self, logits: Floats, tokens: NetworkInput, at: NDArray[np.intp]) -> Floats:
        """Notes x chapters: the log-sum-exp of their tokens' logits."""
        sharpness = self._settings.pooling_sharpness
        sums = np.full((len(tokens.note_bounds) - 1, CHAPTER_COUNT), np.exp(sharpness * FLOOR))
        _note_stage(logits, at, tokens, self._negation_cost, sharpness, sums)
        return np.asarray(np.log(sums) / sharpness, np.float32)


def _within_reach(chosen: NDArray[np.bool_], boundary: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The tokens that have a chosen one in their window."""
    joined = boundary[1:] < PAUSE
    for _ in range(REACH):
        near, chosen = chosen, chosen.copy()
        chosen[1:] |= near[:-1] & joined
        chosen[:-1] |= near[1:] & joined
    return chosen


@compiled(allocates=False, fastmath={"contract", "reassoc", "nsz"})
def _phrase_stage(
    weights: _PhraseWeights,
    words: _WordRows,
    windows: NDArray[np.int64],
    boundary_pairs: NDArray[np.uint8],
    hidden: Floats,
    shares: Floats,
    logits: Floats,
) -> None:
    """A token's `logits` are its own evidence, plus a learned share of the evidence of each word in its window.

    `hidden` and `shares` are room for one token's layers.
    """
    (hidden_bias, mixing, mixing_bias), (evidence, hidden_of_word, least_change) = weights, words
    for token, pair in enumerate(boundary_pairs):
        for unit in range(len(hidden)):
            hidden[unit] = hidden_bias[pair, unit]
        for place in range(WINDOW):
            word = windows[place, token]
            for unit in range(len(hidden)):
                hidden[unit] += hidden_of_word[word, place, unit]
        for output in range(len(shares)):
            total = mixing_bias[output]
            for unit in range(len(hidden)):
                total += mixing[output, unit] * max(hidden[unit], _ZERO)
            shares[output] = total
        own = windows[REACH, token]
        for chapter in range(CHAPTER_COUNT):
            change = shares[WINDOW]  # the last output shifts every chapter alike
            for place in range(WINDOW):
                change += shares[place] * max(evidence[np.uint64(windows[place, token]), chapter], _ZERO)
            logits[token, chapter] = evidence[own, chapter] + max(change, least_change[own]) + np.float32(RESTING_LOGIT)


@compiled(allocates=False)
def _choose_chapters(
    logits: Floats, at: NDArray[np.intp], name_chapter: NDArray[np.int8], chapter: NDArray[np.int8], logit: Floats
) -> None:
    """The `chapter` and `logit` of the tokens `at`. In a known name, the best logit moves to the name's chapter."""
    for row, token in enumerate(at):
        best, highest = 0, logits[row, 0]
        for each in range(1, CHAPTER_COUNT):
            best += (logits[row, each] > highest) * (each - best)  # as arithmetic: a branch here is unpredictable
            highest = max(highest, logits[row, each])
        if name_chapter[token] >= 0:
            best = name_chapter[token]
            for each in range(CHAPTER_COUNT):
                logits[row, each] = highest if each == best else _NEGLIGIBLE
        chapter[token], logit[token] = best, highest


@compiled(allocates=False)
def _note_stage(
    logits: Floats,
    at: NDArray[np.intp],
    tokens: NetworkInput,
    negation_cost: np.float32,
    sharpness: float,
    sums: NDArray[np.float64],
) -> None:
    """Adds the exponentials of the logits of the tokens `at` to their notes' `sums`. A negated one counts for less."""
    note, bounds, negated = 0, tokens.note_bounds, tokens.negated
    for row, token in enumerate(at):
        while token >= bounds[note + 1]:
            note += 1
        cost = negation_cost if negated[token] else _ZERO
        for chapter in range(CHAPTER_COUNT):
            if logits[row, chapter] > _NEGLIGIBLE:
                sums[note, chapter] += np.exp(np.float32(sharpness * min(logits[row, chapter] - cost, CEILING)))


@compiled(allocates=False)
def _mean_topics(topics: Floats, tokens: NetworkInput, prior_words: int, means: Floats) -> None:
    bounds = tokens.note_bounds
    for note in range(len(means)):
        share = np.float32(1 / (bounds[note + 1] - bounds[note] + prior_words))
        for word in tokens.word[bounds[note] : bounds[note + 1]]:
            for chapter in range(CHAPTER_COUNT):
                means[note, chapter] += share * topics[np.uint64(word), chapter]
