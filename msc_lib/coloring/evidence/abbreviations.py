"""An abbreviation that a note defines, as in "pulmonary embolism (PE)", takes the color of what it stands for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.forward import Logits
from msc_lib.coloring.settings import PhraseSettings
from msc_lib.text.compiled import njit
from msc_lib.text.tokens import PARENTHESIS, SENTENCE, Tokens

_NINE = ord("9")


class _Text(NamedTuple):
    """The parts of `Tokens` that the compiled search needs."""

    word: NDArray[np.int32]
    boundary: NDArray[np.uint8]
    letters: NDArray[np.uint32]
    letter_bounds: NDArray[np.int64]


def color_abbreviations(tokens: Tokens, logits: Logits, settings: PhraseSettings) -> None:
    """Changes the tokens' chapters and logits in place."""
    # Capitals matter: "WAS" may be a syndrome where "was" is not.
    length = tokens.end - tokens.start
    abbreviated = np.flatnonzero((tokens.capitals >= 2) & (length <= settings.longest_defined_abbreviation))
    short = abbreviated[tokens.gap[abbreviated] == PARENTHESIS]
    text = _Text(tokens.word, tokens.gap, tokens.words.letters, tokens.words.bounds)
    meaning = _find_meanings(short, text, logits.token, settings.long_form_spare_words)
    short, meaning = short[meaning != short], meaning[meaning != short]
    defined, first = np.unique(_word_in_note(tokens, short), return_index=True)
    uses = abbreviated[np.isin(_word_in_note(tokens, abbreviated), defined)]
    meant = meaning[first[np.searchsorted(defined, _word_in_note(tokens, uses))]]
    usual_logit, defined_logit = logits.token[uses] - settings.redefinition_penalty, logits.token[meant]
    logits.chapter[uses] = np.where(defined_logit > usual_logit, logits.chapter[meant], logits.chapter[uses])
    logits.token[uses] = np.maximum(usual_logit, defined_logit)


def _word_in_note(tokens: Tokens, at: NDArray[np.intp]) -> NDArray[np.int64]:
    """A number for each pair of a note and a word, since a definition holds in its usual_logit note only."""
    return np.asarray(np.searchsorted(tokens.bounds, at, side="right") * len(tokens.words) + tokens.word[at])


@njit(cache=True, nogil=True)
def _find_meanings(
    short: NDArray[np.intp], text: _Text, logit: NDArray[np.float32], spare_words: int
) -> NDArray[np.intp]:
    """For each abbreviation in `short`, the strongest token of its long form, or itself if it has no long form.

    The long form is the fewest words before it that begin with its first letter and hold its letters in order.
    """
    word, boundary, letters, bounds = text
    meaning = short.copy()
    for index, at in enumerate(short):
        wanted = letters[bounds[word[at]] : bounds[word[at] + 1]]
        first = at
        while meaning[index] == at and first > at - len(wanted) - spare_words and boundary[first] < SENTENCE:
            first -= 1
            matched, strongest = 0, first
            for each in range(first, at):
                strongest = each if logit[each] > logit[strongest] else strongest
                for letter in letters[bounds[word[each]] : bounds[word[each] + 1]]:
                    matched += matched < len(wanted) and letter == wanted[matched]
                    while 0 < matched < len(wanted) and wanted[matched] <= _NINE:  # a digit needs no match
                        matched += 1
            if matched == len(wanted) and letters[bounds[word[first]]] == wanted[0]:
                meaning[index] = strongest
    return meaning
