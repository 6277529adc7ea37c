"""One line of JSON for each note."""

import json
from collections.abc import Iterator, Sequence

from msc_lib.annotator import Annotations
from msc_lib.document import Code, Note, Passage, Section, Segment, notes_of


def render_lines(note_ids: Sequence[str], annotations: Annotations) -> Iterator[str]:
    return (render_line(note_id, note) for note_id, note in zip(note_ids, notes_of(annotations), strict=True))


def render_line(note_id: str, note: Note) -> str:
    """It is ASCII with no control characters, and holds no note text."""
    record = {
        "note_id": note_id,
        "chapters": note.chapters,
        "codes": [_code(each) for each in note.codes],
        "segments": [_without_text(each) for each in note.segments],
        "passages": [_without_text(each) for each in note.passages],
        "sections": [_without_text(each) for each in note.sections],
    }
    return json.dumps(record) + "\n"


def _code(code: Code) -> dict[str, object]:
    """A code is ICD-10-CM, as those of segments are, unless it says otherwise."""
    version = {} if code.icd_version == 10 else {"icd_version": code.icd_version}
    return {"code": code.code, "probability": code.probability, **version}


def _without_text(span: Segment | Passage | Section) -> dict[str, object]:
    fields = span._asdict()
    del fields["text"]
    return fields
