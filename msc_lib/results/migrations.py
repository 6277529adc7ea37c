"""Creates and upgrades the result schema. Each Alembic revision runs the `sql/migrations/*.sql` file of its name."""

from pathlib import Path

from alembic import command, op
from alembic.config import Config

from msc_lib.bundle import bundled
from msc_lib.connections import Connections
from msc_lib.errors import MscError
from msc_lib.icd.chapters import CHAPTERS
from msc_lib.postgres.database import Transaction, results_database, sql_file
from msc_lib.postgres.schema_version import refuse_newer_schema, release_revision
from msc_lib.results.problems import count_stored_problems, write_icd_codes
from msc_lib.sections.topics import TOPICS
from msc_lib.store.registry import add_builtin_versions
from msc_lib.store.s3_store import S3Store

_OLDEST_SERVER = 140000


def migrate(connections: Connections) -> str:
    """Brings the schema to this release's revision, in one transaction, and makes the bucket. Returns the revision."""
    database = results_database(connections)
    store = S3Store(connections)
    with database.safe_errors(), database.engine.begin() as connection:
        transaction = Transaction(connection)
        if transaction.value("SELECT current_setting('server_version_num')::int") < _OLDEST_SERVER:
            raise MscError("The results need PostgreSQL 14 or later. Point msc_results at a newer server.")
        if (encoding := transaction.value("SHOW server_encoding")) != "UTF8":
            raise MscError(
                f"The database of msc_results has the encoding {encoding}, in which SQL could not slice notes by our "
                "offsets. Point msc_results at one made with ENCODING 'UTF8'."
            )
        transaction.run("SELECT pg_advisory_xact_lock(hashtext('msc migrate')); CREATE SCHEMA IF NOT EXISTS msc_data")
        refuse_newer_schema(transaction)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(bundled("sql") / "migrations").replace("%", "%%"))
        command.upgrade(config, "head")
        _write_legend(transaction)
        write_icd_codes(transaction)
        count_stored_problems(transaction)
        add_builtin_versions(transaction)
        transaction.run(sql_file("reader_roles"))
    store.create_bucket()
    return release_revision()


def run_sql_of(revision_file: str) -> None:
    Transaction(op.get_bind()).run(sql_file(f"migrations/{Path(revision_file).stem}"))


def _write_legend(transaction: Transaction) -> None:
    """Copies the chapters and our section topics from the code into the schema."""
    for position, chapter in enumerate(CHAPTERS):
        transaction.run(
            """INSERT INTO msc.chapters VALUES (%(range)s, %(position)s, %(name)s, %(title)s, %(color)s)
               ON CONFLICT (chapter) DO UPDATE SET (name, title, color) =
                   (excluded.name, excluded.title, excluded.color)""",
            position=position,
            **chapter._asdict(),
        )
    for topic in TOPICS:
        transaction.run(
            """INSERT INTO msc.topics (topic, title, definition, loinc_code, loinc_fit, built_in)
               VALUES (%(name)s, %(title)s, %(definition)s, %(loinc)s, %(loinc_fit)s, true)
               ON CONFLICT (topic) DO UPDATE SET (title, definition, loinc_code, loinc_fit, built_in) =
                   (excluded.title, excluded.definition, excluded.loinc_code, excluded.loinc_fit, true)""",
            **topic._asdict(),
        )
