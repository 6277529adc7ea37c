"""Compares the source's notes with a generation's, inside the result database, which may be another server."""

import io
import tempfile

import pyarrow as pa
import pyarrow.csv
from psycopg2.sql import Composable, Literal

from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction, sql_file
from msc_lib.sources.database_source import DatabaseSource
from msc_lib.sources.source import NO_NOTES


class Inventory:
    """Lives in a temporary table, until the transaction ends."""

    def __init__(self, transaction: Transaction, source: DatabaseSource, *, hashed: bool) -> None:
        """Hashing reads every text, which only a comparison with a base needs."""
        self.transaction = transaction
        with tempfile.TemporaryFile() as rows:
            source.copy_inventory(rows, hashed=hashed)
            if rows.tell() == 0:
                raise MscError(NO_NOTES)
            rows.seek(0)
            transaction.copy(sql_file("results/inventory"), rows)
        transaction.run("ANALYZE inventory; SET LOCAL work_mem = '256MB'; SET LOCAL jit = off")
        if repeated := transaction.row(
            "SELECT note_id FROM inventory GROUP BY 1 HAVING count(*) > 1 OR note_id IS NULL"
        ):
            raise MscError(
                f"The note id {repeated.note_id} is in the source more than once, or missing. "
                "Was a file loaded twice? Give each note an id of its own."
            )

    def pending(self, base: int | None, published: int | None) -> pa.Table:
        query = sql_file("results/pending_notes").format(base=Literal(base), published=Literal(published))
        return self._ids(query, {"source_table": pa.string(), "note_id": pa.string(), "in_base": pa.int8()})

    def gone_from(self, generation: int | None) -> pa.Table:
        return self._ids(
            sql_file("results/gone_notes").format(generation=Literal(generation)), {"note_id": pa.string()}
        )

    def list_skipped(self, generation: int) -> int:
        return self.transaction.run(
            """INSERT INTO msc_data.skipped_notes
               SELECT %(generation)s, note_id, skip_reason, false FROM inventory WHERE skip_reason IS NOT NULL""",
            generation=generation,
        )

    def _ids(self, query: Composable, columns: dict[str, pa.DataType]) -> pa.Table:
        rows = io.BytesIO()
        rows.write(",".join(columns).encode() + b"\n")
        self.transaction.copy(query, rows)
        rows.seek(0)
        return pyarrow.csv.read_csv(rows, convert_options=pyarrow.csv.ConvertOptions(column_types=columns))
