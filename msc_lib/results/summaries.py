"""The counts behind keywords and the BI views. Each is a sum over patients, so a few patients are quick to redo."""

from collections.abc import Sequence
from typing import Literal

import pyarrow as pa
from psycopg2 import sql

from msc_lib.icd.chapters import CHAPTER_RANGES
from msc_lib.icd.descriptions import in_descriptions
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.results.generations import PARTITIONED, attach, partition, partitions

# Each file of sql/summaries, slowest first, with the tables that it fills. A row goes when the named count falls to 0.
# A table with no count has rows of single patients, which are deleted and not subtracted.
SUMMARIES: dict[str, dict[str, str | None]] = {
    "problem_counts": {"problem_counts": None},
    "term_counts": {"term_counts": "mentions"},
    "chapter_counts": {"chapter_counts": "notes"},
    "admission_chapters": {"admission_chapters": "notes"},
    "topic_counts": {"topic_counts": "segments"},
    "header_counts": {"header_counts": "sections"},
    "note_counts": {"note_counts": "notes", "admissions": "notes"},
}
_KEYWORDS_PER_CHAPTER = 1000
_NOTES_AT_ONCE = 25_000


def summarize_all(transaction: Transaction, summary: str, generation: int) -> None:
    for table in SUMMARIES[summary]:
        _delete(transaction, table, generation, sql.SQL("true"))
    if summary not in PARTITIONED:
        _add(transaction, summary, generation, 1, None)
        return
    # It has millions of rows. It is filled some patients at a time, so that its sorts fit in memory, and then indexed.
    groups = sql_file("results/patient_groups").format(notes=partition("notes", generation))
    for row in transaction.rows(groups, notes=_NOTES_AT_ONCE):
        _add(transaction, summary, generation, 1, row.patient_ids)
    attach(transaction, summary, generation)


def add_patients(transaction: Transaction, generation: int, patient_ids: Sequence[str]) -> None:
    for summary in SUMMARIES:
        _add(transaction, summary, generation, 1, patient_ids)


def subtract_patients(transaction: Transaction, generation: int, patient_ids: Sequence[str]) -> None:
    for summary, tables in SUMMARIES.items():
        if any(tables.values()):
            _add(transaction, summary, generation, -1, patient_ids)
        for table, count in tables.items():
            gone = sql.SQL("{} = 0").format(sql.Identifier(count)) if count else _among(patient_ids)
            _delete(transaction, table, generation, gone)


def rank_keywords(transaction: Transaction, generation: int, min_patients: int) -> None:
    _delete(transaction, "keywords", generation, sql.SQL("true"))
    ranked = transaction.rows(
        sql_file("results/rank_keywords"),
        generation=generation,
        min_patients=min_patients,
        per_chapter=_KEYWORDS_PER_CHAPTER,
    )
    rows = [
        row._asdict()
        | {
            "generation": generation,
            "in_icd_descriptions": in_descriptions(row.word, CHAPTER_RANGES.index(row.chapter)),
        }
        for row in ranked
    ]
    if rows:
        transaction.insert_table(sql.Identifier("msc_data", "keywords"), pa.Table.from_pylist(rows))


def _add(
    transaction: Transaction, summary: str, generation: int, sign: Literal[1, -1], patient_ids: Sequence[str] | None
) -> None:
    parts = {**partitions(generation), "patients": sql.SQL("true") if patient_ids is None else _among(patient_ids)}
    transaction.run("SET LOCAL work_mem = '256MB'; SET LOCAL jit = off")
    transaction.run(
        sql_file(f"summaries/{summary}").format(
            **parts,
            scope=sql_file("summaries/scope").format(**parts),
            everyone=sql.Literal(patient_ids is None),
            generation=sql.Literal(generation),
            sign=sql.Literal(sign),
        )
    )


def _among(patient_ids: Sequence[str]) -> sql.Composable:
    return sql.SQL("patient_id = ANY({}::text[])").format(sql.Literal(list(patient_ids)))


def _delete(transaction: Transaction, table: str, generation: int, condition: sql.Composable) -> None:
    # It takes no parameters, or psycopg2 would read a % in a patient's id as the start of one.
    statement = sql.SQL("DELETE FROM {} WHERE generation = {} AND {}")
    transaction.run(statement.format(sql.Identifier("msc_data", table), sql.Literal(generation), condition))
