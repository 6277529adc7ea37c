"""PostgreSQL through SQLAlchemy's pool and psycopg2, with errors that never quote a row."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import IO, Any, cast
from weakref import WeakKeyDictionary

import psycopg2
import psycopg2.errors
import pyarrow as pa
import sqlalchemy
from pgpq import ArrowToPostgresBinaryEncoder
from psycopg2.extensions import connection as DriverConnection  # noqa: N812
from psycopg2.extras import NamedTupleCursor
from psycopg2.sql import SQL, Composable, Identifier
from pydantic import SecretStr

from msc_lib.bundle import bundled
from msc_lib.connections import Connections, required
from msc_lib.errors import MscError, UnavailableError

Statement = str | Composable
_COPY_BUFFER_BYTES = 1 << 18
# Without these, a server that has vanished holds a task for hours.
_TIMEOUTS = {"connect_timeout": "15", "keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "6"}
# A step's transaction is long and often idle, so it turns off the site's timeouts, as pg_dump does.
# With keepalives, the server frees a dead worker's locks in 90 s. By default, its retry would wait two hours for them.
_SETTINGS = """SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 6;"""
_SETTINGS_SINCE_17 = "SET LOCAL transaction_timeout = 0"
_DATABASE_OF: WeakKeyDictionary[object, "Database"] = WeakKeyDictionary()
# Binary COPY converts nothing, so each column must have its exact type. The keys are PostgreSQL's type ids.
_TYPES = {
    16: pa.bool_(),
    20: pa.int64(),
    21: pa.int16(),
    23: pa.int32(),
    **dict.fromkeys((25, 1042, 1043), pa.string()),  # text, char, varchar
    700: pa.float32(),
    701: pa.float64(),
    1009: pa.list_(pa.string()),
    1005: pa.list_(pa.int16()),
    1007: pa.list_(pa.int32()),
    1021: pa.list_(pa.float32()),
    1082: pa.date32(),
    1114: pa.timestamp("us"),
    2950: pa.binary(),  # uuid
}
# libpq gives no code with an error on connecting.
_SIGNS_OF_MISCONFIGURATION = (
    *("authentication failed", "no password supplied", "does not exist", "pg_hba.conf", "permission denied"),
    *("not permitted to log in", "invalid ", "does not support SSL", "certificate"),
)
_RETRYABLE_CLASSES = ("08", "40", "53", "55", "57", "58")  # connection, rollback, resources, locks, shutdown, I/O
_DATA_ERROR_CLASS = "22"  # the only class whose first line can quote a value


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
            # Writers need READ COMMITTED: after waiting for a lock, a step must see what its last holder committed.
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
        """With its cause and remedy, and without DETAIL and CONTEXT, which quote the row."""
        code = error.pgcode or ""
        if not code:  # the server said nothing: the connection failed
            cause = " ".join(str(error).split())
            misconfigured = any(sign in cause for sign in _SIGNS_OF_MISCONFIGURATION)
            failure = MscError if misconfigured else UnavailableError
            return failure(f"Cannot reach the database of {self.name}: {cause}. Check the server and the connection.")
        cause = type(error).__name__ if code.startswith(_DATA_ERROR_CLASS) else str(error.diag.message_primary)
        message = f"The database of {self.name} refused a statement: {cause} (SQLSTATE {code})."
        if code.startswith(_RETRYABLE_CLASSES):
            return UnavailableError(message)
        if isinstance(error, psycopg2.errors.InsufficientPrivilege):
            message += f" Grant that to the role {self.engine.url.username!r}."
        if isinstance(error, psycopg2.errors.UndefinedTable | psycopg2.errors.UndefinedColumn):
            message += " Run `msc check`." if self.read_only else " Restore it from a backup."
        return MscError(message)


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


def encode_rows(table: pa.Table, type_ids: Sequence[int]) -> bytes:
    """In COPY's binary format, which the server reads faster than text."""
    schema = pa.schema(zip(table.column_names, (_TYPES[each] for each in type_ids), strict=True))
    try:
        batches = table.cast(schema).to_batches()
    except pa.ArrowInvalid:  # its message quotes the value
        raise TypeError(f"The values of {table.column_names} do not fit the types {schema.types}.") from None
    encoder = ArrowToPostgresBinaryEncoder(schema)
    return b"".join([encoder.write_header(), *map(encoder.write_batch, batches), encoder.finish()])
