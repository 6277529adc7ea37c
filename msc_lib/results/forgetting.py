"""Removes one patient from the result database, and keeps the list of those whom no run may read again."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from psycopg2.sql import SQL, Identifier

from msc_lib.code_version import results_version
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.results import publication, source_check, summaries
from msc_lib.results.generations import PARTITIONED, delete_notes, partition
from msc_lib.sources.source import Patient

# Audit trails, which hold ids and no text: who was forgotten, and who opened which note.
KEPT_TABLES = ("forgotten_patients", "note_accesses")
# For each id column, the rows that are the patient's. A table is cleared by the first of these that it has.
_THEIRS = {
    "note_id": SQL("note_id = ANY(%(note_ids)s)"),
    "patient_id": SQL("(source, patient_id) = (%(source)s, %(patient_id)s)"),
    "encounter_id": SQL("source = %(source)s AND encounter_id = ANY(%(encounter_ids)s)"),
}
_SUMMARY_TABLES = ("keywords", *(table for tables in summaries.SUMMARIES.values() for table in tables))
_NOT_A_WORD = "[^[:alnum:]]"
# A header is stored without its bare numbers: "Bed 4 talk" is "bed talk".
_BETWEEN_WORDS = rf"(?:{_NOT_A_WORD}|\m\d+\M)*"
_ACCENT = "[\u0300-\u036f]"  # what NFKD splits off a letter
_MIN_PATIENTS_OF_OLDEST_RELEASE = 3  # which did not store its keyword_min_patients


@dataclass(frozen=True)
class Removal:
    notes: int  # in the source or the results
    corrections: int


def forgotten_patients(transaction: Transaction, run_key: str | None = None) -> list[Patient]:
    """All of them, or the one of a run of msc_forget."""
    query = """SELECT source, patient_id, encounter_ids FROM msc_data.forgotten_patients
               WHERE %(key)s IS NULL OR run_key = %(key)s"""
    return [Patient(*row) for row in transaction.rows(query, key=run_key)]


def record(
    transaction: Transaction, run_key: str, patient: Patient, reason: str, notes: int, models: Sequence[str]
) -> None:
    transaction.run(
        """INSERT INTO msc_data.forgotten_patients
           VALUES (%(key)s, %(source)s, %(patient_id)s, %(encounter_ids)s, %(reason)s, %(notes)s, %(models)s)""",
        **asdict(patient),
        key=run_key,
        reason=reason,
        notes=notes,
        models=list(models),
    )


def stored_notes(transaction: Transaction, patient_id: str) -> list[Any]:
    """The `source`, `note_id` and `encounter_id` of the notes under this id, in every generation."""
    query = SQL("SELECT source, note_id, encounter_id FROM {} WHERE patient_id = %(id)s")
    return [
        note
        for row in _generations(transaction)
        for note in transaction.rows(query.format(partition("notes", row.generation)), id=patient_id)
    ]


def remove_patient(transaction: Transaction, patient: Patient, source_note_ids: Sequence[str]) -> Removal:
    """`source_note_ids` are their notes in the source, which the results may still hold under another patient."""
    publication.lock_publication(transaction)
    transaction.run("CREATE TEMPORARY TABLE removed_texts (note_id text, text text) ON COMMIT DROP")
    for generation in _generations(transaction):
        _remove_from_generation(transaction, generation, patient, source_note_ids)
    note_ids = sorted(
        {*source_note_ids, *(row.note_id for row in transaction.rows("SELECT note_id FROM removed_texts"))}
    )
    others = other_tables(transaction)
    for table, column in others.items():
        statement = SQL("DELETE FROM {} WHERE {}").format(Identifier(*table), _THEIRS[column])
        transaction.run(statement, **asdict(patient), note_ids=note_ids)
    source_check.leave_out(transaction, patient, note_ids)
    corrections = _remove_corrections(transaction)
    # The planner's statistics quote sampled values, such as terms and headers. A parent's partitions are analyzed too.
    sampled = [Identifier("msc_data", table) for table in (*PARTITIONED, *_SUMMARY_TABLES, "generations")]
    sampled += [Identifier("msc", table) for table in ("term_corrections", "header_corrections")]
    sampled += [Identifier(*table) for table in others]
    transaction.run(SQL("ANALYZE {}").format(SQL(", ").join(sampled)))
    return Removal(len(note_ids), corrections)


def other_tables(transaction: Transaction) -> dict[tuple[str, str], str]:
    """Our tables that hold an id and are neither results by note nor summaries, each with that id's column.

    They are read from the catalog, so that a table of a later revision is cleared without being listed.
    """
    rows = transaction.rows(
        sql_file("results/tables_with_ids"),
        columns=list(_THEIRS),
        partitioned=f"^({'|'.join(PARTITIONED)})(_[0-9]+)?$",
        left_out=[*_SUMMARY_TABLES, *KEPT_TABLES],
    )
    return {(row.schema, row.name): row.column_name for row in rows}


def _generations(transaction: Transaction) -> list[Any]:
    """All of them. One `is_kept` if this code made and published it, so a rollback may show it again."""
    return transaction.rows(
        """SELECT generation, generation = (SELECT generation FROM msc_data.publication) AS is_shown,
                  published_at IS NOT NULL AND results_version = %(code)s AS is_kept
           FROM msc_data.generations""",
        code=results_version(),
    )


def _remove_from_generation(transaction: Transaction, row: Any, patient: Patient, note_ids: Sequence[str]) -> None:
    generation = row.generation
    query = SQL("SELECT note_id, patient_id FROM {} WHERE {} OR {}").format(
        partition("notes", generation), _THEIRS["patient_id"], _THEIRS["note_id"]
    )
    notes = transaction.rows(query, **asdict(patient), note_ids=list(note_ids))
    if not notes:
        return
    found, patient_ids = [note.note_id for note in notes], sorted({note.patient_id for note in notes})
    copy = SQL("INSERT INTO removed_texts SELECT note_id, text FROM {} WHERE {}")
    transaction.run(copy.format(partition("note_texts", generation), _THEIRS["note_id"]), note_ids=found)

    if row.is_kept:
        summaries.subtract_patients(transaction, generation, patient_ids)
    delete_notes(transaction, generation, found)
    if row.is_kept:
        summaries.add_patients(transaction, generation, patient_ids)  # the same id in another source, for example
    elif row.is_shown:
        # An earlier release made its summaries, perhaps by other rules, so subtracting could leave the patient's terms.
        for summary in summaries.SUMMARIES:
            summaries.summarize_all(transaction, summary, generation)
    else:
        # It is unfinished or outdated, and waits to be pruned. To drop it now would hold up readers.
        for table in _SUMMARY_TABLES:
            # A partition keeps the rows of others, since ANALYZE leaves the old statistics of an empty table.
            theirs = SQL("patient_id = ANY(%(ids)s)" if table in PARTITIONED else "true")
            removal = SQL("DELETE FROM {} WHERE generation = %(generation)s AND {}")
            transaction.run(
                removal.format(Identifier("msc_data", table), theirs), generation=generation, ids=patient_ids
            )
        return
    min_patients = transaction.value("SELECT keyword_min_patients FROM msc_data.publication")
    summaries.rank_keywords(transaction, generation, min_patients or _MIN_PATIENTS_OF_OLDEST_RELEASE)


def _remove_corrections(transaction: Transaction) -> int:
    """Removes those whose words are in the removed notes and in no other, such as the patient's name."""
    removed = 0
    for row in transaction.rows(sql_file("results/corrected_wordings")):
        without_accents = re.sub(_ACCENT, "", unicodedata.normalize("NFKD", row.wording))
        words = _BETWEEN_WORDS.join(re.findall(r"[^\W_]+", without_accents))
        is_only_theirs = words and transaction.value(
            sql_file("results/is_only_in_removed_notes"),
            pattern=f"(^|{_NOT_A_WORD}){words}($|{_NOT_A_WORD})",
            accent=_ACCENT,
        )
        if is_only_theirs:
            transaction.run(sql_file("results/remove_wording"), wording=row.wording)
            removed += 1
    return removed
