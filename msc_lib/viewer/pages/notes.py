"""One note."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from msc_lib.viewer.inputs import IdInPath, OptionalChapter, PublishedResults
from msc_lib.viewer.note_view import view_note
from msc_lib.viewer.permissions import CurrentVisitor
from msc_lib.viewer.responses import render

router = APIRouter()


@router.get("/notes/{note_id:path}")
def note(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    note_id: IdInPath,
    at: Annotated[list[int], Query(default_factory=list)],
    focus: OptionalChapter = None,
) -> Response:
    found = results.rows("note", note_id=note_id)
    if not found:
        raise HTTPException(404, "No published note has this id. If the source has it, see msc.skipped_notes for why.")
    [opened] = results.open_notes([note_id], visitor.name, "note")
    view = view_note(opened, focus, results.topic_title, at=set(at))
    return render(request, "note", note=found[0], view=view, focus=focus, publication=results.publication)
