"""Changes what readers see. The views show the one generation that the row of `msc_data.publication` points to.

A run publishes in `publish_run`, and a rollback in `point_to`. Both end in `_show`, which first removes from every
generation the notes that the latest plan found outdated. So no deleted, retracted or changed note comes back.
"""

from datetime import datetime

import pyarrow as pa
from psycopg2.sql import SQL, Identifier

from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.results import summaries, term_corrections
from msc_lib.results.generations import PARTITIONED, Generation, drop_generation, partition

# A checksum of each list that a run can change without writing a note.
_CHECKSUMS = """SELECT (SELECT sum(hashtextextended(k::text, 0)) FROM msc.keywords k) AS keywords,
                       (SELECT sum(hashtextextended(s::text, 0)) FROM msc.skipped_notes s) AS skipped_notes"""


def lock_publication(transaction: Transaction) -> None:
    """Plans, promotions and publications take turns. Readers do not wait for this lock."""
    transaction.run("SELECT FROM msc_data.publication FOR UPDATE")


def published_generation(transaction: Transaction) -> int | None:
    generation: int | None = transaction.value("SELECT generation FROM msc_data.publication")
    return generation


def claim_latest_reading(transaction: Transaction, read_at: datetime) -> bool:
    """Only the run that read the source last may publish. False when another has read it since `read_at`."""
    query = """UPDATE msc_data.publication SET source_read_at = %(read_at)s
               WHERE source_read_at IS NULL OR source_read_at <= %(read_at)s"""
    return transaction.run(query, read_at=read_at) == 1


def count_notes(transaction: Transaction, generation: int | None) -> int:
    query = "SELECT coalesce(sum(notes), 0) FROM msc_data.note_counts WHERE generation = %(generation)s"
    return int(transaction.value(query, generation=generation))


def count_skipped(transaction: Transaction, generation: int | None, *, failed_only: bool = False) -> int:
    query = "SELECT count(*) FROM msc_data.skipped_notes WHERE generation = %(generation)s AND (failed OR %(all)s)"
    return int(transaction.value(query, generation=generation, all=not failed_only))


def publish_run(transaction: Transaction, own: Generation, billing: pa.Table, keyword_min_patients: int) -> list[str]:
    """Shows a run's own generation, or merges it into its base and shows that. Returns what changed besides notes."""
    shown = own.base or own.generation
    before = transaction.row(_CHECKSUMS)
    switches = shown != published_generation(transaction)
    transaction.run(
        """UPDATE msc_data.publication SET keyword_min_patients = %(min_patients)s;
           DELETE FROM msc_data.due_notes;
           INSERT INTO msc_data.due_notes
           SELECT note_id FROM msc_data.skipped_notes WHERE generation = %(own)s AND failed""",
        min_patients=keyword_min_patients,
        own=own.generation,
    )
    rebilled = _replace_billing(transaction, billing)
    if own.base:
        _update_notes(transaction, own.base, changes=own.generation)
        transaction.run(
            """DELETE FROM msc_data.skipped_notes WHERE generation = %(base)s;
               UPDATE msc_data.skipped_notes SET generation = %(base)s WHERE generation = %(own)s""",
            base=own.base,
            own=own.generation,
        )
        corrections = term_corrections.corrections_of(transaction, own.generation)
        term_corrections.set_corrections_of(transaction, own.base, corrections)
        drop_generation(transaction, own.generation)
    _show(transaction, shown)
    after = transaction.row(_CHECKSUMS)
    changes = {
        "model versions": switches and own.base,
        "billing": rebilled,
        "keywords": after.keywords != before.keywords,
        "skipped notes": after.skipped_notes != before.skipped_notes,
    }
    return [name for name, changed in changes.items() if changed]


def point_to(transaction: Transaction, generation: int) -> None:
    """Rolls back to a kept generation. The next run adds the notes that it lacks, whatever that run's filter."""
    transaction.run(sql_file("results/due_notes"), published=published_generation(transaction), generation=generation)
    _show(transaction, generation)


def _show(transaction: Transaction, generation: int) -> None:
    for row in transaction.rows("SELECT DISTINCT generation FROM msc_data.outdated_notes"):
        _update_notes(transaction, row.generation)
    min_patients = transaction.value("SELECT keyword_min_patients FROM msc_data.publication")
    summaries.rank_keywords(transaction, generation, min_patients)
    transaction.run(
        """UPDATE msc_data.generations SET hidden_by_txid = txid_current()
           WHERE generation = (SELECT generation FROM msc_data.publication) AND generation <> %(generation)s;
           UPDATE msc_data.generations SET published_at = clock_timestamp() WHERE generation = %(generation)s;
           UPDATE msc_data.publication SET generation = %(generation)s""",
        generation=generation,
    )


def _update_notes(transaction: Transaction, generation: int, changes: int | None = None) -> None:
    """Removes a generation's outdated notes, adds the notes of `changes`, and keeps the summaries in step."""
    outdated = SQL("note_id IN (SELECT note_id FROM msc_data.outdated_notes WHERE generation = %(generation)s)")
    patients = SQL("SELECT DISTINCT subject_id FROM {} WHERE {}").format(partition("notes", generation), outdated)
    if changes:
        patients += SQL(" UNION SELECT subject_id FROM {}").format(partition("notes", changes))
    if subject_ids := [row.subject_id for row in transaction.rows(patients, generation=generation)]:
        summaries.subtract_patients(transaction, generation, subject_ids)
        for table in PARTITIONED:
            removal = SQL("DELETE FROM {} WHERE {}").format(partition(table, generation), outdated)
            transaction.run(removal, generation=generation)
            if changes:
                _copy_rows(transaction, table, changes, generation)
        summaries.add_patients(transaction, generation, subject_ids)
    transaction.run("DELETE FROM msc_data.outdated_notes WHERE generation = %(generation)s", generation=generation)


def _copy_rows(transaction: Transaction, table: str, changes: int, base: int) -> None:
    query = "SELECT attname FROM pg_attribute WHERE attrelid = %(table)s::regclass AND attnum > 0 AND NOT attisdropped"
    names = [row.attname for row in transaction.rows(query, table=f"msc_data.{table}") if row.attname != "generation"]
    # The base's own default fills in its generation.
    transaction.run(
        SQL("INSERT INTO {base} ({columns}) SELECT {columns} FROM {changes}").format(
            base=partition(table, base),
            changes=partition(table, changes),
            columns=SQL(", ").join(map(Identifier, names)),
        )
    )


def _replace_billing(transaction: Transaction, billing: pa.Table) -> int:
    transaction.run("CREATE TEMPORARY TABLE new_billing (LIKE msc_data.billing) ON COMMIT DROP")
    transaction.insert_table(Identifier("new_billing"), billing)
    transaction.run("ANALYZE new_billing")
    return int(transaction.value(sql_file("results/replace_billing")))
