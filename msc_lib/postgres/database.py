"""PostgreSQL through SQLAlchemy's pool and psycopg2, with errors that never quote a row."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any, cast
from weakref import WeakKeyDictionary

import psycopg2
import pyarrow as pa
import sqlalchemy
from psycopg2.extensions import connection as DriverConnection  # noqa: N812
from psycopg2.extras import NamedTupleCursor
from psycopg2.sql import SQL, Composable, Identifier
from pydantic import SecretStr

from msc_lib.bundle import bundled
from msc_lib.connections import Connections, required
from msc_lib.errors import MscError
from msc_lib.postgres.binary_copy import encode_rows
from msc_lib.postgres.errors import explained

Statement = str | Composable
_COPY_BUFFER_BYTES = 1 << 18
# Without these, a server that has vanished holds a task for hours.
_TIMEOUTS = {"connect_timeout": "15", "keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "6"}
# A step's transaction is long, and idles while the step reads elsewhere: like pg_dump, we lift a site's limits on that.
# The server's keepalives free the locks of a worker that has vanished, for which its retry would wait two hours.
_SETTINGS = """SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 6;"""
_SETTINGS_SINCE_17 = "SET LOCAL transaction_timeout = 0"
_DATABASE_OF: WeakKeyDictionary[object, "Database"] = WeakKeyDictionary()


@cache
def sql_file(name: str) -> SQL:
    """`sql/<name>.sql`. `%(name)s` in it is a value, and `{name}` an identifier or a clause for `.format`."""
    return SQL((bundled("sql") / f"{name}.sql").read_text(encoding="utf-8"))


class Transaction:
    def __init__(self, connection: sqlalchemy.Connection) -> None:
        self.connection = cast(DriverConnection, connection.connection.driver_connection)

    def run(self, statement: Statement, /, **values: object) -> int:
        """Returns the number of rows that the (last) statement touched."""
        with self.connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return cursor.rowcount

    def rows(self, statement: Statement, /, **values: object) -> list[Any]:
        """Named tuples."""
        with self.connection.cursor(cursor_factory=NamedTupleCursor) as cursor:
            cursor.execute(statement, values or None)
            return cursor.fetchall()

    def row(self, statement: Statement, /, **values: object) -> Any:
        """The first row, or None."""
        return next(iter(self.rows(statement, **values)), None)

    def value(self, statement: Statement, /, **values: object) -> Any:
        """The first value of the first row, or None."""
        row = self.row(statement, **values)
        return None if row is None else row[0]

    def copy(self, statement: Statement, file: IO[bytes]) -> None:
        with self.connection.cursor() as cursor:
            cursor.copy_expert(statement, file, _COPY_BUFFER_BYTES)

    def insert_table(self, target: Identifier, table: pa.Table) -> None:
        columns = SQL(", ").join(map(Identifier, table.column_names))
        with self.connection.cursor() as cursor:
            cursor.execute(SQL("SELECT {} FROM {} LIMIT 0").format(columns, target))
            type_ids = [column.type_code for column in cursor.description or ()]
        statement = SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(target, columns)
        self.copy(statement, io.BytesIO(encode_rows(table, type_ids)))


class Database:
    def __init__(self, url: SecretStr, name: str, *, read_only: bool = False) -> None:
        self.name = name
        self.read_only = read_only
        self.engine = _engine(url, name)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Commits when the block ends without an error. A read-only database is read from one snapshot."""
        with self.safe_errors(), self.engine.connect() as connection, connection.begin():
            transaction = Transaction(connection)
            _DATABASE_OF[transaction.connection] = self
            # Whatever the server's default: a step takes a lock, and must then see what its last holder committed.
            mode = "REPEATABLE READ, READ ONLY" if self.read_only else "READ COMMITTED"
            newer = _SETTINGS_SINCE_17 if transaction.connection.server_version >= 170000 else ""
            try:
                transaction.run(f"SET TRANSACTION ISOLATION LEVEL {mode}; {_SETTINGS} {newer}")
                yield transaction
            except Exception:
                if transaction.connection.closed:
                    connection.invalidate()  # or the rollback fails, and its error hides the cause
                raise

    @contextmanager
    def safe_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlalchemy.exc.DBAPIError as error:
            raise self._explained(cast(psycopg2.Error, error.orig)) from None
        except psycopg2.Error as error:
            # A statement on the results can fail inside a transaction on the source.
            origin = _DATABASE_OF.get(error.cursor.connection, self) if error.cursor else self
            raise origin._explained(error) from None

    def _explained(self, error: psycopg2.Error) -> MscError:
        return explained(error, self.name, self.engine.url.username, is_source=self.read_only)


@cache
def _engine(url: SecretStr, name: str) -> sqlalchemy.Engine:
    try:
        parsed = sqlalchemy.make_url(url.get_secret_value())
    except (sqlalchemy.exc.ArgumentError, ValueError):
        parsed = None
    # After an @ in a password, the rest of it would be taken for the host, and shown in the error.
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres") or "@" in (parsed.host or ""):
        raise MscError(
            f"The address of {name} is not of the form postgresql://user:password@host:port/database. "
            "Percent-encode special characters in the password."
        )
    query = {**_TIMEOUTS, "application_name": "msc", **parsed.query, "client_encoding": "utf8"}
    # SQLAlchemy would pick psycopg 3 for a bare postgresql://.
    return sqlalchemy.create_engine(
        parsed.set(drivername="postgresql+psycopg2", query=query), pool_pre_ping=True, hide_parameters=True
    )


def results_database(connections: Connections) -> Database:
    return Database(required(connections.results_url, "results"), "msc_results")


def source_database(connections: Connections) -> Database:
    return Database(required(connections.source_url, "source"), "msc_source", read_only=True)
