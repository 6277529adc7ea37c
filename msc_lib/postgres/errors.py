"""PostgreSQL's errors with their cause and remedy, and without DETAIL and CONTEXT, which quote the row."""

import psycopg2.errors

from msc_lib.errors import MscError, UnavailableError

# libpq gives no code with an error on connecting.
_SIGNS_OF_MISCONFIGURATION = (
    *("authentication failed", "no password supplied", "does not exist", "pg_hba.conf", "permission denied"),
    *("not permitted to log in", "invalid ", "does not support SSL", "certificate"),
)
_PASSING_ERROR_CLASSES = ("08", "40", "53", "55", "57", "58")  # connection, rollback, resources, locks, shutdown, I/O
_DATA_ERROR_CLASS = "22"  # the only class whose first line can quote a value


def explained(error: psycopg2.Error, connection: str, role: str | None, *, is_source: bool) -> MscError:
    code = error.pgcode or ""
    if not code:  # the server said nothing: the connection failed
        cause = " ".join(str(error).split())
        misconfigured = any(sign in cause for sign in _SIGNS_OF_MISCONFIGURATION)
        failure = MscError if misconfigured else UnavailableError
        return failure(f"Cannot reach the database of {connection}: {cause}. Check the server and the connection.")
    cause = type(error).__name__ if code.startswith(_DATA_ERROR_CLASS) else str(error.diag.message_primary)
    message = f"The database of {connection} refused a statement: {cause} (SQLSTATE {code})."
    if code.startswith(_PASSING_ERROR_CLASSES):
        return UnavailableError(message)
    if isinstance(error, psycopg2.errors.InsufficientPrivilege):
        message += f" Grant that to the role {role!r}."
    if isinstance(error, psycopg2.errors.UndefinedTable | psycopg2.errors.UndefinedColumn):
        message += " Load MIMIC with all its columns." if is_source else " Restore it from a backup."
    return MscError(message)
