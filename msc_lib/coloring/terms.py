"""The term of a learned mention: the few words around its strongest one. Keywords derive from terms.

Readers who may not see note text do see keywords, so a term holds no word that could be a person's name. A mention of
the built-in vocabulary needs none of this: its term is the vocabulary's own wording.
"""

import numpy as np
from numpy.typing import NDArray

from msc_lib.parsed import ParsedNotes
from msc_lib.text.ragged import spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import PAUSE, Tokens
from msc_lib.text.words import ODD_MULTIPLIER, Words, intern

MOST_WORDS = 4
LONGEST_WORD = 30


def learned_terms(
    notes: ParsedNotes, first: NDArray[np.integer], peak: NDArray[np.integer], after: NDArray[np.integer]
) -> tuple[NDArray[np.int32], list[str]]:
    """Each mention's index into the distinct terms. The arguments index tokens; `after` is just past the mention.

    A term holds no number or name, spans no punctuation or placeholder, and has no stop word at either end. It is
    empty when that leaves nothing.
    """
    tokens = notes.tokens
    allowed = (~tokens.words.is_number & (np.diff(tokens.words.bounds) <= LONGEST_WORD))[tokens.word]
    inside = spread(first, after)[0]
    allowed[inside] &= _is_no_name(notes, inside)
    content = is_content(tokens.words)
    start, end = peak.astype(np.int64), (peak + allowed[peak]).astype(np.int64)
    for _ in range(MOST_WORDS - 1):
        growing = np.flatnonzero((start < end) & (end - start < MOST_WORDS) & (end < after))
        end[growing] += allowed[end[growing]] & (tokens.gap[end[growing]] < PAUSE)
        growing = np.flatnonzero((start < end) & (end - start < MOST_WORDS) & (start > first))
        start[growing] -= allowed[start[growing] - 1] & (tokens.gap[start[growing]] < PAUSE)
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


def _is_no_name(notes: ParsedNotes, at: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether each of these tokens is surely none: it has no capital, and follows no title in its note.

    So a note that is all in one letter case proves nothing. A count of patients would not do: many are called Smith.
    """
    tokens = notes.tokens
    capitalized = (tokens.capitals == 1) & (tokens.end - tokens.start > 1)
    uses_capitals = np.bincount(notes.note[capitalized], minlength=len(notes.batch)) > 0
    return np.asarray((tokens.capitals[at] == 0) & uses_capitals[notes.note[at]] & ~notes.names_a_person(at))


def _spell(tokens: Tokens, start: NDArray[np.int64], end: NDArray[np.int64]) -> list[str]:
    positions, bounds = spread(start, end)
    words = tokens.words.take(tokens.word[positions])
    goes_on = np.ones(len(words) + 1, np.bool_)
    goes_on[bounds] = False
    spaced = np.insert(words.letters, words.bounds[goes_on], ord(" "))
    return Words(spaced, (words.bounds + np.cumsum(goes_on))[bounds]).strings
