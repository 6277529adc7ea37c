"""The term of a learned mention: the few words around its strongest one. Keywords derive from terms.

Readers who may not see note text do see keywords, so a term holds no word that could be a person's name. A mention of
the built-in vocabulary needs none of this: its term is the vocabulary's own wording.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import compiled
from msc_lib.text.numbering import intern
from msc_lib.text.ragged import spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import PAUSE, Tokens
from msc_lib.text.words import extend_hash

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
    inside, allowed = spread(first, after)[0], np.zeros(len(tokens.word), np.bool_)
    is_plain = ~tokens.words.is_number & (tokens.words.lengths <= LONGEST_WORD)
    allowed[inside] = is_plain[tokens.word[inside]] & _is_no_name(notes, inside)
    start, end, hashes = first.astype(np.int64), after.astype(np.int64), np.zeros(len(first), np.uint64)
    words = tokens.word, is_content(tokens.words), tokens.words.hashes
    _narrow(start, peak.astype(np.int64), end, allowed, tokens.separator, *words, hashes)
    term, example = intern(hashes)
    return term, _spell(tokens, start[example], end[example])


@compiled(allocates=False)
def _narrow(
    first: NDArray[np.int64],
    peak: NDArray[np.int64],
    after: NDArray[np.int64],
    allowed: NDArray[np.bool_],
    separator: NDArray[np.uint8],
    word: NDArray[np.int32],
    is_content: NDArray[np.bool_],
    word_hashes: NDArray[np.uint64],
    hashes: NDArray[np.uint64],
) -> None:
    """Moves `first` and `after` from each mention's edges to its term's, and notes the term's hash in `hashes`."""
    for mention in range(len(peak)):
        start, end = peak[mention], peak[mention] + allowed[peak[mention]]
        for _ in range(MOST_WORDS - 1):
            if 0 < end - start < MOST_WORDS and end < after[mention]:
                end += allowed[end] and separator[end] < PAUSE
            if 0 < end - start < MOST_WORDS and start > first[mention]:
                start -= allowed[start - 1] and separator[start] < PAUSE
        while start < end and not is_content[word[start]]:
            start += 1
        while start < end and not is_content[word[end - 1]]:
            end -= 1
        first[mention], after[mention] = start, end
        for token in range(start, end):
            hashes[mention] = extend_hash(hashes[mention], word_hashes[word[token]])


def _is_no_name(notes: ParsedNotes, at: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether each of these tokens is surely none: it has no capital, and follows no title in its note.

    So a note that is all in one letter case proves nothing. A count of patients would not do: many are called Smith.
    """
    tokens = notes.tokens
    capitalized = ((tokens.capitals == 1) & (tokens.end - tokens.start > 1)).nonzero()[0]
    bounds = capitalized.searchsorted(tokens.bounds)
    uses_capitals = bounds[1:] > bounds[:-1]
    return np.asarray((tokens.capitals[at] == 0) & uses_capitals[notes.note[at]] & ~notes.names_a_person(at))


def _spell(tokens: Tokens, start: NDArray[np.int64], end: NDArray[np.int64]) -> list[str]:
    positions, bounds = spread(start, end)
    words = tokens.words.take(tokens.word[positions]).strings
    return [" ".join(words[first:after]) for first, after in pairwise(bounds.tolist())]
