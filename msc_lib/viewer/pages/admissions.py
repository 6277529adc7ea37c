"""The notes of one admission, whole or as one chapter's digest."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from msc_lib.viewer.digest import digest
from msc_lib.viewer.inputs import IdInPath, OptionalChapter, Page, PublishedResults
from msc_lib.viewer.note_view import passages_of, sentences_of, view_excerpt, view_note
from msc_lib.viewer.permissions import CurrentVisitor
from msc_lib.viewer.responses import render
from msc_lib.viewer.results import Results

router = APIRouter()
PAGE_SIZE = 15
DIGEST_PAGE_SIZE = 50


@router.get("/admissions/{source}/{encounter_id}")
def admission(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    source: IdInPath,
    encounter_id: IdInPath,
    focus: OptionalChapter = None,
    page: Page = 1,
) -> Response:
    heading = admission_heading(results, source, encounter_id, focus)
    passages = _count_passages(results, heading["notes"], focus) if focus else {}
    relevant = [note for note in heading["notes"] if not focus or passages[note.note_id]]
    earlier, shown = relevant[: (page - 1) * PAGE_SIZE], relevant[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    opened = results.open_notes([note.note_id for note in shown], visitor.name, "admission")
    views = [view_note(each, focus, results.topic_title, f"section-{index}") for index, each in enumerate(opened)]
    return render(
        request,
        "admission",
        **heading,
        relevant=len(relevant),
        shown=list(zip(shown, views, strict=True)),
        stops=sum(passages.values()),
        earlier_stops=sum(passages.get(note.note_id, 0) for note in earlier),
        page=page,
        has_more=len(relevant) > page * PAGE_SIZE,
    )


@router.get("/admissions/{source}/{encounter_id}/digest")
def chapter_digest(
    request: Request,
    results: PublishedResults,
    visitor: CurrentVisitor,
    source: IdInPath,
    encounter_id: IdInPath,
    focus: OptionalChapter = None,
    page: Page = 1,
) -> Response:
    heading = admission_heading(results, source, encounter_id, focus)
    rows = heading["notes"] if focus else []
    notes = results.read_notes([row.note_id for row in rows], passages_of=[focus] if focus else [])
    excerpts = digest(notes, [row.category for row in rows], focus) if focus else []
    with_news = [each for each in zip(rows, notes, excerpts, strict=True) if each[2]]
    on_page = with_news[(page - 1) * DIGEST_PAGE_SIZE : page * DIGEST_PAGE_SIZE]
    results.log_access([row.note_id for row, _, _ in on_page], visitor.name, "digest")
    shown = []
    for row, note, its_excerpts in on_page:
        marked = [each for each in note.segments if each.chapter == focus]
        shown.append((row, [(each, view_excerpt(note, each.start, each.end, marked)) for each in its_excerpts]))
    has_more = len(with_news) > page * DIGEST_PAGE_SIZE
    return render(
        request,
        "digest",
        **heading,
        relevant=len(with_news),
        shown=shown,
        page=page,
        has_more=has_more,
        title_of=results.topic_title,
    )


def admission_heading(results: Results, source: str, encounter_id: str, focus: str | None) -> dict[str, Any]:
    """What every page of an admission shows: its notes in order, its legend and its billing."""
    notes = results.rows("admission_notes", encounter_id=encounter_id, source=source, chapter=focus)
    if not notes:
        raise HTTPException(404, "No published note belongs to this admission.")
    source = notes[0].source
    chapters = results.rows("admission_chapters", encounter_id=encounter_id, source=source)
    counts = {row.chapter: row.findings for row in chapters if row.findings}
    with_passages = results.rows("passage_chapters", note_ids=[note.note_id for note in notes])
    counts |= {row.chapter: 0 for row in with_passages if row.chapter not in counts}
    billed = sorted(row.chapter for row in chapters if row.billed)
    ids = {"source": source, "encounter_id": encounter_id}
    return {**ids, "notes": notes, "counts": counts, "billed": billed, "focus": focus}


def _count_passages(results: Results, notes: list[Any], chapter: str) -> dict[str, int]:
    """By note. Where sentences stand in for passages, only the text can tell."""
    uncounted = [note.note_id for note in notes if note.segments and not note.passages]
    read = results.read_notes(uncounted, passages_of=[])
    counts = [len(passages_of(note, chapter, each)) for note, each in zip(read, sentences_of(read), strict=True)]
    return {note.note_id: note.passages for note in notes} | dict(zip(uncounted, counts, strict=True))
