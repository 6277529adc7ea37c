"""The search for notes by problem, id, patient, admission, category or chapter."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from msc_lib.viewer.finding import Filters, find_notes
from msc_lib.viewer.inputs import PublishedResults
from msc_lib.viewer.responses import redirect, render
from msc_lib.viewer.sealing import seal, unseal

router = APIRouter()
_PAGING = {"after", "page", "count_all"}


@router.post("/")
def submit(request: Request, filters: Annotated[Filters, Form()]) -> Response:
    """The form is posted so that the keyword stays out of the address."""
    _require_keyword_for_assertion(filters)
    keyword = seal(filters.keyword) if filters.keyword else None
    return redirect(request, **filters.model_dump(exclude={*_PAGING, "keyword"}), keyword=keyword)


@router.get("/")
def search(request: Request, results: PublishedResults, filters: Annotated[Filters, Query()]) -> Response:
    _require_keyword_for_assertion(filters)
    keyword = unseal(filters.keyword) if filters.keyword else None
    return render(
        request,
        "search",
        filters=filters,
        kept=filters.model_dump(exclude=_PAGING),
        keyword=keyword,
        found=find_notes(results, filters, keyword),
        categories=results.rows("categories"),
        publication=results.publication,
    )


def _require_keyword_for_assertion(filters: Filters) -> None:
    if filters.assertion not in (None, "present") and not filters.keyword:
        raise HTTPException(422, "“Which is” speaks of the keyword. Enter one, or choose “Present”.")
