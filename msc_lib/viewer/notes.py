"""Reading published notes."""

from msc_lib.annotator import Annotations
from msc_lib.viewer.results import Results
from msc_lib.viewer.stored import stored_annotations


def read_annotations(results: Results, note_id: str) -> Annotations:
    [note] = results.rows("note_text", note_id=note_id)
    segments, sections = results.rows("note_segments", note_id=note_id), results.rows("note_sections", note_id=note_id)
    return stored_annotations(note.text, segments, sections)


def open_notes(results: Results, note_ids: list[str], reader: str, page: str) -> list[Annotations]:
    """How pages read text, so that none is shown without an entry in the access log."""
    results.write("log_access", reader=reader, page=page, note_ids=note_ids)
    return [read_annotations(results, note_id) for note_id in note_ids]
