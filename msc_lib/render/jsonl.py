"""One line of JSON for each note."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msc_lib.annotator import Annotations
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.sections.result import ABSENT

_RANGES = np.array(CHAPTER_RANGES)


def render_lines(note_ids: Sequence[str], annotations: Annotations) -> Iterator[str]:
    count = len(note_ids)
    chapters: list[list[Any]] = [[]] * count
    segments = sections = chapters
    if coloring := annotations.coloring:
        chapters = [_RANGES[predicted].tolist() for predicted in coloring.predicted]
        each = coloring.segments
        columns = {
            "start": each.start,
            "end": each.end,
            "chapter": _RANGES[each.chapter],
            "score": _rounded(each.score),
        }
        segments = _by_note(each.note, count, columns | {"negated": each.negated})
    if found := annotations.sections:
        columns = {
            "start": found.start,
            "end": found.end,
            "header_start": _nullable(found.header_start),
            "header_end": _nullable(found.header_end),
            "topic": np.array(found.topics)[found.topic],
            "score": _rounded(found.score),
            "parent": _nullable(found.parent),
        }
        sections = _by_note(found.note, count, columns)
    for record in zip(note_ids, chapters, segments, sections, strict=True):
        yield json.dumps(dict(zip(("note_id", "chapters", "segments", "sections"), record, strict=True))) + "\n"


def _by_note(note: NDArray[np.int32], count: int, columns: dict[str, NDArray[Any]]) -> list[list[Any]]:
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*(c.tolist() for c in columns.values()), strict=True)]
    edges = np.searchsorted(note, np.arange(count + 1)).tolist()
    return [rows[edges[i] : edges[i + 1]] for i in range(count)]


def _rounded(scores: NDArray[np.float32]) -> NDArray[np.float64]:
    return scores.astype(np.float64).round(3)


def _nullable(values: NDArray[np.int32]) -> NDArray[Any]:
    return np.where(values == ABSENT, None, values)  # type: ignore[call-overload,no-any-return]
