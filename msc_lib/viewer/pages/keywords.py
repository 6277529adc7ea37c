"""The keywords of each chapter."""

from fastapi import APIRouter, Request, Response

from msc_lib.viewer.inputs import ChapterRange, PublishedResults
from msc_lib.viewer.responses import render

router = APIRouter()


@router.get("/keywords")
def overview(request: Request, results: PublishedResults) -> Response:
    problems = results.rows("keywords", chapter=None, kind="problem", limit=10)
    related = results.rows("keywords", chapter=None, kind="related", limit=6)
    return render(request, "keywords", keywords=problems + related)


@router.get("/keywords/{chapter}")
def of_chapter(request: Request, results: PublishedResults, chapter: ChapterRange) -> Response:
    keywords = results.rows("keywords", chapter=chapter, kind=None, limit=500)
    return render(request, "chapter_keywords", chapter=chapter, keywords=keywords)
