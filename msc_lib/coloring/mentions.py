"""Mentions, as runs of tokens: what each layer of a colorer finds, before they become segments."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.result import NO_CODE, PROBLEM
from msc_lib.coloring.terms import learned_terms
from msc_lib.parsed import ParsedNotes
from msc_lib.text.ragged import row_of
from msc_lib.text.tokens import SENTENCE

NOTHING = -1  # the kind of a phrase that only looks like a problem, such as "hearing aids". It becomes no segment


@dataclass(frozen=True)
class Mentions:
    """In order and apart. Each has the tokens from `first` up to `after`; its other columns are as in `Segments`."""

    first: NDArray[np.int32]
    after: NDArray[np.int32]
    kind: NDArray[np.int8]
    chapter: NDArray[np.int8]
    score: NDArray[np.float32]
    code: NDArray[np.int32]
    codes: Sequence[str]
    term: NDArray[np.int32]
    terms: Sequence[str]

    @classmethod
    def from_tags(
        cls, notes: ParsedNotes, chapter: NDArray[np.int8], score: NDArray[np.float32], across_sentences: bool = False
    ) -> Self:
        """A mention is a run of tokens with one chapter (negative for none). Its strongest token speaks for it."""
        tagged = np.flatnonzero((chapter >= 0) & (across_sentences | ~notes.is_name))
        opens = np.ones(len(tagged) + 1, np.bool_)
        opens[1:-1] = (np.diff(tagged) > 1) | (np.diff(chapter[tagged]) != 0)
        opens[np.searchsorted(tagged, notes.tokens.bounds)] = True
        if not across_sentences:
            opens[:-1] |= notes.boundary[tagged] == SENTENCE
        bounds = np.flatnonzero(opens)
        first, after = tagged[bounds[:-1]].astype(np.int32), tagged[bounds[1:] - 1].astype(np.int32) + 1
        peak = tagged[peaks_of(score[tagged], bounds)]
        term, terms = learned_terms(notes, first, peak, after)
        kind, code = np.full(len(first), PROBLEM, np.int8), np.full(len(first), NO_CODE, np.int32)
        return cls(first, after, kind, chapter[peak], score[peak], code, (), term, terms)

    def take(self, index: NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        return replace(self, **{name: getattr(self, name)[index] for name in _COLUMNS})

    def overlaps(self, other: "Mentions") -> NDArray[np.bool_]:
        """For each of these, whether it shares a token with one of the others."""
        return np.asarray(np.searchsorted(other.first, self.after) > np.searchsorted(other.after, self.first, "right"))

    def joined(self, other: "Mentions") -> Self:
        """Both in one list. None of them may overlap."""
        code = np.where(other.code == NO_CODE, NO_CODE, other.code + len(self.codes)).astype(np.int32)
        other = replace(other, code=code, term=other.term + len(self.terms))
        columns = {name: np.append(getattr(self, name), getattr(other, name)) for name in _COLUMNS}
        both = replace(self, codes=[*self.codes, *other.codes], terms=[*self.terms, *other.terms], **columns)
        return both.take(np.argsort(both.first, kind="stable"))


_COLUMNS = [field.name for field in fields(Mentions) if field.name not in ("codes", "terms")]


@dataclass(frozen=True)
class Learned:
    """What a trained model makes of a batch."""

    mentions: Mentions
    probabilities: NDArray[np.float32]  # notes x chapters
    predicted: NDArray[np.bool_]


class LearnedLayer(Protocol):
    def read(self, notes: ParsedNotes) -> Learned:
        """A note's result depends on that note alone."""
        ...


def peaks_of(values: NDArray[np.floating], bounds: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each row has its first maximum. No row is empty."""
    peaks = np.flatnonzero(values == np.maximum.reduceat(values, bounds[:-1])[row_of(bounds)])
    return peaks[np.searchsorted(peaks, bounds[:-1])]
