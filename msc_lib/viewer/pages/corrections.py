"""Term corrections: their list, and the form that makes one and shows first what it would change.

A wording is note text, so it travels only in the body of a form.
"""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from pydantic import BaseModel

from msc_lib.coloring.corrections import LONGEST_WORDING, TermCorrection, is_short_form, normalize_wording
from msc_lib.icd.codes import normalize_code
from msc_lib.icd.crossing import dotted
from msc_lib.icd.tabular import diagnoses
from msc_lib.results.term_corrections import corrections_of
from msc_lib.viewer.correction_preview import preview_correction
from msc_lib.viewer.inputs import Line, Number, OptionalChapter, OptionalId, OptionalLine, PublishedResults
from msc_lib.viewer.marks import mark_of
from msc_lib.viewer.permissions import CurrentVisitor, require_color_editor
from msc_lib.viewer.responses import redirect, render
from msc_lib.viewer.results import Results
from msc_lib.viewer.site_pipeline import current_pipeline

router = APIRouter()
_FOR_EDITORS = [Depends(require_color_editor)]


class Draft(BaseModel):
    wording: Line
    category: OptionalLine = None
    gives: Literal["code", "chapter", "nothing"] = "code"
    code: Line = ""  # or the name of a problem
    chapter: OptionalChapter = None
    kind: Literal["problem", "related"] = "problem"
    in_longer_names: bool = False
    note: OptionalId = None  # the one that the editor came from

    @classmethod
    def of(cls, correction: TermCorrection, note: str | None = None) -> "Draft":
        gives = "code" if correction.code else "chapter" if correction.chapter else "nothing"
        fields = {"code": correction.code or "", "gives": gives, "note": note}
        return cls.model_validate(correction._asdict() | fields)


@router.get("/corrections")
def listed(
    request: Request,
    results: PublishedResults,
    done: Literal["saved", "undone"] | None = None,
    note: OptionalId = None,
) -> Response:
    rows = results.rows("term_corrections")
    stored = [TermCorrection(*(getattr(row, name) for name in TermCorrection._fields)) for row in rows]
    published = set(corrections_of(results.transaction, results.publication.generation))
    return render(
        request,
        "corrections",
        corrections=[
            (row, Draft.of(each), mark_of(each), each in published) for row, each in zip(rows, stored, strict=True)
        ],
        is_behind=published != set(stored),
        done=done,
        note=note,
    )


@router.post("/corrections/draft", dependencies=_FOR_EDITORS)
def start(request: Request, results: PublishedResults, draft: Annotated[Draft, Form()]) -> Response:
    return _form(request, results, draft.model_copy(update={"wording": _wording(draft)}), preview=None)


@router.post("/corrections/preview", dependencies=_FOR_EDITORS)
def show_changes(
    request: Request, results: PublishedResults, visitor: CurrentVisitor, draft: Annotated[Draft, Form()]
) -> Response:
    correction = _correction(request, results, draft)
    preview = preview_correction(results, correction)
    results.log_access([each.note_id for each in preview.examples], visitor.name, "correction")
    same = (row for row in results.rows("term_corrections") if (row.wording, row.category) == correction[:2])
    checked = Draft.of(correction, draft.note)
    return _form(request, results, checked, preview=preview, mark=mark_of(correction), earlier=next(same, None))


@router.post("/corrections", dependencies=_FOR_EDITORS)
def save(
    request: Request, results: PublishedResults, visitor: CurrentVisitor, draft: Annotated[Draft, Form()]
) -> Response:
    results.write("correct_term", **_correction(request, results, draft)._asdict(), editor=visitor.name)
    return redirect(request, "corrections", done="saved", note=draft.note)


@router.post("/corrections/undo", dependencies=_FOR_EDITORS)
def undo(request: Request, results: PublishedResults, correction: Annotated[Number, Form()]) -> Response:
    results.write("undo_term_correction", correction_id=correction)
    return redirect(request, "corrections", done="undone")


def _form(request: Request, results: Results, draft: Draft, **context: object) -> Response:
    categories = sorted({row.category for row in results.rows("categories")} | {draft.category or ""})
    return render(
        request, "correction", draft=draft, categories=categories, only_capitals=is_short_form(draft.wording), **context
    )


def _wording(draft: Draft) -> str:
    if not 0 < len(wording := normalize_wording(draft.wording)) <= LONGEST_WORDING:
        raise HTTPException(422, f"A wording needs a word or a number, and at most {LONGEST_WORDING} characters.")
    return wording


def _correction(request: Request, results: Results, draft: Draft) -> TermCorrection:
    correction = TermCorrection(_wording(draft), draft.category, in_longer_names=draft.in_longer_names)
    if draft.gives == "code":
        return correction._replace(code=_code(request, results, draft.code))
    if draft.gives == "chapter":
        if draft.chapter is None:
            raise HTTPException(422, "Choose a chapter.")
        return correction._replace(chapter=draft.chapter, kind=draft.kind)
    return correction


def _code(request: Request, results: Results, typed: str) -> str:
    """From "I4891", "i48.91" or "atrial fibrillation"."""
    if (code := dotted(normalize_code(typed), 10)) in diagnoses():
        return code
    named = [each.code for each in current_pipeline(request, results)(typed).segments]
    if len(named) == 1 and named[0]:
        return named[0]
    raise HTTPException(
        422,
        "That is neither an ICD-10-CM code from A00 to U99, without a seventh character, nor the name of one known "
        "problem. Type one, such as I48.91 or atrial fibrillation, or give the wording a chapter.",
    )
