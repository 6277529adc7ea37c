"""One line of JSON for each note."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from msc_lib.annotator import Annotations
from msc_lib.document import (
    Passage,
    Section,
    Segment,
    Table,
    chapters_by_note,
    code_table,
    passage_table,
    section_table,
    segment_table,
)

_Segment, _Passage, _Section = (
    msgspec.defstruct(span.__name__, [name for name in span._fields if name != "text"], gc=False)
    for span in (Segment, Passage, Section)
)


class _Code(msgspec.Struct, omit_defaults=True, gc=False):
    code: str
    probability: float
    icd_version: int = 10  # a code is ICD-10-CM, as those of segments are, unless it says otherwise


class _Line(msgspec.Struct, omit_defaults=True, gc=False):
    note_id: msgspec.Raw
    chapters: list[str]
    codes: list[_Code]
    segments: list[Any]
    passages: list[Any]
    sections: list[Any]
    text: msgspec.Raw | None = None


def render_lines(note_ids: Sequence[str], annotations: Annotations, converted: Sequence[bool] = ()) -> list[bytes]:
    """A line is ASCII, and holds the note's text only if that was `converted` from HTML or RTF."""
    lines = list(
        map(
            _Line,
            map(_in_ascii, note_ids),
            chapters_by_note(annotations),
            _records(_Code, code_table(annotations)),
            _records(_Segment, segment_table(annotations)),
            _records(_Passage, passage_table(annotations)),
            _records(_Section, section_table(annotations)),
        )
    )
    for index, is_converted in enumerate(converted):
        if is_converted:
            lines[index].text = _in_ascii(annotations.batch.texts[index])
    return [msgspec.json.encode(line) + b"\n" for line in lines]


def _records(record: type[msgspec.Struct], table: Table) -> list[list[Any]]:
    return table.by_note(list(map(record, *table.columns(record.__struct_fields__))))


def _in_ascii(text: str) -> msgspec.Raw:
    """msgspec writes UTF-8, in which a user's text could send control characters to a terminal."""
    return msgspec.Raw(json.dumps(text))
