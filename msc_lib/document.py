"""An annotated note as objects. The stages work on columns; users and renderers read these."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, pairwise, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from msc_lib.annotator import Annotations
from msc_lib.assertion.values import ASSERTIONS
from msc_lib.coloring.result import KINDS, Segments
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.passages.result import Passages
from msc_lib.sections.result import Sections
from msc_lib.text.garbage import collector_paused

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


_Row = TypeVar("_Row", Segment, Passage, Section, Code)
_Any = TypeVar("_Any")


def findings_by_chapter(note: Note) -> Counter[str]:
    return Counter(segment.chapter for segment in note.segments if segment.is_finding)


@collector_paused()
def notes_of(annotations: Annotations) -> list[Note]:
    def rows(row: type[_Row], table: Table) -> list[list[_Row]]:
        # This is `row._make` without its call in Python, which would take most of the time.
        made: Iterator[Any] = map(tuple.__new__, repeat(row), zip(*table.columns(row._fields), strict=True))
        return table.by_note(list(made))

    return list(
        map(
            Note,
            annotations.batch.texts,
            rows(Segment, segment_table(annotations)),
            rows(Section, section_table(annotations)),
            chapters_by_note(annotations),
            rows(Code, code_table(annotations)),
            rows(Passage, passage_table(annotations)),
        )
    )


@dataclass(frozen=True)
class Table:
    """One kind of row for a whole batch, as Python values. Objects, DataFrames and JSON lines are all made from it."""

    texts: Sequence[str]
    note: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    fields: Mapping[str, list[Any]] = field(default_factory=dict)

    def columns(self, names: Sequence[str]) -> list[list[Any]]:
        if not len(self.note):
            return [[] for _ in names]
        return [self._span_texts() if name == "text" else self.fields[name] for name in names]

    def by_note(self, rows: list[_Any]) -> list[list[_Any]]:
        bounds = self.note.searchsorted(np.arange(len(self.texts) + 1, dtype=np.int32))
        return [rows[first:stop] for first, stop in pairwise(bounds.tolist())]

    def _span_texts(self) -> list[str]:
        texts, spans = self.texts, zip(self.note.tolist(), self.fields["start"], self.fields["end"], strict=True)
        return [texts[note][start:end] for note, start, end in spans]


def segment_table(annotations: Annotations) -> Table:
    if not annotations.coloring:
        return Table(annotations.batch.texts)
    segments = annotations.coloring.segments
    return _span_table(
        annotations,
        segments,
        chapter=_names(CHAPTER_RANGES, segments.chapter),
        negated=segments.negated.tolist(),
        kind=_names(KINDS, segments.kind),
        code=_names(segments.codes, segments.code),
        assertion=_names(ASSERTIONS, segments.assertion),
    )


def passage_table(annotations: Annotations) -> Table:
    if not (passages := annotations.passages):
        return Table(annotations.batch.texts)
    return _span_table(annotations, passages, chapter=_names(CHAPTER_RANGES, passages.chapter))


def section_table(annotations: Annotations) -> Table:
    if not (sections := annotations.sections):
        return Table(annotations.batch.texts)
    return _span_table(
        annotations,
        sections,
        header_start=_optional(sections.header_start),
        header_end=_optional(sections.header_end),
        topic=_names(sections.topics, sections.topic),
        parent=_optional(sections.parent),
    )


def code_table(annotations: Annotations) -> Table:
    if not annotations.coloring:
        return Table(annotations.batch.texts)
    codes = annotations.coloring.codes
    fields = {
        "code": _names(codes.codes, codes.code),
        "probability": _rounded(codes.probability),
        "icd_version": _names(codes.versions, codes.code),
    }
    return Table(annotations.batch.texts, codes.note, fields)


def chapters_by_note(annotations: Annotations) -> list[list[str]]:
    if not annotations.coloring:
        return [[] for _ in annotations.batch.texts]
    return [list(compress(CHAPTER_RANGES, predicted)) for predicted in annotations.coloring.predicted.tolist()]


def _span_table(annotations: Annotations, spans: Segments | Passages | Sections, **fields: list[Any]) -> Table:
    common = {"start": spans.start.tolist(), "end": spans.end.tolist(), "score": _rounded(spans.score)}
    return Table(annotations.batch.texts, spans.note, common | fields)


def _names(names: Sequence[object], indexes: NDArray[np.integer]) -> list[Any]:
    """The stages write -1 for a missing index or offset. Here and in `_optional` it becomes None."""
    return [None if index < 0 else names[index] for index in indexes.tolist()]


def _optional(values: NDArray[np.int32]) -> list[int | None]:
    return [None if value < 0 else value for value in values.tolist()]


def _rounded(scores: NDArray[np.float32]) -> list[float]:
    rounded: list[float] = scores.astype(np.float64).round(3).tolist()
    return rounded


def _beginning(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
