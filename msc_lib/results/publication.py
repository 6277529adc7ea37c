"""Changes what readers see. The views show the one generation that the row of `msc_data.publication` points to.

A generation is one set of results. Each run writes a new one, of either kind:

- A whole one, with every note, as for a new model. Publishing points the views to it.
- One with only the new and changed notes. Its *base* is the whole generation that the same models made earlier.
  Publishing merges the changes into the base, and points the views to the base.

Two tables of note ids carry over from one run to the next:

- `outdated_notes`: stored notes that a run has seen deleted, retracted or changed in the source. A run publishes in
  `publish_run`, and a rollback in `point_to`. Both first remove these from every generation, so none comes back.
- `due_notes`: notes that readers should see but do not, because a rollback hid them or the last run failed on them.
  The next run annotates them even if its filter, such as `categories`, does not select them.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

import pyarrow as pa
from psycopg2.extras import Json
from psycopg2.sql import SQL, Identifier

from msc_lib.code_version import results_version
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.results import summaries, term_corrections
from msc_lib.results.billing import replace_billing
from msc_lib.results.generations import (
    WRITTEN_BY_SHARDS,
    Generation,
    delete_notes,
    drop_generation,
    partition,
    partitions,
)

# A run that annotates no note can still change these two views, as with a new `keyword_min_patients`. Their checksums
# before and after publishing tell whether it did, so that it does not report "up to date already".
_CHECKSUMS = """SELECT (SELECT sum(hashtextextended(k::text, 0)) FROM msc.keywords k) AS keywords,
                       (SELECT sum(hashtextextended(s::text, 0)) FROM msc.skipped_notes s) AS skipped_notes"""


def lock_publication(transaction: Transaction) -> None:
    """Plans, promotions and publications take turns. Readers do not wait for this lock."""
    transaction.run("SELECT FROM msc_data.publication FOR UPDATE")


def published_generation(transaction: Transaction) -> int | None:
    generation: int | None = transaction.value("SELECT generation FROM msc_data.publication")
    return generation


def claim_latest_reading(transaction: Transaction, read_at: datetime) -> bool:
    """Records that a run read the source at `read_at`, and takes the publication lock.

    False if another run has read it since. This run must then stop, or its older reading would replace the newer one.
    """
    query = """UPDATE msc_data.publication SET source_read_at = %(read_at)s
               WHERE source_read_at IS NULL OR source_read_at <= %(read_at)s"""
    return transaction.run(query, read_at=read_at) == 1


def count_notes(transaction: Transaction, generation: int | None) -> int:
    query = "SELECT coalesce(sum(notes), 0) FROM msc_data.note_counts WHERE generation = %(generation)s"
    return int(transaction.value(query, generation=generation))


def count_skipped(transaction: Transaction, generation: int | None, *, failed_only: bool = False) -> int:
    query = "SELECT count(*) FROM msc_data.skipped_notes WHERE generation = %(generation)s AND (failed OR %(all)s)"
    return int(transaction.value(query, generation=generation, all=not failed_only))


def outdate_changed_notes(transaction: Transaction, seen: Sequence[Mapping[str, object]]) -> None:
    """Lists as outdated the stored copies of notes that the source has changed or lost since a run's plan.

    `seen` has each note's `note_id`, and unless it is gone, its present `text_hash`, `patient_id` and `encounter_id`.
    """
    lock_publication(transaction)  # a plan writes the same table
    transaction.run(sql_file("results/outdate_changed_notes"), seen=Json(seen), version=results_version())


def publish_run(transaction: Transaction, new: Generation, billing: pa.Table, keyword_min_patients: int) -> list[str]:
    """Shows the generation that a run wrote, or merges it into its base. Returns what changed besides notes."""
    shown = new.base or new.generation
    before = transaction.row(_CHECKSUMS)
    # A base that is not the published generation holds the kept results of other models, which now return.
    returns_to_kept_models = new.base not in (None, published_generation(transaction))
    transaction.run(
        """UPDATE msc_data.publication SET keyword_min_patients = %(min_patients)s;
           DELETE FROM msc_data.due_notes;
           INSERT INTO msc_data.due_notes
           SELECT note_id FROM msc_data.skipped_notes WHERE generation = %(new)s AND failed""",
        min_patients=keyword_min_patients,
        new=new.generation,
    )
    rebilled = replace_billing(transaction, billing)
    figures = sql_file("results/record_figures").format(**partitions(new.generation))
    transaction.run(figures, generation=new.generation, **rebilled._asdict())
    if new.base:
        _update_notes(transaction, new.base, changes=new.generation)
        transaction.run(
            """DELETE FROM msc_data.skipped_notes WHERE generation = %(base)s;
               UPDATE msc_data.skipped_notes SET generation = %(base)s WHERE generation = %(new)s""",
            base=new.base,
            new=new.generation,
        )
        corrections = term_corrections.corrections_of(transaction, new.generation)
        term_corrections.set_corrections_of(transaction, new.base, corrections)
        drop_generation(transaction, new.generation)
    _show(transaction, shown)
    after = transaction.row(_CHECKSUMS)
    changes = {
        "model versions": returns_to_kept_models,
        "billing": rebilled.admissions,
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
    # The generation that was shown until now records this transaction's id in `hidden_by_txid`. A reader whose
    # transaction is older still sees that generation, so it is not dropped until all such readers have finished.
    transaction.run(
        """UPDATE msc_data.generations SET hidden_by_txid = txid_current()
           WHERE generation = (SELECT generation FROM msc_data.publication) AND generation <> %(generation)s;
           UPDATE msc_data.generations SET published_at = clock_timestamp() WHERE generation = %(generation)s;
           UPDATE msc_data.publication SET generation = %(generation)s""",
        generation=generation,
    )


def _update_notes(transaction: Transaction, generation: int, changes: int | None = None) -> None:
    """Removes a generation's outdated notes, adds the notes of `changes`, and keeps the summaries in step."""
    outdated = transaction.rows(
        """SELECT note_id, patient_id FROM msc_data.outdated_notes JOIN msc_data.notes USING (generation, note_id)
           WHERE generation = %(generation)s""",
        generation=generation,
    )
    new = (
        transaction.rows(SQL("SELECT DISTINCT patient_id FROM {}").format(partition("notes", changes)))
        if changes
        else []
    )
    if patient_ids := sorted({row.patient_id for row in (*outdated, *new)}):
        summaries.subtract_patients(transaction, generation, patient_ids)
        delete_notes(transaction, generation, [row.note_id for row in outdated])
        if changes:
            for table in WRITTEN_BY_SHARDS:
                _copy_rows(transaction, table, changes, generation)
        summaries.add_patients(transaction, generation, patient_ids)
    transaction.run("DELETE FROM msc_data.outdated_notes WHERE generation = %(generation)s", generation=generation)


def _copy_rows(transaction: Transaction, table: str, changes: int, base: int) -> None:
    query = """SELECT attname FROM pg_attribute
               WHERE attrelid = %(table)s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''"""
    names = [row.attname for row in transaction.rows(query, table=f"msc_data.{table}") if row.attname != "generation"]
    # The base's own default fills in its generation.
    transaction.run(
        SQL("INSERT INTO {base} ({columns}) SELECT {columns} FROM {changes} {repeats}").format(
            repeats=SQL("ON CONFLICT DO NOTHING" if table == "segment_labels" else ""),
            base=partition(table, base),
            changes=partition(table, changes),
            columns=SQL(", ").join(map(Identifier, names)),
        )
    )
