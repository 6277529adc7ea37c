"""The published results as one page sees them: a single snapshot, whatever is published meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psycopg2.sql import SQL, Composable

from msc_lib.connections import Connections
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


def query(name: str) -> SQL:
    return sql_file(f"viewer/{name}")


@contextmanager
def open_results(connections: Connections) -> Iterator[Results]:
    with results_database(connections).transaction() as transaction:
        transaction.run(_SETTINGS)
        require_release_schema(transaction)
        yield Results(transaction)
