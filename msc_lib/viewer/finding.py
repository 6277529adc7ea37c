"""Finds the notes that pass a search's filters, in time that does not grow with the number of notes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from psycopg2.sql import SQL, Composable, Literal
from pydantic import BaseModel

from msc_lib.results.term_corrections import current_corrections
from msc_lib.viewer.inputs import Line, OptionalAssertion, OptionalChapter, OptionalId, OptionalLine, Page
from msc_lib.viewer.query import Concept, Reading, read_keyword
from msc_lib.viewer.results import Results, query

PAGE_SIZE = 50
# Counting stops after this many mentions or notes, unless the visitor asks for all. A concept with more
# mentions is common enough, even among two million notes, that checking the notes in order soon fills a page.
MOST_COUNTED = 20_000


class Filters(BaseModel):
    note: OptionalId = None
    patient: OptionalId = None
    admission: OptionalId = None
    category: OptionalLine = None
    chapter: OptionalChapter = None
    keyword: OptionalLine = None  # plain in a form, sealed in an address
    assertion: OptionalAssertion = None  # of the keyword; None is present
    after: Line = ""  # the last note of the page before, in the order of ids
    page: Page = 1  # in the order of dates
    count_all: bool = False

    @property
    def is_by_date(self) -> bool:
        """Only one patient's notes are: de-identified sources shift the dates of each."""
        return self.patient is not None or self.admission is not None or self.note is not None


@dataclass(frozen=True)
class Found:
    notes: list[Any]  # one page
    matches: dict[str, list[Any]]  # the keyword's segments in each of these notes
    has_more: bool
    count: int
    is_exact: bool  # or else there are at least `count`
    reading: Reading | None


def find_notes(results: Results, filters: Filters, keyword: str | None) -> Found:
    # From a list of labels the planner may guess thousands of times too many rows, and would read them all.
    results.transaction.run("SET LOCAL enable_seqscan = off")
    reading = _read(results, keyword) if keyword else None
    conditions = [_condition(results, each, filters) for each in reading.concepts] if reading else []
    # A bitmap holds every hit before the first is read, so it would not stop at a limit.
    results.transaction.run("SET LOCAL enable_bitmapscan = off")
    values = filters.model_dump() | {"most": None if filters.count_all else MOST_COUNTED}

    def passing(clauses: Sequence[Composable], after: str) -> Composable:
        return query("passing_notes").format(mentions=SQL("\n").join(clauses), after=_literal(after))

    # What a note must have: a row in the table that meets the condition.
    needs = [{"table": SQL("segment_spans"), "matches": each} for each in conditions]
    if filters.chapter and not conditions:
        needs = [{"table": SQL("note_chapters"), "matches": SQL("s.chapter = %(chapter)s AND supporting_segments > 0")}]
    # A note is either looked up from the hits of the rarest need, or checked for each need in turn.
    counted = listed = checks = [query("has_mention").format(**each) for each in needs]
    mentions = 0
    if needs and not filters.is_by_date:
        hits = [results.rows(query("notes_with_mention").format(**each), **values)[0] for each in needs]
        mentions, rarest = min((each.mentions, place) for place, each in enumerate(hits))
        # As a list of values, the notes are read by their key. With a subquery, the planner might walk all notes.
        among_hits = SQL("AND n.note_id = ANY({})").format(_literal(hits[rarest].note_ids))
        counted = [among_hits, *checks[:rarest], *checks[rarest + 1 :]]
        listed = checks if mentions >= MOST_COUNTED else counted

    [(count,)] = results.rows(SQL("SELECT count(*) FROM ({} LIMIT %(most)s) n").format(passing(counted, "")), **values)
    order = SQL("note_date, note_time, length(note_id), note_id" if filters.is_by_date else "note_id")
    notes = results.rows(
        query("find_notes").format(passing=passing(listed, filters.after), order=order),
        **values,
        limit=PAGE_SIZE + 1,
        skipped=(filters.page - 1) * PAGE_SIZE,
    )
    matches = defaultdict(list)
    if conditions:
        statement = query("matching_segments").format(matches=SQL(" OR ").join(conditions))
        for row in results.rows(statement, note_ids=[note.note_id for note in notes[:PAGE_SIZE]]):
            matches[row.note_id].append(row)
    is_exact = values["most"] not in (count, mentions)
    return Found(notes[:PAGE_SIZE], matches, len(notes) > PAGE_SIZE, max(count, len(notes)), is_exact, reading)


def _read(results: Results, keyword: str) -> Reading:
    def stored_terms(words: list[str]) -> list[str]:
        return [row.term for row in results.rows("terms_with_words", words=words)]

    return read_keyword(keyword, stored_terms, current_corrections(results.transaction))


def _condition(results: Results, concept: Concept, filters: Filters) -> Composable:
    """On the segment `s`: it mentions the concept."""
    [(label_ids,)] = results.rows(
        "matching_labels",
        pattern=concept.prefix and f"{concept.prefix}%",
        only_problems=concept.code is not None,
        assertion=filters.assertion or "present",
        chapter=filters.chapter,
        **{name: sorted(getattr(concept, name)) for name in ("codes", "terms", "terms_if_uncoded", "other_codes")},
    )
    return SQL("s.label_id = ANY({}::bigint[])").format(Literal(label_ids))


def _literal(value: str) -> Composable:
    """For a statement that has parameters too, in which psycopg2 reads a single % as the start of one."""
    return Literal(value.replace("%", "%%"))
