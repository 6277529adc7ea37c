"""Compares the source's notes with the stored ones, inside the result database, which may be another server."""

import io
import tempfile

import pyarrow as pa
import pyarrow.csv
from psycopg2.sql import Literal

from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.results.source_check import NoteChanges
from msc_lib.sources.database_source import DatabaseSource
from msc_lib.sources.source import NO_NOTES, REPEAT_REMEDY

# What a shard is told of each of its notes, so that it can tell when the source has changed one since.
PENDING = pa.schema(
    [
        ("source_table", pa.string()),
        ("note_id", pa.string()),
        ("text_hash", pa.string()),
        ("patient_id", pa.string()),
        ("encounter_id", pa.string()),
    ]
)
# In the order of sql/results/inventory.sql.
_COLUMNS = (
    *("note_id", "source", "patient_id", "encounter_id", "category", "note_date", "note_time"),
    *("text_hash", "source_table", "selected", "bytes", "skip_reason"),
)


class Inventory:
    """Every note of the source, without its text, in a temporary table that lasts until the transaction ends."""

    def __init__(self, transaction: Transaction, source: DatabaseSource) -> None:
        self.transaction = transaction
        with tempfile.TemporaryFile() as rows:
            for batch in source.inventory():
                pyarrow.csv.write_csv(batch.select(_COLUMNS), rows, pyarrow.csv.WriteOptions(include_header=False))
            if rows.tell() == 0:
                raise MscError(NO_NOTES)
            rows.seek(0)
            transaction.copy(sql_file("results/inventory"), rows)
        transaction.run("ANALYZE inventory; SET LOCAL work_mem = '256MB'; SET LOCAL jit = off")
        if repeated := transaction.row(
            "SELECT note_id FROM inventory GROUP BY 1 HAVING count(*) > 1 OR note_id IS NULL"
        ):
            raise MscError(
                f"The note id {repeated.note_id} is in the source more than once, or missing. {REPEAT_REMEDY}"
            )

    def count_gone(self, generation: int | None) -> int:
        """The notes of the generation that the source has deleted or retracted."""
        query = """SELECT count(*) FROM msc_data.notes n WHERE generation = %(generation)s
                   AND NOT EXISTS (SELECT FROM inventory i WHERE i.note_id = n.note_id AND i.skip_reason IS NULL)"""
        return int(self.transaction.value(query, generation=generation))

    def note_changes(self, generation: int | None) -> list[NoteChanges]:
        """What the source has done to the generation's notes. Call it before `list_outdated`, which accepts that."""
        rows = self.transaction.rows(sql_file("results/note_changes"), generation=generation)
        return [NoteChanges(*row) for row in rows]

    def list_outdated(self, results_version: str) -> dict[int, int]:
        """Marks the stored notes that the next publication must remove. Returns how many each generation has."""
        self.transaction.run(sql_file("results/outdated_notes"), version=results_version)
        return dict(self.transaction.rows("SELECT generation, count(*) FROM msc_data.outdated_notes GROUP BY 1"))

    def list_skipped(self, generation: int) -> int:
        return self.transaction.run(
            """INSERT INTO msc_data.skipped_notes
               SELECT %(generation)s, note_id, skip_reason, false FROM inventory WHERE skip_reason IS NOT NULL""",
            generation=generation,
        )

    def pending(self, base: int | None, published: int | None) -> pa.Table:
        """The notes to annotate. Call `list_outdated` first."""
        query = sql_file("results/pending_notes").format(base=Literal(base), published=Literal(published))
        rows = io.BytesIO()
        self.transaction.copy(query, rows)
        return pyarrow.csv.read_csv(
            pa.BufferReader(rows.getbuffer()),
            parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=PENDING, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
            ),
        )
