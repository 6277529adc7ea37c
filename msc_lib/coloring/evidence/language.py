"""Tells the notes in another language, where the English vocabulary would match by chance: "pie" is a foot."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.evidence.lexicon import Lexicon
from msc_lib.coloring.subwords import Subwords
from msc_lib.parsed import ParsedNotes
from msc_lib.text.stop_words import is_content
from msc_lib.text.words import Words

# Of the words in English notes ICD's titles use half or more, and of those in Spanish notes about a tenth.
_LEAST_ENGLISH = 0.3
_LONGEST_SMALL_WORD = 3  # letters: many languages have "a", "de" and "no"
_ONLY_ENGLISH = Subwords.of_whole(Words.of(["the", "with", "and"]))


class Language:
    def __init__(self, lexicon: Lexicon) -> None:
        self._icd_use, used = lexicon.icd_use, lexicon.note_use
        admissions = _share_of_admissions(used.rows[:, 0] * used.steps[0])
        in_icd = admissions[np.isin(used.keys, lexicon.icd_use.keys)].sum() >= _LEAST_ENGLISH * admissions.sum()
        self.site_is_english = in_icd or _share_of_admissions(used.look_up(_ONLY_ENGLISH)).max() > 1 / 2

    def is_foreign(self, notes: ParsedNotes) -> NDArray[np.bool_]:
        """For each note. At an English site none is, since a list of lab values would look so."""
        if self.site_is_english:
            return np.zeros(len(notes.batch), np.bool_)
        words = notes.tokens.words
        english = self._icd_use.look_up(Subwords.of_whole(words)).any(axis=1) | ~is_content(words)
        counted = (np.diff(words.bounds) > _LONGEST_SMALL_WORD) & ~words.is_number
        return np.bincount(notes.note, ((english - _LEAST_ENGLISH) * counted)[notes.tokens.word], len(notes.batch)) < 0


def _share_of_admissions(note_use: NDArray[np.floating]) -> NDArray[np.floating]:
    """Undoes the scaling of `Lexicon.note_use`."""
    return np.expm1(2 * note_use) / 100
