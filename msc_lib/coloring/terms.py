"""Each segment's term: the few words around its strongest one, normalized. Keywords derive from terms."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.text.ragged import spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import PAUSE, Tokens
from msc_lib.text.words import ODD_MULTIPLIER, Words, intern

MOST_WORDS = 4
LONGEST_WORD = 30


def segment_terms(
    tokens: Tokens, first: NDArray[np.integer], peak: NDArray[np.integer], after: NDArray[np.integer]
) -> tuple[NDArray[np.int32], list[str]]:
    """Each segment's index into the distinct terms. The arguments index tokens; `after` is just past the segment.

    A term holds no number, spans no punctuation or placeholder, and has no stop word at either end. It is empty when
    that leaves nothing.
    """
    allowed = ~tokens.words.is_number & (np.diff(tokens.words.bounds) <= LONGEST_WORD)
    content = allowed & is_content(tokens.words)
    start, end = peak.astype(np.int64), (peak + allowed[tokens.word[peak]]).astype(np.int64)
    for _ in range(MOST_WORDS - 1):
        growing = np.flatnonzero((start < end) & (end - start < MOST_WORDS) & (end < after))
        end[growing] += allowed[tokens.word[end[growing]]] & (tokens.gap[end[growing]] < PAUSE)
        growing = np.flatnonzero((start < end) & (end - start < MOST_WORDS) & (start > first))
        start[growing] -= allowed[tokens.word[start[growing] - 1]] & (tokens.gap[start[growing]] < PAUSE)
    for _ in range(MOST_WORDS):
        left = np.flatnonzero(start < end)
        start[left] += ~content[tokens.word[start[left]]]
        left = np.flatnonzero(start < end)
        end[left] -= ~content[tokens.word[end[left] - 1]]

    hashes = np.zeros(len(start), np.uint64)
    for place in range(MOST_WORDS):
        longer = np.flatnonzero(start + place < end)
        hashes[longer] = (hashes[longer] ^ tokens.words.hashes[tokens.word[start[longer] + place]]) * ODD_MULTIPLIER
    term, example = intern(hashes)
    return term, _spell(tokens, start[example], end[example])


def _spell(tokens: Tokens, start: NDArray[np.int64], end: NDArray[np.int64]) -> list[str]:
    positions, bounds = spread(start, end)
    words = tokens.words.take(tokens.word[positions])
    goes_on = np.ones(len(words) + 1, np.bool_)
    goes_on[bounds] = False
    spaced = np.insert(words.letters, words.bounds[goes_on], ord(" "))
    return Words(spaced, (words.bounds + np.cumsum(goes_on))[bounds]).strings
