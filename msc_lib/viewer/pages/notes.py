"""One note, and the notes of one admission."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from msc_lib.viewer.inputs import Line, Number, OptionalChapter, PublishedResults
from msc_lib.viewer.note_view import view_note
from msc_lib.viewer.permissions import CurrentVisitor
from msc_lib.viewer.responses import render

router = APIRouter()
PAGE_SIZE = 15


@router.get("/notes/{note_id:path}")
def note(
    request: Request, results: PublishedResults, visitor: CurrentVisitor, note_id: Line, focus: OptionalChapter = None
) -> Response:
    found = results.rows("note", note_id=note_id)
    if not found:
        raise HTTPException(404, "No published note has this id. If the source has it, see msc.skipped_notes for why.")
    [opened] = results.open_notes([note_id], visitor.name, "note")
    view = view_note(opened, focus)
    return render(request, "note", note=found[0], view=view, focus=focus, publication=results.publication)


@router.get("/admissions/{mimic}/{hadm_id}")
def admission(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    mimic: Number,
    hadm_id: Number,
    focus: OptionalChapter = None,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    notes = results.rows("admission_notes", hadm_id=hadm_id, mimic=mimic, chapter=focus)
    if not notes:
        raise HTTPException(404, "No published note belongs to this admission.")
    relevant = [note for note in notes if note.findings or not focus]
    shown = relevant[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    opened = results.open_notes([note.note_id for note in shown], visitor.name, "admission")
    views = [view_note(each, focus, f"section-{index}") for index, each in enumerate(opened)]
    found = results.rows("admission_chapters", hadm_id=hadm_id, mimic=mimic)
    return render(
        request,
        "admission",
        mimic=mimic,
        hadm_id=hadm_id,
        notes=notes,
        relevant=len(relevant),
        shown=list(zip(shown, views, strict=True)),
        counts={row.chapter: row.findings for row in found if row.findings},
        billed=sorted(row.chapter for row in found if row.billed),
        focus=focus,
        page=page,
        has_more=len(relevant) > page * PAGE_SIZE,
    )
