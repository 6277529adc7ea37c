"""The corrected layer: wordings that the site has given a code, a chapter or no color. It outranks the other layers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.builtin.wordings import Meaning, Wordings
from msc_lib.coloring.mentions import NOTHING, Mentions
from msc_lib.coloring.result import KINDS, NO_CODE
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.parsed import ParsedNotes
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import HYPHEN, SENTENCE, tokenize
from msc_lib.text.words import UNKNOWN

LONGEST_WORDING = 150  # characters
_LONGEST_SHORT_FORM = 5
# A typed wording is note text, and readers without the text role see keywords. So its term starts with this, which
# the viewer's search passes over and rank_keywords.sql leaves out.
_NO_KEYWORD = " "


class TermCorrection(NamedTuple):
    """A row of msc.term_corrections. With neither a code nor a chapter, the wording gets no color."""

    wording: str
    category: str | None = None  # of the notes that it is for; None for all
    code: str | None = None
    chapter: str | None = None  # None for the code's own
    kind: str = "problem"
    in_longer_names: bool = False  # whether "pneumonia" also replaces the model's "lobar pneumonia"

    def __repr__(self) -> str:
        """The wording is note text, and a repr can end up in a log."""
        return f"TermCorrection(…, category={self.category!r}, code={self.code!r}, chapter={self.chapter!r})"

    @property
    def meaning(self) -> Meaning:
        if self.chapter:
            return Meaning(KINDS.index(self.kind), CHAPTER_RANGES.index(self.chapter), self.code)
        return _vocabulary().problem(self.code) if self.code else Meaning()


_vocabulary = cache(Wordings)


def is_short_form(wording: str) -> bool:
    """Such as "ALL", which must not match "all". Any other wording matches in any letter case."""
    return wording.isalnum() and wording.isupper() and len(wording) <= _LONGEST_SHORT_FORM


def normalize_wording(wording: str) -> str:
    """One spelling for those that match the same text: " Heart\\nFailure." is "heart failure". Empty with no word."""
    tokens = tokenize(TextBatch([wording]))
    trimmed = " ".join(wording[tokens.start[0] : tokens.end[-1]].split()) if len(tokens.start) else ""
    return trimmed if is_short_form(trimmed) else trimmed.lower()


def spelled(wording: str) -> str:
    """As the tokenizer spells it: "Ménière's" is "meniere s"."""
    tokens = tokenize(TextBatch([wording]))
    return " ".join(tokens.words.strings[word] for word in tokens.word)


class Matches(NamedTuple):
    """In order and apart. Each has the tokens from `first` up to `after`."""

    first: NDArray[np.int32]
    after: NDArray[np.int32]
    correction: NDArray[np.int32]  # index into the corrections


class CorrectedLayer:
    """Where wordings overlap, the longer counts, then the one for a category, then the later in the list."""

    def __init__(self, corrections: Sequence[TermCorrection]) -> None:
        self._corrections = corrections
        self._wordings = tokenize(TextBatch([each.wording for each in corrections]))
        lengths = np.diff(self._wordings.bounds)
        self._by_rank = sorted(
            np.flatnonzero(lengths).tolist(),
            key=lambda index: (lengths[index], corrections[index].category is not None, index),
            reverse=True,
        )
        self._terms = [_NO_KEYWORD + spelled(each.wording) for each in corrections]
        self._in_longer_names = np.array([each.in_longer_names for each in corrections], np.bool_)
        meanings = [each.meaning for each in corrections]
        self._kind = np.array([each.kind for each in meanings], np.int8)
        self._chapter = np.array([each.chapter for each in meanings], np.int8)
        self._codes = sorted({each.code for each in meanings if each.code})
        self._code = np.array([self._codes.index(each.code) if each.code else NO_CODE for each in meanings], np.int32)

    def applying(self, notes: ParsedNotes, categories: Sequence[str], mentions: Mentions) -> Matches:
        found = self.find(notes, categories)
        applies = self._in_longer_names[found.correction] | ~_is_within_longer(found, mentions)
        return Matches(*(column[applies] for column in found))

    def correct(self, applying: Matches, mentions: Mentions) -> Mentions:
        """Where a correction applies, it takes the place of every mention that shares a word with it."""
        first, after, correction = applying
        if not len(first):
            return mentions
        ours = Mentions(
            first=first,
            after=after,
            kind=self._kind[correction],
            chapter=self._chapter[correction],
            score=np.ones(len(first), np.float32),
            code=self._code[correction],
            codes=self._codes,
            term=correction,
            terms=self._terms,
        )
        both = mentions.take(~ours.touch(mentions.first, mentions.after)).joined(ours)
        # Words that the model had marked too keep their term, and so their place among the keywords.
        _, old, new = np.intersect1d(_spans(mentions), _spans(both), assume_unique=True, return_indices=True)
        term = both.term.copy()
        has_term = np.array([bool(mentions.terms[each]) for each in mentions.term[old].tolist()], np.bool_)
        term[new[has_term]] = mentions.term[old[has_term]]
        return replace(both, term=term)

    def find(self, notes: ParsedNotes, categories: Sequence[str]) -> Matches:
        tokens, wordings = notes.tokens, self._wordings
        word = tokens.words.find(wordings.words)[wordings.word]  # as the batch numbers them
        known = np.flatnonzero(np.isin(tokens.word, word))
        known = known[np.argsort(tokens.word[known], kind="stable")]
        lows, highs = (np.searchsorted(tokens.word[known], word, side) for side in ("left", "right"))
        category = np.array([each.strip().casefold() for each in categories], object)

        taken = np.zeros(len(tokens.word), np.bool_)
        found = [np.zeros((3, 0), np.int32)]
        for index in self._by_rank:
            start, stop = wordings.bounds[index : index + 2]
            if UNKNOWN in word[start:stop]:
                continue
            each, length = self._corrections[index], stop - start
            first = known[lows[start] : highs[start]]
            first = first[first + length <= tokens.bounds[notes.note[first] + 1]]
            if each.category is not None:
                first = first[category[notes.note[first]] == each.category.strip().casefold()]
            if is_short_form(each.wording):
                first = first[tokens.capitals[first] == wordings.capitals[start]]
            if self._kind[index] != NOTHING:
                first = first[~notes.is_name[first]]
            for place in range(1, length):
                first = first[tokens.word[first + place] == word[start + place]]
                first = first[_is_joined(notes, first + place, wordings.separator[start + place])]
            first = first[~taken[first[:, None] + np.arange(length)].any(axis=1)]
            first = first[np.diff(first, prepend=-length) >= length]  # "no no" overlaps itself in "no no no"
            taken[first[:, None] + np.arange(length)] = True
            found.append(np.array([first, first + length, np.full(len(first), index)], np.int32))
        columns = np.concatenate(found, axis=1)
        return Matches(*np.ascontiguousarray(columns[:, np.argsort(columns[0])]))


def _is_joined(notes: ParsedNotes, token: NDArray[np.intp], typed: int) -> NDArray[np.bool_]:
    """Whether no more stands before each token than was typed: "cold sore" is not in "cold, sore throat"."""
    separator = np.where(notes.boundary[token] == SENTENCE, SENTENCE, notes.tokens.separator[token])
    return np.asarray(separator <= max(HYPHEN, typed))


def _is_within_longer(found: Matches, mentions: Mentions) -> NDArray[np.bool_]:
    before = np.searchsorted(mentions.first, found.first, "right")  # 0 where no mention starts that early
    first, after = np.append(0, mentions.first)[before], np.append(0, mentions.after)[before]
    return np.asarray((found.after <= after) & (after - first > found.after - found.first))


def _spans(mentions: Mentions) -> NDArray[np.int64]:
    return mentions.first.astype(np.int64) << 32 | mentions.after
