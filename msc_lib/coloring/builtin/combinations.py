"""Gives a disease the code that includes its complication: "DM2" is E11.40 in "DM2 with neuropathy".

Both stay mentions by themselves, so each has its own chapter and assertion.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from msc_lib.coloring.builtin.dictionary import CONJUNCTION, QUALIFIES, Dictionary
from msc_lib.coloring.builtin.search import Text
from msc_lib.coloring.builtin.wordings import read_combinations
from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE
from msc_lib.text.tokens import CLAUSE

_CATEGORY = 3  # characters


class Combiner:
    def __init__(self, dictionary: Dictionary) -> None:
        links, self._combined = read_combinations()
        symbols, role = dictionary.symbols, dictionary.tables.role
        self._links = [[symbols[word] for word in link] for link in links]
        self._opens_link = np.zeros(len(role), np.bool_)
        self._opens_link[[link[0] for link in self._links]] = True
        self._words = {symbols[each]: each for table in self._combined.values() for each in table if each.isalpha()}
        self._may_stand_between = role & (QUALIFIES | CONJUNCTION) > 0
        self._may_stand_between[[symbols["a"], symbols["an"]]] = True

    def combine(self, text: Text, mentions: Mentions) -> Mentions:
        """A mention has one code, so of several complications the first counts."""
        linked = self._opens_link[text.symbol.take(mentions.after, mode="clip")] & (mentions.code != NO_CODE)
        code, codes = mentions.code.copy(), list(mentions.codes)
        for disease in linked.nonzero()[0].tolist():
            if table := self._combined.get(codes[code[disease]]):
                named = self._complications(text, mentions, disease)
                if combined := next((table[each] for each in named if each in table), None):
                    if combined not in codes:
                        codes.append(combined)
                    code[disease] = codes.index(combined)
        return replace(mentions, code=code, codes=codes)

    def _complications(self, text: Text, mentions: Mentions, disease: int) -> Iterator[str]:
        """The words and the codes' beginnings in the list after a link. Any other word, such as "no", ends it."""
        start, following = int(mentions.after[disease]), disease + 1
        link = next((each for each in self._links if text.symbol[start : start + len(each)].tolist() == each), None)
        if link is None:
            return
        at = start + len(link)
        while at < len(text.symbol) and text.boundary[start : at + 1].max() < CLAUSE:
            if following < len(mentions.first) and mentions.first[following] <= at:
                if mentions.code[following] == NO_CODE:
                    return
                code = mentions.codes[mentions.code[following]]
                yield from (code[:size] for size in range(len(code), _CATEGORY - 1, -1))
                start, at, following = at, max(at, int(mentions.after[following])), following + 1
            elif text.symbol[at] in self._words:
                yield self._words[text.symbol[at]]
                return
            elif self._may_stand_between[text.symbol[at]]:
                start, at = at, at + 1
            else:
                return
