"""The vocabulary's wordings that the site bills under another chapter, as ICD-9 coders do with "sleep apnea"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.mentions import Mentions
from msc_lib.coloring.result import NO_CODE, PROBLEM
from msc_lib.icd.chapters import NO_CHAPTER
from msc_lib.text.batch import TextBatch
from msc_lib.text.compiled import compiled
from msc_lib.text.key_index import KeyIndex
from msc_lib.text.tokens import tokenize
from msc_lib.text.word_memo import WordMemo
from msc_lib.text.words import Words, extend_hash

_LONGEST_SHORT_FORM = 3  # letters: longer ones seldom have a second meaning


@dataclass(frozen=True)
class BilledChapters:
    keys: NDArray[np.uint64]  # ascending: the hash of a wording's words
    chapter: NDArray[np.int8]  # NO_CHAPTER leaves the wording where it is

    @classmethod
    def of(cls, terms: Sequence[str], chapter: NDArray[np.integer]) -> "BilledChapters":
        keys, first = np.unique(_keys_of(terms), return_index=True)
        return cls(keys, chapter[first].astype(np.int8))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "BilledChapters":
        return cls(tensors["names.keys"], tensors["names.chapter"])

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return {"names.keys": self.keys, "names.chapter": self.chapter}

    def refile(self, known: Mentions) -> Mentions:
        """The same mentions, with each problem in the site's chapter.

        A name keeps its code. A short form loses it, since it means something else there: "DM" is myotonic dystrophy.
        """
        if not len(self.keys):
            return known
        terms = Words.of(known.terms)
        billed = self._chapters_of(terms).take(known.term)
        moved = (billed >= 0) & (billed != known.chapter) & (known.kind == PROBLEM)
        is_short = (terms.lengths <= _LONGEST_SHORT_FORM).take(known.term)
        code = np.where(moved & is_short, np.int32(NO_CODE), known.code)
        return replace(known, chapter=np.where(moved, billed, known.chapter), code=code)

    @cached_property
    def _chapters_of(self) -> WordMemo[np.int8]:
        index, chapters = KeyIndex(self.keys), np.append(self.chapter, np.int8(NO_CHAPTER))  # UNKNOWN takes the last
        return WordMemo(lambda terms: chapters[index.find(_keys_of(terms.strings))])


def _keys_of(terms: Sequence[str]) -> NDArray[np.uint64]:
    tokens, keys = tokenize(TextBatch(terms)), np.zeros(len(terms), np.uint64)
    _chain(tokens.words.hashes[tokens.word], tokens.bounds, keys)
    return keys


@compiled(allocates=False)
def _chain(hashes: NDArray[np.uint64], bounds: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:
    for row in range(len(keys)):
        for at in range(bounds[row], bounds[row + 1]):
            keys[row] = hashes[at] if at == bounds[row] else extend_hash(keys[row], hashes[at])
