"""Finds the vocabulary's wordings in notes.

1. Each word is read as a symbol, which its other spellings share: "renal" and "kidneys" are one (symbols.py).
2. A problem's words may stand in any order, with small words and qualifiers between them, so that "knee pain" matches
   "pain in the left knee" (search.py).
3. The words around a match settle what it leaves open: its sense, its site and its side (context.py).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.context import choose_senses, choose_sites, take_in_sides
from msc_lib.coloring.builtin.dictionary import UNKNOWN_SYMBOL, load_dictionary
from msc_lib.coloring.builtin.search import Index, Text, search
from msc_lib.coloring.builtin.symbols import SymbolReader
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE
from msc_lib.parsed import ParsedNotes
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.tokens import CLAUSE, SPACE


class Matcher:
    def __init__(self) -> None:
        self._dictionary = load_dictionary()
        self._index = Index.of(self._dictionary.tables)
        self._reader = SymbolReader(self._dictionary)
        self._punctuation = np.array([self._dictionary.symbols.get(chr(code), 0) for code in range(128)], np.int32)

    def find(self, notes: ParsedNotes) -> Mentions:
        tables = self._dictionary.tables
        symbol, alone, doubtful = self._reader.read(notes)
        may_be_wrap = (notes.boundary >= CLAUSE) & (notes.tokens.gap == SPACE)
        text = Text(symbol, alone, notes.boundary, notes.mark_before, may_be_wrap, notes.note)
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
