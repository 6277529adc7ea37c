"""Finds the vocabulary's wordings in notes.

1. Each word is read as a symbol, which its other spellings share: "renal" and "kidneys" are one (symbols.py).
2. A problem's words may stand in any order, with small words and qualifiers between them, so that "knee pain" matches
   "pain in the left knee" (search.py).
3. The words around a match settle what it leaves open: its sense, its site and its side (context.py).
4. A disease "with" a complication takes the code for both (combinations.py).
"""

import numpy as np

from msc_lib.coloring.builtin.combinations import Combiner
from msc_lib.coloring.builtin.context import choose_senses, choose_sites, take_in_sides
from msc_lib.coloring.builtin.dictionary import UNKNOWN_SYMBOL, load_dictionary
from msc_lib.coloring.builtin.search import Index, Ints, Text, search
from msc_lib.coloring.builtin.symbols import SymbolReader
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE
from msc_lib.parsed import ParsedNotes
from msc_lib.text.key_index import UNKNOWN
from msc_lib.text.numbering import renumber
from msc_lib.text.tokens import CLAUSE, SPACE


class Matcher:
    def __init__(self) -> None:
        self._dictionary = load_dictionary()
        self._index = Index.of(self._dictionary.tables)
        self._reader = SymbolReader(self._dictionary)
        self._combiner = Combiner(self._dictionary)
        self._punctuation = np.array([self._dictionary.symbols.get(chr(code), 0) for code in range(128)], np.int32)

    def find(self, notes: ParsedNotes) -> Mentions:
        tables, tokens = self._dictionary.tables, notes.tokens
        symbol, alone, doubtful = self._reader.read(notes)
        may_be_wrap = (notes.boundary >= CLAUSE) & (tokens.separator == SPACE)
        text = Text(symbol, alone, notes.boundary, tokens.mark_before, may_be_wrap, notes.note)
        first, after, entry = search(tables, self._index, text)

        if len(ambiguous := tables.senses.take(entry).nonzero()[0]):
            at, end, sense = first[ambiguous], after[ambiguous], entry[ambiguous]
            cues = self._cues(notes, at, end)
            choose_senses(tables.senses, self._index.cues, text, at, end, sense, doubtful[at], cues)
            entry[ambiguous] = sense
            first, after, entry = (column[entry != UNKNOWN] for column in (first, after, entry))
        choose_sites(tables, text, first, entry, np.empty(tables.sited_entry.shape[1]))
        side = np.zeros(len(first), np.int8)
        take_in_sides(tables.role, tables.side, symbol, notes.boundary, first, after, side)

        entries, term = renumber(entry, len(self._dictionary.terms))
        code = tables.code[entry, side]
        coded = (code != NO_CODE).nonzero()[0]
        codes, code[coded] = renumber(code[coded], len(self._dictionary.codes))
        mentions = Mentions(
            first=first,
            after=after,
            kind=tables.kind.take(entry),
            chapter=tables.chapter.take(entry),
            score=tables.score.take(entry),
            code=code,
            codes=[self._dictionary.codes[each] for each in codes.tolist()],
            term=term,
            terms=[self._dictionary.terms[each] for each in entries.tolist()],
        )
        return self._combiner.combine(text, mentions)

    def _cues(self, notes: ParsedNotes, first: Ints, after: Ints) -> Ints:
        """The symbols of the marks on both sides of these runs of tokens, and of their sections' topics."""
        marks = self._punctuation.take([notes.mark_beside(first, -1), notes.mark_beside(after - 1, 1)], mode="clip")
        topics, topic = notes.topics_at(first)
        of_topic = [self._dictionary.symbols.get(topics[each], UNKNOWN_SYMBOL) for each in topic.tolist()]
        return np.array([*marks, of_topic], np.int32)
