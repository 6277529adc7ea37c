"""Turns a batch of annotations into the rows of the result tables."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from msc_lib.annotator import Annotations
from msc_lib.assertion.values import ASSERTIONS, PRESENT
from msc_lib.coloring.result import KINDS, PROBLEM, Coloring, NoteCodes, Segments
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.passages.result import Passages
from msc_lib.render.html import opening_mark
from msc_lib.sections.result import Sections
from msc_lib.text.patients import SPLITS, id_numbers, split_of

_FROM_THE_SOURCE = ("note_id", "source", "patient_id", "encounter_id", "category", "note_date", "note_time")


def result_rows(notes: pa.RecordBatch, annotations: Annotations, written_labels: set[int]) -> dict[str, pa.Table]:
    """`notes` has the columns of `NOTES_TO_ANNOTATE`. The keys are table names.

    `written_labels` has the ids of the labels that earlier batches gave, and gains those of this one.
    """
    note_id = notes["note_id"]
    tables = {
        "notes": pa.table(notes.select(_FROM_THE_SOURCE))
        .append_column("text_hash", pa.array(map(bytes.fromhex, notes["text_hash"].to_pylist()), pa.binary()))
        .append_column("characters", pa.array(np.diff(annotations.batch.bounds)))
        .append_column("split", _names(SPLITS, split_of(id_numbers(notes["patient_id"])))),
        "note_texts": pa.table({"note_id": note_id, "text": notes["text"]}),
    }
    if annotations.sections:
        tables["note_sections"] = _section_rows(note_id, annotations.sections)
    if annotations.coloring:
        segments, topics = annotations.coloring.segments, annotations.sections.topics if annotations.sections else ()
        tables |= _segment_rows(note_id, segments, topics, annotations.segment_topics(), written_labels)
        tables["note_chapters"] = _chapter_rows(note_id, annotations.coloring)
        tables["note_codes"] = _code_rows(note_id, annotations.coloring.codes)
    if annotations.passages:
        tables["passage_lists"] = _passage_rows(note_id, annotations.passages)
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


def _segment_rows(
    note_id: pa.Array, segments: Segments, topics: Sequence[str], topic: NDArray[np.int16], written_labels: set[int]
) -> dict[str, pa.Table]:
    """A label's id is a hash of its fields, so shards and runs agree on it without asking each other."""
    fields: dict[str, tuple[Sequence[str], NDArray[Any]]] = {
        "chapter": (CHAPTER_RANGES, segments.chapter),
        "kind": (KINDS, segments.kind),
        "code": (segments.codes, segments.code),
        "assertion": (ASSERTIONS, segments.assertion),
        "topic": (topics, topic),
        "term": (segments.terms, segments.term),
    }
    label_id = np.zeros(len(segments.note), np.int64)
    for field, (names, indexes) in fields.items():
        label_id ^= np.array([*(_hash(field, name) for name in names), 0], np.int64)[indexes]  # null (-1) gets 0
    distinct, first = np.unique(label_id, return_index=True)
    new = first[np.array([each not in written_labels for each in distinct.tolist()], np.bool_)]
    written_labels.update(label_id[new].tolist())
    labels = {field: _names(names, indexes[new]) for field, (names, indexes) in fields.items()}
    marks = map(opening_mark, *(labels[field].to_pylist() for field in ("chapter", "kind", "code", "assertion")))
    labels |= {"label_id": label_id[new], "negated": segments.negated[new], "mark": pa.array(marks, pa.string())}
    spans = {
        "note_id": note_id.take(segments.note),
        "start_offset": segments.start,
        "end_offset": segments.end,
        "score": segments.score.round(3),
        "label_id": label_id,
    }
    return {"segment_labels": pa.table(labels), "segment_spans": pa.table(spans)}


@lru_cache(maxsize=100_000)
def _hash(field: str, value: str) -> int:
    return int.from_bytes(blake2b(f"{field}={value}".encode(), digest_size=8).digest(), "little", signed=True)


def _passage_rows(note_id: pa.Array, passages: Passages) -> pa.Table:
    note, first = np.unique(passages.note, return_index=True)
    columns = {
        "start_offsets": passages.start,
        "end_offsets": passages.end,
        "scores": passages.score.round(3),
        "positions": passages.chapter,
    }
    bounds = np.append(first, len(passages.note))
    lists = {name: pa.ListArray.from_arrays(bounds, values) for name, values in columns.items()}
    return pa.table({"note_id": note_id.take(note), **lists})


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
