"""Reads each token as a symbol of the vocabulary. Letter case decides what some words are: "AIDS", "aids"."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.dictionary import UNKNOWN_SYMBOL, Dictionary
from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import njit
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.speller import Speller
from msc_lib.text.stop_list import STOP_LIST
from msc_lib.text.tokens import SENTENCE
from msc_lib.text.words import Words

_CASES = _LOWER_CASE, _CAPITALIZED, _MIXED_CASE, _IN_CAPITALS = range(4)  # "pvcs", "Pvcs", "PVCs", "PVCS"
_LONGEST_SHORT_FORM = 5
_SHORTEST_CORRECTED = 9  # a shorter word is too often one letter from another
_WORDS_AROUND = 3
_STOP_WORDS = Words.of([word for word in STOP_LIST if len(word) > 1])


class Symbols(NamedTuple):
    """A column for each token."""

    symbol: NDArray[np.int32]
    alone: NDArray[np.int32]  # its entry as a wording of one word, or UNKNOWN
    doubtful: NDArray[np.bool_]  # an everyday word amid capitals, which is a short form only with a cue


class SymbolReader:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._row = lru_cache(maxsize=100_000)(self._look_up)
        self._speller = Speller(Words.of(dictionary.often_misspelled))

    def read(self, notes: ParsedNotes) -> Symbols:
        tokens, words = notes.tokens, notes.tokens.words
        rows = self._rows(words)
        unknown = np.flatnonzero((rows[:, 0, 0] == UNKNOWN_SYMBOL) & (np.diff(words.bounds) >= _SHORTEST_CORRECTED))
        if len(unknown):
            rows[unknown] = self._rows(self._speller.correct(words.take(unknown), np.ones(len(unknown), np.bool_), 0))
        is_plain_word = (np.diff(words.bounds) > _LONGEST_SHORT_FORM) | (_STOP_WORDS.find(words) != UNKNOWN)
        case = np.where(
            tokens.capitals == tokens.end - tokens.start, np.uint8(_IN_CAPITALS), tokens.capitals.clip(0, 2)
        )
        found = Symbols(
            *_read_tokens(rows, tokens.word, case, is_plain_word, notes.boundary, self._dictionary.tables.senses)
        )
        found.symbol[notes.is_name], found.alone[notes.is_name] = UNKNOWN_SYMBOL, UNKNOWN
        return found

    def _rows(self, words: Words) -> NDArray[np.int32]:
        """Words x cases x (symbol, entry)."""
        return np.frombuffer(bytearray().join(map(self._row, words.strings)), np.int32).reshape(-1, len(_CASES), 2)

    def _look_up(self, word: str) -> bytes:
        symbols, single_words = self._dictionary.symbols, self._dictionary.single_words
        lower = known_spelling(word, symbols)
        capitalized = None if word in self._dictionary.given_names else lower
        mixed = next((each for each in (word.upper(), word.removesuffix("s").upper()) if each in symbols), lower)
        # A short form keeps the "s" of its plural in lower case: "PDS" is a suture, and no plural of "PD".
        in_capitals = word.upper() if word.upper() in symbols else word if len(word) < _LONGEST_SHORT_FORM else lower
        row = []
        for spelling in (lower, capitalized, mixed, in_capitals):
            symbol = symbols.get(spelling or "", UNKNOWN_SYMBOL)
            row += [symbol, single_words.get(spelling or "", single_words.get(f"#{symbol}", UNKNOWN))]
        return np.array(row, np.int32).tobytes()


@njit(cache=True, nogil=True)
def _read_tokens(
    rows: NDArray[np.int32],
    word: NDArray[np.int32],
    case: NDArray[np.uint8],
    is_plain_word: NDArray[np.bool_],
    boundary: NDArray[np.uint8],
    senses: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
    symbol, alone = np.empty(len(word), np.int32), np.empty(len(word), np.int32)
    doubtful = np.zeros(len(word), np.bool_)
    for token in range(len(word)):
        its = word[token]
        symbol[token], alone[token] = rows[its, case[token], 0], rows[its, case[token], 1]
        if case[token] != _IN_CAPITALS or symbol[token] == rows[its, _LOWER_CASE, 0]:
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
    return symbol, alone, doubtful
