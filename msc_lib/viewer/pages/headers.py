"""Unknown section headers, and the topics that the site gives them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from msc_lib.sections.headers import LONGEST_HEADER, normalize_header
from msc_lib.viewer.inputs import Line, PublishedResults
from msc_lib.viewer.permissions import CurrentVisitor, require_topic_editor
from msc_lib.viewer.responses import redirect, render

router = APIRouter()
HEADERS_SHOWN = 50


@router.get("/headers")
def headers(request: Request, results: PublishedResults, saved: bool = False) -> Response:
    return render(
        request,
        "headers",
        headers=results.rows("unknown_headers", limit=HEADERS_SHOWN),
        corrections=results.rows("header_corrections"),
        topics=dict(results.rows("topics")),
        saved=saved,
    )


@router.post("/headers", dependencies=[Depends(require_topic_editor)])
def correct(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    header: Annotated[Line, Form()],
    topic: Annotated[Line, Form()],
) -> Response:
    header = normalize_header(header)
    if not 0 < len(header) <= LONGEST_HEADER:
        raise HTTPException(422, f"A header needs a word, and at most {LONGEST_HEADER} characters.")
    if not results.write("correct_header", header=header, topic=topic, editor=visitor.name):
        raise HTTPException(422, "There is no such topic. To add one, insert it into msc.topics.")
    return redirect(request, "headers", saved=1)


@router.post("/headers/remove", dependencies=[Depends(require_topic_editor)])
def remove(request: Request, results: PublishedResults, header: Annotated[Line, Form()]) -> Response:
    results.write("remove_correction", header=header)
    return redirect(request, "headers", saved=1)
