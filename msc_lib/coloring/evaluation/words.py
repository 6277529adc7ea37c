"""What a colorer does to words: which it tags, and whether marked evidence agrees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msc_lib.coloring.result import PROBLEM, Segments
from msc_lib.icd.chapters import CHAPTER_RANGES, CHAPTERS, NO_CHAPTER
from msc_lib.icd.descriptions import chapter_vocabularies
from msc_lib.models.metric import Metric, precision_recall_f1
from msc_lib.text.ragged import row_of, spread
from msc_lib.text.stop_words import is_content
from msc_lib.text.tokens import Tokens


class Span(NamedTuple):
    start: int
    end: int
    chapter: int  # negative for evidence of no single chapter


def token_chapters(tokens: Tokens, segments: Segments) -> NDArray[np.int8]:
    """Of the problems only: a drug or a test is no evidence."""
    starts, origin = (row_of(tokens.bounds).astype(np.int64) << 32) + tokens.start, segments.note.astype(np.int64) << 32
    inside, bounds = spread(*np.searchsorted(starts, [origin + segments.start, origin + segments.end]))
    chapters = np.full(len(starts), NO_CHAPTER, np.int8)
    chapters[inside] = np.where(segments.kind == PROBLEM, segments.chapter, NO_CHAPTER)[row_of(bounds)]
    return chapters


class TagTally:
    """The share of words colored, and the paper's Table 3: each chapter's tagged words against ICD-9's vocabulary."""

    def __init__(self) -> None:
        self._words = self._colored = 0
        self._tagged: list[set[str]] = [set() for _ in CHAPTERS]

    def add(self, tokens: Tokens, segments: Segments) -> None:
        chapters = token_chapters(tokens, segments)
        colored = np.flatnonzero(chapters >= 0)
        self._words += len(chapters)
        self._colored += len(colored)
        seen = np.zeros((len(CHAPTERS), len(tokens.words)), np.bool_)
        seen[chapters[colored], tokens.word[colored]] = True
        spellings = np.array(tokens.words.strings, object)
        for tagged, words in zip(self._tagged, seen & is_content(tokens.words), strict=True):
            tagged.update(spellings[words])

    def metrics(self) -> list[Metric]:
        metrics = [Metric("colored_share", self._colored / max(self._words, 1))]
        for label, tagged, vocabulary in zip(CHAPTER_RANGES, self._tagged, chapter_vocabularies(), strict=True):
            sets = {"icd_words": vocabulary, "tagged_words": tagged, "tagged_icd_words": tagged & vocabulary}
            metrics += [Metric(name, len(words), label=label) for name, words in sets.items()]
        return metrics


class EvidenceTally:
    """A word is right when it has the chapter of a span over it. One under spans of no chapter alone is not scored."""

    def __init__(self) -> None:
        self._notes = 0
        self._counts = np.zeros(3, np.int64)

    def add(self, tokens: Tokens, segments: Segments, spans_of_notes: Sequence[Sequence[Span]]) -> None:
        marked = np.zeros((len(tokens.word), len(CHAPTERS) + 1), np.bool_)  # the last column is for no chapter
        for note, spans in enumerate(spans_of_notes):
            own = slice(tokens.bounds[note], tokens.bounds[note + 1])
            for start, end, chapter in spans:
                first, after = np.searchsorted(tokens.end[own], start, "right"), np.searchsorted(tokens.start[own], end)
                marked[own][first:after, max(chapter, NO_CHAPTER)] = True
        chapters, true = token_chapters(tokens, segments), marked[:, :NO_CHAPTER].any(axis=1)
        colored = (chapters >= 0) & (true | ~marked[:, NO_CHAPTER])
        self._counts += [marked[colored, chapters[colored]].sum(), colored.sum(), true.sum()]
        self._notes += len(spans_of_notes)

    def metrics(self) -> list[Metric]:
        figures = {f"word_{name}": float(value) for name, value in precision_recall_f1(*self._counts).items()}
        figures["evidence_notes"] = self._notes
        return [Metric(name, value) for name, value in figures.items()] if self._notes else []
