"""Who opened which note."""

from fastapi import APIRouter, Request, Response

from msc_lib.viewer.inputs import OptionalId, OptionalLine, OptionalNumber, PublishedResults
from msc_lib.viewer.responses import render

router = APIRouter()
PAGE_SIZE = 100


@router.get("/access-log")
def access_log(
    request: Request,
    results: PublishedResults,
    reader: OptionalLine = None,
    note: OptionalId = None,
    before: OptionalNumber = None,
) -> Response:
    entries = results.rows("access_log", reader=reader, note=note, before=before, limit=PAGE_SIZE + 1)
    has_more = len(entries) > PAGE_SIZE
    return render(request, "access_log", entries=entries[:PAGE_SIZE], has_more=has_more, reader=reader, note=note)
