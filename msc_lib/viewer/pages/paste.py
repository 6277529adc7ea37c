"""Annotating a pasted note with the current models. Nothing of it is stored or logged."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from msc_lib.annotator import Annotator
from msc_lib.connections import Connections
from msc_lib.store.registry import current_versions, load_models, version_pair
from msc_lib.viewer.inputs import OptionalChapter, PublishedResults
from msc_lib.viewer.note_view import view_note
from msc_lib.viewer.responses import render

router = APIRouter()


@lru_cache(maxsize=1)
def _annotator(connections: Connections, versions: tuple[str | None, str | None]) -> Annotator:
    """`versions` is the cache's key, so that a promotion shows at once."""
    return Annotator.from_models(load_models(connections))


@router.get("/paste")
def form(request: Request) -> Response:
    return render(request, "paste", text="", view=None, focus=None)


@router.post("/paste")
def annotate(
    request: Request,
    results: PublishedResults,
    text: Annotated[str, Form()],
    focus: Annotated[OptionalChapter, Form()] = None,
) -> Response:
    annotator = _annotator(request.app.state.connections(), version_pair(current_versions(results.transaction)))
    return render(request, "paste", text=text, view=view_note(annotator.annotate([text], [""]), focus), focus=focus)
