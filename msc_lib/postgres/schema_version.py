"""Code and result schema must be of one release."""

from msc_lib.bundle import bundled
from msc_lib.errors import MscError
from msc_lib.postgres.database import Transaction


def release_revision() -> str:
    return max(path.name.partition("_")[0] for path in bundled("sql").glob("migrations/versions/*.py"))


def refuse_newer_schema(transaction: Transaction) -> str | None:
    """Returns the stored revision, or None where there is no schema yet."""
    if transaction.value("SELECT to_regclass('msc_data.alembic_version')") is None:
        return None
    stored: str = transaction.value("SELECT version_num FROM msc_data.alembic_version")
    if stored > release_revision():
        raise MscError(
            f"The result schema is at revision {stored}, newer than this release's {release_revision()}. Upgrade msc."
        )
    return stored


def require_release_schema(transaction: Transaction) -> None:
    stored = refuse_newer_schema(transaction)
    if stored != release_revision():
        state = "does not exist" if stored is None else f"is at revision {stored}, not {release_revision()}"
        raise MscError(f"The result schema in msc_results {state}. Run `msc migrate`.")
