"""From a tag on each token to segments of the original text."""

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.result import NO_CODE, PROBLEM, Segments
from msc_lib.coloring.terms import segment_terms
from msc_lib.text.ragged import row_of
from msc_lib.text.tokens import SENTENCE, Tokens


def build_segments(
    tokens: Tokens,
    chapter: NDArray[np.int8],
    score: NDArray[np.float32],
    negated: NDArray[np.bool_],
    *,
    across_sentences: bool = False,
) -> Segments:
    """A segment is a run of tokens with one chapter (negative for none). Its strongest token speaks for it."""
    tagged = np.flatnonzero(chapter >= 0)
    opens = np.ones(len(tagged) + 1, np.bool_)
    opens[1:-1] = (np.diff(tagged) > 1) | (np.diff(chapter[tagged]) != 0)
    opens[np.searchsorted(tagged, tokens.bounds)] = True
    if not across_sentences:
        opens[:-1] |= tokens.gap[tagged] == SENTENCE
    bounds = np.flatnonzero(opens)
    first, last = tagged[bounds[:-1]], tagged[bounds[1:] - 1]

    peak = tagged[peaks_of(score[tagged], bounds)]
    note = (np.searchsorted(tokens.bounds, first, side="right") - 1).astype(np.int32)
    term, terms = segment_terms(tokens, first, peak, last + 1)
    return Segments(
        note=note,
        start=tokens.start[first],
        end=tokens.end[last],
        chapter=chapter[peak],
        score=score[peak],
        kind=np.full(len(note), PROBLEM, np.int8),
        assertion=negated[peak].astype(np.int8),
        code=np.full(len(note), NO_CODE, np.int32),
        codes=(),
        term=term,
        terms=terms,
    )


def peaks_of(values: NDArray[np.floating], bounds: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each row has its first maximum. No row is empty."""
    peaks = np.flatnonzero(values == np.maximum.reduceat(values, bounds[:-1])[row_of(bounds)])
    return peaks[np.searchsorted(peaks, bounds[:-1])]
