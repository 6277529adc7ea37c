"""Changes what users see: by moving the pointer, or by merging a run's changes into a whole generation."""

import pyarrow as pa
from psycopg2.sql import SQL, Identifier

from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.results import summaries
from msc_lib.results.generations import PARTITIONED, Generation, drop_generation, partition


def lock_publication(transaction: Transaction) -> None:
    """Promotions and publications take turns. Readers do not wait for this lock."""
    transaction.run("SELECT FROM msc_data.publication FOR UPDATE")


def published_generation(transaction: Transaction) -> int | None:
    generation: int | None = transaction.value("SELECT generation FROM msc_data.publication")
    return generation


def count_notes(transaction: Transaction, generation: int | None) -> int:
    query = "SELECT coalesce(sum(notes), 0) FROM msc_data.note_counts WHERE generation = %(generation)s"
    return int(transaction.value(query, generation=generation))


def count_skipped(transaction: Transaction, generation: int | None, *, failed_only: bool = False) -> int:
    query = "SELECT count(*) FROM msc_data.skipped_notes WHERE generation = %(generation)s AND (failed OR %(all)s)"
    return int(transaction.value(query, generation=generation, all=not failed_only))


def point_to(transaction: Transaction, generation: int) -> None:
    transaction.run(
        """UPDATE msc_data.publication SET generation = %(generation)s;
           UPDATE msc_data.generations SET published_at = clock_timestamp() WHERE generation = %(generation)s""",
        generation=generation,
    )


def replace_billing(transaction: Transaction, billing: pa.Table) -> None:
    transaction.run("CREATE TEMPORARY TABLE new_billing (LIKE msc_data.billing) ON COMMIT DROP")
    transaction.insert_table(Identifier("new_billing"), billing)
    transaction.run("ANALYZE new_billing")
    transaction.run(sql_file("results/replace_billing"))


def merge(transaction: Transaction, changes: Generation, base: int, outdated: pa.Table) -> None:
    """Takes the `outdated` note ids out of the base, puts the changes in, and keeps the summaries in step."""
    transaction.run('CREATE TEMPORARY TABLE outdated (note_id text COLLATE "C") ON COMMIT DROP')
    transaction.insert_table(Identifier("outdated"), outdated)
    transaction.run("ANALYZE outdated")
    touched = SQL("SELECT subject_id FROM {} JOIN outdated USING (note_id) UNION SELECT subject_id FROM {}").format(
        partition("notes", base), partition("notes", changes.generation)
    )
    subject_ids = [row.subject_id for row in transaction.rows(touched)]
    if subject_ids:
        summaries.subtract_patients(transaction, base, subject_ids)
        for table in PARTITIONED:
            _replace_rows(transaction, table, changes.generation, base)
        summaries.add_patients(transaction, base, subject_ids)
    transaction.run(
        """DELETE FROM msc_data.skipped_notes WHERE generation = %(base)s;
           UPDATE msc_data.skipped_notes SET generation = %(base)s WHERE generation = %(changes)s;
           UPDATE msc_data.generations SET source_read_at = %(read_at)s WHERE generation = %(base)s""",
        base=base,
        changes=changes.generation,
        read_at=changes.source_read_at,
    )
    drop_generation(transaction, changes.generation)


def _replace_rows(transaction: Transaction, table: str, changes: int, base: int) -> None:
    query = "SELECT attname FROM pg_attribute WHERE attrelid = %(table)s::regclass AND attnum > 0 AND NOT attisdropped"
    names = [row.attname for row in transaction.rows(query, table=f"msc_data.{table}") if row.attname != "generation"]
    # The base's own default fills in its generation.
    transaction.run(
        SQL(
            "DELETE FROM {base} WHERE note_id IN (SELECT note_id FROM outdated);"
            "INSERT INTO {base} ({columns}) SELECT {columns} FROM {changes}"
        ).format(
            base=partition(table, base),
            changes=partition(table, changes),
            columns=SQL(", ").join(map(Identifier, names)),
        )
    )
