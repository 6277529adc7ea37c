"""Finds the vocabulary's wordings in notes.

1. Each word is read as a symbol, which its other spellings share: "renal" and "kidneys" are one.
2. A problem's words may stand in any order, with small words and qualifiers between them, so that "knee pain" matches
   "pain in the left knee" (search.py).
3. The words around a match settle what it leaves open: its sense, its site and its side (context.py).
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.context import choose_senses, choose_sites, take_in_sides
from msc_lib.coloring.builtin.dictionary import UNKNOWN_SYMBOL, load_dictionary
from msc_lib.coloring.builtin.search import Index, Text, search
from msc_lib.coloring.builtin.spelling import known_spelling
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE
from msc_lib.parsed import ParsedNotes
from msc_lib.text.compiled import njit
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.stop_list import STOP_LIST
from msc_lib.text.tokens import SENTENCE

_LOWER_CASE, _CAPITALIZED, _IN_CAPITALS = range(3)
_LONGEST_SHORT_FORM = 5
_STOP_WORDS = frozenset(STOP_LIST)


class Matcher:
    def __init__(self) -> None:
        self._dictionary = load_dictionary()
        self._index = Index.of(self._dictionary.tables)
        self._look_up = lru_cache(maxsize=100_000)(self._look_up_word)
        self._punctuation = np.array([self._dictionary.symbols.get(chr(code), 0) for code in range(128)], np.int32)

    def find(self, notes: ParsedNotes) -> Mentions:
        tables = self._dictionary.tables
        symbol, alone, doubtful = self._read_words(notes)
        text = Text(symbol, alone, notes.boundary, notes.mark_before == ord(","), notes.note)
        first, after, entry = search(tables, self._index, text)

        ambiguous = np.flatnonzero(tables.senses[entry])
        at, end = first[ambiguous], after[ambiguous]
        marks = self._punctuation.take(np.array(notes.marks_around(at, end - 1)), mode="clip")
        topics, topic = notes.topics_at(at)
        cues = np.column_stack([*marks, self._symbols_of(topics)[topic]])
        entry[ambiguous] = choose_senses(tables, self._index, text, at, end, entry[ambiguous], doubtful[at], cues)
        first, after, entry = (column[entry != UNKNOWN] for column in (first, after, entry))
        choose_sites(tables, text, first, entry)
        side = take_in_sides(tables, text, first, after)

        entries, term = np.unique(entry, return_inverse=True)
        codes, code = np.unique(np.append(NO_CODE, tables.code[entry, side]), return_inverse=True)
        return Mentions(
            first=first,
            after=after,
            kind=tables.kind[entry],
            chapter=tables.chapter[entry],
            score=tables.score[entry],
            code=(code[1:] - 1).astype(np.int32),
            codes=[self._dictionary.codes[each] for each in codes[1:].tolist()],
            term=term.astype(np.int32),
            terms=[self._dictionary.terms[each] for each in entries.tolist()],
        )

    def _symbols_of(self, words: Sequence[str]) -> NDArray[np.int32]:
        return np.array([self._dictionary.symbols.get(word, UNKNOWN_SYMBOL) for word in words], np.int32)

    def _read_words(self, notes: ParsedNotes) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
        """For each token: its symbol, its entry if it stands alone, and whether its capitals say nothing.

        In "USES HEARING AIDS" they say nothing, and a short form that is also an everyday word needs a cue.
        """
        tokens = notes.tokens
        found = np.array(list(map(self._look_up, tokens.words.strings)), np.int32).reshape(-1, 7)
        case = np.where(tokens.end - tokens.start == 1, 2 * tokens.capitals, np.minimum(tokens.capitals, _IN_CAPITALS))
        symbol, alone = found[tokens.word, case], found[tokens.word, 3 + case]
        everyday = np.flatnonzero((case == _IN_CAPITALS) & (found[:, 0] != found[:, _IN_CAPITALS])[tokens.word])
        shouted = everyday[_among_capitals(everyday, case, found[:, 6], tokens.word, notes.boundary)]
        doubtful = np.zeros(len(symbol), np.bool_)
        doubtful[shouted] = True
        symbol[shouted] = found[tokens.word[shouted], _LOWER_CASE]
        plain = shouted[self._dictionary.tables.senses[alone[shouted]] == 0]
        alone[plain] = found[tokens.word[plain], 3 + _LOWER_CASE]
        symbol[notes.is_name], alone[notes.is_name] = UNKNOWN_SYMBOL, UNKNOWN
        return symbol, alone, doubtful

    def _look_up_word(self, word: str) -> tuple[int, ...]:
        """Its symbol in each of the three letter cases, likewise its entry, and whether it is surely no short form."""
        symbols, single_words = self._dictionary.symbols, self._dictionary.single_words
        lower = known_spelling(word, symbols)
        capitals = word.upper() if word.upper() in symbols else lower or word.removesuffix("s").upper()
        spellings = (lower, None if word in self._dictionary.given_names else lower, capitals)
        found = [symbols.get(spelling or "", UNKNOWN_SYMBOL) for spelling in spellings]
        entries = [
            single_words.get(spelling or "", single_words.get(f"#{symbol}", UNKNOWN))
            for spelling, symbol in zip(spellings, found, strict=True)
        ]
        return *found, *entries, len(word) > _LONGEST_SHORT_FORM or (word in _STOP_WORDS and len(word) > 1)


@njit(cache=True, nogil=True)
def _among_capitals(
    at: NDArray[np.intp],
    case: NDArray[np.uint8],
    is_plain_word: NDArray[np.int32],
    word: NDArray[np.int32],
    boundary: NDArray[np.uint8],
) -> NDArray[np.bool_]:
    """Whether a plain word near each of these tokens, in its sentence, is in capitals too, and none is not."""
    shouted = np.zeros(len(at), np.bool_)
    for index, token in enumerate(at):
        loud = quiet = 0
        for step in (-1, 1):
            near = token + step
            while abs(near - token) <= 3 and 0 <= near < len(word) and boundary[near + (step < 0)] < SENTENCE:
                loud += is_plain_word[word[near]] and case[near] == _IN_CAPITALS
                quiet += is_plain_word[word[near]] and case[near] != _IN_CAPITALS
                near += step
        shouted[index] = loud > 0 and quiet == 0
    return shouted
