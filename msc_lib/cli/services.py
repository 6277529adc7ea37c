"""`msc up`, `down`, `load` and `migrate`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from msc_lib.cli.status import status
from msc_lib.errors import MscError, spell_out_controls

if TYPE_CHECKING:
    from msc_lib.stack.access import Access
    from msc_lib.stack.stack import Stack


def up() -> None:
    """Start the embedded PostgreSQL, MinIO and Airflow, with their state under MSC_HOME."""
    start_stack()
    status()


def start_stack() -> None:
    from msc_lib.connections import Connections
    from msc_lib.first_use import compile_stages
    from msc_lib.postgres.database import source_database
    from msc_lib.stack.home import Home
    from msc_lib.stack.programs import cache_folder, is_installed
    from msc_lib.stack.stack import Stack

    stack = Stack(Home.from_environment())
    if Connections().source_url:
        source_database(Connections())  # refuses a malformed address here, and not in Airflow's log
        _refuse_demo_home(stack)
    typer.echo(f"Starting PostgreSQL, MinIO and Airflow in {stack.home.path}", err=True)
    if not is_installed(stack.home):
        typer.echo(f"Installing PostgreSQL and MinIO, this once, into {cache_folder(stack.home)}", err=True)
    if missed := stack.airflow.missed_changes():
        typer.echo(f"Airflow is already running. To apply {', '.join(missed)}, run `msc down` and `msc up`.", err=True)
    compile_stages()  # here, where the user reads of it, and not in several tasks at once
    stack.up()


def _refuse_demo_home(stack: "Stack") -> None:
    """Its models learned from made-up notes, and would go on to annotate the site's own."""
    from msc_lib.sources.loading import holds_samples

    if stack.home.exists():
        stack.start_storage()
        if holds_samples(stack.home.access().source_owner_url()):
            raise MscError(
                f"MSC_SOURCE_URL is set, but {stack.home.path} holds the demo, whose models learned from made-up "
                "notes. Set MSC_HOME to another folder for your own notes, or unset MSC_SOURCE_URL."
            )


def down() -> None:
    """Stop the embedded services. Their data stays, and interrupted tasks start again with `msc up`."""
    from msc_lib.stack.home import Home
    from msc_lib.stack.stack import Stack

    home = Home.from_environment()
    if not home.exists():
        typer.echo(f"There is no embedded stack in {home.path}.")
        return
    Stack(home).down()
    typer.echo(f"Stopped. The data stays in {home.path}.")


def load(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, help="CSV or Parquet files of notes and diagnoses, or their folders.")
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the loaded notes, and encounters' codes, that are in the files.")
    ] = False,
) -> None:
    """Add notes and diagnoses from files to the embedded source database.

    Rows that are there already are left alone, and a load that fails leaves nothing behind. The first load drops the
    demo's sample notes, with the models and results that were made from them.
    """
    from rich.console import Console
    from rich.text import Text

    from msc_lib.discovery import running_stack
    from msc_lib.sources.loading import load_files

    access = running_stack()

    def forget_samples() -> None:
        from msc_lib.results.reset import reset_results

        _refuse_own_source(access)
        reset_results(access.connections())
        typer.echo("Dropped the sample notes, and the models and results that were made from them.")

    with Console(stderr=True).status("Loading") as status:
        files = load_files(
            access.source_owner_url(),
            paths,
            replace=replace,
            forget_samples=forget_samples,
            progress=lambda path, rows: status.update(Text(f"Loading {spell_out_controls(path.name)}: {rows:,} rows")),
        )
    for file in files:
        known = f", {file.rows - file.added:,} were there already" if file.added < file.rows else ""
        forgotten = f", {file.forgotten:,} of forgotten patients were left out" if file.forgotten else ""
        replaced = f", in place of {file.replaced:,}" if file.replaced else ""
        name = spell_out_controls(", ".join(path.name for path in file.paths))
        unit = "notes" if file.table.holds == "notes" else "rows"
        typer.echo(f"{name}: {file.added:,} {unit} added to {file.table.place}{replaced}{known}{forgotten}")
    if not any(file.rows for file in files if file.table.holds == "notes"):
        typer.echo("These files have no notes. Load those too, unless you already have.", err=True)


def _refuse_own_source(access: "Access") -> None:
    """Once msc_source has been pointed elsewhere, the results and models may no longer be the samples'."""
    from msc_lib.stack.access import AIRFLOW
    from msc_lib.stack.airflow import embedded_connections
    from msc_lib.stack.databases import administer

    # From Airflow's table, since its API may be down. An Airflow that has never started has no such table.
    with administer(access) as cursor:
        cursor.execute("SELECT FROM pg_database WHERE datname = %s", [AIRFLOW])
        if not cursor.rowcount:
            return
    with administer(access, AIRFLOW) as cursor:
        cursor.execute("SELECT WHERE to_regclass('connection') IS NOT NULL")
        if not cursor.rowcount:
            return
        cursor.execute("SELECT host, port, schema FROM connection WHERE conn_id = 'msc_source'")
        saved = cursor.fetchone()
    embedded = embedded_connections(access)["msc_source"]
    if saved and saved != (embedded["host"], embedded["port"], embedded["schema"]):
        raise MscError(
            "The connection msc_source points at a database of your own. Dropping the demo's notes would also drop the "
            "results and models made from it. Set MSC_HOME to another folder for these files. Nothing was loaded."
        )


def migrate(
    viewer_url: Annotated[
        str | None, typer.Option(help="The viewer's address, for the links in msc.notes: your Airflow's, with /msc/.")
    ] = None,
) -> None:
    """Create or upgrade the result schema, keeping grants and users' views."""
    if viewer_url and not re.fullmatch(r"https?://\S+/msc/?", viewer_url):
        raise MscError(
            f"--viewer-url is {viewer_url!r}. Give Airflow's whole address with /msc/ at its end, such as "
            "https://airflow.example.org/msc/."
        )
    from msc_lib.discovery import find_connections
    from msc_lib.postgres.database import results_database
    from msc_lib.results import migrations
    from msc_lib.results.site import set_viewer_url

    connections = find_connections()
    revision = migrations.migrate(connections)
    if viewer_url:
        set_viewer_url(connections, viewer_url)
    url = results_database(connections).engine.url
    typer.echo(f"The schema msc in {url.database} on {url.host}:{url.port or 5432} is at revision {revision}.")
