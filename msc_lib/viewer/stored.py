"""A note's published rows as `Annotations` again, so that every renderer can show them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from msc_lib.annotator import Annotations
from msc_lib.coloring.result import NO_CODE, PROBLEM, Coloring, Segments
from msc_lib.icd.chapters import CHAPTER_RANGES, CHAPTERS
from msc_lib.sections.result import ABSENT, Sections
from msc_lib.text.batch import TextBatch

Rows = Sequence[Any]  # named tuples


def stored_annotations(text: str, segments: Rows, sections: Rows) -> Annotations:
    """From the note's rows of `note_segments` and `note_sections`, in order.

    It holds what the renderers read: no terms, normalized headers or chapter probabilities.
    """
    return Annotations(TextBatch([text]), _coloring(segments), _sections(sections) if sections else None)


def _column(rows: Rows, name: str, dtype: DTypeLike = np.int32) -> NDArray[Any]:
    return np.array([ABSENT if (value := getattr(row, name)) is None else value for row in rows], dtype)


def _coloring(rows: Rows) -> Coloring:
    segments = Segments(
        note=np.zeros(len(rows), np.int32),
        start=_column(rows, "start_offset"),
        end=_column(rows, "end_offset"),
        chapter=np.array([CHAPTER_RANGES.index(row.chapter) for row in rows], np.int8),
        score=_column(rows, "score", np.float32),
        kind=np.full(len(rows), PROBLEM, np.int8),
        assertion=_column(rows, "negated", np.int8),
        code=np.full(len(rows), NO_CODE, np.int32),
        codes=(),
        term=np.zeros(len(rows), np.int32),
        terms=[""],
    )
    return Coloring(np.zeros((1, len(CHAPTERS)), np.float32), np.zeros((1, len(CHAPTERS)), np.bool_), segments)


def _sections(rows: Rows) -> Sections:
    topics, topic = np.unique([row.topic for row in rows], return_inverse=True)
    return Sections(
        note=np.zeros(len(rows), np.int32),
        start=_column(rows, "start_offset"),
        end=_column(rows, "end_offset"),
        header_start=_column(rows, "header_start"),
        header_end=_column(rows, "header_end"),
        parent=_column(rows, "parent"),
        topic=topic.astype(np.int16),
        score=_column(rows, "score", np.float32),
        header=np.full(len(rows), ABSENT, np.int32),
        known_header=np.zeros(len(rows), np.bool_),
        topics=topics.tolist(),
        headers=[],
    )
