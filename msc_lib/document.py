"""An annotated note as objects. The stages work on columns; users and renderers read these."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from msc_lib.annotator import Annotations
from msc_lib.assertion.values import ASSERTIONS
from msc_lib.coloring.result import KINDS, NoteCodes, Segments
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.passages.result import Passages
from msc_lib.sections.result import Sections

Columns = dict[str, list[Any]]
_SHOWN_CHARACTERS = 40


class Segment(NamedTuple):
    """One mention: `note.text[start:end]`."""

    text: str
    start: int
    end: int
    chapter: str  # an ICD-9 range, such as "390-459"
    score: float
    negated: bool  # the assertion is "absent"
    kind: str  # "problem", or "related" for a drug, test, procedure or body part
    code: str | None  # ICD-10-CM, such as "I50.9"
    assertion: str  # "present", "absent", "possible", "hypothetical" or "family"

    @property
    def is_finding(self) -> bool:
        """Whether it is a problem that the patient has."""
        return self.kind == "problem" and self.assertion == "present"

    def __repr__(self) -> str:
        meaning = f"chapter={self.chapter!r}, kind={self.kind!r}, code={self.code!r}, assertion={self.assertion!r}"
        return f"Segment({self.text!r}, {meaning})"


class Passage(NamedTuple):
    """A run of whole sentences that one chapter's specialist should read: `note.text[start:end]`."""

    text: str
    start: int
    end: int
    chapter: str
    score: float

    def __repr__(self) -> str:
        return f"Passage({_beginning(self.text)!r}, chapter={self.chapter!r})"


class Section(NamedTuple):
    """`note.text[start:end]`, with its header and its subsections."""

    text: str
    start: int
    end: int
    header_start: int | None
    header_end: int | None
    topic: str
    score: float
    parent: int | None  # the enclosing section's index in `note.sections`

    @property
    def header(self) -> str | None:
        if self.header_start is None or self.header_end is None:
            return None
        return self.text[self.header_start - self.start : self.header_end - self.start]

    def __repr__(self) -> str:
        return f"Section({_beginning(self.text)!r}, topic={self.topic!r})"


class Code(NamedTuple):
    """A diagnosis code that the site would bill for the note."""

    code: str
    probability: float
    icd_version: int  # 9 or 10, as the site bills


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    segments: list[Segment] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    chapters: list[str] = field(default_factory=list)  # those that the site would bill
    codes: list[Code] = field(default_factory=list)  # the likeliest first
    passages: list[Passage] = field(default_factory=list)  # by start; those of different chapters may overlap

    def __repr__(self) -> str:
        found = f"segments={len(self.segments)}, sections={len(self.sections)}, chapters={self.chapters}"
        return f"Note({_beginning(self.text)!r}, {found})"

    def _repr_html_(self) -> str:
        """Jupyter shows this."""
        from msc_lib.render.html import render_for_notebook

        return render_for_notebook(self)


def findings_by_chapter(note: Note) -> Counter[str]:
    return Counter(segment.chapter for segment in note.segments if segment.is_finding)


def notes_of(annotations: Annotations) -> list[Note]:
    texts, coloring, sections = annotations.batch.texts, annotations.coloring, annotations.sections
    notes = [Note(text) for text in texts]
    if coloring:
        segments = _by_note(Segment, segment_columns(coloring.segments, texts), coloring.segments.note, len(texts))
        codes = _by_note(Code, _code_columns(coloring.codes), coloring.codes.note, len(texts))
        for note, its_segments, its_codes in zip(notes, segments, codes, strict=True):
            note.segments.extend(its_segments)
            note.codes.extend(its_codes)
        for index, chapter in np.argwhere(coloring.predicted).tolist():
            notes[index].chapters.append(CHAPTER_RANGES[chapter])
    if sections:
        by_note = _by_note(Section, section_columns(sections, texts), sections.note, len(texts))
        for note, its_sections in zip(notes, by_note, strict=True):
            note.sections.extend(its_sections)
    if passages := annotations.passages:
        for note, its_passages in zip(
            notes, _by_note(Passage, passage_columns(passages, texts), passages.note, len(texts)), strict=True
        ):
            note.passages.extend(its_passages)
    return notes


def segment_columns(segments: Segments, texts: Sequence[str]) -> Columns:
    """The fields of `Segment`, for a whole batch."""
    return _span_columns(segments, texts) | {
        "chapter": _names(CHAPTER_RANGES, segments.chapter),
        "score": _rounded(segments.score),
        "negated": segments.negated.tolist(),
        "kind": _names(KINDS, segments.kind),
        "code": _names(segments.codes, segments.code),
        "assertion": _names(ASSERTIONS, segments.assertion),
    }


def passage_columns(passages: Passages, texts: Sequence[str]) -> Columns:
    """The fields of `Passage`, for a whole batch."""
    chapter = _names(CHAPTER_RANGES, passages.chapter)
    return _span_columns(passages, texts) | {"chapter": chapter, "score": _rounded(passages.score)}


def section_columns(sections: Sections, texts: Sequence[str]) -> Columns:
    """The fields of `Section`, for a whole batch."""
    return _span_columns(sections, texts) | {
        "header_start": _optional(sections.header_start),
        "header_end": _optional(sections.header_end),
        "topic": _names(sections.topics, sections.topic),
        "score": _rounded(sections.score),
        "parent": _optional(sections.parent),
    }


def _code_columns(codes: NoteCodes) -> Columns:
    return {
        "code": _names(codes.codes, codes.code),
        "probability": _rounded(codes.probability),
        "icd_version": _names(codes.versions, codes.code),
    }


def _span_columns(spans: Segments | Passages | Sections, texts: Sequence[str]) -> Columns:
    starts, ends = spans.start.tolist(), spans.end.tolist()
    text = [texts[note][start:end] for note, start, end in zip(spans.note.tolist(), starts, ends, strict=True)]
    return {"text": text, "start": starts, "end": ends}


_Row = TypeVar("_Row", Segment, Passage, Section, Code)


def _by_note(
    row: type[_Row], columns: Mapping[str, list[Any]], note: NDArray[np.int32], count: int
) -> list[list[_Row]]:
    rows = list(map(row._make, zip(*(columns[name] for name in row._fields), strict=True)))
    return [rows[first:stop] for first, stop in pairwise(np.searchsorted(note, np.arange(count + 1)).tolist())]


def _names(names: Sequence[object], indexes: NDArray[np.integer]) -> list[Any]:
    """The stages write -1 for a missing index or offset. Here and in `_optional` it becomes None."""
    return [None if index < 0 else names[index] for index in indexes.tolist()]


def _optional(values: NDArray[np.int32]) -> list[int | None]:
    return [None if value < 0 else value for value in values.tolist()]


def _rounded(scores: NDArray[np.float32]) -> list[float]:
    return list(scores.astype(np.float64).round(3).tolist())


def _beginning(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
