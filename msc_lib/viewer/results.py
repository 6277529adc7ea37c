"""The published results as one page sees them: a single snapshot, whatever is published meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psycopg2.sql import SQL, Composable

from msc_lib.connections import Connections
from msc_lib.document import Note, Section, Segment
from msc_lib.postgres.database import Transaction, results_database, sql_file
from msc_lib.postgres.schema_version import require_release_schema

# Compiling a query takes longer than any of ours runs.
_SETTINGS = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off; SET LOCAL statement_timeout = '30s'"


class Results:
    """Runs the files of sql/viewer by name."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.publication = transaction.row(query("publication"))

    def rows(self, statement: str | Composable, /, **values: object) -> list[Any]:
        statement = query(statement) if isinstance(statement, str) else statement
        return self.transaction.rows(statement, generation=self.publication.generation, **values)

    def write(self, name: str, /, **values: object) -> int:
        return self.transaction.run(query(name), **values)

    def open_notes(self, note_ids: list[str], reader: str, page: str) -> list[Note]:
        """Pages read notes only through this, so that none is shown without an entry in the access log."""
        self.write("log_access", reader=reader, page=page, note_ids=note_ids)
        return [self.read_note(note_id) for note_id in note_ids]

    def read_note(self, note_id: str) -> Note:
        """With its segments and sections, which is what is drawn, but not its chapters or codes."""
        [(text,)] = self.rows("note_text", note_id=note_id)
        segments, sections = (self.rows(name, note_id=note_id) for name in ("note_segments", "note_sections"))
        return Note(
            text,
            [Segment(text[row.start_offset : row.end_offset], *row) for row in segments],
            [Section(text[row.start_offset : row.end_offset], *row) for row in sections],
        )


def query(name: str) -> SQL:
    return sql_file(f"viewer/{name}")


@contextmanager
def open_results(connections: Connections) -> Iterator[Results]:
    with results_database(connections).transaction() as transaction:
        transaction.run(_SETTINGS)
        require_release_schema(transaction)
        yield Results(transaction)
