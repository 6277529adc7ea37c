"""Mentions, as runs of tokens: what each layer of a colorer finds, before they become segments."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.result import NO_CODE, PROBLEM
from msc_lib.coloring.terms import learned_terms
from msc_lib.parsed import ParsedNotes
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.tokens import run_of

Value = TypeVar("Value", bound=np.generic)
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
    def none(cls) -> Self:
        index, small = np.zeros(0, np.int32), np.zeros(0, np.int8)
        return cls(index, index, small, small, np.zeros(0, np.float32), index, (), index, ())

    @classmethod
    def from_tags(
        cls, notes: ParsedNotes, chapter: NDArray[np.int8], score: NDArray[np.float32], opens: NDArray[np.bool_]
    ) -> Self:
        """A problem is a run of tokens with one chapter (negative for none), cut before each token that `opens` one.

        Its strongest token speaks for it.
        """
        tagged = np.flatnonzero(chapter >= 0)
        if not len(tagged):
            return cls.none()
        cut = np.ones(len(tagged) + 1, np.bool_)
        cut[1:-1] = (np.diff(tagged) > 1) | (np.diff(chapter[tagged]) != 0) | opens[tagged[1:]]
        cut[np.searchsorted(tagged, notes.tokens.bounds)] = True
        bounds = np.flatnonzero(cut)
        first, after = tagged[bounds[:-1]].astype(np.int32), tagged[bounds[1:] - 1].astype(np.int32) + 1
        peak = tagged[peaks_of(score[tagged], bounds)]
        term, terms = learned_terms(notes, first, peak, after)
        kind, code = np.full(len(first), PROBLEM, np.int8), np.full(len(first), NO_CODE, np.int32)
        return cls(first, after, kind, chapter[peak], score[peak], code, (), term, terms)

    def take(self, index: NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        """By places, or by a mask."""
        if index.dtype == np.bool_:
            index = index.nonzero()[0]
            if len(index) == len(self.first):
                return self
        columns = {name: getattr(self, name).take(index) for name in _COLUMNS}
        return type(self)(codes=self.codes, terms=self.terms, **columns)

    def tokens(self) -> NDArray[np.int64]:
        """Those of one mention after another."""
        return spread(self.first, self.after)[0]

    def of_tokens(self, values: NDArray[Value], token_count: int, outside: int) -> NDArray[Value]:
        """For each token the value of its mention, or `outside`."""
        return np.append(values, values.dtype.type(outside)).take(run_of(self.first, self.after, token_count))

    def touch(self, first: NDArray[np.integer], after: NDArray[np.integer]) -> NDArray[np.bool_]:
        """For each of these runs of tokens, whether it shares one with a mention."""
        return np.asarray(self.first.searchsorted(after) > self.after.searchsorted(first, "right"))

    def joined(self, other: "Mentions") -> Self:
        """Both in one list. None of them may overlap."""
        if not len(other.first):
            return self
        codes, code = _united(self.codes, other.codes, other.code)
        terms, term = _united(self.terms, other.terms, other.term)
        other = replace(other, code=code, term=term)
        columns = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS}
        both = type(self)(codes=codes, terms=terms, **columns)
        return both.take(both.first.argsort(kind="stable"))


def _united(
    ours: Sequence[str], theirs: Sequence[str], index: NDArray[np.int32]
) -> tuple[Sequence[str], NDArray[np.int32]]:
    """Ours, then those of theirs that are new, and where each `index` into theirs now points. NO_CODE stays."""
    if theirs is ours or not theirs:
        return ours, index
    place = dict(zip(ours, range(len(ours)), strict=True))
    new = [each for each in dict.fromkeys(theirs) if each not in place]
    place.update({each: at for at, each in enumerate(new, len(ours))})
    return [*ours, *new], np.array([*(place[each] for each in theirs), NO_CODE], np.int32)[index]


_COLUMNS = [field.name for field in fields(Mentions) if field.name not in ("codes", "terms")]


@dataclass(frozen=True)
class Learned:
    """What a trained model makes of a batch."""

    mentions: Mentions  # the known ones too
    probabilities: NDArray[np.float32]  # notes x chapters
    predicted: NDArray[np.bool_]


class LearnedLayer(Protocol):
    def read(self, notes: ParsedNotes, known: Mentions) -> Learned:
        """`known` is what the vocabulary found. A note's result depends on that note alone."""
        ...


def peaks_of(values: NDArray[np.floating], bounds: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each row has its first maximum. No row is empty."""
    peaks = np.flatnonzero(values == np.maximum.reduceat(values, bounds[:-1])[row_of(bounds)])
    return peaks[np.searchsorted(peaks, bounds[:-1])]
