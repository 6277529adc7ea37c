"""An abbreviation that a note defines, as in "pulmonary embolism (PE)", means its long form throughout that note."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import PROBLEM
from msc_lib.parsed import ParsedNotes
from msc_lib.text.characters import is_digit
from msc_lib.text.compiled import compiled
from msc_lib.text.tokens import PARENTHESIS, SENTENCE

_LONGEST = 7  # letters
_SPARE_WORDS = 2  # of a long form, which give the abbreviation no letter


def with_defined_abbreviations(notes: ParsedNotes, mentions: Mentions) -> Mentions:
    """Each use becomes a copy of its long form's mention, unless it is part of a longer name, such as "PE protocol".

    A long form with no problem in it takes the usual meaning away: "computer aided detection (CAD)".
    """
    tokens = notes.tokens
    # Capitals matter: "WAS" may be a syndrome where "was" is not.
    uses = (tokens.capitals >= 2).nonzero()[0]
    uses = uses[tokens.end[uses] - tokens.start[uses] <= _LONGEST]
    short = uses[notes.boundary[uses] == PARENTHESIS]
    long = short.copy()
    _find_long_forms(short, tokens.word, notes.boundary, tokens.words.letters, tokens.words.bounds, long)
    short, long = short[long < short], long[long < short]
    if not len(short) or not len(mentions.first):
        return mentions

    # The long form must be the mention, and not just hold it as "heart failure clinic (HFC)" does.
    meant = np.searchsorted(mentions.first, short) - 1
    covered = np.minimum(mentions.after[meant], short) - np.maximum(mentions.first[meant], long)
    is_meant = (meant >= 0) & ((mentions.after[meant] == short) | (2 * covered > short - long))
    decided = is_meant | ~mentions.take(mentions.kind == PROBLEM).touch(long, short)
    defined, earliest = np.unique(notes.word_in_note(short[decided]), return_index=True)
    meant = np.where(is_meant, meant, -1)[decided][earliest]

    uses = uses[notes.is_word_of(uses, short[decided])]
    uses = uses[~mentions.take(mentions.after - mentions.first > 1).touch(uses, uses + 1)]
    meant = meant[np.searchsorted(defined, notes.word_in_note(uses))]
    first = uses[meant >= 0].astype(np.int32)
    copies = replace(mentions.take(meant[meant >= 0]), first=first, after=first + 1)
    is_use = np.zeros(len(tokens.word), np.bool_)
    is_use[uses] = True
    return mentions.take(~is_use.take(mentions.first)).joined(copies)


@compiled(allocates=False)
def _find_long_forms(
    short: NDArray[np.intp],
    word: NDArray[np.int32],
    boundary: NDArray[np.uint8],
    letters: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    long: NDArray[np.intp],
) -> None:
    """Moves `long` back from each abbreviation to the first token of its long form, if it has one.

    The long form is the fewest words before it that begin with its first letter and hold its letters in order, or
    whose initials are its letters in any order, as in "myotonic dystrophy (DM)".
    """
    for index in range(len(short)):
        first = at = short[index]
        wanted = letters[bounds[word[at]] : bounds[word[at] + 1]]
        while long[index] == at and first > at - len(wanted) - _SPARE_WORDS and boundary[first] < SENTENCE:
            first -= 1
            matched = initials = 0  # `initials` has a bit for each wanted letter that one of the words begins with
            for token in range(first, at):
                spelling = letters[bounds[word[token]] : bounds[word[token] + 1]]
                for letter in spelling:
                    matched += matched < len(wanted) and letter == wanted[matched]
                    while 0 < matched < len(wanted) and is_digit(wanted[matched]):  # a digit needs no match
                        matched += 1
                for place in range(len(wanted)):
                    if wanted[place] == spelling[0] and not initials & (1 << place):
                        initials |= 1 << place
                        break
            in_any_order = at - first == len(wanted) and initials == (1 << len(wanted)) - 1
            if in_any_order or (matched == len(wanted) and letters[bounds[word[first]]] == wanted[0]):
                long[index] = first
