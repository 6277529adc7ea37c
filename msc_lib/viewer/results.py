"""The published results as one page sees them: a single snapshot, whatever is published meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from psycopg2.sql import SQL, Composable

from msc_lib.connections import Connections
from msc_lib.document import Note, Passage, Section, Segment
from msc_lib.postgres.database import Transaction, results_database, sql_file
from msc_lib.postgres.schema_version import require_release_schema
from msc_lib.render.legend import topic_title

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

    @cached_property
    def _topic_titles(self) -> dict[str, str]:
        return dict(self.rows("topics"))

    def topic_title(self, topic: str) -> str:
        """A site may have removed its topic since."""
        return self._topic_titles.get(topic) or topic_title(topic)

    def open_notes(self, note_ids: list[str], reader: str, page: str) -> list[Note]:
        """The notes for a page to show. None is shown without an entry in the access log."""
        self.log_access(note_ids, reader, page)
        return self.read_notes(note_ids)

    def log_access(self, note_ids: list[str], reader: str, page: str) -> None:
        self.write("log_access", reader=reader, page=page, note_ids=note_ids)

    def read_notes(
        self, note_ids: list[str], segments_at: list[int] | None = None, passages_of: list[str] | None = None
    ) -> list[Note]:
        """With what is drawn, but not their chapters or codes. A page must log those whose text it shows.

        A page of hundreds of notes reads only the segments that start at some offsets, or some chapters' passages.
        """
        notes = {note_id: Note(text) for note_id, text in self.rows("note_texts", note_ids=note_ids)}
        for name, span in (("segments", Segment), ("sections", Section), ("passages", Passage)):
            for note_id, start, end, *rest in self.rows(
                f"note_{name}", note_ids=note_ids, starts=segments_at, chapters=passages_of
            ):
                getattr(notes[note_id], name).append(span(notes[note_id].text[start:end], start, end, *rest))
        return [notes[note_id] for note_id in note_ids]


def query(name: str) -> SQL:
    return sql_file(f"viewer/{name}")


@contextmanager
def open_results(connections: Connections) -> Iterator[Results]:
    with results_database(connections).transaction() as transaction:
        transaction.run(_SETTINGS)
        require_release_schema(transaction)
        yield Results(transaction)
