"""Section headers that are in doubt, and the topics that the site gives them."""

from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from msc_lib.sections.headers import LONGEST_HEADER, normalize_header
from msc_lib.viewer.inputs import Line, OptionalLine, PublishedResults
from msc_lib.viewer.permissions import CurrentVisitor, require_topic_editor
from msc_lib.viewer.responses import redirect, render
from msc_lib.viewer.results import Results
from msc_lib.viewer.sealing import seal, unseal

router = APIRouter()
PAGE_SIZE = 25
_EXAMPLE_CHARACTERS = 160


class Place(BaseModel):
    """Where in the list the editor is, and returns to after a change."""

    search: OptionalLine = None  # sealed, since a header is note text
    page: int = Field(1, ge=1, le=10**9)


class Example(NamedTuple):
    note_id: str
    section: int
    text: str


@router.get("/headers")
def headers(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    search: OptionalLine = None,
    page: Annotated[int, Query(ge=1, le=10**9)] = 1,
    done: Literal["saved", "removed"] | None = None,
) -> Response:
    words = unseal(search) if search else ""
    corrections = [(normalize_header(row.header), row) for row in results.rows("header_corrections")]
    corrected, offset = [header for header, _ in corrections], (page - 1) * PAGE_SIZE
    listed = results.rows("unknown_headers", words=words, corrected=corrected, limit=PAGE_SIZE, offset=offset)
    if not listed and page > 1:  # the last page's last header has been set
        return redirect(request, "headers", search=search, done=done)
    return render(
        request,
        "headers",
        headers=listed,
        examples=_examples(results, [row.header for row in listed], visitor.name),
        first=offset + 1,
        corrections=[(header, row) for header, row in corrections if words in header],
        sections=dict(results.rows("header_sections", headers=corrected)),
        topics=dict(results.rows("topics")),
        words=words,
        place=Place(search=search, page=page),
        done=done,
    )


def _examples(results: Results, headers: list[str], reader: str) -> dict[str, Example]:
    found = results.rows("header_examples", headers=headers, characters=_EXAMPLE_CHARACTERS)
    results.log_access(sorted({row.note_id for row in found}), reader, "headers")
    return {header: Example(*rest) for header, *rest in found}


@router.post("/headers/search")
def find(request: Request, words: Annotated[Line, Form()] = "") -> Response:
    words = normalize_header(words)[:LONGEST_HEADER]
    return redirect(request, "headers", search=seal(words) if words else None)


@router.post("/headers", dependencies=[Depends(require_topic_editor)])
def correct(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    place: Annotated[Place, Query()],
    header: Annotated[Line, Form()],
    topic: Annotated[Line, Form()],
) -> Response:
    header = normalize_header(header)
    if not 0 < len(header) <= LONGEST_HEADER:
        raise HTTPException(422, f"A header needs a word, and at most {LONGEST_HEADER} characters.")
    _remove_spellings(results, header)
    if not results.write("correct_header", header=header, topic=topic, editor=visitor.name):
        raise HTTPException(422, "There is no such topic. To add one, insert it into msc.topics.")
    return redirect(request, "headers", **place.model_dump(), done="saved")


@router.post("/headers/remove", dependencies=[Depends(require_topic_editor)])
def remove(
    request: Request, results: PublishedResults, place: Annotated[Place, Query()], header: Annotated[Line, Form()]
) -> Response:
    _remove_spellings(results, normalize_header(header))
    return redirect(request, "headers", **place.model_dump(), done="removed")


def _remove_spellings(results: Results, header: str) -> None:
    """A row that was inserted in SQL may spell the header in any way: "Bed talk:"."""
    spellings = [row.header for row in results.rows("header_corrections") if normalize_header(row.header) == header]
    results.write("remove_header_corrections", headers=spellings)
