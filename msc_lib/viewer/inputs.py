"""The types of what pages take from a request."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from msc_lib.assertion.values import ASSERTIONS
from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.viewer.addresses import from_path
from msc_lib.viewer.results import Results, open_results


def _none_if_blank(value: object) -> object:
    """A form sends its empty fields too."""
    return value.strip() or None if isinstance(value, str) else value


def _whole_unless_blank(value: object) -> object:
    """An id may start or end with a space."""
    return value if _none_if_blank(value) else None


def _known_chapter(chapter: str) -> str:
    if chapter not in CHAPTER_RANGES:
        raise ValueError("it must be a chapter's range, such as 390-459")
    return chapter


def _known_assertion(assertion: str) -> str:
    if assertion not in (*ASSERTIONS, "any"):
        raise ValueError(f"it must be {', '.join(ASSERTIONS)} or any")
    return assertion


def _results(request: Request) -> Iterator[Results]:
    with open_results(request.app.state.connections()) as results:
        yield results


Line = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]  # PostgreSQL's text has no NUL
Number = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Page = Annotated[int, Field(ge=1, lt=2**31)]
ChapterRange = Annotated[str, AfterValidator(_known_chapter)]
IdInPath = Annotated[Line, BeforeValidator(from_path)]
OptionalId = Annotated[Line | None, BeforeValidator(_whole_unless_blank)]
OptionalLine = Annotated[Line | None, BeforeValidator(_none_if_blank)]
OptionalNumber = Annotated[Number | None, BeforeValidator(_none_if_blank)]
OptionalChapter = Annotated[ChapterRange | None, BeforeValidator(_none_if_blank)]
OptionalAssertion = Annotated[Annotated[str, AfterValidator(_known_assertion)] | None, BeforeValidator(_none_if_blank)]
# With this scope the transaction, and so the access log's entry, commits before the page is sent.
PublishedResults = Annotated[Results, Depends(_results, scope="function")]
