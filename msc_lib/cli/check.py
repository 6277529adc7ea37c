"""`msc check`."""

import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from msc_lib.errors import MscError, spell_out_controls

if TYPE_CHECKING:
    from msc_lib.connections import Connections
    from msc_lib.postgres.database import Database
    from msc_lib.sources.survey import Line


def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="CSV or Parquet files, or folders, to check in place of the services.")
    ] = None,
) -> None:
    """Try the connections and the source's mapping, and show what they find. Prints no note text."""
    from msc_lib.sources.file_source import FileSource
    from msc_lib.sources.survey import survey_files

    if paths:
        _show(survey_files(FileSource(paths)))
        return
    connections, unapplied = _connections_of_the_dags()
    parts: dict[str, Callable[[], Iterator[Line]]] = {
        "msc_source": lambda: _source(connections, unapplied),
        "msc_results": lambda: _results(connections),
        "msc_store": lambda: _store(connections),
    }
    failed = []
    for name, lines in parts.items():
        try:
            _show(lines())
        except MscError as error:
            failed.append(name)
            _show(iter([(name, f"FAILED. {error}")]))
    if failed:
        raise MscError(f"The check of {' and '.join(failed)} failed. The cause and the remedy are above.")


def _show(lines: "Iterator[Line]") -> None:
    for label, found in lines:
        typer.echo(spell_out_controls(f"{label:<14}{found}"))


def _connections_of_the_dags() -> "tuple[Connections, list[str]]":
    """Also returns the source's settings that this shell has, but that the running embedded Airflow lacks."""
    from msc_lib.connections import Connections
    from msc_lib.discovery import find_connections
    from msc_lib.sources.database_tables import SourceSchemas
    from msc_lib.stack.home import Home

    connections, home, unapplied = find_connections(), Home.from_environment(), []
    if home.exists() and connections.results_url == home.access().connections().results_url:
        from msc_lib.stack.airflow import Airflow

        # Someone may have pointed a connection elsewhere in its form, or started it from another shell.
        if leader := Airflow(home).processes.leader():
            from msc_lib.airflow.connections import resolve_connections_outside_airflow

            theirs = leader.environ()
            settings = [f"MSC_{name.upper()}" for name in ("source_url", *SourceSchemas.model_fields)]
            own = {name: os.environ[name] for name in settings if name in os.environ}
            unapplied = [name for name, value in own.items() if theirs.get(name) != value]
            theirs.pop("MSC_SOURCE_URL", None)  # it was saved as msc_source, which may have been edited since
            os.environ.update(theirs | own | {"AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR"})
            connections = resolve_connections_outside_airflow()
        if source_url := Connections().source_url:
            connections = connections.model_copy(update={"source_url": source_url})
    return connections, unapplied


def _source(connections: "Connections", unapplied: list[str]) -> "Iterator[Line]":
    from msc_lib.postgres.database import source_database
    from msc_lib.sources.database_source import open_source
    from msc_lib.sources.database_tables import SourceSchemas
    from msc_lib.sources.layouts import LOADED_SCHEMA
    from msc_lib.sources.survey import survey_database

    with open_source(connections, SourceSchemas()) as source:
        yield "msc_source", _address(source_database(connections))
        yield from survey_database(source)
        if source.tables.all[0].place[0] == LOADED_SCHEMA:  # `msc load` has applied the mapping
            unapplied = [name for name in unapplied if name == "MSC_SOURCE_URL"]
    if unapplied:
        raise MscError(f"Airflow is running without this {' and '.join(unapplied)}. Run `msc down` and `msc up`.")


def _results(connections: "Connections") -> "Iterator[Line]":
    from msc_lib.postgres.database import results_database
    from msc_lib.postgres.schema_version import release_revision, require_release_schema

    database = results_database(connections)
    with database.transaction() as transaction:
        require_release_schema(transaction)
        transaction.run(
            "CREATE TEMPORARY TABLE trial () ON COMMIT DROP; UPDATE msc_data.runs SET state = state WHERE false"
        )
    yield "msc_results", f"{_address(database)}; writable, and at revision {release_revision()}"


def _store(connections: "Connections") -> "Iterator[Line]":
    from msc_lib.store.s3_store import S3Store
    from msc_lib.store.workspace import Workspace

    store = S3Store(connections)
    Workspace(store, f"work/check-{uuid.uuid4().hex}").check_access()
    yield "msc_store", f"the bucket {store.bucket} on {store.address}; a file was written, read and deleted"


def _address(database: "Database") -> str:
    url = database.engine.url
    return f"{url.database} on {url.host}:{url.port or 5432}, as {url.username}"
