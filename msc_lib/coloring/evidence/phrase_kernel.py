"""The network's phrase stage, and the pooling of its logits, as one compiled loop over the tokens."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.shape import (
    CEILING,
    CHAPTER_COUNT,
    COMPLETE,
    COMPLETENESS,
    EVIDENCE_SCALE,
    FEATURES,
    FLOOR,
    GAPS,
    HIDDEN,
    MOST_DOUBT,
    REACH,
    RESTING_LOGIT,
    SHARPNESS,
    WINDOW,
)
from msc_lib.coloring.simd import OPTIONS, Floats, affine, pad_rows, padded
from msc_lib.text.compiled import njit
from msc_lib.text.tokens import PAUSE, SENTENCE

_QUIET = 1.5  # a phrase with no word of this much evidence is passed over, as most are
_NEGLIGIBLE = FLOOR - 2  # a weaker logit adds under 2% of what pooling starts from
_SHARES, _CHAPTERS = padded(WINDOW + 1), padded(CHAPTER_COUNT)
_BLOCK = 64
_ZERO = np.float32(0)


class PhraseStage:
    def __init__(self, tensors: Mapping[str, NDArray[Any]]) -> None:
        by_input = tensors["hidden.weight"].T
        before, behind = by_input[WINDOW * FEATURES :].reshape(2, GAPS, HIDDEN)
        self._layers: tuple[Floats, Floats, Floats, Floats, np.float32] = (
            by_input[: WINDOW * FEATURES].ravel(),
            (tensors["hidden.bias"] + before[:, None] + behind).ravel(),  # a bias for each pair of gaps
            pad_rows(tensors["mixing.weight"].T).ravel(),
            pad_rows(tensors["mixing.bias"]),
            np.abs(tensors["denial_cost"][0]),
        )

    def __call__(
        self,
        evidence: Floats,
        features: Floats,
        word: NDArray[np.int32],
        gap: NDArray[np.uint8],
        negated: NDArray[np.bool_],
        named: NDArray[np.int8],
        bounds: NDArray[np.int64],
    ) -> tuple[NDArray[np.int8], Floats, NDArray[np.float64]]:
        """Each token's likeliest chapter and its logit, and each text's sum of exponentials for each chapter."""
        loud = (features[:, -1] >= _QUIET * EVIDENCE_SCALE).take(word)
        tokens = np.flatnonzero(_in_reach(loud, gap) | (named >= 0))
        chapter, logit = np.zeros(len(word), np.int8), np.full(len(word), _NEGLIGIBLE, np.float32)
        pooled = np.full((len(bounds) - 1, CHAPTER_COUNT), np.exp(SHARPNESS * FLOOR))
        nobody = np.zeros(_CHAPTERS, np.float32)
        words = (evidence.ravel(), np.append(np.maximum(evidence, 0), nobody), np.append(features, nobody))
        gap = np.append(gap, np.uint8(SENTENCE))
        _score(*self._layers, *words, word, gap, negated, named, tokens, bounds, chapter, logit, pooled.ravel())
        return chapter, logit, pooled


def _in_reach(marked: NDArray[np.bool_], gap: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The tokens that have a marked one in their window."""
    joined = gap[1:] < PAUSE
    for _ in range(REACH):
        near, marked = marked, marked.copy()
        marked[1:] |= near[:-1] & joined
        marked[:-1] |= near[1:] & joined
    return marked


@njit(**OPTIONS)
def _score(
    hidden_weight: Floats,
    gap_bias: Floats,
    mixing_weight: Floats,
    mixing_bias: Floats,
    denial_cost: np.float32,
    evidence: Floats,
    support: Floats,
    features: Floats,
    word: NDArray[np.int32],
    gap: NDArray[np.uint8],
    negated: NDArray[np.bool_],
    named: NDArray[np.int8],
    tokens: NDArray[np.intp],
    bounds: NDArray[np.int64],
    chapter: NDArray[np.int8],
    logit: Floats,
    pooled: NDArray[np.float64],
) -> None:
    """The words' arrays are flat. `support` and `features` end in zeros for nobody, who stands beyond a phrase's end.

    Each layer runs over a block of tokens, with no branch, so that the processor can work on several at once.
    """
    nobody = len(evidence) // CHAPTER_COUNT
    windows = np.empty((_BLOCK, WINDOW), np.int64)
    hidden, shares = np.empty(_BLOCK * HIDDEN, np.float32), np.empty(_BLOCK * _SHARES, np.float32)
    changes = np.empty(_BLOCK * _CHAPTERS, np.float32)  # a row's padding holds a part of other words' support
    logits = np.empty(CHAPTER_COUNT, np.float32)
    counted, cells = np.empty(_BLOCK * CHAPTER_COUNT, np.float32), np.empty(_BLOCK * CHAPTER_COUNT, np.int64)
    text = 0
    for start in range(0, len(tokens), _BLOCK):
        block = tokens[start : start + _BLOCK]
        for row, at in enumerate(block):
            windows[row, REACH] = word[at]
            left = right = True
            for step in range(1, REACH + 1):
                left &= gap[max(at - step + 1, 0)] < PAUSE
                right &= gap[min(at + step, len(word))] < PAUSE
                windows[row, REACH - step] = nobody + left * (word[max(at - step, 0)] - nobody)
                windows[row, REACH + step] = nobody + right * (word[min(at + step, len(word) - 1)] - nobody)
        for row, at in enumerate(block):
            bias, own = gap_bias[(gap[at] * GAPS + gap[at + 1]) * HIDDEN :], hidden[row * HIDDEN :]
            for place in range(WINDOW):
                seen, weight = features[windows[row, place] * FEATURES :], hidden_weight[place * FEATURES * HIDDEN :]
                affine(FEATURES, HIDDEN, seen, weight, own if place else bias, own)
        for unit in range(len(block) * HIDDEN):
            hidden[unit] = max(hidden[unit], _ZERO)
        for row in range(len(block)):
            affine(HIDDEN, _SHARES, hidden[row * HIDDEN :], mixing_weight, mixing_bias, shares[row * _SHARES :])
        for row in range(len(block)):
            change, share = changes[row * _CHAPTERS :], shares[row * _SHARES :]
            change[:_CHAPTERS] = share[WINDOW]
            for place in range(WINDOW):
                affine(1, _CHAPTERS, share[place:], support[windows[row, place] * CHAPTER_COUNT :], change, change)

        count = 0
        for row, at in enumerate(block):
            while at >= bounds[text + 1]:
                text += 1
            own, change = evidence[word[at] * CHAPTER_COUNT :], changes[row * _CHAPTERS :]
            least = np.float32(-MOST_DOUBT if features[word[at] * FEATURES + COMPLETENESS] > COMPLETE else -np.inf)
            best, best_logit = 0, np.float32(-np.inf)
            for each in range(CHAPTER_COUNT):
                logits[each] = own[each] + max(change[each], least) + np.float32(RESTING_LOGIT)
                best += (logits[each] > best_logit) * (each - best)
                best_logit = max(best_logit, logits[each])
            if named[at] >= 0:
                best = named[at]
                logits[:] = _NEGLIGIBLE
                logits[best] = best_logit
            chapter[at], logit[at] = best, best_logit
            for each in range(CHAPTER_COUNT):
                counted[count], cells[count] = logits[each] - denial_cost * negated[at], text * CHAPTER_COUNT + each
                count += logits[each] > _NEGLIGIBLE
        for each in range(count):
            pooled[cells[each]] += np.exp(np.float32(SHARPNESS * min(counted[each], CEILING)))
