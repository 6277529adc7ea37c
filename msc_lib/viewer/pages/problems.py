"""The problem list of a patient, or of an admission."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from msc_lib.viewer.inputs import IdInPath, PublishedResults
from msc_lib.viewer.note_view import sentences_of
from msc_lib.viewer.pages.admissions import admission_heading
from msc_lib.viewer.permissions import CurrentVisitor
from msc_lib.viewer.problem_list import list_problems, view_evidence
from msc_lib.viewer.responses import render
from msc_lib.viewer.results import Results

router = APIRouter()


@router.get("/patients/{source}/{patient_id}")
def of_patient(
    request: Request, results: PublishedResults, visitor: CurrentVisitor, source: IdInPath, patient_id: IdInPath
) -> Response:
    notes = results.rows("patient_notes", patient_id=patient_id, source=source)
    if not notes:
        raise HTTPException(404, "No published note belongs to this patient.")
    problems = _problems(results, notes, visitor.name)
    return render(request, "patient", source=notes[0].source, patient_id=patient_id, notes=notes, problems=problems)


@router.get("/admissions/{source}/{encounter_id}/problems")
def of_admission(
    request: Request, results: PublishedResults, visitor: CurrentVisitor, source: IdInPath, encounter_id: IdInPath
) -> Response:
    heading = admission_heading(results, source, encounter_id, None)
    problems = _problems(results, heading["notes"], visitor.name)
    return render(request, "admission_problems", **heading, problems=problems)


def _problems(results: Results, notes: list[Any], reader: str) -> list[dict[str, Any]]:
    """Each problem, with its evidence and the note that it comes from. `notes` are in time order."""
    by_id = {note.note_id: note for note in notes}
    problems = list_problems(results.rows("problem_mentions", note_ids=list(by_id)))
    quoted = sorted({each.best.note_id for each in problems})
    results.log_access(quoted, reader, "problem list")
    starts = [each.best.start_offset for each in problems]
    opened = dict(zip(quoted, results.read_notes(quoted, segments_at=starts, passages_of=[]), strict=True))
    sentences = dict(zip(opened, sentences_of(list(opened.values())), strict=True))
    return [
        {
            "problem": each,
            "note": by_id[each.best.note_id],
            "evidence": view_evidence(opened[each.best.note_id], sentences[each.best.note_id], each.best.start_offset),
        }
        for each in problems
    ]
