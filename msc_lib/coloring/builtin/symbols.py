"""Reads each token as a symbol of the vocabulary. Letter case decides what some words are: "AIDS", "aids"."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.dictionary import UNKNOWN_SYMBOL, Dictionary
from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.speller import Speller
from msc_lib.text.stop_words import STOP_WORDS
from msc_lib.text.tokens import SENTENCE
from msc_lib.text.word_memo import WordMemo
from msc_lib.text.words import Words

_CASES = _LOWER_CASE, _CAPITALIZED, _MIXED_CASE, _IN_CAPITALS = range(4)  # "pvcs", "Pvcs", "PVCs", "PVCS"
_LONGEST_SHORT_FORM = 5
_SHORTEST_CORRECTED = 9  # a shorter word is too often one letter from another
_WORDS_AROUND = 3
_UNKNOWN_WORD = (UNKNOWN_SYMBOL, UNKNOWN)


class Symbols(NamedTuple):
    """A column for each token."""

    symbol: NDArray[np.int32]
    alone: NDArray[np.int32]  # its entry as a wording of one word, or UNKNOWN
    doubtful: NDArray[np.bool_]  # an everyday word amid capitals, which is a short form only with a cue


class SymbolReader:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary, self._given_names = dictionary, set(dictionary.given_names)
        self._speller = Speller(Words.of(dictionary.often_misspelled))
        self._rows = WordMemo(self._read_words)

    def read(self, notes: ParsedNotes) -> Symbols:
        tokens, words, size = notes.tokens, notes.tokens.words, len(notes.tokens.word)
        is_stop_word = (STOP_WORDS.find(words) != UNKNOWN) & (words.lengths > 1)
        is_plain_word = (words.lengths > _LONGEST_SHORT_FORM) | is_stop_word
        case = np.minimum(tokens.capitals, _MIXED_CASE)
        case[tokens.capitals == tokens.end - tokens.start] = _IN_CAPITALS
        found = Symbols(np.empty(size, np.int32), np.empty(size, np.int32), np.zeros(size, np.bool_))
        senses = self._dictionary.tables.senses
        _read_tokens(self._rows(words), tokens.word, case, is_plain_word, notes.boundary, senses, *found)
        found.symbol[notes.names], found.alone[notes.names] = UNKNOWN_SYMBOL, UNKNOWN
        return found

    def _read_words(self, words: Words) -> NDArray[np.int32]:
        """Words x cases x (symbol, entry)."""
        rows = list(map(self._look_up, words.strings))
        unknown = np.array([row[0] == UNKNOWN_SYMBOL for row in rows], np.bool_)
        corrected = self._speller.correct(words, unknown, _SHORTEST_CORRECTED)
        for word in (corrected.hashes != words.hashes).nonzero()[0].tolist():
            rows[word] = self._look_up(corrected.strings[word])
        return np.array(rows, np.int32).reshape(-1, len(_CASES), 2)

    def _look_up(self, word: str) -> tuple[int, ...]:
        symbols, upper = self._dictionary.symbols, word.upper()
        lower = self._meaning(known_spelling(word, symbols))
        capitalized = _UNKNOWN_WORD if word in self._given_names else lower
        if upper in symbols:
            return lower + capitalized + 2 * self._meaning(upper)
        mixed = self._meaning(upper[:-1]) if word.endswith("s") and upper[:-1] in symbols else lower
        # A short form keeps the "s" of its plural in lower case: "PDS" is a suture, and no plural of "PD".
        return lower + capitalized + mixed + (self._meaning(word) if len(word) < _LONGEST_SHORT_FORM else lower)

    def _meaning(self, spelling: str | None) -> tuple[int, int]:
        """Its symbol, and its entry as a wording of one word."""
        symbols, single_words = self._dictionary.symbols, self._dictionary.single_words
        if spelling is None or spelling not in symbols:
            return _UNKNOWN_WORD
        return symbols[spelling], single_words.get(spelling, single_words.get(f"#{symbols[spelling]}", UNKNOWN))


@compiled(allocates=False)
def _read_tokens(
    rows: NDArray[np.int32],
    word: NDArray[np.int32],
    case: NDArray[np.uint8],
    is_plain_word: NDArray[np.bool_],
    boundary: NDArray[np.uint8],
    senses: NDArray[np.int32],
    symbol: NDArray[np.int32],
    alone: NDArray[np.int32],
    doubtful: NDArray[np.bool_],
) -> None:
    for token in range(len(word)):
        its = word[token]
        symbol[token], alone[token] = rows[its, case[token], 0], rows[its, case[token], 1]
        if (case[token] != _IN_CAPITALS) | (symbol[token] == rows[its, _LOWER_CASE, 0]):
            continue
        # Where the plain words around it are in capitals too, its own say nothing: "USES HEARING AIDS".
        in_capitals = others = 0
        for step in (-1, 1):
            for near in range(token + step, token + step * (_WORDS_AROUND + 1), step):
                if not 0 <= near < len(word) or boundary[near + (step < 0)] == SENTENCE:
                    break
                in_capitals += is_plain_word[word[near]] and case[near] == _IN_CAPITALS
                others += is_plain_word[word[near]] and case[near] != _IN_CAPITALS
        if in_capitals and not others:
            doubtful[token] = alone[token] != UNKNOWN and senses[alone[token]] > 0
            symbol[token] = rows[its, _LOWER_CASE, 0]
            alone[token] = alone[token] if doubtful[token] else rows[its, _LOWER_CASE, 1]
