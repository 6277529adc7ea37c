"""Finding notes by id, patient, admission, category, chapter or keyword."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from psycopg2.sql import SQL, Composable
from pydantic import BaseModel

from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize
from msc_lib.viewer.inputs import Line, OptionalChapter, OptionalLine, OptionalNumber, PublishedResults
from msc_lib.viewer.responses import redirect, render
from msc_lib.viewer.results import Results, query
from msc_lib.viewer.sealing import seal, unseal

router = APIRouter()
PAGE_SIZE = 50
_FEW_MENTIONS = 3000


class Filters(BaseModel):
    note: OptionalLine = None
    patient: OptionalNumber = None
    admission: OptionalNumber = None
    category: OptionalLine = None
    chapter: OptionalChapter = None
    keyword: OptionalLine = None  # plain in a form, sealed in an address
    after: Line = ""


@router.post("/")
def submit(request: Request, filters: Annotated[Filters, Form()]) -> Response:
    """The form is posted so that the keyword stays out of the address."""
    keyword = seal(filters.keyword) if filters.keyword else None
    return redirect(request, **filters.model_dump(exclude={"after", "keyword"}), keyword=keyword)


@router.get("/")
def search(request: Request, results: PublishedResults, filters: Annotated[Filters, Query()]) -> Response:
    keyword = unseal(filters.keyword) if filters.keyword else None
    terms = _terms(results, keyword, filters.chapter) if keyword else None
    notes = results.rows(
        query("find_notes").format(mentions=_mentions(terms, filters.chapter)),
        **filters.model_dump(exclude={"keyword"}),
        terms=list(terms or ()),
        limit=PAGE_SIZE + 1,
    )
    return render(
        request,
        "search",
        filters=filters,
        kept=filters.model_dump(exclude={"after"}),
        keyword=keyword,
        notes=notes[:PAGE_SIZE],
        has_more=len(notes) > PAGE_SIZE,
        categories=results.rows("categories"),
        publication=results.publication,
    )


def _terms(results: Results, keyword: str, chapter: str | None) -> dict[str, int]:
    """The terms that the keyword stands for, and how often each is mentioned."""
    tokens = tokenize(TextBatch([keyword]))
    term = " ".join(tokens.words.strings[word] for word in tokens.word)
    return dict(results.rows("keywords_holding", term=term, typed=keyword.lower(), chapter=chapter))


def _mentions(terms: dict[str, int] | None, chapter: str | None) -> Composable:
    if terms is None:
        return query("mentions_chapter") if chapter else SQL("")
    # The planner takes a rare term for an average one, and would walk through every note to fill the page.
    clause = "AND n.note_id = ANY(ARRAY({}))" if sum(terms.values()) <= _FEW_MENTIONS else "AND n.note_id IN ({})"
    return SQL(clause).format(query("notes_with_terms"))
