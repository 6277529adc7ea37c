"""The site's term corrections, those that each generation was made with, and the stored notes that they touch."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from psycopg2.extras import Json
from psycopg2.sql import SQL, Literal

from msc_lib.coloring.corrections import CorrectedLayer, TermCorrection, spelled
from msc_lib.parsed import ParsedNotes
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.text.batch import TextBatch
from msc_lib.text.tokens import tokenize

_NOTES_AT_ONCE = 500


def current_corrections(transaction: Transaction) -> tuple[TermCorrection, ...]:
    """Oldest first, so that of two spellings of one wording the later wins."""
    query = """SELECT wording, category, code, chapter, kind, in_longer_names FROM msc.term_corrections
               ORDER BY corrected_at, correction_id"""
    return tuple(map(TermCorrection._make, transaction.rows(query)))


def corrections_of(transaction: Transaction, generation: int | None) -> tuple[TermCorrection, ...]:
    query = "SELECT term_corrections FROM msc_data.generations WHERE generation = %(generation)s"
    return tuple(map(TermCorrection._make, transaction.value(query, generation=generation) or ()))


def set_corrections_of(transaction: Transaction, generation: int, corrections: Sequence[TermCorrection]) -> None:
    query = "UPDATE msc_data.generations SET term_corrections = %(corrections)s WHERE generation = %(generation)s"
    transaction.run(query, generation=generation, corrections=Json(corrections))


def outdate_corrected_notes(transaction: Transaction, generation: int, corrections: Sequence[TermCorrection]) -> int:
    """Marks the notes that hold a wording whose correction has changed since the generation. Returns how many."""
    changed = _changed(corrections_of(transaction, generation), corrections)
    if not changed:
        return 0
    # Each is looked for as a "no color" correction, since only those also match words that are taken for a name.
    layer = CorrectedLayer([TermCorrection(each.wording, each.category) for each in changed])
    marked = 0
    for rows, notes in parse_stored(transaction, generation, possible_holders(transaction, generation, changed)):
        holders = set(notes.note[layer.find(notes, [row.category for row in rows]).first].tolist())
        marked += transaction.run(
            """INSERT INTO msc_data.outdated_notes SELECT %(generation)s, unnest(%(note_ids)s::text[])
               ON CONFLICT DO NOTHING""",
            generation=generation,
            note_ids=[rows[index].note_id for index in holders],
        )
    transaction.run("ANALYZE msc_data.outdated_notes")
    return marked


def _changed(before: Sequence[TermCorrection], now: Sequence[TermCorrection]) -> set[TermCorrection]:
    """Those added or removed, and those that have changed places, since the later of two wins."""
    both = set(before) & set(now)
    pairs = zip((each for each in before if each in both), (each for each in now if each in both), strict=True)
    return (set(before) ^ set(now)) | {old for old, new in pairs if old != new}


def possible_holders(
    transaction: Transaction, generation: int | None, corrections: Collection[TermCorrection], share: float = 1
) -> list[str]:
    """The ids of all the notes that hold one of the wordings, and of a few others. `share` samples the notes."""
    sample = SQL("TABLESAMPLE SYSTEM ({}) REPEATABLE (0)").format(Literal(100 * share)) if share < 1 else SQL("")
    categories = {each.category for each in corrections}
    rows = transaction.rows(
        sql_file("results/possible_holders").format(sample=sample),
        generation=generation,
        patterns=[_like_pattern(each.wording) for each in corrections],
    )
    wanted = {each.strip().casefold() for each in categories if each}
    return [row.note_id for row in rows if None in categories or row.category.casefold() in wanted]


def _like_pattern(wording: str) -> str:
    """The wording's ASCII letters and digits, as the tokenizer spells them: "Ménière's" is "%meniere%s%"."""
    return re.sub("[^a-z0-9]+", "%", f" {spelled(wording)} ")


def parse_stored(
    transaction: Transaction, generation: int | None, note_ids: Sequence[str]
) -> Iterator[tuple[list[Any], ParsedNotes]]:
    """A batch at a time: each note's id and category, and the parsed notes."""
    for start in range(0, len(note_ids), _NOTES_AT_ONCE):
        rows = transaction.rows(
            """SELECT note_id, category, text FROM msc_data.note_texts JOIN msc_data.notes USING (note_id, generation)
               WHERE generation = %(generation)s AND note_id = ANY(%(note_ids)s) ORDER BY note_id""",
            generation=generation,
            note_ids=note_ids[start : start + _NOTES_AT_ONCE],
        )
        batch = TextBatch([row.text for row in rows])
        yield rows, ParsedNotes(batch, tokenize(batch), None)
