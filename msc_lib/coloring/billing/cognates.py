"""Reads notes in another language with the English vocabulary, through the words that are spelled alike."""

from dataclasses import replace

import numpy as np

from msc_lib.coloring.billing.settings import BillingSettings
from msc_lib.coloring.billing.stems import SHORTEST_STEM, Lookalikes, stems_of
from msc_lib.coloring.builtin.dictionary import load_dictionary
from msc_lib.coloring.builtin.matcher import Matcher
from msc_lib.coloring.mentions import Mentions
from msc_lib.parsed import ParsedNotes
from msc_lib.text.words import UNKNOWN, Words


class CognateMatcher:
    """Reads "fibrosis del pulmón" as "fibrosis of pulmonary", which the vocabulary matches in any order."""

    def __init__(self, settings: BillingSettings) -> None:
        self._matcher, self._least = Matcher(), settings.cognate_resemblance
        self._english = Words.of(sorted(filter(str.islower, load_dictionary().symbols), key=len))
        self._lookalikes = Lookalikes(stems_of(self._english))

    def find(self, notes: ParsedNotes) -> Mentions:
        words = notes.tokens.words
        foreign = (self._english.find(words) == UNKNOWN) & ~words.is_number
        short = np.diff(words.bounds) <= SHORTEST_STEM
        asked = np.flatnonzero(foreign & ~short)
        nearest, cosine = self._lookalikes.nearest(stems_of(words.take(asked)), 1)
        read = np.array(words.strings, object)
        alike = cosine[:, 0] >= self._least
        read[asked[alike]] = self._english.take(nearest[alike, 0]).strings
        # A short word in lower case is most likely an article or a preposition, which a wording may skip.
        small = (foreign & short)[notes.tokens.word] & (notes.tokens.capitals == 0)
        word = np.where(small, np.int32(len(words)), notes.tokens.word)
        return self._matcher.find(
            replace(notes, tokens=replace(notes.tokens, word=word, words=Words.of([*read, "of"])))
        )
