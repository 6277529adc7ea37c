"""Turns a batch of annotations into the rows of the result tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from msc_lib.annotator import Annotations
from msc_lib.assertion.values import ASSERTIONS, PRESENT
from msc_lib.coloring.result import KINDS, PROBLEM, Coloring, NoteCodes
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.passages.result import Passages
from msc_lib.render.html import render_notes
from msc_lib.sections.result import Sections
from msc_lib.text.patients import SPLITS, id_numbers, split_of

_FROM_THE_SOURCE = ("note_id", "source", "patient_id", "encounter_id", "category", "note_date", "note_time")


def result_rows(notes: pa.RecordBatch, annotations: Annotations) -> dict[str, pa.Table]:
    """`notes` has the columns of `NOTES_TO_ANNOTATE`. The keys are table names."""
    note_id = notes["note_id"]
    tables = {
        "notes": pa.table(notes.select(_FROM_THE_SOURCE))
        .append_column("text_hash", pa.array(map(bytes.fromhex, notes["text_hash"].to_pylist()), pa.binary()))
        .append_column("characters", pa.array(np.diff(annotations.batch.bounds)))
        .append_column("split", _names(SPLITS, split_of(id_numbers(notes["patient_id"])))),
        "note_texts": pa.table({"note_id": note_id, "text": notes["text"], "html": render_notes(annotations)}),
    }
    if annotations.sections:
        tables["note_sections"] = _section_rows(note_id, annotations.sections)
    if annotations.coloring:
        topics = _names(annotations.sections.topics if annotations.sections else (), annotations.segment_topics())
        tables["note_segments"] = _segment_rows(note_id, annotations.coloring, topics)
        tables["note_chapters"] = _chapter_rows(note_id, annotations.coloring)
        tables["note_codes"] = _code_rows(note_id, annotations.coloring.codes)
    if annotations.passages:
        tables["note_passages"] = _passage_rows(note_id, annotations.passages)
    return tables


def _section_rows(note_id: pa.Array, sections: Sections) -> pa.Table:
    return pa.table(
        {
            "note_id": note_id.take(sections.note),
            "section": np.arange(len(sections.note)) - np.searchsorted(sections.note, sections.note),
            "parent": _nullable(sections.parent),
            "start_offset": sections.start,
            "end_offset": sections.end,
            "header_start": _nullable(sections.header_start),
            "header_end": _nullable(sections.header_end),
            "score": sections.score.round(3),
            "known_header": sections.known_header,
            "topic": _names(sections.topics, sections.topic),
            "header": _names(sections.headers, sections.header),
        }
    )


def _segment_rows(note_id: pa.Array, coloring: Coloring, topics: pa.Array) -> pa.Table:
    segments = coloring.segments
    return pa.table(
        {
            "note_id": note_id.take(segments.note),
            "start_offset": segments.start,
            "end_offset": segments.end,
            "score": segments.score.round(3),
            "negated": segments.negated,
            "chapter": _names(CHAPTER_RANGES, segments.chapter),
            "topic": topics,
            "term": _names(segments.terms, segments.term),
            "kind": _names(KINDS, segments.kind),
            "code": _names(segments.codes, segments.code),
            "assertion": _names(ASSERTIONS, segments.assertion),
        }
    )


def _passage_rows(note_id: pa.Array, passages: Passages) -> pa.Table:
    return pa.table(
        {
            "note_id": note_id.take(passages.note),
            "start_offset": passages.start,
            "end_offset": passages.end,
            "score": passages.score.round(3),
            "chapter": _names(CHAPTER_RANGES, passages.chapter),
        }
    )


def _chapter_rows(note_id: pa.Array, coloring: Coloring) -> pa.Table:
    segments = coloring.segments
    cell = segments.note.astype(np.int64) * len(CHAPTER_RANGES) + segments.chapter
    counts = {
        name: np.bincount(cells, minlength=coloring.predicted.size)
        for name, cells in (
            ("segments", cell),
            ("negated_segments", cell[segments.negated]),
            ("supporting_segments", cell[(segments.kind == PROBLEM) & (segments.assertion == PRESENT)]),
        )
    }
    kept = np.flatnonzero(coloring.predicted.ravel() | (counts["segments"] > 0))
    note, chapter = np.divmod(kept, len(CHAPTER_RANGES))
    return pa.table(
        {
            "note_id": note_id.take(note),
            "chapter": _names(CHAPTER_RANGES, chapter),
            "probability": coloring.probabilities.ravel()[kept].round(3),
            "predicted": coloring.predicted.ravel()[kept],
            **{name: count[kept] for name, count in counts.items()},
        }
    )


def _code_rows(note_id: pa.Array, codes: NoteCodes) -> pa.Table:
    return pa.table(
        {
            "note_id": note_id.take(codes.note),
            "code": _names(codes.codes, codes.code),
            "icd_version": pa.array(codes.versions, pa.int16()).take(codes.code),
            "probability": codes.probability.round(3),
        }
    )


def _nullable(values: NDArray[Any]) -> pa.Array:
    """The stages write -1 for a missing index or offset."""
    return pa.array(values, mask=values < 0)


def _names(names: Sequence[str], indexes: NDArray[Any]) -> pa.Array:
    return pa.array(names, pa.string()).take(_nullable(indexes))
