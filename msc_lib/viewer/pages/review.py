"""Blind review of the published colorer."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from markupsafe import Markup

from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.viewer import blind
from msc_lib.viewer.inputs import Line, OptionalLine, PublishedResults
from msc_lib.viewer.permissions import CurrentVisitor
from msc_lib.viewer.responses import redirect, render

router = APIRouter()
_LONGEST_NOTE = 20_000


@router.get("/review")
def overview(
    request: Request, results: PublishedResults, visitor: CurrentVisitor, version: OptionalLine = None
) -> Response:
    """Of the published colorer, or of the version that the reader has just reviewed."""
    published = results.publication.colorer_version
    answers = dict(results.rows("review_answers", version=version or published))
    if version and visitor.name not in answers:
        return redirect(request, "review")
    return render(
        request,
        "review",
        version=version or published,
        published=published,
        agreement=blind.agreement(answers),
        done=visitor.name in answers,
    )


@router.get("/review/questions")
def questions(request: Request, results: PublishedResults, visitor: CurrentVisitor) -> Response:
    version = results.publication.colorer_version
    if version is None or visitor.name in dict(results.rows("review_answers", version=version)):
        return redirect(request, "review")
    order = blind.shuffled_chapters(visitor.name, version)
    found = results.rows("review_notes", limit=blind.NOTES_SHOWN, most_characters=_LONGEST_NOTE)
    notes = results.open_notes([row.note_id for row in found], visitor.name, "review")
    keywords = results.rows("review_words", limit=blind.WORDS_SHOWN)
    words = [[row.word for row in keywords if row.chapter == CHAPTER_RANGES[chapter]] for chapter in order]
    return render(
        request,
        "review_questions",
        version=version,
        colors=dict(zip(blind.LETTERS, words, strict=True)),
        notes=[Markup(blind.render_blind(note, order)) for note in notes],
        generic=blind.GENERIC,
    )


@router.post("/review")
def submit(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    version: Annotated[Line, Form()],
    answer: Annotated[list[str], Form()],
) -> Response:
    """`answer` comes once for each color, in order. It counts for the version shown, even if no longer published."""
    if not any(row.kind == "colorer" for row in results.rows("model_versions", version=version)):
        raise HTTPException(422, "There is no such colorer. Start the review again.")
    if len(answer) != len(CHAPTER_RANGES) or not set(answer) <= {*CHAPTER_RANGES, blind.GENERIC}:
        raise HTTPException(422, "Each color needs a chapter, or “generic”. Complete the review, and send it again.")
    chapters = [CHAPTER_RANGES[chapter] for chapter in blind.shuffled_chapters(visitor.name, version)]
    stored = dict(results.rows("review_answers", version=version)).get(visitor.name)
    if stored is None:
        results.write("save_review", version=version, reader=visitor.name, chapters=chapters, answers=answer)
    elif stored != dict(zip(chapters, answer, strict=True)):  # the same answers may come twice, by a double click
        raise HTTPException(
            409,
            "These answers were not stored. You have already sent a review of this colorer, perhaps from another tab, "
            "and your first answers stand. The Blind review page shows them.",
        )
    return redirect(request, "review", version=version)
