"""Annotating a pasted note with the current models. Nothing of it is stored or logged."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Request, Response

from msc_lib.viewer.inputs import OptionalChapter, OptionalLine, PublishedResults
from msc_lib.viewer.note_view import view_note
from msc_lib.viewer.permissions import CurrentVisitor
from msc_lib.viewer.responses import render
from msc_lib.viewer.sealing import seal_note, unseal_note
from msc_lib.viewer.site_pipeline import current_pipeline

router = APIRouter()


@router.get("/paste")
def form(request: Request, results: PublishedResults) -> Response:
    return render(
        request, "paste", text="", view=None, focus=None, category=None, categories=results.rows("categories")
    )


@router.post("/paste")
def annotate(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    text: Annotated[str, Form()] = "",
    sealed: Annotated[str, Form()] = "",
    focus: Annotated[OptionalChapter, Form()] = None,
    category: Annotated[OptionalLine, Form()] = None,
) -> Response:
    """The text comes as typed, or as this page sealed it, for the browser to send again after Back or a reload."""
    if not (text := unseal_note(sealed, visitor.name) if sealed else text):
        raise HTTPException(422, "There is no text. Paste a note first.")
    nlp = current_pipeline(request, results)
    view = view_note(nlp(text, category), focus, results.topic_title)
    restore = urlencode(
        {"sealed": sealed or seal_note(text, visitor.name), "focus": focus or "", "category": category or ""}
    )
    return render(
        request,
        "paste",
        text=text,
        view=view,
        focus=focus,
        restore=restore,
        category=category,
        categories=results.rows("categories"),
    )
